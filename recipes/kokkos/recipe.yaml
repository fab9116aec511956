format: 1
name: Kokkos
summary: Performance-portable parallel programming in C++
description: |
  Kokkos gives C++ programs one way to write parallel loops and lay out data, and runs them on
  CPUs, NVIDIA GPUs and AMD GPUs.
homepage: https://github.com/kokkos/kokkos
docs: [https://kokkos.org/kokkos-core-wiki/]
license: Apache-2.0 WITH LLVM-exception     # BSD-3-Clause before 4.0
languages: [cxx]

source:
  url:
    - value: https://github.com/kokkos/kokkos/archive/{version}.tar.gz
      when: "@:4.3"
    - value: https://github.com/kokkos/kokkos/releases/download/{version}/kokkos-{version}.tar.gz
  git: https://github.com/kokkos/kokkos.git
  tag: "{version}"

versions:
  develop:
    branch: develop
  5.2.1:
    sha256: 3f754c99aa6130b1dd6520d904db7b2fd44ed618cd91e0dfd921956f23f6812d
  5.1.1:
    sha256: 8bdbee0f0ac383436743ad8a9e3e928705b34b31a25a92dc5179c52a3aa98519
    preferred: true
  5.1.0:
    sha256: 7bdbdfc88033ed7d940c7940ed8919e1f2b78a9656c69276beb76ad45c41ec4e
  5.0.2:
    sha256: 188817bb452ca805ee8701f1c5adbbb4fb83dc8d1c50624566a18a719ba0fa5e
  5.0.1:
    sha256: cf7d8515ca993229929be9f051aecd8f93cde325adac8a4f82ed6848adace218
  5.0.0:
    sha256: c45f3e19c3eb71fc8b7210cb04cac658015fc1839e7cc0571f7406588ff9bcef
  4.7.04:
    sha256: 4213b248c39e112299fa94ee08817e51126fc02996ed6e2ab56aec4cdb80ee1f
  4.7.03:
    sha256: 969e7933b9426219b220f08036e489b3226e6d8cd24eecf2c5b80df8c37443c0
  4.7.02:
    sha256: a81826ac0a167933d13506bc2a986fb5517038df9abb780fe9bb2c1d4e80803b
  4.7.01:
    sha256: 404cf33e76159e83b8b4ad5d86f6899d442b5da4624820ab457412116cdcd201
  4.7.00:
    sha256: 126b774a24dde8c1085c4aede7564c0b7492d6a07d85380f2b387a712cea1ff5
  4.6.02:
    sha256: baf1ebbe67abe2bbb8bb6aed81b4247d53ae98ab8475e516d9c87e87fa2422ce
  4.6.01:
    sha256: b9d70e4653b87a06dbb48d63291bf248058c7c7db4bd91979676ad5609bb1a3a
  4.6.00:
    sha256: be72cf7fc6ef6b99c614f29b945960013a2aaa23859bfe1a560d8d9aa526ec9c
  4.5.01:
    sha256: 52d003ffbbe05f30c89966e4009c017efb1662b02b2b73190670d3418719564c
  4.5.00:
    sha256: cbfb742feeb9e649db9eca0394e6ca9a22aa017a1e6aab8576990772a0e3135b
  4.4.01:
    sha256: 3413f0cb39912128d91424ebd92e8832009e7eeaf6fa8da58e99b0d37860d972
  4.4.00:
    sha256: 0b46372f38c48aa088411ac1b7c173a5c90f0fdb69ab40271827688fc134f58b
  4.3.01:
    sha256: 5998b7c732664d6b5e219ccc445cd3077f0e3968b4be480c29cd194b4f45ec70
  4.3.00:
    sha256: 53cf30d3b44dade51d48efefdaee7a6cf109a091b702a443a2eda63992e5fe0d
  4.2.01:
    sha256: cbabbabba021d00923fb357d2e1b905dda3838bd03c885a6752062fe03c67964
  4.2.00:
    sha256: ac08765848a0a6ac584a0a46cd12803f66dd2a2c2db99bb17c06ffc589bf5be8
  4.1.00:
    sha256: cf725ea34ba766fdaf29c884cfe2daacfdc6dc2d6af84042d1c78d0f16866275
  4.0.01:
    sha256: bb942de8afdd519fd6d5d3974706bfc22b6585a62dd565c12e53bdb82cd154f0
  4.0.00:
    sha256: 1829a423883d4b44223c7c3a53d3c51671145aad57d7d23e6a1a4bebf710dcf6
  3.7.02:
    sha256: 5024979f06bc8da2fb696252a66297f3e0e67098595a0cc7345312b3b4aa0f54
  3.7.01:
    sha256: 0481b24893d1bcc808ec68af1d56ef09b82a1138a1226d6be27c3b3c3da65ceb
  3.7.00:
    sha256: 62e3f9f51c798998f6493ed36463f66e49723966286ef70a9dcba329b8443040
  3.6.01:
    sha256: 1b80a70c5d641da9fefbbb652e857d7c7a76a0ebad1f477c253853e209deb8db
  3.6.00:
    sha256: 53b11fffb53c5d48da5418893ac7bc814ca2fde9c86074bdfeaa967598c918f4
  3.5.00:
    sha256: 748f06aed63b1e77e3653cd2f896ef0d2c64cb2e2d896d9e5a57fec3ff0244ff
  3.4.01:
    sha256: 146d5e233228e75ef59ca497e8f5872d9b272cb93e8e9cdfe05ad34a23f483d1

variants:
  serial:
    description: Build the Serial back end
    default: true
  openmp:
    description: Build the OpenMP back end
    default: false
  cuda:
    description: Build the CUDA back end
    default: false
  rocm:
    description: Build the HIP back end
    default: false
  apu:
    description: Build for the MI300A, whose processor and GPU share their memory
    when: "@4.5: +rocm"
  shared:
    description: Build shared libraries
    default: true

# The names and their first releases are those of Kokkos's configuration guide, which does not list
# sm_121 or the NAVI names. The compilers' minimums are from its requirements page.
gpus:
  cuda:
    when: +cuda
    takes: one
    architectures:
      sm_30: {value: KEPLER30, when: "@:4"}
      sm_32: {value: KEPLER32, when: "@:4"}
      sm_35: {value: KEPLER35, when: "@:4"}
      sm_37: {value: KEPLER37, when: "@:4"}
      sm_50: MAXWELL50
      sm_52: MAXWELL52
      sm_53: MAXWELL53
      sm_60: PASCAL60
      sm_61: PASCAL61
      sm_70: VOLTA70
      sm_72: VOLTA72
      sm_75: TURING75
      sm_80: AMPERE80
      sm_86: AMPERE86
      sm_87: {value: AMPERE87, when: "@4.7:"}
      sm_89: {value: ADA89, when: "@4.1:"}
      sm_90: {value: HOPPER90, when: "@4:"}
      sm_100: {value: BLACKWELL100, when: "@4.7:"}
      sm_103: {value: BLACKWELL103, when: "@5.1:"}
      sm_120: {value: BLACKWELL120, when: "@4.7:"}
      sm_121: {value: BLACKWELL121, when: "@5.1:"}
  rocm:
    when: +rocm
    takes: one
    architectures:
      gfx900: {value: VEGA900, when: "@:3"}
      gfx906: [{value: AMD_GFX906, when: "@4.2:"}, VEGA906]
      gfx908: [{value: AMD_GFX908, when: "@4.2:"}, VEGA908]
      gfx90a: [{value: AMD_GFX90A, when: "@4.2:"}, {value: VEGA90A, when: "@3.5:"}]
      gfx940: {value: AMD_GFX940, when: "@4.2.01:"}
      gfx942: {value: AMD_GFX942, when: "@4.2:"}
      gfx950: {value: AMD_GFX950, when: "@5.1:"}
      gfx1030: [{value: AMD_GFX1030, when: "@4.2:"}, {value: NAVI1030, when: "@4:"}]
      gfx1100: [{value: AMD_GFX1100, when: "@4.2:"}, {value: NAVI1100, when: "@4.1:"}]
      gfx1103: {value: AMD_GFX1103, when: "@4.5:"}
      gfx1201: {value: AMD_GFX1201, when: "@5:"}

dependencies:
  - spec: "cmake@3.16:"
    type: build
  - spec: "cmake@3.22:"
    type: build
    when: "@5:"
  - spec: cuda
    when: +cuda
  - spec: "cuda@11:"
    when: "@4 +cuda"
  - spec: "cuda@12.2:"
    when: "@5: +cuda"
  - spec: hip
    when: +rocm
  - spec: "hip@5.2:"
    when: "@4 +rocm"
  - spec: "hip@6.2:"
    when: "@5: +rocm"
  - spec: rocthrust
    when: "@4.3: +rocm"

conflicts:
  - when: +cuda +rocm
    message: Kokkos takes one device back end
  - when: ~serial ~openmp
    message: Kokkos needs a host back end
  - when: "@:4.7.00 +cuda ^cuda@13:"
    message: CUDA 13 needs Kokkos 4.7.01 or newer
  - when: "@:3.4 +cuda ^cuda@12:"
    message: the compiler wrapper of this Kokkos asks for sm_35, which CUDA 12 no longer has
  - when: "@:4.2.01 +cuda ^cmake@3.28"      # as in Spack's package
    message: CMake 3.28 needs Kokkos 4.3 or newer to build for CUDA

requires:
  - {spec: amdgpu_target=gfx942, when: +apu, message: The MI300A is a gfx942}

build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: {variant: shared}
    Kokkos_ENABLE_SERIAL: {variant: serial}
    Kokkos_ENABLE_OPENMP: {variant: openmp}
    Kokkos_ENABLE_CUDA: {variant: cuda}
    Kokkos_ENABLE_HIP: {variant: rocm}
    Kokkos_ENABLE_TESTS: {follows: tests}
    Kokkos_ENABLE_CUDA_LAMBDA: {value: ON, when: "@:4.0 +cuda"}
    Kokkos_ARCH_{VALUE}:
      - {chosen: cuda_arch}
      - {chosen: amdgpu_target, when: ~apu}
      - {chosen: amdgpu_target, when: "@:4.4"}
    Kokkos_ARCH_AMD_GFX942_APU: {value: ON, when: +apu}
    CMAKE_CXX_COMPILER: {value: "{hip.prefix}/bin/hipcc", when: +rocm}
    CMAKE_CXX_STANDARD:
      - {value: 20, when: "@5:"}
      - {value: 17, when: "@4"}
      - {value: 14}
  flags:
    cxx: {value: -include cstdint, when: "@:3"}       # GCC 14 needs it
  test_suite: true
  # Outside Spack its compiler wrapper does not work, and these would name it.
  records_compiler: [bin/kokkos_launch_compiler, lib/cmake/Kokkos/KokkosConfigCommon.cmake]

sanity:
  files:
    - include/Kokkos_Core.hpp
    - include/KokkosCore_config.h
    - "{libdir}/cmake/Kokkos/KokkosConfig.cmake"
    - path: "{libdir}/libkokkoscore.so"
      when: +shared
    - path: "{libdir}/libkokkoscore.a"
      when: ~shared
  dirs: [include]

smoke:
  count_even:
    when: ~cuda ~rocm
    cmake: smoke/count_even
    options:
      RECIPE_VERSION: "{version}"
    run: ./smoke
    expect: smoke ok
  count_even_cuda:
    when: +cuda
    cmake: smoke/count_even
    options:
      RECIPE_VERSION: "{version}"
    run: ./smoke
    expect: smoke ok
    device: cuda
  count_even_hip:
    when: +rocm
    cmake: smoke/count_even
    options:
      RECIPE_VERSION: "{version}"
      CMAKE_CXX_COMPILER: "{hip.prefix}/bin/hipcc"
    run: ./smoke
    expect: smoke ok
    device: hip

easybuild:
  parameters:
    # EasyBuild's RPATH wrappers would leave their temporary path in the installed CMake files.
    toolchainopts: {rpath: false}
