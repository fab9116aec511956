"""The names that Spack lets no package have."""

VIRTUAL_PACKAGES = frozenset(
    """armci awk blas c cxx daal elf fftw-api flame fortran fortran-rt fuse gl glu
    go-or-gccgo-bootstrap golang iconv ipp java jpeg lapack libc libgfortran libglx libifcore
    libllvm lua-lang luajit mariadb-client mkl mpe mpi mysql-client onedal opencl pbs pil pkgconfig
    qmake rpc scalapack sycl szip tbb unwind uuid wasi-sdk xkbdata-api xxd yacc ziglang zlib-api
    """.split()  # noqa: SIM905
)


def package_name(name: str) -> str:
    """For a virtual package's name, Spack would build one of its own providers instead."""
    return f"{name}-package" if name in VIRTUAL_PACKAGES else name
