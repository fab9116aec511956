format: 1
name: OpenBLAS
summary: Optimised BLAS and LAPACK
description: |
  OpenBLAS implements BLAS with kernels that are written for each processor. One library holds
  BLAS, LAPACK and their C interfaces, CBLAS and LAPACKE.
homepage: https://www.openblas.net
docs: [https://openblas.net/docs/]
license: BSD-3-Clause
identity:
  git: [https://github.com/OpenMathLib/OpenBLAS.git, https://github.com/xianyi/OpenBLAS.git]
  tag: v{version}
  cpe: cpe:2.3:a:openblas_project:openblas
languages: [c, {value: fortran, when: +fortran}]

source:
  url: https://github.com/xianyi/OpenBLAS/archive/v{version}.tar.gz
  git: https://github.com/OpenMathLib/OpenBLAS.git
  tag: v{version}

versions:
  0.3.32:
    sha256: f8a1138e01fddca9e4c29f9684fd570ba39dedc9ca76055e1425d5d4b1a4a766
  0.3.31:
    sha256: 6dd2a63ac9d32643b7cc636eab57bf4e57d0ed1fff926dfbc5d3d97f2d2be3a6
  0.3.30:
    sha256: 27342cff518646afb4c2b976d809102e368957974c250a25ccc965e53063c95d
    preferred: true               # 0.3.32's dot products are faulty on Arm without SVE
  0.3.29:
    sha256: 38240eee1b29e2bde47ebb5d61160207dc68668a54cac62c076bb5032013b1eb
  0.3.27:
    sha256: aa2d68b1564fe2b13bc292672608e9cdeeeb6dc34995512e65c3b10f4599e897

variants:
  shared:
    description: Build a shared library beside the static one
    default: true
  threads:
    description: How one call uses several cores
    values: [none, openmp, pthreads]
    default: none
  locking:
    description: Let several threads of a program call it at once
    default: true
  dynamic_dispatch:
    description: Build the kernels of many processors, and pick among them at run time
    default: true
  lapack:
    description: Include LAPACK and LAPACKE
    default: true
  fortran:
    description: Compile LAPACK from Fortran, and not from its translation to C
    default: true
  ilp64:
    description: Use 64-bit integers in the interface
    default: false
  consistent_fpcsr:
    description: Give every thread the caller's rounding mode
    default: false
  bignuma:
    description: Support machines with more than 256 cores or 16 NUMA nodes
    default: false

# Callers of BLAS pass 32-bit integers, which +ilp64 would misread without an error.
provides:
  - {spec: blas, when: ~ilp64}
  - {spec: lapack, when: ~ilp64 +lapack}

libraries: [openblas]

conflicts:
  - when: threads=none +consistent_fpcsr
    message: +consistent_fpcsr needs threads
  - when: threads=pthreads ~locking
    message: a build with threads always locks
  - when: threads=openmp ~locking
    message: a build with threads always locks

build:
  system: make
  targets: [shared]               # the default target also runs the tests
  # The build, the tests and the installation must all see the same settings.
  env:
    MAKE_NB_JOBS: -1              # or it starts a job for every core
    NUM_THREADS: 512              # or the build machine's cores become the limit
    USE_THREAD: [{value: 0, when: threads=none}, 1]
    USE_OPENMP: {value: 1, when: threads=openmp}
    USE_LOCKING: {value: 1, when: threads=none +locking}
    NO_SHARED: {value: 1, when: ~shared}
    NO_LAPACK: {value: 1, when: ~lapack}
    NOFORTRAN: {value: 1, when: ~fortran}
    INTERFACE64: {value: 1, when: +ilp64}
    CONSISTENT_FPCSR: {value: 1, when: +consistent_fpcsr}
    BIGNUMA: {value: 1, when: +bignuma}
    DYNAMIC_ARCH: {value: 1, when: +dynamic_dispatch}
    TARGET:
      - {value: SAPPHIRERAPIDS, when: "~dynamic_dispatch target=sapphirerapids:"}
      - {value: COOPERLAKE, when: "~dynamic_dispatch target=zen4:"}
      - {value: SKYLAKEX, when: "~dynamic_dispatch target=x86_64_v4:"}
      - {value: ZEN, when: "~dynamic_dispatch target=zen:"}
      - {value: HASWELL, when: "~dynamic_dispatch target=x86_64_v3:"}
      - {value: SANDYBRIDGE, when: "~dynamic_dispatch target=sandybridge:"}
      - {value: NEHALEM, when: "~dynamic_dispatch target=x86_64_v2:"}
      - {value: GENERIC, when: "~dynamic_dispatch target=x86_64:"}
      - {value: A64FX, when: "~dynamic_dispatch target=a64fx:"}
      - {value: NEOVERSEN2, when: "~dynamic_dispatch target=armv9.0a:"}
      - {value: NEOVERSEV1, when: "~dynamic_dispatch target=neoverse_v1:"}
      - {value: NEOVERSEN1, when: "~dynamic_dispatch target=neoverse_n1:"}
      - {value: ARMV8, when: "~dynamic_dispatch target=aarch64:"}
      - {value: POWER10, when: "~dynamic_dispatch target=power10le:"}
      - {value: POWER9, when: "~dynamic_dispatch target=power9le:"}
      - {value: POWER8, when: "~dynamic_dispatch target=ppc64le:"}
  steps:
    before_build:
      # With no TARGET, the code that all kernels share would be for the build machine.
      - when: +dynamic_dispatch
        run: |
          case $(uname -m) in
            aarch64) oldest=ARMV8 ;;
            ppc64le) oldest=POWER8 ;;
            riscv64) oldest=RISCV64_GENERIC ;;
            *) oldest=GENERIC ;;
          esac
          echo "TARGET = $oldest" >> Makefile.rule
  test_suite: make tests

sanity:
  files:
    - include/cblas.h
    - include/openblas_config.h
    - {path: include/lapacke.h, when: +lapack}
    - "{libdir}/libopenblas.a"
    - {path: "{libdir}/libopenblas.so", when: +shared}
    - "{libdir}/cmake/openblas/OpenBLASConfig.cmake"
  dirs: ["{libdir}/pkgconfig"]

smoke:
  solve:
    cmake: smoke/solve
    options:
      RECIPE_VERSION: "{version}"
      WITH_LAPACK: {variant: lapack}
      WITH_ILP64: {variant: ilp64}
      WITH_FORTRAN: {variant: fortran}
      WITH_SHARED: {variant: shared}
      THREADS: {variant: threads}
    run: ./smoke
    expect: smoke ok

module:
  class: numlib
