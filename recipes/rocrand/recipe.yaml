format: 1
name: rocRAND
summary: Random numbers on AMD GPUs
description: |
  rocRAND generates pseudo-random and quasi-random numbers with HIP, either in bulk through its
  library or one at a time inside your own kernels.
homepage: https://github.com/ROCm/rocRAND
docs: [https://rocm.docs.amd.com/projects/rocRAND/en/latest/]
license: MIT
languages: [c, cxx]

# Versions are ROCm's release numbers.
source:
  url: https://github.com/ROCm/rocRAND/archive/rocm-{version}.tar.gz
  git: https://github.com/ROCm/rocRAND.git
  tag: rocm-{version}

versions:
  7.0.2:
    sha256: ee0fee0ee7d3b59aafba8f9935c28c528363f941b42eea05045023c27e61938d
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

build:
  system: cmake
  options:
    CMAKE_CXX_COMPILER: "{hip.prefix}/bin/hipcc"     # the build rejects g++
    AMDGPU_TARGETS: {variant: amdgpu_target}
    GPU_TARGETS: {variant: amdgpu_target}
    BUILD_TEST: {follows: tests}
    BUILD_BENCHMARK: OFF
    BUILD_HIPRAND: {value: OFF, when: "@:5"}         # a submodule, which the archive lacks
    BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: {value: OFF, when: "@:6"}
  test_suite: true                # it needs an AMD GPU

sanity:
  files:
    - include/rocrand/rocrand.h
    - include/rocrand/rocrand_kernel.h
    - "{libdir}/librocrand.so"
  dirs: [include/rocrand]

smoke:
  device:
    cmake: smoke/device
    options:
      CMAKE_CXX_COMPILER: "{hip.prefix}/bin/hipcc"
      GPU_TARGETS: {variant: amdgpu_target}
    run: ./smoke
    expect: smoke ok
    device: hip
  host:
    cmake: smoke/host
    options:
      CMAKE_CXX_COMPILER: "{hip.prefix}/bin/hipcc"
      GPU_TARGETS: {variant: amdgpu_target}
    run: ./smoke
    expect: smoke ok

module:
  class: numlib

easybuild:
  parameters:
    # EasyBuild does not wrap hipcc, and would then refuse the library for its lack of an RPATH.
    toolchainopts: {rpath: false}
