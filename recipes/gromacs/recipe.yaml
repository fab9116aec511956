format: 1
name: GROMACS
summary: Molecular dynamics
description: |
  GROMACS simulates the motion of molecules, such as proteins, lipids and polymers, and analyses the
  trajectories. Its command is gmx_mpi, or gmx without MPI; in double
  precision, the name ends in _d.
homepage: https://www.gromacs.org
docs: https://manual.gromacs.org
license: LGPL-2.1-or-later
identity:
  git: [https://gitlab.com/gromacs/gromacs, https://github.com/gromacs/gromacs]
  tag: v{version}
languages: [c, cxx]

source:
  url: https://ftp.gromacs.org/gromacs/gromacs-{version}.tar.gz
  git: https://gitlab.com/gromacs/gromacs.git
  tag: v{version}

versions:
  2026.2:
    url: https://ftp.gromacs.org/pub/gromacs/gromacs-2026.2.tar.gz
    sha256: d27e4455e8246177952366798631a0dad9f2e1f567400a6cb854a168dcc050dd
  2025.4:
    sha256: ca17720b4a260eb73649211e9f6a940ee7543452129844213c3accb0a927a5c3
    preferred: true
  2025.3:
    sha256: 8bdfca0268f3f10a7ca3c06e59b62f73ea02420c67211c0ff3912f32d7833c65
  2025.2:
    sha256: 0df09f9d45a99ef00e66b9baa9493a27e906813763a3b6c7672217c66b43ea11
  2024.6:
    sha256: 7cbad81f51c71a144d646515a7249aa74940b3f68071f51410e3a9473f05b339
  2024.4:
    sha256: ac618ece2e58afa86b536c5a2c4fcb937f0760318f12d18f10346b6bdebd86a8

variants:
  mpi:
    description: Run on several nodes. Without it, threads take the place of ranks
    default: true
  openmp:
    description: Use several threads in each rank
    default: true
  cuda:
    description: Compute on NVIDIA's GPUs
  double:
    description: Compute in double precision, which is much slower
  hwloc:
    description: Learn the layout of a node from hwloc
    default: true
  shared:
    description: Build shared libraries
    default: true
  gmxapi:
    description: Build the C++ library that the gmxapi Python package needs
    default: true
    when: +shared
  nblib:
    description: Build the library of non-bonded interactions
    default: true
    when: +shared
  cycle_subcounters:
    description: Time the parts of each step in more detail

gpus:
  cuda: {when: +cuda}

dependencies:
  - {spec: "cmake@3.18.4:", type: build}
  - {spec: "cmake@3.28:", type: build, when: "@2025:"}
  - {spec: pkgconfig, type: build}
  - fftw-api@3
  - {spec: fftw precision=float, when: "~double ^[virtuals=fftw-api] fftw"}
  - {spec: fftw precision=double, when: "+double ^[virtuals=fftw-api] fftw"}
  - blas
  - lapack
  - {spec: mpi, when: +mpi}
  - {spec: hwloc, when: +hwloc}
  - {spec: "cuda@12.1:", when: "@2025: +cuda"}

conflicts:
  - {when: +cuda +double, message: GROMACS has no double precision on GPUs}
  - {when: "@2025: %gcc@:10", message: GROMACS 2025 needs GCC 11 or newer}
  - {when: "@2025: %clang@:13", message: GROMACS 2025 needs Clang 14 or newer}

build:
  system: cmake
  options:
    GMX_MPI: {variant: mpi}
    MPI_C_COMPILER: {value: "{mpicc}", when: +mpi}
    MPI_CXX_COMPILER: {value: "{mpicxx}", when: +mpi}
    CMAKE_DISABLE_FIND_PACKAGE_MPI: {value: ON, when: ~mpi}
    GMX_OPENMP: {variant: openmp}
    GMX_DOUBLE: {variant: double}
    GMX_HWLOC: {variant: hwloc}
    BUILD_SHARED_LIBS: {variant: shared}
    GMXAPI: [{value: ON, when: +gmxapi}, OFF]
    GMX_INSTALL_NBLIB_API: [{value: ON, when: +nblib}, OFF]
    GMX_INSTALL_LEGACY_API: ON    # the headers that libgromacs's CMake and pkg-config files name
    GMX_CYCLE_SUBCOUNTERS: {variant: cycle_subcounters}
    GMX_FFT_LIBRARY: fftw3
    GMX_EXTERNAL_BLAS: ON
    GMX_BLAS_USER: "{blas.libs}"
    GMX_EXTERNAL_LAPACK: ON
    GMX_LAPACK_USER: "{lapack.libs}"
    # By itself, it would take the vector instructions of the build machine.
    GMX_SIMD:
      - {value: AVX_512, when: "target=x86_64_v4:"}
      - {value: AVX2_128, when: target=zen}
      - {value: AVX2_256, when: "target=x86_64_v3:"}
      - {value: AVX_128_FMA, when: "target=bulldozer:"}
      - {value: AVX_256, when: "target=sandybridge:"}
      - {value: SSE4.1, when: "target=x86_64_v2:"}
      - {value: SSE2, when: "target=x86_64:"}
      - {value: ARM_SVE, when: target=a64fx}
      - {value: ARM_NEON_ASIMD, when: "target=aarch64:"}
      - {value: IBM_VSX, when: "target=ppc64le:"}
      - None
    GMX_SIMD_ARM_SVE_LENGTH: {value: 512, when: target=a64fx}
    GMX_GPU: [{value: CUDA, when: +cuda}, OFF]
    CUDAToolkit_ROOT: {value: "{cuda.prefix}", when: "@2025: +cuda"}
    CMAKE_CUDA_COMPILER: {value: "{cuda.prefix}/bin/nvcc", when: "@2025: +cuda"}
    CUDA_TOOLKIT_ROOT_DIR: {value: "{cuda.prefix}", when: "@:2024 +cuda"}
    GMX_CUDA_TARGET_SM: {variant: cuda_arch, when: "@:2025"}
    CMAKE_CUDA_ARCHITECTURES: {variant: cuda_arch, when: "@2026:"}
    # It would take these from the build machine too.
    GMX_USE_HDF5: OFF
    GMX_NNPOT: OFF
    BUILD_TESTING: {follows: tests}
  records_compiler:
    - share/cmake/gromacs/gromacs-config.cmake
    - share/cmake/gromacs/gromacs-hints.cmake
    - share/cmake/gromacs_d/gromacs_d-config.cmake
    - share/cmake/gromacs_d/gromacs-hints_d.cmake
    - share/cmake/gromacs_mpi/gromacs_mpi-config.cmake
    - share/cmake/gromacs_mpi/gromacs-hints_mpi.cmake
    - share/cmake/gromacs_mpi_d/gromacs_mpi_d-config.cmake
    - share/cmake/gromacs_mpi_d/gromacs-hints_mpi_d.cmake
  test_suite: make -j {jobs} check

sanity:
  files:
    - {path: bin/gmx_mpi, when: +mpi ~double}
    - {path: bin/gmx_mpi_d, when: +mpi +double}
    - {path: bin/gmx, when: ~mpi ~double}
    - {path: bin/gmx_d, when: ~mpi +double}
    - bin/GMXRC
  dirs: [share/gromacs/top]

# The energy of a crystal of rock salt, which Madelung's constant gives as -207188 kJ/mol.
smoke:
  madelung:
    when: ~mpi
    cmake: smoke
    options: &program
      GMX: [{value: gmx_mpi_d, when: +mpi +double}, {value: gmx_mpi, when: +mpi}, {value: gmx_d, when: +double}, gmx]
    run: ./gmx mdrun -ntmpi 2 -ntomp 1 -pin off -nb cpu
    expect: Potential Energy += -2\.071[89]\d*e\+05
  madelung_mpi:
    when: +mpi
    cmake: smoke
    options: *program
    run: ./gmx mdrun -ntomp 1 -pin off -nb cpu
    ranks: 2
    expect: (?s)Using 2 MPI processes.*Potential Energy += -2\.071[89]\d*e\+05
  madelung_gpu:
    when: +cuda ~mpi
    cmake: smoke
    options: *program
    run: ./gmx mdrun -ntmpi 1 -ntomp 1 -pin off -nb gpu
    expect: Potential Energy += -2\.071[89]\d*e\+05
    device: cuda
  madelung_mpi_gpu:
    when: +cuda +mpi
    cmake: smoke
    options: *program
    run: ./gmx mdrun -ntomp 1 -pin off -nb gpu
    ranks: 1
    expect: Potential Energy += -2\.071[89]\d*e\+05
    device: cuda

module:
  class: bio
