format: 1
name: hipCUB
summary: CUB's interface for HIP programs
description: |
  hipCUB is a header-only layer that gives HIP programs the interface of CUB. On AMD GPUs rocPRIM does
  the work, and on NVIDIA's CUB does.
homepage: https://github.com/ROCm/hipCUB
docs: [https://rocm.docs.amd.com/projects/hipCUB/en/latest/]
license: BSD-3-Clause
languages: [c, cxx]

# Versions are ROCm's release numbers. From 7.2 the libraries share one repository and one archive.
source:
  url:
    - value: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-{version.major_minor}.tar.gz
      when: "@7.13:"
    - value: https://github.com/ROCm/rocm-libraries/archive/rocm-{version}.tar.gz
      when: "@7.2:"
    - value: https://github.com/ROCm/hipCUB/archive/refs/tags/rocm-{version}.tar.gz
      when: "@5.7:"
    - value: https://github.com/ROCm/hipCUB/archive/rocm-{version}.tar.gz
  subdir:
    - value: projects/hipcub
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
    preferred: true
  7.2.1:
    sha256: bc5140deec3b1c93c13796a8a6d2cb7e50aa87fd89f60f87c8d801d66f2fd156
  7.2.0:
    sha256: 8ad5f4a11f1ed8a7b927f2e65f24083ca6ce902a42021a66a815190a91ccb654
  7.1.1:
    sha256: 2a7dc48ba7feb0f21d62844df7e1ef075249e9d2a491b76c8eb8f60335eb24b1
  7.1.0:
    sha256: 131c1168f0b690874f5bce2f20c37ce854d4de47487ad1ffd2d361445276c0b8
  7.0.2:
    sha256: ed7ce02bbbd1ed49dfeb2ec86cae01825dc7081c98875f046a9950ac4c9c8caa
  7.0.0:
    sha256: fc17f982514fc5f5dd45938969d47f86b59f529500da9b160a32ca9cd5bc5796
  6.4.3:
    sha256: 1246f2d23665e4c4ec58a923d96b35cbfa4079adeda8bac47ba8fad3f85437bf
  6.4.2:
    sha256: 31efcb029c6f5056c04a03e881704206e988dda949cd308ef8c474e5bb9bbaee
  6.4.1:
    sha256: 93a213a37142ae38518b6d912b89dc0ecb50e092ce84df4cb06447f1528fcc29
  6.4.0:
    sha256: 2c044ed9bf53b9410ef6de4ca578384569b0a89cac4e8604dfdde390b2918481
  6.3.3:
    sha256: 4ce22aba007c6c8a8b2231adefa7785b1869e5fdd4af29b0371a499a523c2dc6
  6.3.2:
    sha256: 4a1443c2ea12c3aa05fb65703eb309ccf8b893f9e6cbebec4ccf5502ba54b940
  6.3.1:
    sha256: e5d100c7b8f95fe6243ad9f22170c136aa34db4e588136bec54ede7cb2e7f12f
  6.3.0:
    sha256: a609cde18cefa90a1970049cc5630f2ec263f12961aa85993897580da2ca0456
  6.2.4:
    sha256: 06f3655b110d3d2e2ecf0aca052d3ba3f2ef012c069e5d2d82f2b75d50555f46
  6.2.1:
    sha256: e0203e72afac4da19cb1d62896fff404ec44517141b420bd38f6e962e52ef6fd
  6.2.0:
    sha256: 8dda8b77740e722fd4cf7223476313fc873bad75d50e6cb86ff284a91d76752d
  6.1.2:
    sha256: 830a0f3231e07fcc6cd6261c4e1af2d7d0ac4862c606ecdc80c2635557ca3d9f
  6.1.1:
    sha256: 967716d67e4270c599a60b770d543ea9148948edb907a0fa4d8be3a1785c2058
  6.1.0:
    sha256: 39ac03053ecf35f1faf212e5b197b03c0104b74b0833f7cce5cf625c273ba71c
  6.0.2:
    sha256: 3f912a23dc34510cf18d9097f6eda37e01d01724975c8149c92a64c92415968c
  6.0.0:
    sha256: 8d9f6e1e3f8433a2ceae1b0efd6727c21383980077e264725d00d5fee165bd30
  5.7.1:
    sha256: 9b23a58408bc4c549d3c754196cb3e2c1a50e177ab0a286101cbea2f7f173945
  5.7.0:
    sha256: 899356867f662d9a6f3870bb4a496f605a3143c6ad4d1fa9e9faead68fa8d13b
  5.6.1:
    sha256: 4b9479daa40424c9ddbc14ce967aa170680f8ca1ed01a514e6e30ccfa22552ce
  5.6.0:
    sha256: 5e74ddbf833f39836bf9ec6c6750348c7386a85ca67aaf9bb54d16c9e1959031
  5.5.1:
    sha256: ad83f3f1ed85ead9e3012906957c125a896168be913f6fb6af298228fc571480
  5.5.0:
    sha256: 3eec838119326a67eb4cc006c706e328f3a51a01e98bbfb518df8fe4a4707e13
  5.4.3:
    sha256: cf528d9acb4f9b9c3aad439ae76bfc3d02be6e7a74d96099544e5d54e1a23675
  5.4.0:
    sha256: 78db2c2ea466a4c5d84beedc000ae934f6d0ff1793eae90bb8d02b2dbff8932c
  5.3.3:
    sha256: b4fc3c05892729873dc098f111c31f83af7d33da572bdb7d87de100d4c238e6d
  5.3.0:
    sha256: 4016cfc240b3cc1a97b549ecc4a5b76369610d46247661834630846391e5fad2

variants:
  cuda:
    description: Build for NVIDIA's GPUs in place of AMD's, on CCCL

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
  - {spec: "rocprim@{version}:", when: ~cuda}
  - {spec: hip +cuda, when: +cuda}
  - {spec: "cccl@2.5:2 +cuda", when: +cuda}       # without it, the build tries to download it
  - {spec: "cccl@2.8:", when: "@7: +cuda"}

conflicts:
  - when: "@:6.3 +cuda"
    message: before 6.4, hipCUB needs older releases of CUB than the recipe of CCCL has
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
  options:
    CMAKE_CXX_COMPILER: {value: "{hip.prefix}/bin/hipcc", when: ~cuda}
    CMAKE_CUDA_COMPILER: {value: "{cuda.prefix}/bin/nvcc", when: +cuda}
    NVGPU_TARGETS: {variant: cuda_arch}
    AMDGPU_TARGETS: {variant: amdgpu_target}
    GPU_TARGETS: {variant: amdgpu_target, when: "@5.4:"}
    BUILD_TEST: {follows: tests}
    BUILD_BENCHMARK: OFF
    BUILD_EXAMPLE: OFF
    BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: {value: OFF, when: "@5.2:6"}
  test_suite: true                # it needs a GPU

sanity:
  files:
    - include/hipcub/hipcub.hpp
  dirs: [include/hipcub]

smoke:
  reduce:
    when: ~cuda
    cmake: smoke/reduce
    options:
      CMAKE_CXX_COMPILER: "{hip.prefix}/bin/hipcc"
      GPU_TARGETS: {variant: amdgpu_target}
    run: ./smoke
    expect: smoke ok
    device: hip
  reduce_cuda:
    when: +cuda
    cmake: smoke/reduce
    options:
      HIP_PLATFORM: nvidia
      CMAKE_CUDA_COMPILER: "{cuda.prefix}/bin/nvcc"
      CMAKE_CUDA_ARCHITECTURES: {variant: cuda_arch}
      CMAKE_CUDA_FLAGS: "-I{hip.prefix}/include"
    run: ./smoke
    expect: smoke ok
    device: cuda

module:
  class: lib
  env:
    HIP_PLATFORM: {value: nvidia, when: +cuda}
