"""A compiler that the site builds, used by the real EasyBuild and Spack."""

import json
import sys
from pathlib import Path

import pytest

from benchmarks.tiny_compiler import write_compiler
from tests.helpers.archives import make_archive, sha256
from tests.helpers.projects import Workspace, run
from tests.helpers.tools import LMOD, provided_here, run_offline

pytestmark = pytest.mark.long

PROGRAM = """\
#include <stdio.h>
#ifndef TINY_COMPILER
#define TINY_COMPILER 0
#endif
int main(void) { printf("%d\\n", TINY_COMPILER); }
"""
MAKEFILE = "{0}: main.c\n\t$(CC) -o $@ $<\ninstall:\n\tinstall -D {0} $(PREFIX)/bin/{0}\n"
EASYCONFIG = """\
name = '{name}'
version = '{version}'
homepage = 'https://example.org'
description = 'For a test.'
toolchain = {toolchain}
{more}
moduleclass = 'tools'
"""


class Centre(Workspace):
    """A project whose programs print the mark of the compiler that made them."""

    def __init__(self, folder, env):
        super().__init__(folder / "project")
        self.tree, self.env = folder / "tree", env
        self.version = write_compiler(self.root)

    def archive(self, name):
        files = {"main.c": PROGRAM, "Makefile": MAKEFILE.format(name)}
        return self.write(f"{name}-1.0.tar.gz", make_archive(files, f"{name}-1.0"))

    def program(self, name, more=""):
        archive = self.archive(name)
        text = f"""
            languages: [c]
            source: {{url: "{archive.as_uri()}"}}
            versions: {{1.0: {{sha256: {sha256(archive.read_bytes())}}}}}
            build: {{system: make, options: {{PREFIX: "{{prefix}}"}}}}
            sanity: {{files: [bin/{name}]}}
            {more}
        """
        self.recipe(name, text)

    def easyconfig(self, path, toolchain, more):
        name, version = Path(path).stem.split("-")[:2]
        text = EASYCONFIG.format(name=name, version=version, toolchain=toolchain, more=more)
        return self.write(path, text)

    def made_by_easybuild(self, folder, name, toolchain):
        archive = self.archive(name)
        return self.easyconfig(
            f"{folder}/{name}-1.0-{toolchain}-{self.version}.eb",
            {"name": toolchain, "version": self.version},
            f"easyblock = 'MakeCp'\nsource_urls = ['{self.root.as_uri()}']\n"
            f"sources = ['{archive.name}']\nchecksums = ['{sha256(archive.read_bytes())}']\n"
            f"files_to_copy = [(['{name}'], 'bin')]\n"
            f"sanity_check_paths = {{'files': ['bin/{name}'], 'dirs': []}}",
        )

    def deploy(self, *more):
        command = [sys.executable, "-m", "stackgen", "deploy", "--format=json", *more]
        printed = run_offline([*command, "--project", self.root, "--prefix", self.tree], self.env)
        rows = json.JSONDecoder().raw_decode(printed[printed.index("{\n") :])[0]["results"]
        return {row["module"]: row for row in rows}

    def says(self, modules, script):
        start = f". {LMOD.parent.parent}/init/bash; . {self.tree}/init.sh; module load {modules}"
        return run_offline(["bash", "-c", f"{start} && {script}"], self.env).split()


def test_the_sites_gcccore_is_built_first_and_never_the_public_one(tmp_path, real_easybuild):
    public = tmp_path / "project/public"
    centre = Centre(tmp_path, real_easybuild.env | {"EASYBUILD_ROBOT_PATHS": str(public)})
    version = centre.version
    centre.easyconfig(f"public/GCCcore-{version}.eb", "SYSTEM", "easyblock = 'Bundle'")
    bundle = f"easyblock = 'Bundle'\ndependencies = [('GCCcore', '{version}')]\naltroot = 'GCCcore'"
    centre.easyconfig(f"public/GCC-{version}.eb", "SYSTEM", bundle)
    centre.made_by_easybuild("public", "theirs", "GCCcore")
    centre.program("ours", "dependencies: [theirs]")
    site = f"""
        easybuild: {{toolchain: GCC/{version}}}
        provided: {{theirs: {{easybuild: theirs/1.0}}}}
    """
    ours, script = f"ours/1.0-GCC-{version}", "ours && theirs"

    centre.site("ours", text=site)
    centre.deploy()
    assert centre.says(ours, script) == ["0", "0"]

    centre.site("ours", "gcc", text=site)
    assert list(centre.deploy()) == [f"GCCcore/{version}", ours]
    assert centre.says(ours, script) == ["1", "1"]

    write_compiler(centre.root, mark=2)
    centre.deploy()
    *marks, root = centre.says(ours, f"{script} && echo $EBROOTGCCCORE")
    assert (marks, f"/gcc-{version}-" in root) == (["2", "2"], True)
    assert all(row["reused"] for row in centre.deploy("--dry-run").values())


def test_imported_toolchains_stand_on_each_other(tmp_path, real_easybuild):
    centre = Centre(tmp_path, real_easybuild.env)
    version = centre.version
    archive = centre.root / f"gcc-{version}.tar.gz"
    core = (
        f"easyblock = 'Tarball'\nsource_urls = ['{centre.root.as_uri()}']\n"
        f"sources = ['{archive.name}']\nchecksums = ['{sha256(archive.read_bytes())}']\n"
        "sanity_check_paths = {'files': ['bin/gcc'], 'dirs': []}"
    )
    bundle = f"easyblock = 'Bundle'\ndependencies = [('GCCcore', '{version}')]\naltroot = 'GCCcore'"
    files = [
        centre.made_by_easybuild("old", "app", "GCC"),
        centre.easyconfig(f"old/GCC-{version}.eb", "SYSTEM", bundle),
        centre.easyconfig(f"old/GCCcore-{version}.eb", "SYSTEM", core),
    ]
    centre.root = tmp_path / "imported"
    assert run("import", *files, "--out", centre.root).exit_code == 0
    app = f"app/1.0-GCC-{version}"
    assert list(centre.deploy("app")) == [f"GCCcore/{version}", f"GCC/{version}", app]
    assert centre.says(app, "app") == ["1"]


def in_a_hierarchy(centre, tool):
    centre.program("base")
    centre.program("top", "dependencies: [{spec: base, type: run}]")
    centre.site(
        "top",
        "gcc",
        text=f"""
        toolchains: {{tiny: {{compiler: gcc@{centre.version}}}}}
        provided: {json.dumps(provided_here("gcc", "gmake"))}
        modules: {{layout: hierarchy, syntax: lua}}
        deploy: {{tool: {tool}}}
        """,
    )
    assert len(centre.deploy()) == 3
    script = "top && base && echo TINY_COMPILER | $CC -E -P -"
    assert centre.says("tiny top", script) == ["1", "1", "1"]
    write_compiler(centre.root, mark=2)
    assert not any(row["reused"] for row in centre.deploy().values())
    assert centre.says("tiny top", script) == ["2", "2", "2"]


def test_easybuild_uses_the_sites_compiler_on_the_system_toolchain(tmp_path, real_easybuild):
    in_a_hierarchy(Centre(tmp_path, real_easybuild.env), "easybuild")


def test_spack_compiles_with_the_sites_compiler(tmp_path, real_spack):
    if real_spack.series == "0.23":
        pytest.skip("Spack 0.23 cannot compile with what it has built")
    in_a_hierarchy(Centre(tmp_path, real_spack.env), "spack")
