"""Real software of four hard kinds, deployed with both tools and used through its modules.

    python -m benchmarks.real_software FOLDER --packages SPACK_PACKAGES

FFTW has two passes, ARPACK is Fortran with MPI and BLAS, and Jinja is a Python bundle with a
compiled extension. SoX ends a chain of three libraries, whose libogg and libvorbis are imported
from the two public collections with no edit. The builds run here, on what `init` finds.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

from stackgen.deploy import Tree
from stackgen.model import TOOLS
from stackgen.runtimes import shell
from stackgen.support.files import write_tree
from stackgen.tools.easybuild.importing.tables import tables

FFTW = """\
format: 1
name: FFTW
description: Discrete Fourier transforms.
homepage: https://www.fftw.org
languages: [c]
source: {url: "https://www.fftw.org/fftw-{version}.tar.gz"}
versions:
  3.3.10: {sha256: 56c932549852cddcfafdab3820b0200c7742675be92179e59e6215b340e26467}
build:
  system: autotools
  options: {enable-shared: ON, enable-static: OFF, enable-fortran: OFF}
  passes: [{options: {enable-single: ON}}, {}]
sanity: {files: [lib/libfftw3.so, lib/libfftw3f.so]}
"""
ARPACK = """\
format: 1
name: arpack-ng
description: Eigenvalues of large sparse matrices.
homepage: https://github.com/opencollab/arpack-ng
languages: [c, fortran]
source: {url: "https://github.com/opencollab/arpack-ng/archive/{version}.tar.gz"}
versions:
  3.9.1: {sha256: f6641deb07fa69165b7815de9008af3ea47eb39b2bb97521fbf74c97aba6e844}
dependencies: [mpi, blas, lapack, {spec: pkgconfig, type: build}]
build:
  system: autotools
  autoreconf: true
  flags: {mpi: true, pic: true}
  options: {enable-mpi: ON, with-blas: "{blas.libs}", with-lapack: "{lapack.libs}"}
  copy:
    - {paths: PARPACK/EXAMPLES/MPI/pdsdrv1.f, to: share/examples}
    - {paths: "PARPACK/EXAMPLES/MPI/*.h", to: share/examples}
sanity: {files: [lib/libarpack.so, lib/libparpack.so]}
"""
JINJA = """\
format: 1
name: jinja-bundle
description: A template engine, with the extension that escapes its text.
homepage: https://palletsprojects.com
languages: [c]
versions: {3.1.2: {}}
build: python
components:
  markupsafe:
    version: 2.1.5
    url: %(markupsafe)s/MarkupSafe-{version}.tar.gz
    sha256: d283d37a890ba4c1ae73ffadf8046435c76e7bc2247bbb63c00bd1a709c6544b
    system: python
    imports: markupsafe
  jinja2:
    version: 3.1.2
    url: %(jinja2)s/Jinja2-{version}.tar.gz
    sha256: 31351a702a408a9e7595a8fc6150fc3f43bb6bf7e319770cbc0db9df9437e852
    system: python
    imports: jinja2
"""
SOX = """\
format: 1
name: SoX
description: Converts and processes sound.
homepage: https://sox.sourceforge.net
languages: [c]
source: {url: "https://downloads.sourceforge.net/project/sox/sox/{version}/sox-{version}.tar.bz2"}
versions:
  14.4.2: {sha256: 81a6956d4330e75b5827316e44ae381e6f1e8928003c6aa45896da9041ea149c}
dependencies: [libvorbis, libogg]
build:
  system: autotools
  options: {with-oggvorbis: ON}
sanity: {files: [bin/sox, lib/libsox.so]}
"""

# For each package, what a user runs once its module is loaded, and what that must print.
USES = {
    "fftw": (
        "fftw-wisdom -n cof8 | head -1; fftwf-wisdom -n cof8 | head -1",
        r"fftw-3\.3\.10 fftw_wisdom.*\n.*fftw-3\.3\.10 fftwf_wisdom",
    ),
    "arpack-ng": (
        "mpifort -w -fallow-argument-mismatch -I{prefix}/include/arpack -o example "
        "{prefix}/share/examples/pdsdrv1.f -L{prefix}/lib -lparpack -larpack -lopenblas && "
        "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader -n 2 ./example",
        r"The number of processors is +2\n(?s:.*)converged Ritz values is +4",
    ),
    "jinja-bundle": (
        "/usr/bin/python3 -c 'import jinja2, markupsafe._speedups as c; "
        'print(jinja2.Template("{{{{ x|e }}}}").render(x="<"), c.__file__)\'',
        r"&lt; {prefix}/.*_speedups.*\.so",
    ),
    "sox": (
        "sox -n tone.ogg synth 1 sine 440 && soxi -e tone.ogg && "
        "ldd $(command -v sox) | grep -E 'lib(ogg|sox|vorbis)[.]' | sort",
        r"Vorbis\n.*libogg.* => {tree}/.*\n.*libsox.* => {tree}/.*\n.*libvorbis.* => {tree}/",
    ),
}


def stackgen(project: Path, *arguments: object) -> str:
    argv = [sys.executable, "-m", "stackgen", *map(str, arguments)]
    done = subprocess.run(argv, cwd=project, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"stackgen {arguments[0]} failed:\n{done.stdout[-6000:]}")
    return done.stdout


def write_project(project: Path, packages: Path) -> None:
    project.mkdir(parents=True)
    stackgen(project, "init")
    on_pypi = {
        name.lower(): tables().constants["PYPI_SOURCE"] % {"nameletter": name[0], "name": name}
        for name in ("MarkupSafe", "Jinja2")
    }
    own = {"fftw": FFTW, "arpack-ng": ARPACK, "jinja-bundle": JINJA % on_pypi, "sox": SOX}
    write_tree(project, {f"recipes/{name}/recipe.yaml": own[name].encode() for name in own})
    for file, *flags in (
        [tables().collections[0] / "l/libogg/libogg-1.3.5-GCCcore-13.3.0.eb"],
        [packages / "libvorbis/package.py", "--version=libvorbis@1.3.7"],
    ):
        stackgen(project, "import", "--rebase", "--out=.", file, *flags)


def use(tree: Tree, tool: str, package: str, folder: Path) -> bool:
    [entry] = (each for each in tree.entries() if (each.tool, each.name) == (tool, package))
    command, expected = (
        text.format(prefix=entry.installation.prefix, tree=tree.root) for text in USES[package]
    )
    lines = [shell.only_modules([entry.module]), command]
    argv = shell.script(*lines, module_path=[tree.modules(tool)])
    folder.mkdir(parents=True)
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    if not (passed := not done.returncode and bool(re.search(expected, done.stdout))):
        print(done.stdout, done.stderr, file=sys.stderr)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder for the project and the tree")
    parser.add_argument("--packages", type=Path, required=True, help="Spack's packages/ folder")
    options = parser.parse_args()
    folder = options.folder.absolute()
    write_project(folder / "project", options.packages.absolute())
    flags = ["--tool=both", f"--prefix={folder}/tree", "--format=json"]
    rows = json.loads(stackgen(folder / "project", "deploy", *USES, *flags))["results"]
    print(f"deployed: {', '.join(row['tool'] + ' ' + row['module'] for row in rows)}")
    tree, missed = Tree.existing(folder / "tree"), False
    for package in USES:
        for tool in TOOLS:
            passed = use(tree, tool, package, folder / "use" / tool / package)
            print("met   " if passed else "MISSED", f"{package} from {tool} works when loaded")
            missed |= not passed
    return missed


if __name__ == "__main__":
    sys.exit(main())
