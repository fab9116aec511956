"""Makes a project of any size, with recipes about as rich as real ones."""

import hashlib
from pathlib import Path

RECIPE = """\
format: 1
name: Lib{n}
summary: Primitives, number {n}
description: |
  Scans, reductions and sorts for library number {n}. The element types are chosen when it is
  built, and it can be static or shared.
homepage: https://example.org/lib{n}
license: Apache-2.0
languages: [c, cxx]

source:
  url: https://example.org/lib{n}/releases/lib{n}-{{version}}.tar.gz

versions:
{versions}
variants:
  shared:
    description: Build shared libraries
    default: true
  types:
    description: Element types to compile in
    values: [int, float, double]
    multi: true
    default: [int, float]

dependencies:
  - zlib@1.2:1.3
  - spec: "cmake@3.16:"
    type: build
{needs}
conflicts:
  - when: "@:{n}.1 types=double"
    message: Doubles arrived in {n}.2

build:
  system: cmake
  options:
    BUILD_TESTING: OFF
    BUILD_SHARED_LIBS: {{variant: shared}}
    LIB{n}_ENABLE_{{VALUE}}: {{each: types}}
    ZLIB_ROOT: "{{zlib.prefix}}"

sanity:
  files:
    - include/lib{n}.h
    - path: "{{libdir}}/lib{n}.so"
      when: +shared
  dirs: [include]
"""
SITES = {
    "default": """\
format: 1
easybuild: {toolchain: GCC/14.3.0}
provided:
  cmake: {version: 3.31.8, easybuild: CMake/3.31.8}
  zlib: {version: 1.3.1, easybuild: zlib/1.3.1}
builds:
""",
    "system": """\
format: 1
provided:
  cmake: {version: 3.31.6, prefix: /usr}
  zlib: {version: 1.3.1, easybuild: zlib/1.3.1}
builds:
""",
}


def write_project(folder: Path, count: int, chain: bool = False) -> None:
    """`count` recipes and sites that build them all; with `chain`, each needs the one before."""
    for n in range(count):
        versions = "".join(
            f"  {n}.{minor}:\n    sha256: {hashlib.sha256(f'{n}.{minor}'.encode()).hexdigest()}\n"
            for minor in (3, 2, 1)
        )
        needs = f"  - lib{n - 1 if chain else n // 8}\n" if n else ""
        recipe = folder / "recipes" / f"lib{n}" / "recipe.yaml"
        recipe.parent.mkdir(parents=True)
        recipe.write_text(RECIPE.format(n=n, versions=versions, needs=needs))
    (folder / "site").mkdir()
    builds = "".join(f"  - lib{n}\n" for n in reversed(range(count)))
    for name, start in SITES.items():
        (folder / "site" / f"{name}.yaml").write_text(start + builds)
