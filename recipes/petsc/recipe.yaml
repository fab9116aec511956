format: 1
name: PETSc
summary: Parallel solvers for partial differential equations
description: |
  PETSc has distributed vectors, matrices and meshes, with linear and nonlinear solvers, time
  integrators and optimisers on them. It is called from C, C++ and Fortran.
homepage: https://petsc.org
docs: [https://petsc.org/release/manual/]
license: BSD-2-Clause
identity:
  git: [https://gitlab.com/petsc/petsc.git, https://github.com/petsc/petsc.git]
  tag: v{version}
languages: [c, cxx, {value: fortran, when: +fortran}]

source:
  url: https://web.cels.anl.gov/projects/petsc/download/release-snapshots/petsc-{version}.tar.gz
  git: https://gitlab.com/petsc/petsc.git
  tag: v{version}

versions:
  3.25.0:
    sha256: dc1c018c16bd9dcf40596959875725edb4ba8b854a0b67bbce62a0d4be1bd3be
  3.24.5:
    sha256: b538efa53ebfa5c7a1c3ac9783a57852a74ce4fb436f0ee4802564503c67269f
  3.24.0:
    sha256: cc9063d80cae3ca87dd34586a92bac49613818a0689d9eac1bd91a799c5d0983
  3.23.7:
    sha256: f4fb2bad8c80319e723987868e87d8384f2ae2162e07917d4c41d6e467b1d254
  3.23.5:
    sha256: b0bb614dfbf36c286c8cad30912fe77359dccbf6b65a5edd1dde82af293f21fc
  3.22.5:
    sha256: 984dba48bd26e7b17d42c078fc4f74d59e9cbc437ee25a8635865eeca9f5dd28

variants:
  shared:
    description: Build a shared library
    default: true
  mpi:
    description: Run on several ranks
    default: true
  fortran:
    description: Build the Fortran interface
    default: true
  double:
    description: Use double precision, and not single
    default: true
  complex:
    description: Use complex numbers
    default: false
  int64:
    description: Use 64-bit indices
    default: false
  debug:
    description: Check arguments and memory, which makes it slower
    default: false
  openmp:
    description: Let the libraries that it calls use OpenMP
    default: false
  hypre:
    description: Offer hypre's preconditioners
    default: true
    when: +mpi ~complex
  mumps:
    description: Offer the direct solver MUMPS
    default: true
    when: +mpi +fortran
  metis:
    description: Order matrices with METIS
    default: true
  hdf5:
    description: Read and write HDF5 files
    default: true
    when: +mpi
  ptscotch:
    description: Partition meshes and matrices with PT-Scotch
    default: false
    when: +mpi
  parmetis:
    description: Partition meshes and matrices with ParMETIS
    default: false
    when: +mpi +metis
  superlu-dist:
    description: Offer the direct solver SuperLU_DIST
    default: false
    when: +mpi
  suite-sparse:
    description: Offer the direct solvers of SuiteSparse
    default: false
    when: +double
  fftw:
    description: Offer FFTW's transforms as matrices
    default: false
    when: +mpi +double

dependencies:
  - {spec: "python@3.6:", type: build}
  - blas
  - lapack
  - {spec: mpi, when: +mpi}
  - {spec: "hypre@2.31: +mpi ~int64", when: +hypre}
  - {spec: "hypre@:2", when: "@:3.24 +hypre"}
  - {spec: hypre~mixedint, when: +hypre ~int64}
  - {spec: hypre+mixedint, when: +hypre +int64}
  - {spec: hypre precision=double, when: +hypre +double}
  - {spec: hypre precision=single, when: +hypre ~double}
  - {spec: [mumps+mpi, scalapack], when: +mumps}
  - {spec: "mumps@:5.8", when: "@:3.24 +mumps"}
  - {spec: mumps+double, when: +mumps +double}
  - {spec: mumps+float, when: +mumps ~double}
  - {spec: mumps+complex, when: +mumps +complex}
  - {spec: "mumps ^metis+int64", when: +mumps +metis +int64}
  - {spec: "metis@5: ~int64", when: +metis ~int64}
  - {spec: "metis@5: +int64", when: +metis +int64}
  - {spec: scotch+mpi+esmumps~metis~int64, when: +ptscotch ~int64}
  - {spec: scotch+mpi+esmumps~metis+int64, when: +ptscotch +int64}
  - {spec: hdf5+mpi+hl, when: +hdf5}
  - {spec: parmetis, when: +parmetis}
  - {spec: superlu-dist, when: +superlu-dist}
  - {spec: suite-sparse, when: +suite-sparse}
  - {spec: fftw+mpi precision=double, when: +fftw}

libraries: [petsc]

build:
  system: autotools               # its configure script is its own, and ignores the environment
  autoreconf: false
  options:
    with-cc: [{value: "{mpicc}", when: +mpi}, "{cc}"]
    with-cxx: [{value: "{mpicxx}", when: +mpi}, "{cxx}"]
    with-fc: [{value: "{mpifc}", when: +mpi +fortran}, {value: "{fc}", when: +fortran}, 0]
    COPTFLAGS: "{env.CFLAGS}"
    CXXOPTFLAGS: "{env.CXXFLAGS}"
    FOPTFLAGS: {value: "{env.FFLAGS}", when: +fortran}
    with-mpi: {variant: mpi}
    with-shared-libraries: {variant: shared}
    with-pic: ON
    with-debugging: {variant: debug}
    with-precision: [{value: double, when: +double}, single]
    with-scalar-type: [{value: complex, when: +complex}, real]
    with-64-bit-indices: {variant: int64}
    with-openmp: {variant: openmp}
    with-blaslapack-lib: "{lapack.libs} {blas.libs}"
    with-scalapack-lib: {value: "{scalapack.libs}", when: +mumps}
    with-mumps-dir: {value: "{mumps.prefix}", when: +mumps}
    with-hypre-dir: {value: "{hypre.prefix}", when: +hypre}
    with-metis-dir: {value: "{metis.prefix}", when: +metis}
    with-hdf5-dir: {value: "{hdf5.prefix}", when: +hdf5}
    with-ptscotch-dir: {value: "{scotch.prefix}", when: +ptscotch}
    with-parmetis-dir: {value: "{parmetis.prefix}", when: +parmetis}
    with-superlu_dist-dir: {value: "{superlu-dist.prefix}", when: +superlu-dist}
    with-suitesparse-dir: {value: "{suite-sparse.prefix}", when: +suite-sparse}
    with-fftw-dir: {value: "{fftw.prefix}", when: +fftw}
    with-x: OFF                   # configure would take it from the build machine
  steps:
    before_configure: touch .nagged       # or it asks PETSc's server for newer releases
    # These two would change the installation, and name the build's folder and Python.
    after_install: rm -f {prefix}/lib/petsc/conf/uninstall.py {prefix}/lib/petsc/conf/reconfigure-*.py
  records_compiler:
    - lib/petsc/conf/petscvariables
    - lib/pkgconfig/petsc.pc
    - lib/pkgconfig/PETSc.pc
  test_suite: true

sanity:
  files:
    - include/petsc.h
    - include/petscconf.h
    - {path: include/petscksp.mod, when: +fortran}
    - "{libdir}/petsc/conf/petscvariables"
    - "{libdir}/pkgconfig/petsc.pc"
  dirs: [share/petsc]

smoke:
  solve:
    when: +mpi
    cmake: smoke/solve
    run: ./smoke
    ranks: 2
    expect: ^smoke ok on 2 ranks$
  solve_serial:
    when: ~mpi
    cmake: smoke/solve
    run: ./smoke
    expect: ^smoke ok on 1 ranks$

module:
  class: numlib
  env:
    PETSC_DIR: "{prefix}"
