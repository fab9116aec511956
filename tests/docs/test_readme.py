"""The README's recipe and commands. `scripts/check-install` tests the installing."""

import re

import pytest
import yaml

from stackgen import load
from stackgen.support.files import write_tree
from tests.deploy.cluster import module_init
from tests.helpers.archives import Executable, make_archive, sha256
from tests.helpers.docs import examples
from tests.helpers.tools import run_offline

CORE_STACK, RECIPE = examples("README.md", "yaml")
*_, DEPLOY = examples("README.md", "sh")
[PRINTED] = examples("README.md", "text")
STAND_IN = {
    "configure": Executable("#!/bin/sh\nprintf '%s\\n' \"$@\" | sed -n 's/^--//p' >paths\n"),
    "Makefile": "include paths\nall:\ninstall:\n"
    "\tinstall -D count $(prefix)/bin/hwloc-calc\n"
    "\tinstall -D count $(prefix)/bin/lstopo\n"
    "\tinstall -Dm644 hwloc.h $(prefix)/include/hwloc.h\n",
    "count": "#!/bin/sh\necho 12\n",
    "hwloc.h": "int hwloc;\n",
}


def constant_parts(output):
    """Its lines, without padding, times and the processor's name."""
    lines = re.sub(r"[\d.]+ s\b|\(.*\)", "", output).splitlines()
    return {" ".join(line.split()) for line in lines}


def test_the_recipe_is_valid_and_has_the_shipped_source(workspace, tmp_path):
    workspace.write("recipes/hwloc/recipe.yaml", RECIPE)
    assert workspace.run("lint", "--strict").exit_code == 0
    assert workspace.run("render", "--out", tmp_path / "out").exit_code == 0
    assert {"hwloc-2.12.0.eb", "package.py"} <= {file.name for file in tmp_path.glob("out/**/*")}
    [own] = workspace.resolve().builds
    [shipped] = load(site="foss").builds("hwloc@2.12.0")
    assert own.steps.source.origin.url == shipped.steps.source.origin.url
    assert own.steps.source.origin.sha256 == shipped.steps.source.origin.sha256


@pytest.mark.long
def test_the_core_stack_is_planned_on_what_init_finds(workspace, tmp_path):
    assert workspace.run("init").exit_code == 0
    site = yaml.load((workspace.root / "site/default.yaml").read_text(), yaml.BaseLoader)
    # The tests do not install these, and a plan does not run them.
    for name, version in {"bison": "3.8.2", "flex": "2.6.4", "m4": "1.4.19"}.items():
        site["provided"].setdefault(name, {"version": version, "prefix": "/usr"})
    site = {key: value for key, value in site.items() if value != ""} | yaml.safe_load(CORE_STACK)
    workspace.write("site/default.yaml", yaml.safe_dump(site))
    done = workspace.run("deploy", "--prefix", tmp_path / "apps", "--dry-run")
    assert done.exit_code == 0, done.output
    assert all(f" {name}/" in done.output for name in ("GROMACS", "PETSc", "netCDF-Fortran"))


@pytest.mark.long
def test_the_deploy_prints_what_is_shown(workspace, tmp_path):
    """A small archive stands in for hwloc's, which takes minutes to build."""
    module_init("lmod")
    archive = make_archive(STAND_IN, "hwloc-2.12.0")
    pin, mirror = sha256(archive), tmp_path / "mirror"
    write_tree(mirror, {f"_source-cache/archive/{pin[:2]}/{pin}.tar.gz": archive})
    recipe = re.sub("[0-9a-f]{64}", pin, RECIPE).replace(".tar.bz2", ".tar.gz")
    workspace.write("recipes/hwloc/recipe.yaml", recipe)
    script = f"cd '{workspace.root}'; {DEPLOY}"
    env = {"HOME": str(tmp_path), "STACKGEN_MIRROR": str(mirror)}
    printed = run_offline(["bash", "-ec", script], env).replace(str(tmp_path), "/home/user")
    assert constant_parts(PRINTED) <= constant_parts(printed)
