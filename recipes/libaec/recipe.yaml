format: 1
name: libaec
summary: Adaptive entropy coding, and a free replacement for SZIP
description: |
  libaec compresses integer samples without loss, as CCSDS 121.0-B describes. Its libsz has the
  interface of SZIP, through which HDF5 and netCDF use it.
homepage: https://github.com/Deutsches-Klimarechenzentrum/libaec
docs: https://github.com/Deutsches-Klimarechenzentrum/libaec#readme
license: BSD-2-Clause
identity:
  git:
    - https://github.com/Deutsches-Klimarechenzentrum/libaec
    - https://github.com/MathisRosenhauer/libaec
  tag: v{version}
languages: [c]

source:
  url: https://github.com/Deutsches-Klimarechenzentrum/libaec/releases/download/v{version}/libaec-{version}.tar.gz
  git: https://github.com/Deutsches-Klimarechenzentrum/libaec.git
  tag: v{version}

versions:
  1.1.4:
    sha256: 1b9f3b913d9111469a83820ab62bb6a9f3ec7a5f9b6d681761776aecbc7fefbe
  1.1.3:
    sha256: bd8bea8b69ca602796b2daf17b0a7de019ce3c3bd0ad56fa9ef4a631a4088058
    preferred: true               # the last for the CMake of Debian 12 and RHEL 8

dependencies:
  - {spec: "cmake@3.26:", type: build, when: "@1.1.4:"}

provides: [szip]
libraries: [sz, aec]

build:
  system: cmake
  options:
    BUILD_TESTING: {follows: tests}
  test_suite: true

sanity:
  files:
    - include/libaec.h
    - include/szlib.h
    - "{libdir}/libaec.so"
    - "{libdir}/libsz.so"

smoke:
  samples:
    cmake: smoke
    run: ./smoke
    expect: ^4096 samples restored, sum 8386560$

module:
  class: lib
