"""The default site's own libraries, deployed in its container."""

import os

import pytest

from stackgen.paths import shipped
from tests.deploy.cluster import by_module
from tests.deploy.using import compile_in_image
from tests.support.containers import default_runtime, share_images
from tests.support.projects import run

pytestmark = pytest.mark.long


def test_a_plain_user_compiles_against_hipcub_and_rocprim(cluster, tmp_path, monkeypatch):
    if not os.environ.get("STACKGEN_MIRROR"):
        pytest.skip("STACKGEN_MIRROR names no mirror with the libraries' archives")
    monkeypatch.setenv("STACKGEN_CACHE", str(share_images(tmp_path / "cache")))
    image = default_runtime().image.location
    where = ["--prefix", cluster.prefix, "--project", shipped(), "--format=json"]

    deployed = run("deploy", "hipcub", *where)
    assert by_module(deployed) == {"rocPRIM/6.4.3": "passed", "hipCUB/6.4.3": "passed"}, (
        deployed.stderr
    )
    states = by_module(run("status", *where), "state")
    assert (states["hipCUB/6.4.3"], states["CLBlast/1.6.3"]) == ("up-to-date", "not-deployed")

    modules = cluster.prefix / "modules" / "easybuild"
    project = shipped() / "recipes/hipcub/smoke/reduce"
    options = ["-DCMAKE_CXX_COMPILER=hipcc", "-DGPU_TARGETS=gfx90a"]
    built = compile_in_image(cluster.node, image, modules, "hipCUB", project, options)
    assert "rocPRIM/6.4.3:hipCUB/6.4.3" in built
    assert "Built target" in built
