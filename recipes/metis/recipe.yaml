format: 1
name: METIS
summary: Graph partitioning and fill-reducing orderings
description: |
  METIS partitions graphs and finite-element meshes, and orders sparse matrices so that their
  factors stay sparse. It runs in one process.
homepage: https://github.com/KarypisLab/METIS
docs: [https://github.com/KarypisLab/METIS/blob/master/manual/manual.pdf]
license: Apache-2.0
identity:
  git: https://github.com/KarypisLab/METIS.git
  tag: v{version}
languages: [c, cxx]               # its CMake project asks for both

source:
  url: https://karypis.github.io/glaros/files/sw/metis/metis-{version}.tar.gz
  git: https://github.com/KarypisLab/METIS.git
  tag: v{version}

versions:
  5.1.0:
    sha256: 76faebe03f6c963127dbb73c13eab58c9a3faeae48779f049066a21c087c5db2

variants:
  shared:
    description: Build a shared library
    default: true
  int64:
    description: Use 64-bit indices
    default: false
  real64:
    description: Use double precision for weights
    default: false

libraries: [metis]

build:
  system: cmake
  options:
    SHARED: {variant: shared}
    GKLIB_PATH: "{source}/GKlib"
    CMAKE_POSITION_INDEPENDENT_CODE: ON
    CMAKE_POLICY_VERSION_MINIMUM: 3.5     # or CMake 4 refuses it
  edits:
    - {file: include/metis.h, replace: "^(#define IDXTYPEWIDTH) 32", with: '\1 64', when: +int64}
    - {file: include/metis.h, replace: "^(#define REALTYPEWIDTH) 32", with: '\1 64', when: +real64}
    # The author's home folder would be in the programs' RPATH.
    - {file: programs/CMakeLists.txt, replace: "^link_directories.*", with: ""}

sanity:
  files: [bin/gpmetis, bin/mpmetis, bin/ndmetis, include/metis.h]
  dirs: [include]

smoke:
  partition:
    cmake: smoke/partition
    options:
      WITH_INT64: {variant: int64}
      WITH_REAL64: {variant: real64}
    run: ./smoke
    expect: ^parts of 10 and 10, cut 1$

module:
  class: math
