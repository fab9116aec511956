"""An edit of an imported recipe reaches every tool that builds it, or is refused."""

import random
import re

import pytest

from benchmarks import editing
from tests.helpers.projects import run
from tests.importing.measuring import builtin_packages
from tests.importing.samples import easyconfig, package
from tests.importing.test_merging import RECIPE, SITE, edit

# The importer keeps this parameter, since the recipe's options would be in another order.
KEPT = "configopts = '-DA=ON'\nbuild_shared_libs = True"
PORTED = """
    def cmake_args(self):
        return [self.define("A", self.spec["blas"].libs.ld_flags)]
    depends_on("blas")
"""


def rendered(out):
    return run("render", "--project", out, "--out", out / "out")


@pytest.fixture
def out(tmp_path):
    run("import", easyconfig(tmp_path, KEPT), "--out", tmp_path / "out")
    return tmp_path / "out"


@pytest.mark.parametrize(
    "command",
    [
        "lint",
        "render --out=OUT",
        "render --style=upstream --out=OUT",
        "deploy --dry-run --prefix=OUT",
    ],
)
def test_an_overridden_edit_is_an_error_that_names_the_parameter(out, tmp_path, command):
    edit(out / RECIPE, "A: ON", "A: OFF")
    done = run(*command.replace("OUT", str(tmp_path / "tree")).split(), "--project", out)
    assert done.exit_code and "easybuild.parameters.configopts" in done.output


def test_without_the_parameter_the_edit_reaches_both_tools(out):
    edit(out / RECIPE, "A: ON", "A: OFF")
    edit(out / RECIPE, "    configopts: -DA=ON\n", "")
    assert rendered(out).exit_code == 0
    assert "-DA=OFF" in next(out.glob("out/**/*.eb")).read_text()
    assert '"A", "OFF"' in next(out.glob("out/**/package.py")).read_text()


def test_an_edit_that_is_made_in_both_places_is_settled_by_its_digest(out):
    edit(out / RECIPE, "A: ON", "A: OFF")
    edit(out / RECIPE, "-DA=ON", "-DA=OFF")
    [digest] = re.findall(r"set restated.options to (\w+)", rendered(out).output)
    text = (out / RECIPE).read_text()
    (out / RECIPE).write_text(re.sub(r"(?m)^  options: \S+$", f"  options: {digest}", text))
    assert rendered(out).exit_code == 0


def test_an_option_for_a_command_that_a_step_replaces_is_refused(out):
    edit(out / RECIPE, "    configopts: -DA=ON\n", "")
    edit(out / RECIPE, "  system: cmake\n", "  system: cmake\n  steps: {configure: ./setup}\n")
    done = rendered(out)
    assert done.exit_code and "steps.configure" in done.output


def test_show_says_what_easybuild_gets(out):
    assert "configopts = '-DA=ON'" in run("show", "prims", "--project", out).output


def test_a_sites_option_is_not_lost_either(out):
    edit(out / SITE, "    toolchain: system\n", "    toolchain: system\n    options: {B: ON}\n")
    assert "the options of prims are overridden" in rendered(out).output


def test_a_recipe_with_no_digests_renders_and_is_warned_of(out):
    text = (out / RECIPE).read_text()
    (out / RECIPE).write_text(re.sub(r"(?s)restated:.*?\n\n", "", text))
    assert rendered(out).exit_code == 0
    assert "an edit here is lost" in run("lint", "--project", out).output


def test_an_edit_that_spacks_code_overrides_is_refused(tmp_path):
    run("import", package(tmp_path, PORTED), "--out", out := tmp_path / "out")
    edit(out / RECIPE, '    A: "{blas.libs}"\n', '    A: "{blas.libs}"\n    B: ON\n')
    assert "spack.code (cmake_args)" in rendered(out).output


def test_a_partial_recipe_is_not_built_until_its_line_is_settled(tmp_path):
    more = "import subprocess\nconfigopts = '-DA=' + subprocess.getoutput('id')"
    run("import", easyconfig(tmp_path, more), "--out", out := tmp_path / "out")
    done = run("deploy", "--dry-run", "--project", out, "--prefix", tmp_path / "tree")
    assert done.exit_code == 2 and "until this is settled: Prims-1.0.eb:" in done.output
    assert rendered(out).exit_code == 0 and not list(out.glob("out/**/*.eb"))
    text = (out / RECIPE).read_text()
    (out / RECIPE).write_text(re.sub(r"(?s)unsettled:.*?\n\n", "", text))
    assert rendered(out).exit_code == 0 and list(out.glob("out/**/*.eb"))


@pytest.mark.long
@pytest.mark.skipif(not editing.PUBLIC_EASYCONFIGS.is_dir(), reason="needs the easyconfigs")
def test_no_edit_of_a_public_easyconfig_is_lost(tmp_path):
    files = sorted(editing.PUBLIC_EASYCONFIGS.glob("?/*/*.eb"))
    outcomes = list(editing.edit_each(random.Random(1).sample(files, 200), tmp_path, False))
    assert [which for kind, which in outcomes if kind == "lost"] == []
    assert {"reached", "refused"} <= {kind for kind, _ in outcomes}


@pytest.mark.long
def test_no_edit_of_a_public_package_is_lost(tmp_path, real_spack):
    files = sorted(builtin_packages(real_spack.root, tmp_path).glob("*/package.py"))
    outcomes = list(editing.edit_each(random.Random(1).sample(files, 200), tmp_path / "a", False))
    assert [which for kind, which in outcomes if kind == "lost"] == []
    assert {"reached", "refused"} <= {kind for kind, _ in outcomes}
