format: 1
description: The core of an HPC stack on EasyBuild's toolchain foss/2025b
compiler: gcc@14.3.0
target: x86_64_v3

easybuild:
  toolchain: foss/2025b

provided:                         # each tool builds all but the compiler from its own collection
  gcc: {version: 14.3.0, prefix: /apps/easybuild/software/GCCcore/14.3.0}
  bison: {version: 3.8.2, easybuild: Bison/3.8.2}
  cmake: {version: 3.31.8, easybuild: CMake/3.31.8, spack: cmake@3.31}
  flex: {version: 2.6.4, easybuild: flex/2.6.4}
  m4: {version: 1.4.20, easybuild: M4/1.4.20}
  ninja: {version: 1.13.0, easybuild: Ninja/1.13.0, spack: ninja@1.13}
  perl: {version: 5.40.2, easybuild: Perl/5.40.2, spack: perl@5.40}
  pkgconf: {version: 2.4.3, easybuild: pkgconf/2.4.3, spack: pkgconf@2, provides: [pkgconfig]}
  python: {version: 3.13.5, easybuild: Python/3.13.5, spack: python@3.13}
  ucx: {version: 1.19.0, easybuild: UCX/1.19.0}

builds:
  # The toolchain loads these, and stands on the site's builds of them.
  - zlib@1.3.1
  - hwloc@2.12.1
  - openmpi@5.0.8 fabrics=cma,ucx
  - openblas@0.3.30
  - fftw@3.3.10
  - netlib-scalapack@2.2.2

  - boost
  - eigen
  - gsl
  - netlib-lapack
  - metis
  - scotch
  - mumps
  - hypre
  - petsc
  - libaec
  - hdf5 +fortran
  - parallel-netcdf
  - netcdf-c +parallel-netcdf
  - netcdf-fortran
  - py-numpy
  - py-mpi4py
  - py-h5py
  - gromacs
