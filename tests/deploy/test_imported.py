"""Imported easyconfigs deploy as they are, pins included."""

import pytest

from stackgen.importing import import_paths
from tests.importing.samples import easyconfig

pytestmark = pytest.mark.long

MAKEFILE = "all:\n\tprintf '#!/bin/sh\\necho %s\\n' \"{says}\" > {name}\n\tchmod +x {name}\n"


def test_one_depends_on_the_other_and_is_rebuilt_with_it(cluster):
    folder = cluster.folder / "easyconfigs"

    def write(name, says, more=""):
        checksum = cluster.source(
            {"Makefile": MAKEFILE.format(name=name, says=says)}, f"{name}-1.0"
        )
        text = f"""easyblock = 'MakeCp'
checksums = ['{checksum}']
files_to_copy = [(['{name}'], 'bin')]
sanity_check_paths = {{'files': ['bin/{name}'], 'dirs': []}}
{more}"""
        return easyconfig(folder, text, name)

    def deploy(*files):
        outcome = import_paths(files, cluster.project.root, variables={}, overwrite=True)
        assert all(report.lossless for report in outcome.reports)
        cluster.run("deploy")
        return cluster.says("top/1.0", "top", "base")

    cluster.site()
    top = write("top", "top on $$(base)", "dependencies = [('base', '1.0')]")
    assert deploy(top, write("base", "base 1")) == ["top on base 1", "base 1"]
    assert deploy(write("base", "base 2")) == ["top on base 2", "base 2"]
