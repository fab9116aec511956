"""`module help` and `module whatis` show a description as it was typed."""

import json

import pytest

from tests.deploy.cluster import MODULE_TOOLS, open_cluster
from tests.helpers.tools import SPACKS

LINES = (
    r'Solves [x] for a[b[0]], ]==] [==[ ]===] "$HOME" \[ \} } café',
    "second line {",
    "and a third, ending in ]==",
)


@pytest.mark.long
@pytest.mark.parametrize("spack_root", [pytest.param(None, id="easybuild"), *SPACKS])
def test_brackets_and_braces_are_shown_as_typed(spack_root):
    with open_cluster(spack_root) as cluster:
        cluster.program("odd")
        cluster.edit("odd", "A library.", json.dumps("\n".join(LINES)))
        for syntax, tools in (("tcl", MODULE_TOOLS), ("lua", ["lmod"])):
            cluster.site("odd", modules={"syntax": syntax})
            assert set(cluster.results("deploy").values()) == {"passed"}
            for tool in tools:
                assert "\n".join(LINES) in cluster.shell("module help odd/1.0", tool)
                whatis = cluster.shell("module whatis odd/1.0", tool)
                assert " ".join(LINES) in " ".join(whatis.split())
