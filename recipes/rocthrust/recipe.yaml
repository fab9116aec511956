format: 1
name: rocThrust
summary: Thrust's parallel algorithms for AMD GPUs
description: |
  rocThrust is the Thrust library of parallel algorithms and containers, ported to HIP. It is
  header-only, and runs its device algorithms on rocPRIM.
homepage: https://github.com/ROCm/rocThrust
docs: [https://rocm.docs.amd.com/projects/rocThrust/en/latest/]
license: Apache-2.0
languages: [c, cxx]

# Versions are ROCm's release numbers. From 7.2 the libraries share one repository and one archive.
source:
  url:
    - value: https://github.com/ROCm/rocm-libraries/archive/refs/tags/therock-{version.major_minor}.tar.gz
      when: "@7.13:"
    - value: https://github.com/ROCm/rocm-libraries/archive/rocm-{version}.tar.gz
      when: "@7.2:"
    - value: https://github.com/ROCm/rocThrust/archive/refs/tags/rocm-{version}.tar.gz
      when: "@5.7:"
    - value: https://github.com/ROCm/rocThrust/archive/rocm-{version}.tar.gz
  subdir:
    - value: projects/rocthrust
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
    sha256: 995f9498402f207d04aac1edeb845abea295f6f132151ae1e04a6f0d0dc5edf5
  7.1.0:
    sha256: 12b83d4e06b72019d213c2627da32a8d913b0d8acf7d89a9d2ef81e42143456d
  7.0.2:
    sha256: 931b7db032e1a9d4bc571be03a8c0f1880957851527a53a71ca38e7d6a2fc695
  7.0.0:
    sha256: 0b466f9f29f7fae8f625c04760297480692219b612fdb1869ab8991524f2a8e6
  6.4.3:
    sha256: 58ab36c901d347a6e989d0103b6c24b907361a4258fa1bbbfb3dca7ae0a2f066
  6.4.2:
    sha256: a9d84f29435e039c33d236fce9ce91da15f2fc6d6ef7dd391d75af9559441780
  6.4.1:
    sha256: 1b50e504b81ddadc4cf086aa48e4dbff26e6e0051fc48bf3b0438308890114d6
  6.4.0:
    sha256: b590b69cfecf30b66202e426ad1adcb577651d72ed9dd7425281b5668e6262fe
  6.3.3:
    sha256: 564f5b2621bc707c0dda0d09702642876fc4d1b8cd9a83d1324539b768653e8b
  6.3.2:
    sha256: c3991bbd9f8b0e3ecbc18a7d014446608bfe2a3660a8d9e3dcc136d784883935
  6.3.1:
    sha256: a63dd161f4b30be7fcc4ad4184b948646233d59b5ca13c239f723ab59c607a1a
  6.3.0:
    sha256: 553e67bc0a7fb2d129b15fd4b8889f9ee56ebd29bc885a1fb32918dfcfa3b955
  6.2.4:
    sha256: ec212f3f5ff1ff3c71b85dae50d19c1faa344d400b5d1fa376471c2390361dc8
  6.2.1:
    sha256: de6121e354e4d2d5f90243acc1071e9afb2a335e17570d293b590b85f3f58fa2
  6.2.0:
    sha256: 8037aadf7ec3d548aa17944e0a47465d608dc6eb7347173a6d76cbf5342e4ab6
  6.1.2:
    sha256: 149ca325fb8a8527781ec2853282a73bf66f60366652c19e8583afc3f1a9c4b6
  6.1.1:
    sha256: 03420d8af687107775a1fbd3db5e8c9872c7c738747de77a5e8c0b3466a3321a
  6.1.0:
    sha256: 8c36fb7b34758579601365a450700899133da5802e5c8370654051b190bd6e1c
  6.0.2:
    sha256: 8de9414f6b921ff549ba102239fcf65f5cc70ece5eec9753de5ec91870e6934d
  6.0.0:
    sha256: a3fdafe4b6124118e07f23a3b0270d91740da324f61aaa3e8c034da08d9312b1
  5.7.1:
    sha256: b7cb9ea6c42b2c6b610c34d2c438443e0f99245bd391aff18591949bf1cd53ee
  5.7.0:
    sha256: 64e10f071acfc5b8e3c168b9178289cf1afc7b168bf1962793fc256b25074d3a
  5.6.1:
    sha256: 63df61d5ab46d4cfda6066d748274bacecc77151692e372e6f7df5e91852bdc2
  5.6.0:
    sha256: e52a27bcb4add38a5f0f3a5c7e409c230bf4ba9afae19bd2e06c2be00d39db59
  5.5.1:
    sha256: 66f126e5ea46ca761533411f81e83402773f95d3184cb7645ca73df227413023
  5.5.0:
    sha256: c031f71cd4b6eaf98664fd2ad50fc18f7ccbfa67be415dca425169d2d1c81e9e
  5.4.3:
    sha256: d133e14ea6d27d358d1bd4d31b79fb1562d1aea7c400e5a2d28d0f159cb6c8a8
  5.4.0:
    sha256: a4799fb1086da3f70c9b95effb1f5f9033c861685e960a8759278463cc55a971
  5.3.3:
    sha256: 0c2fc8d437efaf5c4c859d97adb049d4025025d0be0e0908f59a8112508234e5
  5.3.0:
    sha256: 0e11b12f208d2751e3e507e3a32403c9bd45da4e191671d765d33abd727d9b96
  4.5.2:
    sha256: 9171a05dd7438aebd4f6a939b1b33b7e87be1a0bd52d90a171b74539885cf591
    url: https://github.com/ROCmSoftwarePlatform/rocThrust/archive/rocm-4.5.2.tar.gz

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
  - "rocprim@{version}:"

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
    BUILD_BENCHMARKS: OFF
    BUILD_EXAMPLES: OFF
    BUILD_FILE_REORG_BACKWARD_COMPATIBILITY: {value: OFF, when: "@5.2:6"}
  test_suite: true                # it needs an AMD GPU

sanity:
  files:
    - include/thrust/reduce.h
    - include/thrust/scan.h
  dirs: [include/thrust]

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
  class: devel
