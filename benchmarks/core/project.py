"""The benchmark's project: what `init` finds on this machine, with the stack's builds."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from benchmarks.core.compilers import write_wrappers
from benchmarks.core.entries import Entry, site_build
from benchmarks.tiny_compiler import write_compiler
from stackgen.model.machine import compiler_programs
from stackgen.runtimes.environment import SYSTEM_PATH
from stackgen.support.files import ensure_dir, replace_file

# The stack stands on its own providers of these, whatever the machine has.
_OWN_VIRTUALS = {"mpi", "blas", "lapack", "scalapack", "fftw-api", "zlib-api", "szip"}


@dataclass(frozen=True)
class Bench:
    """A folder that a later run resumes in, and how its builds are made."""

    folder: Path
    mirror: Path
    entries: Mapping[str, Entry]
    unoptimised: bool = False
    compiler: str = "gcc"
    hierarchy: bool = False
    own_toolchain: bool = False
    ccache: bool = True

    @property
    def tree(self) -> Path:
        return self.folder / "tree"

    @property
    def env(self) -> dict[str, str]:
        own = {"STACKGEN_MIRROR": str(self.mirror), "STACKGEN_CACHE": str(self.folder / "cache")}
        if self.unoptimised:
            tools = [Path(each).parent for each in map(shutil.which, ("eb", "spack")) if each]
            own["PATH"] = ":".join(map(str, [self._wrapper_folder, SYSTEM_PATH, *tools]))
        return os.environ | own

    @property
    def _wrapper_folder(self) -> Path:
        return self.folder / "compilers"

    def stackgen(self, project: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
        argv = [sys.executable, "-m", "stackgen", *map(str, arguments)]
        return subprocess.run(argv, cwd=project, env=self.env, stdout=subprocess.PIPE, text=True)

    def write_project(self, project: Path, tool: str) -> None:
        machine = self._machine()
        virtuals = _OWN_VIRTUALS - ({"mpi"} if "openmpi" not in self.entries else set())
        provided = {
            name: found
            for name, found in machine["provided"].items()
            if name not in self.entries and not virtuals & {*found.get("provides", ())}
        }
        if self.compiler not in provided:
            sys.exit(f"`stackgen init` finds no {self.compiler} on this machine")
        compiler, deploy, wrappers = provided[self.compiler], {}, None
        if self.unoptimised:
            # EasyBuild finds them on PATH, so that it still puts its own wrappers around them.
            wrappers = self._wrappers(compiler)
            compiler |= {"compilers": wrappers} if tool == "spack" else {}
            deploy = {"revision": "unoptimised", "writable": [str(self.folder / "ccache")]}
        choice: dict[str, Any] = {"compiler": f"{self.compiler}@{compiler['version']}"}
        mended = self.folder / "mended"
        builds = [site_build(each, self.mirror, mended) for each in self.entries.values()]
        if self.own_toolchain:
            version = write_compiler(project, programs=wrappers)
            choice = {
                "compiler": f"gcc@{version}",
                "easybuild": {"toolchain": f"GCCcore/{version}"},
            }
            builds.append({"spec": "gcc"})
        site = {
            "format": 1,
            # A hierarchy has a level for each of the site's toolchains.
            **({"toolchains": {self.compiler: choice}} if self.hierarchy else choice),
            # Below the newest level, the inspection sees code that was built for the build host.
            "target": machine["target"].replace("x86_64_v4", "x86_64_v3"),
            "provided": provided,
            "builds": builds,
            "pass_env": ["PATH"] if self.unoptimised else [],
            "modules": {"syntax": "lua", "layout": "hierarchy"} if self.hierarchy else {},
            "deploy": {"prefix": str(self.tree), **deploy},
        }
        text = yaml.safe_dump(site, sort_keys=False, default_flow_style=None, width=200)
        replace_file(ensure_dir(project / "site") / "default.yaml", text)

    def _wrappers(self, compiler: Mapping[str, Any]) -> dict[str, str]:
        usual = compiler_programs(self.compiler).items()
        programs = {language: f"{compiler['prefix']}/bin/{name}" for language, name in usual}
        programs |= compiler.get("compilers", {})
        optimised = [name for name, entry in self.entries.items() if entry.optimised]
        cache, ccache = self.folder / "ccache", self.ccache and shutil.which("ccache")
        return write_wrappers(programs, self._wrapper_folder, optimised, ccache or "", cache)

    def _machine(self) -> Any:
        """What `init` found in the first run, so that a resumed one builds on the same."""
        file = ensure_dir(self.folder) / "machine.yaml"
        if not file.exists():
            with tempfile.TemporaryDirectory() as name:
                argv = [sys.executable, "-m", "stackgen", "init"]
                subprocess.run(argv, cwd=name, stdout=subprocess.DEVNULL, check=True)
                replace_file(file, Path(name, "site/default.yaml").read_bytes())
        # Every scalar stays text, as stackgen reads it.
        return yaml.load(file.read_text(encoding="utf-8"), yaml.BaseLoader)
