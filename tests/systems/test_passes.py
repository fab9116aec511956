"""An option is refused only if no pass reads it. The scripts run with the real CMake."""

import subprocess

import pytest

from tests.systems.test_guards import VARIANTS, rendered

PROJECT = """cmake_minimum_required(VERSION 3.16)
project(p NONE)
if(LIB)
  if(EXTRA)
  endif()
endif()
install(FILES CMakeLists.txt DESTINATION share)
"""


@pytest.mark.parametrize(
    ("passes", "refused"),
    [
        ("{options: {LIB: ON}}, {options: {LIB: OFF}}", ""),
        ("{options: {LIB: OFF}}, {options: {LIB: ON}}, {when: +slow}", ""),
        ("{options: {LIB: OFF}}, {}, {options: {LIB: ON}, when: +slow}", "EXTRA"),
        # The second pass does not warn of it, since it is not given it.
        ("{options: {LIB: ON, 'TYPO:BOOL': {variant: fast}}}, {}", "TYPO"),
    ],
)
def test_options_over_passes(workspace, tmp_path, passes, refused):
    options = "{EXTRA: {variant: fast}}"
    recipe = f"{VARIANTS}build: {{system: cmake, options: {options}, passes: [{passes}]}}"
    parameters, package = rendered(workspace, recipe)
    source = tmp_path / "build/source"
    source.mkdir(parents=True)
    (source / "CMakeLists.txt").write_text(PROJECT)
    folders = {"builddir": source.parent, "start_dir": source, "installdir": tmp_path / "prefix"}
    script = parameters["install_cmd"] % (folders | {"parallel": 1})
    done = subprocess.run(["bash", "-c", script], cwd=source, capture_output=True, text=True)
    assert done.returncode == bool(refused), done.stderr
    assert (f"does not have the option {refused} in any pass" in done.stderr) == bool(refused)
    assert "read_by_a_pass" in package
