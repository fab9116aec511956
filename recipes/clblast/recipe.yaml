format: 1
name: CLBlast
summary: Tunable BLAS for OpenCL devices
description: |
  CLBlast implements the basic linear algebra routines in OpenCL, for GPUs, CPUs and other
  accelerators of any vendor. Its kernels can be tuned for each device.
homepage: https://cnugteren.github.io/clblast/clblast.html
license: Apache-2.0
languages: [c, cxx]

source:
  url:
    - value: https://github.com/CNugteren/CLBlast/archive/refs/tags/{version}.zip
      when: "@:1.5.2"
    - value: https://github.com/CNugteren/CLBlast/archive/refs/tags/{version}.tar.gz
  git: https://github.com/CNugteren/CLBlast.git
  tag: "{version}"

versions:
  master:
    branch: master
  1.7.0:
    sha256: cac83330a6110214f2b7efc8e46062536f40ba96122f3b2a074a51497d8ca9e7
  1.6.3:
    sha256: c05668c7461e8440fce48c9f7a8966a6f9e0923421acd7c0357ece9b1d83f20e
    preferred: true
  1.5.2:
    sha256: 0e3a017c3aa352e0bf94ea65cfc9609beb2c22204d31c2ef43d0478178cfee00
  1.5.1:
    sha256: a0f0cb7308b59a495c23beaef1674093ed26996f66d439623808755dbf568c3f
  1.5.0:
    sha256: 1bf8584ee4370d5006a467a1206276ab23e32ba03fd1bd0f1c6da6a6c9f03bc9
  1.4.1:
    sha256: c22dab892641301b24bd90f5a6916a10b5a877c5f5f90c2dc348a58d39a278a7
  1.4.0:
    sha256: ae00393fab7f7a85a6058ffb336670d1a529213eea288af4d657a32f2834564a
  1.3.0:
    sha256: cf314e976329dd2dfd467b713247c020b06c0fc17d4261d94c4aabbf34f5827f
  1.2.0:
    sha256: 3adfd5b5ffa2725e3c172de7cde8cc7019cd295fac4e37d39839e176db0db652
  1.1.0:
    sha256: 2896f5c8ac6580b1adf026770ef5a664b209484c47189c55466f8884ffd33052
  1.0.1:
    sha256: 6c9415a1394c554debce85c47349ecaaebdc9d5baa187d3ecb84be00ae9c70f0
  1.0.0:
    sha256: 230a55a868bdd21425867cbd0dcb7ec046aa5ca522fb5694e42740b5b16d0f59

variants:
  shared:
    description: Build a shared library
    default: true
  tuners:
    description: Build the programs that tune the kernels for a device
    default: false
  netlib:
    description: Build the Netlib CBLAS interface
    default: false

dependencies:
  - opencl
  - spec: pocl+icd
    when: ^[virtuals=opencl] pocl
  - spec: openblas
    type: test

provides:
  - spec: blas
    when: +netlib

build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: {variant: shared}
    TUNERS: {variant: tuners}
    NETLIB: {variant: netlib}
    TESTS: {follows: tests}
    CMAKE_POLICY_VERSION_MINIMUM: {value: 3.5, when: "@:1.6.3"}   # or CMake 4 refuses it
  test_suite: true                # it compares with a BLAS for the CPU

sanity:
  files:
    - include/clblast.h
    - include/clblast_c.h
    - path: include/clblast_netlib_c.h
      when: +netlib
    - path: "{libdir}/libclblast.so"
      when: +shared
    - path: "{libdir}/libclblast.a"
      when: ~shared
  dirs: [include]

smoke:
  sgemm:
    cmake: smoke/sgemm
    options:
      RECIPE_VERSION: "{version}"
    run: ./smoke
    expect: smoke ok
    device: opencl

module:
  class: numlib
