"""`build` on a site with partitions and toolchains."""

import json
import platform
import shutil
from pathlib import Path

import pytest

from stackgen.building.settings import BuilderSettings
from stackgen.install import make_installer, open_runtime, run_stack
from stackgen.store import Store
from tests.helpers.tools import LMOD, provided_here

FOREIGN = "neoverse_v2" if platform.machine() == "x86_64" else "zen3"
PROGRAM = """
#include <stdio.h>
int main(void) {
#ifdef __clang__
  puts("clang");
#else
  puts("gcc");
#endif
}
"""
MAKEFILE = (
    "who: who.c\ncheck:\n\t./who > tested\ninstall:\n\tinstall -Dt $(PREFIX)/bin who tested\n"
)
RECIPE = """
build: {system: make, test_suite: true}
sanity: {files: [bin/who]}
smoke: {same: {run: 'who && $CC --version | grep -F "$(who)"'}}
"""


def test_a_partition_that_cannot_run_here_is_skipped(lab):
    lab.library("small")
    lab.site("small", text=f"partitions: {{other: {{target: {FOREIGN}}}, rest: {{}}}}")
    done = lab.run("build", "--partition=other", "--format=json")
    (row,) = json.loads(done.stdout)["results"]
    assert (done.exit_code, row["partition"], row["status"]) == (3, "other", "skipped")
    assert lab.run("build", "--partition=nowhere").exit_code == 2


def test_what_cannot_be_honoured_is_refused_before_any_build(lab):
    lab.library("small", text="easybuild: {parameters: {modaltsoftname: other}}")
    lab.site("small")
    done = lab.run("build")
    assert (done.exit_code, "modaltsoftname" in done.stderr) == (2, True)


@pytest.mark.long
@pytest.mark.skipif(not (LMOD.exists() and shutil.which("clang")), reason="no Lmod or no Clang")
def test_easybuilds_system_toolchain_uses_each_toolchains_compiler(lab, tmp_path):
    here = provided_here("gcc", "clang", "gmake")
    here["llvm"] = here.pop("clang")
    toolchains = {name: {"compiler": f"{name}@{here[name]['version']}"} for name in ("gcc", "llvm")}
    lab.library("who", {"who.c": PROGRAM, "Makefile": MAKEFILE}, RECIPE)
    lab.site("who", text=f"provided: {json.dumps(here)}\ntoolchains: {json.dumps(toolchains)}")
    settings, store = BuilderSettings(run_tests=True), Store(tmp_path / "tree")
    installer = make_installer("easybuild", lab.resolve(), open_runtime("host"), store, settings)
    results = run_stack([installer])
    assert [result.error for result in results] == ["", ""]
    tested = [Path(result.installation.prefix, "bin/tested").read_text() for result in results]
    assert tested == ["gcc\n", "clang\n"]
