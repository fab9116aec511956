"""Perl and R packages, really built by both tools with the OS's own interpreters."""

import json
import re
import shutil
import subprocess

import pytest

from tests.helpers.archives import make_archive, sha256
from tests.helpers.projects import Workspace
from tests.helpers.tools import provided_here

_R_PACKAGE = "Package: {0}\nVersion: 1.0\nTitle: T\nDescription: D.\nLicense: MIT\nAuthor: A\n"
SOURCES = {
    "perl-low": {
        "Makefile.PL": "use ExtUtils::MakeMaker; WriteMakefile(NAME => 'Low', VERSION => '1.0');",
        "lib/Low.pm": "package Low; sub answer { 21 } 1;\n",
    },
    "perl-top": {
        "Makefile.PL": "use Low; use ExtUtils::MakeMaker; WriteMakefile(NAME => 'Top');",
        "lib/Top.pm": "package Top; use Low; sub answer { 2 * Low::answer() } 1;\n",
    },
    "r-low": {
        "DESCRIPTION": _R_PACKAGE.format("low"),
        "NAMESPACE": "export(half)\n",
        "R/low.R": "half <- function() 22\n",
    },
    "r-top": {
        "DESCRIPTION": _R_PACKAGE.format("top") + "Imports: low\n",
        "NAMESPACE": "import(low)\nexport(answer)\n",
        "R/top.R": "answer <- function() 2 * half()\n",
    },
}
# Spack sets R_HOME to where its own R would be, and the R of the OS warns of that.
USE = "perl -MTop -le 'print Top::answer()'; R_HOME= Rscript -e 'cat(top::answer())'"


def rendered(folder, spack="1"):
    if not shutil.which("R", path="/usr/bin"):
        pytest.skip("R is not installed")
    workspace = Workspace(folder / "project")
    for name, files in SOURCES.items():
        archive = folder / f"{name}-1.0.tar.gz"
        archive.write_bytes(make_archive(files, name))
        system, _, level = name.partition("-")
        needs = f"[{{spec: {system}-low, type: [build, run]}}]" if level == "top" else "[]"
        pin = f'{{1.0: {{sha256: "{sha256(archive.read_bytes())}"}}}}'
        source = f'source: {{url: "{archive.as_uri()}"}}\nversions: {pin}'
        workspace.recipe(name, f"{source}\nbuild: {system}\ndependencies: {needs}\n")
    provided = provided_here("gmake")
    for name, command in (("perl", ["perl", "-e", "print $^V"]), ("r", ["R", "--version"])):
        version = re.search(r"\d+\.\d+\.\d+", subprocess.check_output(command, text=True))[0]
        provided[name] = {"version": version, "prefix": "/usr"}
    text = f"spack: {{version: {spack}}}\nprovided: {json.dumps(provided)}\n"
    workspace.site("perl-top", "r-top", text=text)
    done = workspace.run("render", "--out", folder / "out")
    assert done.exit_code == 0, done.output
    return folder / "out"


@pytest.mark.long
def test_easybuild(tmp_path, real_easybuild):
    folder = rendered(tmp_path) / "easybuild"
    real_easybuild("--easystack", folder / "easystack.yaml", "--robot", folder)
    assert real_easybuild.with_module("perl-top r-top", USE) == "42\n44"


def test_spack(tmp_path, real_spack):
    environment = ("-e", rendered(tmp_path, real_spack.series) / "spack")
    real_spack(*environment, "install")
    loading = real_spack(*environment, "load", "--sh", "perl-top", "r-top")
    assert subprocess.check_output(["bash", "-ec", loading + USE], text=True) == "42\n44"
