"""The variables that EasyBuild sets for a build, and what a recipe says in their place."""

import re

from stackgen.model.text import Placeholder, Text
from stackgen.tools.easybuild.importing.needs import DependencyCollector
from stackgen.tools.importing.evaluator import UnknownError

FLAGS = ("CFLAGS", "CXXFLAGS", "FFLAGS", "FCFLAGS", "CPPFLAGS", "LDFLAGS")
IN_BOTH_TOOLS = frozenset((*FLAGS, "CC", "CXX", "FC", "F77", "F90", "PATH", "PWD", "OLDPWD"))

_SPELLINGS = {
    "CC": "{cc}",
    "CXX": "{cxx}",
    "FC": "{fc}",
    "F90FLAGS": "{env.FCFLAGS}",
    "LIBS": "-lm -lpthread",
    "FLIBS": "-lgfortran",
    "MPICC": "{mpicc}",
    "MPICXX": "{mpicxx}",
    **dict.fromkeys(("MPIF77", "MPIF90", "MPIFC"), "{mpifc}"),
    "MPI_INC_DIR": "{mpi.prefix}/include",
    "MPI_LIB_DIR": "{mpi.prefix}/lib",
    **dict.fromkeys(("LIBBLAS", "LIBBLAS_MT"), "{blas.libs}"),
    **dict.fromkeys(("LIBLAPACK", "LIBLAPACK_MT"), "{lapack.libs} {blas.libs}"),
    "LIBSCALAPACK": "{scalapack.libs} {lapack.libs} {blas.libs}",
    "LIBFFT": "{fftw-api.libs}",
    "BLAS_LIB_DIR": "{blas.prefix}/lib",
    "BLAS_INC_DIR": "{blas.prefix}/include",
    "LAPACK_LIB_DIR": "{lapack.prefix}/lib",
    "LAPACK_INC_DIR": "{lapack.prefix}/include",
    "SCALAPACK_LIB_DIR": "{scalapack.prefix}/lib",
    **dict.fromkeys(("FFT_LIB_DIR", "FFTW_LIB_DIR"), "{fftw-api.prefix}/lib"),
    **dict.fromkeys(("FFT_INC_DIR", "FFTW_INC_DIR"), "{fftw-api.prefix}/include"),
}
_ROOTS = {"JAVA_HOME": "JAVA", "CUDA_HOME": "CUDA", "CUDA_ROOT": "CUDA", "BOOST_ROOT": "BOOST"}

EASYBUILDS = re.compile(
    r"\b(EBROOT[A-Z0-9_]+|EBVERSION[A-Z0-9_]+)"
    r"|(?<=\$)[({]?(LIB(?:BLAS|LAPACK|SCALAPACK|FFT)(?:_MT)?|MKLROOT|[A-Z]+_(?:LIB|INC)_DIR)\b"
)
"""A variable that only EasyBuild sets, as a Makefile or a script would read it."""


def is_easybuilds(name: str) -> bool:
    return name in _SPELLINGS or name.startswith(("EBROOT", "EBVERSION"))


def is_a_list(name: str) -> bool:
    """Whether the value is several words."""
    return name in (*FLAGS, "F90FLAGS", "FLIBS") or (name.startswith("LIB") and name in _SPELLINGS)


def value_of(name: str, needs: DependencyCollector) -> Text:
    """What stands for `$name`. The libraries that it names are added to `needs`."""
    if name in _SPELLINGS:
        text = Text.parse(_SPELLINGS[name])
        for library in filter(None, (each.dependency for each in text.placeholders)):
            needs.library(library)
        return text
    if name in IN_BOTH_TOOLS:
        return Text.of(Placeholder("env", name))
    if name in _ROOTS or name.startswith("EBROOT"):
        ending = _ROOTS.get(name) or name.removeprefix("EBROOT")
        return Text.of(Placeholder("root", needs.root(ending)))
    if name.startswith("EBVERSION"):
        return Text.of(Placeholder("release", needs.root(name.removeprefix("EBVERSION"))))
    raise UnknownError(f"Spack does not set ${name}")
