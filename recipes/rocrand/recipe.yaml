format: 1
name: rocRAND
summary: Random numbers on GPUs
description: |
  rocRAND generates pseudo-random and quasi-random numbers with HIP, either in bulk through its
  library or one at a time inside your own kernels.
homepage: https://github.com/ROCm/rocRAND
docs: [https://rocm.docs.amd.com/projects/rocRAND/en/latest/]
license: MIT
languages: [c, cxx]

# Versions are ROCm's release numbers. From 7.2 the libraries share one repository and one archive.
source:
  url:
    - value: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-{version.major_minor}.tar.gz
      when: "@7.13:"
    - value: https://github.com/ROCm/rocm-libraries/archive/rocm-{version}.tar.gz
      when: "@7.2:"
    - value: https://github.com/ROCm/rocRAND/archive/refs/tags/rocm-{version}.tar.gz
      when: "@7.1:"
    - value: https://github.com/ROCm/rocRAND/archive/rocm-{version}.tar.gz
  subdir:
    - value: projects/rocrand
      when: "@7.2:"
  git: https://github.com/ROCm/rocm-libraries.git
  tag: rocm-{version}

versions:
  10.1.0:
    sha256: 70e9a7e2118e44328fc2fb2d20f7d414cca6a8f7cbcefc0af245db1982129bf5
  10.0.0:
    sha256: eb7f255d6627d3cfb312a7bcf41d701517ecaeac88382b56f2bde8d4947ea592
  7.2.3:
    sha256: 300cc50720d40bad7c7ed1f6d67e8c5ebecaba62c07a6ea1cc5813c0ea2e41b5
  7.2.1:
    sha256: bc5140deec3b1c93c13796a8a6d2cb7e50aa87fd89f60f87c8d801d66f2fd156
  7.2.0:
    sha256: 8ad5f4a11f1ed8a7b927f2e65f24083ca6ce902a42021a66a815190a91ccb654
  7.1.1:
    sha256: 15c33c595aa8e4de1d8b3736df9eaf2ceba7914ffebe718f0997b0da28215d9e
  7.1.0:
    sha256: 616c2f61a4e05d8f07e4f95a26c1f031e66092cbf45354fe64c62becc9dcb751
  7.0.2:
    sha256: ee0fee0ee7d3b59aafba8f9935c28c528363f941b42eea05045023c27e61938d
    preferred: true
  7.0.0:
    sha256: b8539339d1538d1aae69b7b77e62eee00c8586001b996f1c8af0c7579e85a9a6
  6.4.3:
    sha256: 6d174b679c1829e1740d8cb2a59bb43b7a34bd42e9234026860762ead90cccf9
  6.4.2:
    sha256: 43b370e7f4acb44a0eb4a403f658a3b3db2f748dbf5d9582014c20cb3ba8329c
  6.4.1:
    sha256: 690f8edc7789719876cf6119e58aa1335b4ca17b775a753dffb9a07000af9df7
  6.4.0:
    sha256: 689bc7de81741a0b3feb9f4415a55c2cf1ae58a378fbd9b1a33769caf62bbf95
  6.3.3:
    sha256: d55be9d367af28d87d983d649329b7ef04641e74d39064b98aeee4b9980af4eb
  6.3.2:
    sha256: 57f364806369ddb80761ce44187920075cf446de527dd1fbc6adbb4b4b3e9bb8
  6.3.1:
    sha256: 80d86c31ec9cb40f5c5532281b42cf99fbc8a81e3ffd3bc8b3bbe4a7e509bf5f
  6.3.0:
    sha256: 396d2dc842c64d29f577365c348fbccd6260a11431eec61f233fdb0f38b7625d
  6.2.4:
    sha256: 94a2ea2413623b427ddf69365b3996c18721456965024c0dfac506a13c8dc547
  6.2.1:
    sha256: ed07f638b5e30199251ddda6dd9ee53ee0ec49bcf37cc571a3de85c3a9833248
  6.2.0:
    sha256: 7f5318e9c9eb36fb3660392e97520268920c59af3a51af19633aabe5046ef1af
  6.1.2:
    sha256: ac3c858c0f76188ac50574591aa6b41b27bda2af5925314451a44242319f28c8
  6.1.1:
    sha256: d6302d014045694be85385cdc683ea75476e23fd92ae170079c261c0b041764b
  6.1.0:
    sha256: ea80c5d657fa48b1122a47986239a04118977195ee4826d2b14b8bfe0fabce6e
  6.0.2:
    sha256: 51d66c645987cbfb593aaa6be94109e87fe4cb7e9c70309eb3c159af0de292d7
  6.0.0:
    sha256: cee93231c088be524bb2cb0e6093ec47e62e61a55153486bebbc2ca5b3d49360
  5.7.1:
    sha256: 885cd905bbd23d02ba8f3f87d5c0b79bc44bd020ea9af190f3959cf5aa33d07d
  5.7.0:
    sha256: d6053d986821e5cbc6cfec0778476efb1411ef943f11e7a8b973b1814a259dcf

variants:
  cuda:
    description: Build for NVIDIA's GPUs in place of AMD's

gpus:
  cuda: {when: +cuda}
  rocm: {when: ~cuda}

# These are minimums. AMD releases the libraries in step, and a cluster's site should pin them so.
dependencies:
  - spec: "cmake@3.16:"
    type: build
  - spec: rocm-cmake              # without it, the build tries to clone it
    type: build
  - spec: googletest              # without it, the test suite tries to clone it
    type: test
  - hip
  - {spec: hip +cuda, when: +cuda}

conflicts:
  - when: "@6: ^hip@:5.6"
    message: ROCm 6 libraries need HIP 5.7 or newer
  - when: "@7: ^hip@:6"
    message: ROCm 7 libraries need HIP 7
  - when: "@10: ^hip@:7"
    message: ROCm 10 libraries need the HIP of their own series

build:
  system: cmake
  env:
    HIP_PLATFORM: {value: nvidia, when: +cuda}
    CUDA_PATH: {value: "{cuda.prefix}", when: +cuda}   # else hipconfig names the headers in /usr/local/cuda
  options:
    CMAKE_CXX_COMPILER: {value: "{hip.prefix}/bin/hipcc", when: ~cuda}
    CMAKE_CUDA_COMPILER: {value: "{cuda.prefix}/bin/nvcc", when: +cuda}
    NVGPU_TARGETS: {variant: cuda_arch}
    AMDGPU_TARGETS: {variant: amdgpu_target}
    GPU_TARGETS: {variant: amdgpu_target}
    BUILD_TEST: {follows: tests}
    BUILD_BENCHMARK: OFF
    BUILD_HIPRAND: {value: OFF, when: "@:5"}         # a submodule, which the archive lacks
    BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: {value: OFF, when: "@:6"}
  test_suite: true                # it needs a GPU

sanity:
  files:
    - include/rocrand/rocrand.h
    - include/rocrand/rocrand_kernel.h
    - "{libdir}/librocrand.so"
  dirs: [include/rocrand]

smoke:
  device:
    when: ~cuda
    cmake: smoke/device
    options:
      CMAKE_CXX_COMPILER: "{hip.prefix}/bin/hipcc"
      GPU_TARGETS: {variant: amdgpu_target}
    run: ./smoke
    expect: smoke ok
    device: hip
  host:
    when: ~cuda
    cmake: smoke/host
    options:
      CMAKE_CXX_COMPILER: "{hip.prefix}/bin/hipcc"
      GPU_TARGETS: {variant: amdgpu_target}
    run: ./smoke
    expect: smoke ok
  device_cuda:
    when: +cuda
    cmake: smoke/device
    options:
      HIP_PLATFORM: nvidia
      CMAKE_CUDA_COMPILER: "{cuda.prefix}/bin/nvcc"
      CMAKE_CUDA_ARCHITECTURES: {variant: cuda_arch}
      CMAKE_CUDA_FLAGS: "-I{hip.prefix}/include"
    run: ./smoke
    expect: smoke ok
    device: cuda

module:
  class: numlib
  env:
    HIP_PLATFORM: {value: nvidia, when: +cuda}

easybuild:
  parameters:
    # EasyBuild does not wrap hipcc, and would then refuse the library for its lack of an RPATH.
    toolchainopts: {rpath: false}
