format: 1
name: FFTW
summary: Fast Fourier transforms
description: |
  FFTW computes discrete Fourier transforms of real and complex data, of any size and in any number
  of dimensions, on one core, with threads or with MPI.
homepage: https://www.fftw.org
docs: https://www.fftw.org/fftw3_doc/
license: GPL-2.0-or-later
identity: {git: "https://github.com/FFTW/fftw3", tag: "fftw-{version}"}
languages: [c, fortran]           # configure learns from the Fortran compiler how to name the wrappers

source:
  url: https://www.fftw.org/fftw-{version}.tar.gz
  git: https://github.com/FFTW/fftw3.git
  tag: fftw-{version}
  index: https://www.fftw.org/download.html

versions:
  3.3.10:
    sha256: 56c932549852cddcfafdab3820b0200c7742675be92179e59e6215b340e26467

variants:
  precision:
    description: The floating-point types, each of which gets its own libraries
    values: [float, double, long_double, quad]
    multi: true
    default: [float, double]
  mpi:
    description: Build the distributed transforms, for every precision but quad
    default: true
  openmp:
    description: Build the OpenMP libraries beside those for POSIX threads
  shared:
    description: Build shared libraries beside the static ones
    default: true

dependencies:
  - {spec: mpi, when: +mpi}

provides: [fftw-api@3]

libraries:
  - {value: fftw3, when: precision=double}
  - {value: fftw3f, when: precision=float}
  - {value: fftw3l, when: precision=long_double}
  - {value: fftw3q, when: precision=quad}

build:
  system: autotools
  flags: {pic: true}              # with no flags at all, configure tunes for the build machine
  options:
    enable-shared: {variant: shared}
    enable-threads: ON
    enable-openmp: {variant: openmp}
    enable-mpi: {variant: mpi}
    MPICC: {value: "{mpicc}", when: +mpi}
  passes:
    # Only these two have vector kernels. The planner times those that the processor can run.
    - when: precision=double
      options: &vector_kernels
        enable-sse2: {value: ON, when: "target=x86_64:"}
        enable-avx:
          - {value: OFF, when: "target=x86_64_v3:"}
          - {value: ON, when: "target=sandybridge:"}
        enable-avx2: {value: ON, when: "target=x86_64_v3:"}
        enable-avx512: {value: ON, when: "target=x86_64_v4:"}
        enable-neon: {value: ON, when: "target=aarch64:"}
        enable-armv8-cntvct-el0: {value: ON, when: "target=aarch64:"}     # the planner's clock
    - when: precision=float
      options:
        <<: *vector_kernels
        enable-single: ON
    - when: precision=long_double
      options: {enable-long-double: ON}
    - when: precision=quad
      options: {enable-quad-precision: ON, enable-mpi: OFF}
  steps:
    # These include a file that only FFTW's CMake build writes, so find_package would stop at them.
    after_install: rm -rf {prefix}/lib*/cmake
  test_suite: true

sanity:
  files:
    - include/fftw3.h
    - include/fftw3.f03
    - {path: bin/fftw-wisdom, when: precision=double}
    - {path: "{libdir}/libfftw3_threads.a", when: precision=double}
    - {path: "{libdir}/libfftw3_omp.a", when: precision=double +openmp}
    - {path: "{libdir}/libfftw3_mpi.a", when: precision=double +mpi}
    - {path: "{libdir}/libfftw3f_mpi.a", when: precision=float +mpi}
  dirs: ["{libdir}/pkgconfig"]

smoke:
  transform:
    cmake: smoke
    options:
      PRECISIONS: {variant: precision}
    run: for program in ./transform_*; do $program || exit; done
    expect: the peak is 32\.000 at frequency 5
  distributed:
    when: +mpi precision=double
    cmake: smoke
    options:
      WITH_MPI: ON
    run: ./distributed
    ranks: 2
    expect: ^on 2 ranks the peak is 1024\.000, and the rest 0\.000$

module:
  class: numlib
