"""Small but real sources, with recipes that use the whole language, for both tools to build."""

import json
import re
import subprocess

import pytest

from tests.helpers.archives import make_archive, sha256
from tests.helpers.projects import Workspace
from tests.helpers.tools import provided_here

AWKWARD = r"""it's "so" $HOME `id` 99% %(name)s a&b \n \9 / café"""


def library(name, needs=""):
    """A C library whose function adds one to that of the library it needs."""
    inner = f"{needs}()" if needs else "0"
    include = f"#include <{needs}.h>\n" if needs else ""
    return {
        f"{name}.h": f"int {name}(void);\n",
        f"{name}.c": f"{include}int {name}(void) {{ return {inner} + 1; }}\n",
    }


WAVE = {
    "configure.ac": "AC_INIT([wave], [1.0])\nAC_PROG_CC\n"
    'AC_ARG_ENABLE([single], [], [test "$enableval" = yes && AC_SUBST([REAL], [float])])\n'
    "AC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.in": "REAL = $(or @REAL@,double)\nwave: wave.c\n"
    "\t@CC@ @CFLAGS@ -DREAL=$(REAL) -o wave wave.c\n"
    "check:\n\t./wave > tested\n"
    "install:\n\tinstall -D wave @prefix@/bin/wave-$(REAL)\n"
    "\tinstall -D tested @prefix@/share/tested-$(REAL)\n",
    "wave.c": "#include <stdio.h>\n#if !(__OPTIMIZE__ && FROM_FLAGS)\n#error\n#endif\n"
    'int main(void) { printf("%zu\\n", sizeof(REAL)); }\n',
}
LOW = library("low") | {
    "Makefile": "CC = false\nliblow.a: low.c\n\t$(CC) $(CFLAGS) -c low.c && ar r $@ low.o\n"
    "\techo '$(CFLAGS) $(NOTE)' > flags\n",
    "notes.txt": "a.b\naxb\nname = old\n",
}
MID = {f"src/{name}": text for name, text in library("mid", "low").items()} | {
    "src/CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(mid C)\n"
    "include(added.cmake)\nfind_package(OpenMP)\nadd_library(mid SHARED mid.c)\n"
    "target_include_directories(mid PRIVATE ${LOW}/include)\n"
    "target_link_libraries(mid PRIVATE ${LOW}/lib/liblow.a)\n"
    "install(TARGETS mid)\ninstall(FILES mid.h TYPE INCLUDE)\n",
    "state": "old\n",
}
TOP = {
    "meson.build": "project('top', 'c')\nmid = meson.get_compiler('c').find_library('mid')\n"
    "executable('top', 'top.c', dependencies: mid, install: true)\n",
    "top.c": "#include <mid.h>\n#include <stdio.h>\n#ifndef _OPENMP\n#error\n#endif\n"
    'int main(void) { printf("%d %ld\\n", mid() + 1, __STDC_VERSION__); }\n',
}
RING = {
    "Makefile": "all:\n\t$(FC) $(FFLAGS) -shared -o libring.so ring.f90\n"
    "\t$(FC) $(FFLAGS) -o ring main.f90 -L. -lring -Wl,-rpath,$(PREFIX)/lib $(BLAS)\n"
    "install:\n\tinstall -D libring.so $(PREFIX)/lib/libring.so\n"
    "\tinstall -D ring $(PREFIX)/bin/ring\n",
    "ring.f90": "integer function total()\nuse mpi\n"
    "call mpi_allreduce(1, total, 1, mpi_integer, mpi_sum, mpi_comm_world, i)\nend\n",
    "main.f90": "use mpi\ninteger total\ncall mpi_init(i)\n"
    "print '(a,i0,1x,i0)', 'ranks ', total(), int(sdot(1, [2.], 1, [3.], 1))\n"
    "call mpi_finalize(i)\nend\n",
}
INNER = library("inner") | {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(inner C)\n"
    "add_library(inner SHARED inner.c)\ninstall(TARGETS inner)\n"
    "install(FILES inner.h TYPE INCLUDE)\n",
}
SUITE = {
    "Makefile": "all:\n\t$(CC) -o suite suite.c -linner\n"
    "install:\n\tinstall -D suite $(PREFIX)/bin/suite\n",
    "suite.c": '#include <inner.h>\n#include <stdio.h>\nint main() { printf("%d\\n", inner()); }\n',
}
PURE = {
    "setup.py": "from setuptools import setup\n"
    "setup(name='pure', version='2.0', py_modules=['pure'])\n",
    "pure.py": "ANSWER = 20\n",
}
FAST = {
    "setup.py": "import pure\nfrom setuptools import Extension, setup\n"
    "macros = [('ANSWER', str(pure.ANSWER * 2))]\n"
    "setup(name='fast', version='3', ext_modules=[Extension('fast', ['fast.c'], None, macros)])\n",
    "fast.c": "#include <Python.h>\n"
    'static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast"};\n'
    "PyMODINIT_FUNC PyInit_fast(void) { PyObject *m = PyModule_Create(&module);\n"
    '  PyModule_AddIntConstant(m, "ANSWER", ANSWER); return m; }\n',
}
WHEEL = {
    "ready.py": "import sys\nPYTHON = sys.executable\n",
    "ready-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: ready\nVersion: 1\n",
    "ready-1.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "ready-1.dist-info/RECORD": "",
}

RECIPES = {
    "wave": """
variants:
  precision: {values: [float, double, quad], multi: true, default: [float, double]}
languages: c
build:
  system: autotools
  flags: {c: -DFROM_FLAGS}
  test_suite: true
  passes:
    - {options: {enable-single: ON}, when: precision=float}
    - {steps: {before_build: "false"}, when: precision=quad}
    - {}
  steps:
    after_install: ln -s wave-double {prefix}/bin/wave
""",
    "low": r"""
languages: c
build:
  system: make
  flags: {pic: true}
  env: {CFLAGS: "{env.CFLAGS} -Wall"}
  edits:
    - {file: Makefile, replace: "^CC = .*", with: "CC = {cc}"}
    - {file: "*.txt", replace: a.b, with: AWKWARD, literal: true}
    - {file: notes.txt, replace: "^(name) = .*", with: '\1 = {version}'}
    - {file: notes.txt, replace: absent, with: "", optional: true}
  arguments: {build: [NOTE=two words]}
  install_targets: []
  copy:
    - {paths: "*.a", to: lib}
    - {files: "*.h", to: include}
    - {paths: notes.txt, to: share, as: notes}
    - {paths: flags, to: share}
""".replace("AWKWARD", json.dumps(AWKWARD)),
    "mid": """
languages: c
dependencies: [low]
patches: [{file: state.patch, guess_level: true}]
build:
  system: cmake
  parallel: false
  options: {LOW: "{low.prefix}"}
  files: [{file: extra.cmake, to: src, as: added.cmake}]
  edits: [{file: state, replace: new, with: newer}]
  test_suite: test -f libmid.so && touch tested
  steps:
    before_configure: |
      mkdir -p {prefix}/share  # this must outlive the install step
      echo '{low.prefix} {jobs}' > {prefix}/share/early
    after_configure: test -f {build}/CMakeCache.txt && test -f mid.c && touch configured
    before_install: [{run: "false", when: "@2:"}, "cp configured {build}/tested {prefix}/share"]
    after_install: cp ../state {prefix}/share/state; $CC --version
module:
  prepend: {MID_FLAGS: "-I{prefix}/include"}
""",
    "top": """
languages: c
dependencies: [mid]
variants: {openmp: {default: true}}
build:
  system: meson
  flags:
    openmp: {variant: openmp}
    c_standard: [{value: 11, when: "@2:"}, 99]
    cpp: "-I{mid.prefix}/include"
    link: "-L{mid.prefix}/lib"
""",
    "ring": """
languages: fortran
dependencies: [mpi, blas]
build:
  system: make
  flags: {mpi: true, pic: true}
  options: {BLAS: "{blas.libs}"}
smoke:
  ring: {run: ring, ranks: 2, expect: ranks 2 6}
""",
    "suite": """
languages: c
build: make
components:
  data: {version: 5, DATA, system: copy, copy: {paths: "data-{version}.txt", to: share}}
  inner: {version: 2, INNER, system: cmake, first: true, options: {CMAKE_C_FLAGS: -Wall -g}}
""",
    "tool": """
build:
  system: copy
  copy: {paths: "tool-*", to: bin, as: tool, executable: true}
""",
}
BUNDLE = """\
format: 1
name: bundle
description: Three Python packages.
homepage: https://example.org/bundle
languages: c
versions: {1.0: {}}
build: python
sanity:
  files: ["{python.site_packages}/pure.py"]
components:
  pure:
    - {when: "@2:", version: 9, url: "file:///nowhere.zip", sha256: ZEROS, system: python}
    - {version: "2.0", PURE, system: python, imports: pure, patches: answer.patch}
  fast: {version: 3, FAST, system: python, imports: fast}
  ready: {version: 1, READY, system: python}
"""
USE = """
wave-float; wave; top; suite; tool; echo "$MID_FLAGS"
cd /; /usr/bin/python3 -c 'import fast, ready; print(fast.ANSWER)'
"""


class Software:
    """A project with all of these, on a site that has only what the OS has."""

    names = (*RECIPES, "bundle")

    def __init__(self, folder):
        self.workspace = Workspace(folder / "project")
        self.downloads, self.out = folder / "downloads", folder / "out"
        self.downloads.mkdir()
        sources = {"wave": WAVE, "low": LOW, "mid": MID, "top": TOP, "ring": RING}
        sources["suite"] = SUITE
        pins = {
            "ZEROS": "0" * 64,
            "DATA": self._pin("data-5.txt", b"data\n"),
            "INNER": self._pin("inner-2.tar.xz", make_archive(INNER, "inner", "tar.xz")),
            "PURE": self._pin("pure-2.0.zip", make_archive(PURE, "pure-2.0", "zip")),
            "FAST": self._pin("fast-3.tar.gz", make_archive(FAST, "")),
            "READY": self._pin("ready-1-py3-none-any.whl", make_archive(WHEEL, "", "zip")),
        }

        def pinned(text):
            return re.sub(rf"\b({'|'.join(pins)})\b", lambda word: pins[word[0]], text)

        for name, text in RECIPES.items():
            if name in sources:
                pin = self._pin(f"{name}-1.0.tar.gz", make_archive(sources[name], name))
            else:
                pin = self._pin("tool-1.0", b"#!/bin/sh\necho ready\n")
            subdir = "src" if name == "mid" else "."
            source = f"source: {{subdir: {subdir}}}\nversions: {{1.0: {{{pin}}}}}"
            self.workspace.recipe(name, source + pinned(text))
        self.workspace.write("recipes/mid/extra.cmake", "message(STATUS added)\n")
        patch = "--- {0}\n+++ {0}\n@@ -1 +1 @@\n-{1}\n+{2}\n".format
        self.workspace.write("recipes/mid/state.patch", patch("x/y/state", "old", "new"))
        answer = patch("a/pure.py", "ANSWER = 20", "ANSWER = 21")
        self.workspace.write("recipes/bundle/answer.patch", answer)
        self.workspace.write("recipes/bundle/recipe.yaml", pinned(BUNDLE))

    def _pin(self, name, content):
        (self.downloads / name).write_bytes(content)
        return f'url: "{(self.downloads / name).as_uri()}", sha256: "{sha256(content)}"'

    def write_site(self, spack="1", toolchain="system"):
        provided = provided_here("gcc", "cmake", "gmake", "meson", "ninja", "pkgconf", "python")
        provided_here("gfortran", "autoconf")
        provided["openmpi"] = provided_here("mpirun")["mpirun"] | {"provides": "mpi"}
        blas = subprocess.run(
            ["pkgconf", "--modversion", "openblas"], capture_output=True, text=True
        )
        if blas.returncode:
            pytest.skip("OpenBLAS is not installed")
        provided["openblas"] = {
            "version": blas.stdout.strip(),
            "prefix": "/usr",
            "provides": "blas",
        }
        site = {
            "compiler": f"gcc@{provided['gcc']['version']}",
            "spack": {"version": spack},
            "easybuild": {"toolchain": toolchain},
            "deploy": {"run_tests": True},
            "provided": provided,
        }
        text = "".join(f"{key}: {json.dumps(value)}\n" for key, value in site.items())
        self.workspace.site(*self.names, text=text)

    def render(self, spack="1", toolchain="system"):
        self.write_site(spack, toolchain)
        done = self.workspace.run("render", "--out", self.out)
        assert done.exit_code == 0, done.output


def check_files(prefix_of):
    wave, low, mid = (prefix_of(name) / "share" for name in ("wave", "low", "mid"))
    assert {path.name: path.read_text() for path in wave.glob("tested-*")} == {
        "tested-float": "4\n",
        "tested-double": "8\n",
    }
    assert (low / "notes").read_text() == f"{AWKWARD}\naxb\nname = 1.0\n"
    assert re.fullmatch(r"-O2 .*-fPIC -Wall two words\n", (low / "flags").read_text())
    assert (mid / "early").read_text() == f"{low.parent} 1\n"
    assert (mid / "state").read_text() == "newer\n"
    assert (mid / "configured").exists()
    assert (mid / "tested").exists()
    assert (prefix_of("suite") / "share" / "data-5.txt").read_text() == "data\n"
    assert not (prefix_of("bundle") / "local").exists()


def expected_use(prefix_of):
    return ["4", "8", "3 199901", "1", "ready", f"-I{prefix_of('mid')}/include", "42"]
