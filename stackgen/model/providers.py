"""The packages that stand in for the virtual ones which scientific software is written against."""

_MKL = ("intel-oneapi-mkl", "intel-mkl")
_LAPACK = ("openblas", "netlib-lapack", "flexiblas", "cray-libsci", "armpl-gcc", *_MKL)

KNOWN_PROVIDERS: dict[str, tuple[str, ...]] = {
    "mpi": (
        *("openmpi", "mpich", "mvapich", "mvapich2", "intel-oneapi-mpi", "intel-mpi"),
        *("cray-mpich", "hpcx-mpi", "spectrum-mpi"),
    ),
    "blas": (*_LAPACK, "blis", "amdblis"),
    "lapack": (*_LAPACK, "amdlibflame"),
    "scalapack": ("netlib-scalapack", "amdscalapack", "cray-libsci", *_MKL),
    "fftw-api": ("fftw", "amdfftw", "cray-fftw", *_MKL),
    "zlib-api": ("zlib", "zlib-ng"),
}
"""By Spack's names. A site that provides one of these need not say what it stands in for."""

DEFAULT_PROVIDERS = {virtual: names[0] for virtual, names in KNOWN_PROVIDERS.items()}
"""The shipped recipe that is built where nothing on the site supplies a virtual package."""
