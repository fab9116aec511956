"""A change that only the module shows rewrites that module, and builds nothing."""

from pathlib import Path

import pytest

from tests.helpers.containers import need_runtime
from tests.helpers.lab import Lab

pytestmark = pytest.mark.long


def files_in(prefix):
    return {path: path.lstat().st_mtime_ns for path in Path(prefix).rglob("*")}


def test_with_easybuild(cluster):
    change_what_only_the_module_shows(cluster)


def test_with_spack(cluster, real_spack):
    cluster.use_spack(real_spack)
    change_what_only_the_module_shows(cluster)


def change_what_only_the_module_shows(cluster):
    cluster.program("base")
    cluster.program("top", needs="base")
    cluster.site("top")
    cluster.run("deploy")
    prefixes = cluster.results("status", field="prefix")
    assert list(prefixes) == ["base/1.0", "top/1.0"]
    before = files_in(prefixes["base/1.0"])

    cluster.program("base", more="summary: Mended\nmodule: {env: {GREETING: hello}}")
    states = cluster.results("deploy", "--dry-run", field="state")
    assert states == {"base/1.0": "changed", "top/1.0": "up-to-date"}

    cluster.program("side", needs="base")
    cluster.site({"spec": "base", "suffix": "-new"}, "top", "side")
    cluster.run("deploy")
    assert cluster.says("top", "top", "echo $GREETING") == ["top 1 on base 1", "hello"]
    assert cluster.says("side") == ["side 1 on base 1"]
    assert cluster.results("status", field="prefix")["base/1.0-new"] == prefixes["base/1.0"]
    assert files_in(prefixes["base/1.0"]) == before
    assert cluster.results("status", field="state")["top/1.0"] == "up-to-date"
    assert len(list(cluster.prefix.glob("store/**/bin/base"))) == 1


def test_build_in_a_container(tmp_path):
    need_runtime("bubblewrap")
    lab = Lab(tmp_path, tmp_path / "cache")
    lab.library("small")
    lab.default_site("small")
    assert not lab.results("--runtime=bubblewrap")["small"]["reused"]
    recipe = lab.root / "recipes/small/recipe.yaml"
    recipe.write_text(recipe.read_text().replace("description: ", "description: Mended. "))
    assert lab.results("--runtime=bubblewrap")["small"]["reused"]
    modules = lab.cache.glob("builds-*/store/small-*/modules-*/all/small/1.0")
    assert sorted("Mended" in file.read_text() for file in modules) == [False, True]
