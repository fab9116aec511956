"""The default site's own libraries, deployed in its container."""

import os

import pytest

from stackgen.paths import shipped
from tests.deploy.cluster import by_module
from tests.deploy.using import compile_in_image
from tests.helpers.containers import default_runtime, share_images
from tests.helpers.projects import run

pytestmark = [pytest.mark.long, pytest.mark.longest]


def test_a_plain_user_compiles_against_hipcub_and_rocprim(cluster, slurm, tmp_path, monkeypatch):
    if not (mirror := os.environ.get("STACKGEN_MIRROR")):
        pytest.skip("STACKGEN_MIRROR names no mirror with the libraries' archives")
    cache = share_images(tmp_path / "cache")
    monkeypatch.setenv("STACKGEN_CACHE", str(cache))
    image = os.path.realpath(default_runtime().image.location)
    site = ["--project", shipped()]

    # Outside the node, since the image may still need the network to get EasyBuild.
    first = run("deploy", "rocprim", "--prefix", cluster.prefix, *site, "--format=json")
    assert by_module(first) == {"rocPRIM/6.4.3": "passed"}, first.stderr
    root = {"user": "root", "env": {"STACKGEN_CACHE": cache, "STACKGEN_MIRROR": mirror}}
    queued = cluster.results("deploy", "hipcub", "--slurm", "--wait", *site, field="reused", **root)
    assert queued == {"rocPRIM/6.4.3": True, "hipCUB/6.4.3": False}
    assert cluster.results("test", "hipcub", **root) == {"hipCUB/6.4.3": "passed"}
    states = cluster.results("status", *site, field="state", user="carol")
    assert (states["hipCUB/6.4.3"], states["CLBlast/1.6.3"]) == ("up-to-date", "not-deployed")

    modules = cluster.prefix / "modules" / "easybuild"
    project = shipped() / "recipes/hipcub/smoke/reduce"
    options = ["-DCMAKE_CXX_COMPILER=hipcc", "-DGPU_TARGETS=gfx90a"]
    built = compile_in_image(cluster.node, image, modules, "hipCUB", project, options)
    assert "rocPRIM/6.4.3:hipCUB/6.4.3" in built
    assert "Built target" in built
