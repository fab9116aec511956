format: 1
name: CCCL
summary: Thrust, CUB and libcu++
description: |
  The CUDA Core Compute Libraries are Thrust, CUB and libcu++: header-only parallel algorithms,
  GPU primitives and a standard library for CUDA C++. Thrust also runs on CPUs, through OpenMP.
homepage: https://github.com/NVIDIA/cccl
docs: [https://nvidia.github.io/cccl/]
license: Apache-2.0 AND BSD-3-Clause AND Apache-2.0 WITH LLVM-exception
languages: [cxx]

source:
  url: https://github.com/NVIDIA/cccl/archive/v{version}.tar.gz
  git: https://github.com/NVIDIA/cccl.git
  tag: v{version}

versions:
  3.4.0:
    sha256: f566ac36e2e4e9f8b85122baa131e445113b6c1b4d395c94944fe9037b2a6352
    url: https://github.com/NVIDIA/cccl/archive/refs/tags/v3.4.0.tar.gz
  3.0.2:
    sha256: 3ded63682f94071685cd6492cee70ad2a1feae02abfb3fbcce50e2d2f22edf4e
  2.8.5:
    sha256: 631cb620e78904fb30f4ef6e033efb7716af1934bc170dce9cbbf4cc48777ca2
    url: https://github.com/NVIDIA/cccl/releases/download/v2.8.5/cccl-src-v2.8.5.tar.gz
  2.5.0:
    # The checksum of Debian's copy of the tag archive; no second source confirms it.
    sha256: dc548c33178f4bed1d63dfc6b3a39aa3bf6da22a2b46305ec86b9938222634d7
    url: https://github.com/NVIDIA/cccl/archive/refs/tags/v2.5.0.tar.gz
    preferred: true
  2.3.0:
    sha256: 922c9e72a7d6d91ef6a1421f2545a947529a179d307853be1b1615c02241c271

variants:
  cuda:
    description: Load the CUDA toolkit with the headers, and test them on it
    default: false

gpus:
  cuda:
    when: +cuda
    takes: many

dependencies:
  - spec: "cmake@3.21:"
    type: build
  - spec: cuda
    when: +cuda

build:
  system: cmake
  options:
    CCCL_ENABLE_TESTING: {follows: tests}
    # The next four are developer builds, which need nvcc. The headers install without them.
    CCCL_ENABLE_EXAMPLES: OFF
    CCCL_ENABLE_CUB: OFF
    CCCL_ENABLE_THRUST: OFF
    CCCL_ENABLE_LIBCUDACXX: OFF
    THRUST_ENABLE_INSTALL_RULES: ON
    CUB_ENABLE_INSTALL_RULES: ON
    libcudacxx_ENABLE_INSTALL_RULES: ON
  test_suite: true

sanity:
  files:
    - include/thrust/reduce.h
    - include/cub/cub.cuh
    - include/cuda/std/atomic
  dirs: ["{libdir}/cmake/cccl"]

smoke:
  openmp:
    cmake: smoke/openmp
    options:
      RECIPE_MAJOR: "{version.major}"
      RECIPE_MINOR: "{version.minor}"
    run: ./smoke
    expect: smoke ok
  cuda:
    when: +cuda
    cmake: smoke/cuda
    options:
      CMAKE_CUDA_COMPILER: "{cuda.prefix}/bin/nvcc"
      CMAKE_CUDA_ARCHITECTURES: {variant: cuda_arch}
      RECIPE_MAJOR: "{version.major}"
      RECIPE_MINOR: "{version.minor}"
    run: ./smoke
    expect: smoke ok
    device: cuda
  nvcc:
    when: +cuda
    run: >-
      echo '#include <thrust/version.h>' > version.cu &&
      echo 'static_assert(THRUST_VERSION / 100 == {version.major} * 1000 + {version.minor}, "");' >> version.cu &&
      {cuda.prefix}/bin/nvcc -c version.cu

module:
  prepend:
    # nvcc 12 and older put the toolkit's own Thrust and CUB before all that CPATH names.
    NVCC_PREPEND_FLAGS: {value: "-I{prefix}/include", when: +cuda}
