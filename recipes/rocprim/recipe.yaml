format: 1
name: rocPRIM
summary: Parallel primitives for AMD GPUs
description: |
  rocPRIM is a header-only HIP library of reductions, scans, sorts and data exchanges at the level
  of a warp, a block and a whole device. rocThrust and hipCUB are built on it.
homepage: https://github.com/ROCm/rocPRIM
docs: [https://rocm.docs.amd.com/projects/rocPRIM/en/latest/]
license: MIT
languages: [c, cxx]

# Versions are ROCm's release numbers. From 7.2 the libraries share one repository and one archive.
source:
  url:
    - value: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-{version.major_minor}.tar.gz
      when: "@7.13:"
    - value: https://github.com/ROCm/rocm-libraries/archive/rocm-{version}.tar.gz
      when: "@7.2:"
    - value: https://github.com/ROCm/rocPRIM/archive/refs/tags/rocm-{version}.tar.gz
      when: "@5.7:"
    - value: https://github.com/ROCm/rocPRIM/archive/rocm-{version}.tar.gz
  subdir:
    - value: projects/rocprim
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
    sha256: a96a1e7113f8bdd82475d7d44e1827264850865920884521f20081fecdf1972c
  7.1.0:
    sha256: 97f190a84d03ed64d8db85fe9b1aece669cc216214052231f16be29e9ba1d3f9
  7.0.2:
    sha256: bde28c7d08b46ba46d9ab13496d0d63353e4eae0e7e884167c10bccc9ebcb933
  7.0.0:
    sha256: e4cbdeae91e95e1fb7388c39a8686ec8015599f579190538e6ada8b1dec244c2
  6.4.3:
    sha256: b66feed30fe53aa8f2f8902604394c72f156b6517f8e5174d5b9d0b3dfcbb3c1
  6.4.2:
    sha256: c228a7b434f7b9cb70204e43326a07bf31f4dacb15ae5e34ea1cfd839d0d459b
  6.4.1:
    sha256: ff84b839bbe07fd2c97771c1b864dac641bfa654a652e75b0e7fed5e3ec5bb7c
  6.4.0:
    sha256: c35c568b83f8894fc3b9b722343b0ea75c3bd961be24075fb3527d5230788e26
  6.3.3:
    sha256: 15e4f8dfc71175c568f8afa87e3e0e3c7ad0680c8bca0d9db3a39936ec185813
  6.3.2:
    sha256: fbb4839992eaba838f798408636da30f0d61b669513dae185ab790c5fa5595c4
  6.3.1:
    sha256: 37690d9f326d68379d52a21fe9184061d38b15263a566f1f182d539e4b3277d5
  6.3.0:
    sha256: d97c6edcf1f636721f8c023b54f3fad968b48b0709a95ecd640ec0ab1057069e
  6.2.4:
    sha256: c567aa5e3209dd00aefe5052dde8ceb5bcc3a4aeeeb3ad8dc322f8d0791fc07f
  6.2.1:
    sha256: 55cfa8a4224bcd2dcf2298e7938c983a8bb0c1c072fc8295c198e53785b521ac
  6.2.0:
    sha256: cd9be3a030830c96c940dc69e4a00f2701539a7e10b62ab1181ab83eeef31e57
  6.1.2:
    sha256: 560b65fffb103c11bee710e4eb871fd47dd84dfe99f5762a19c5650e490fd85d
  6.1.1:
    sha256: 94b265b6b4ed366b0ba008ef77ab6623b7b880b45874f202c887f01b67905922
  6.1.0:
    sha256: 9f02e5f8be90baa679a28f83927495ddf0e17d684536e1f820021e8c3e8e6c84
  6.0.2:
    sha256: d3998720d3206965335902f8f67ca497b320a33b810cd19b2a2264505cb38779
  6.0.0:
    sha256: 51f26c9f891a64c8db8df51d75d86d404d682092fd9d243e966ac6b2a6de381a
  5.7.1:
    sha256: 15d820a0f61aed60efbba88b6efe6942878b02d912f523f9cf8f33a4583d6cd7
  5.7.0:
    sha256: a1bf94bbad13a0410b49476771270606d8a9d257188ee3ec3a37eee80540fe9b
  5.6.1:
    sha256: e9ec1b0039c07cf3096653a04224fe5fe755afc6ba000f6838b3a8bc84df27de
  5.6.0:
    sha256: 360d6ece3c4a3c289dd88043432026fb989e982ae4d05230d8cdc858bcd50466
  5.5.1:
    sha256: 63cdc682afb39efd18f097faf695ce64c851c4a550a8ad96fa89d694451b6a42
  5.5.0:
    sha256: 968d9059f93d3f0f8a602f7b989e54e36cff2f9136486b6869e4534a5bf8c7d9
  5.4.3:
    sha256: 7be6314a46195912d3203e7e59cb8880a46ed7c1fd221e92fadedd20532e0e48
  5.4.0:
    sha256: 1740dca11c70ed350995331c292f7e3cb86273614e4a5ce9f0ea64dea5364318
  5.3.3:
    sha256: 21a6b352ad3f5b2b7d05a5ed55e612feb3c5c19d34fdb8f80260b6d25af18b2d
  5.3.0:
    sha256: 4885bd662b038c6e9f058a756fd838203dbd00227bfef6adaf31496010b100e4

gpus:
  rocm:
    takes: many

# These are minimums. AMD releases the libraries in step, and a cluster's site should pin them so.
dependencies:
  - spec: "cmake@3.16:"
    type: build
  - spec: rocm-cmake              # without it, the build tries to clone it
    type: build
  - spec: googletest              # without it, the test suite tries to clone it
    type: test
  - hip

conflicts:
  - when: "@6: ^hip@:5.6"
    message: ROCm 6 libraries need HIP 5.7 or newer
  - when: "@7: ^hip@:6"
    message: ROCm 7 libraries need HIP 7
  - when: "@10: ^hip@:7"
    message: ROCm 10 libraries need the HIP of their own series

build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{hip.prefix}/bin/hipcc"     # the build rejects g++
    AMDGPU_TARGETS: {variant: amdgpu_target}
    GPU_TARGETS: {variant: amdgpu_target, when: "@5.4:"}
    BUILD_TEST: {follows: tests}
    BUILD_BENCHMARK: OFF
    BUILD_EXAMPLE: OFF
    BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: {value: OFF, when: "@5.2:6"}
  test_suite: true                # it needs an AMD GPU

sanity:
  files:
    - include/rocprim/rocprim.hpp
    - include/rocprim/block/block_exchange.hpp
  dirs: [include/rocprim]

smoke:
  exchange:
    cmake: smoke/exchange
    options:
      CMAKE_CXX_COMPILER: "{hip.prefix}/bin/hipcc"
      GPU_TARGETS: {variant: amdgpu_target}
    run: ./smoke
    expect: smoke ok
    device: hip
  reduce_scan:
    cmake: smoke/reduce_scan
    options:
      CMAKE_CXX_COMPILER: "{hip.prefix}/bin/hipcc"
      GPU_TARGETS: {variant: amdgpu_target}
    run: ./smoke
    expect: smoke ok
    device: hip

module:
  class: lib
