"""A compiler that a site can build in a second: scripts around this machine's GCC.

What it compiles sees the macro `TINY_COMPILER`, and holds the text of `stamp()`.
"""

import gzip
import hashlib
import io
import shlex
import shutil
import subprocess
import tarfile
from collections.abc import Mapping
from pathlib import Path

_PROGRAMS = {"c": "gcc", "cxx": "g++", "fortran": "gfortran"}
_SCRIPT = """\
#!/bin/sh
exec {program} -DTINY_COMPILER={mark} -frecord-gcc-switches -frandom-seed={stamp} "$@"
"""
_RECIPE = """\
format: 1
name: gcc
description: Scripts around another GCC, which mark what they compile.
homepage: https://gcc.gnu.org
easybuild: {{name: GCCcore}}
source:
  url: {url}
versions:
  {version}: {{sha256: {sha256}}}
build:
  system: copy
sanity:
  files: [bin/gcc]
module:
  category: compiler
"""


def stamp(mark: int = 1) -> bytes:
    return f"tiny-compiler-{mark}".encode()


def write_compiler(project: Path, mark: int = 1, programs: Mapping[str, str] | None = None) -> str:
    """Write the recipe `gcc` and its archive into a project, and return its version.

    The site then lists `gcc` under `builds`, and has `compiler: gcc@VERSION`. With
    `easybuild: {toolchain: GCCcore/VERSION}` it is EasyBuild's toolchain too. `programs` are the
    compilers to run, by language.
    """
    found = {language: shutil.which(name, path="/usr/bin") for language, name in _PROGRAMS.items()}
    real = programs or {language: path for language, path in found.items() if path}
    said = subprocess.run([real["c"], "-dumpversion"], capture_output=True, text=True, check=True)
    version = f"{said.stdout.strip().partition('.')[0]}.99.0"
    files = {"README": "Scripts around another GCC.\n"}
    for language, program in real.items():
        fields = {"program": shlex.quote(program), "mark": mark, "stamp": stamp(mark).decode()}
        files[f"bin/{_PROGRAMS[language]}"] = _SCRIPT.format(**fields)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"gcc-{version}/{name}")
            member.size, member.mode = len(text), 0o755
            tar.addfile(member, io.BytesIO(text.encode()))
    archive = project.absolute() / f"gcc-{version}.tar.gz"
    recipe = project / "recipes/gcc/recipe.yaml"
    recipe.parent.mkdir(parents=True, exist_ok=True)
    archive.write_bytes(content := gzip.compress(packed.getvalue(), mtime=0))
    sha256 = hashlib.sha256(content).hexdigest()
    recipe.write_text(_RECIPE.format(url=archive.as_uri(), version=version, sha256=sha256))
    return version
