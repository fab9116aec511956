"""What a recipe and a site ask for is what the build sees, with each real tool."""

import pytest
import yaml

from tests.helpers.projects import Workspace
from tests.helpers.tools import provided_here

pytestmark = pytest.mark.long

BOOTSTRAP = "bootstrap: {enable: true}"


def telling(cluster, name, told, **keys):
    """A package whose program prints what the shell text `told` was while it was built."""
    makefile = f"all:\n\tsh tell.sh > told\ninstall:\n\tinstall -D told $(PREFIX)/bin/{name}\n"
    files = {"Makefile": makefile, "tell.sh": f"printf '#!/bin/sh\\necho %s\\n' \"{told}\"\n"}
    recipe = {"versions": {"1.0": {"sha256": cluster.source(files, f"{name}-1.0")}}, **keys}
    recipe["build"] = {"system": "make", **keys.get("build", {})}
    cluster.project.recipe(name, yaml.safe_dump(recipe))


def test_one_builds_option_stays_its_own(each_tool, cluster):
    # Spack 0.23 needs this to solve the two one by one. It finds clingo, and downloads nothing.
    user = Workspace(cluster.folder / "user-spack")
    cluster.env["SPACK_USER_CONFIG_PATH"] = user.write("bootstrap.yaml", BOOTSTRAP).parent
    types = {"values": ["int", "float"], "multi": True, "default": "int"}
    telling(cluster, "prims", "${OWN:-none}", variants={"types": types})
    cluster.site({"spec": "prims types=int", "options": {"OWN": "own"}}, "prims types=int,float")
    modules = sorted(cluster.results("deploy"), key=len)
    assert [cluster.says(module) for module in modules] == [["own"], ["none"]]


def test_a_value_that_spack_would_add_to_a_variant_is_refused(cluster, real_spack):
    cluster.use_spack(real_spack, packages={"prims": {"require": ["types=float"]}})
    types = {"values": ["int", "float"], "multi": True, "default": "int"}
    telling(cluster, "prims", "", variants={"types": types})
    cluster.site("prims")
    assert "with types=float too" in cluster.rows("deploy", code=1)["prims"]["error"]


def test_a_variable_applies_beside_easybuilds_own_command(each_tool, cluster):
    easybuild = {"parameters": {"prebuildopts": "export STATED=stated && "}}
    telling(cluster, "prims", "$OURS $STATED", build={"env": {"OURS": "ours"}}, easybuild=easybuild)
    cluster.site("prims")
    cluster.run("deploy")
    assert cluster.says("prims") == ["ours stated" if each_tool == "easybuild" else "ours"]


def test_a_prefix_has_one_value_in_the_build_and_in_its_test(each_tool, cluster):
    prefix, modules = cluster.folder / "cuda", cluster.folder / "site-modules"
    for folder in (prefix, modules):
        folder.mkdir()
    (modules / "cuda").write_text(f"#%Module\nsetenv CUDA_HOME {prefix}/elsewhere\n")
    cluster.env["MODULEPATH"] = modules
    keys = {
        "dependencies": [{"spec": "cuda", "type": "build"}],
        "build": {"options": {"TOOLKIT": "{cuda.prefix}"}},
        "smoke": {"same": {"run": "echo $(prims) {cuda.prefix}", "expect": f"^{prefix} {prefix}$"}},
    }
    telling(cluster, "prims", "$TOOLKIT", **keys)
    cuda = {"version": "12.4.0", "prefix": str(prefix), "module": "cuda", "prefix_env": "CUDA_HOME"}
    cluster.site("prims", provided={"cuda": cuda})
    [test] = cluster.rows("deploy")["prims"]["smoke"]
    assert test["verdict"] == "ran-on-cpu"


def test_a_compiler_that_is_too_old_for_the_target_gets_the_nearest(each_tool, cluster):
    source = "echo 'int built_for_zen3 = __znver3__;' > a.c"
    compiled = f"$({source}; ${{CC:-cc}} $CFLAGS -c a.c && grep -ao built_for_zen3 a.o)"
    telling(cluster, "prims", compiled, languages=["c"])
    gcc = provided_here("gcc")["gcc"] | {"version": "12.2.0"}
    cluster.site("prims", provided={"gcc": gcc}, compiler="gcc@12.2.0", target="zen4")
    assert "so its builds get those for zen3" in cluster.run("deploy").stderr
    assert cluster.says("prims") == ["built_for_zen3"]
