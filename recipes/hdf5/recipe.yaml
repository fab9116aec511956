format: 1
name: HDF5
summary: A file format and library for large arrays of scientific data
description: |
  HDF5 stores arrays, with their types and attributes, in a hierarchy inside one portable file. It
  can compress them, and with MPI many ranks can write one file at once.
homepage: https://www.hdfgroup.org/solutions/hdf5/
docs: https://support.hdfgroup.org/documentation/
license: BSD-3-Clause
identity:
  git: https://github.com/HDFGroup/hdf5
  tag: hdf5_{version}
  cpe: cpe:2.3:a:hdfgroup:hdf5
languages: [c, {value: cxx, when: +cxx}, {value: fortran, when: +fortran}]

source:
  url:
    - value: https://support.hdfgroup.org/releases/hdf5/v1_14/v{version.underscored}/downloads/hdf5-{version}.tar.gz
      when: "@1.14"
    - https://github.com/HDFGroup/hdf5/releases/download/{version}/hdf5-{version}.tar.gz
  git: https://github.com/HDFGroup/hdf5.git
  tag: hdf5_{version}

versions:
  2.1.1:
    sha256: efff93b5a904d66e8f626d7da60b5eedc9faf544be27dbabbaa87967b8ad798b
  2.1.0:
    sha256: ce7f5515a95d588b8606c3fb50643f8b88ac52ffbbde9c63bb1edca6a256e964
  1.14.6:
    sha256: e4defbac30f50d64e1556374aa49e574417c9e72c6b1de7a4ff88c4b1bea6e9b
    preferred: true               # much software does not build with 2 yet
  1.14.5:
    sha256: ec2e13c52e60f9a01491bb3158cb3778c985697131fc6a342262d32a26e58e44

variants:
  mpi:
    description: Build parallel I/O
    default: true
  hl:
    description: Build the high-level library, which netCDF and h5py need
    default: true
  szip:
    description: Build the SZIP filter, with libaec
    default: true
  fortran:
    description: Build the Fortran interface
  cxx:
    description: Build the C++ interface, which has no parallel I/O
  threadsafe:
    description: Lock the C library, so that several threads can call it
  shared:
    description: Build shared libraries, and not static ones
    default: true
  tools:
    description: Build h5dump and the other programs
    default: true
  subfiling:
    description: Build the driver that spreads a file over several
  api:
    description: The release whose interface the unversioned names stand for
    values: [default, v16, v18, v110, v112, v114, {value: v200, when: "@2:"}]
    default: default

dependencies:
  - {spec: "cmake@3.18:", type: build, when: "@:1"}
  - {spec: "cmake@3.26:", type: build, when: "@2:"}
  - {spec: pkgconfig, type: [build, run]}         # h5cc runs it
  - zlib
  - {spec: libaec, when: +szip}
  - {spec: mpi, when: +mpi}

requires:
  - {spec: +mpi, when: +subfiling, message: The subfiling driver is built on MPI}
  - {spec: +shared, when: +threadsafe, message: HDF5 locks only its shared library}

libraries:
  - {value: hdf5_hl_fortran, when: +hl +fortran}
  - {value: hdf5_fortran, when: +fortran}
  - {value: hdf5_hl, when: +hl}
  - hdf5

build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: {variant: shared}
    BUILD_STATIC_LIBS: [{value: OFF, when: +shared}, ON]
    BUILD_TESTING: {follows: tests}
    HDF5_BUILD_CPP_LIB: {variant: cxx}
    HDF5_BUILD_EXAMPLES: OFF
    HDF5_BUILD_FORTRAN: {variant: fortran}
    HDF5_BUILD_HL_LIB: {variant: hl}
    HDF5_BUILD_TOOLS: {variant: tools}
    HDF5_ENABLE_PARALLEL: {variant: mpi}
    HDF5_ENABLE_SUBFILING_VFD: {variant: subfiling}
    HDF5_ENABLE_THREADSAFE: {variant: threadsafe}
    HDF5_ENABLE_SZIP_SUPPORT: {variant: szip}
    HDF5_ENABLE_Z_LIB_SUPPORT: {value: ON, when: "@:1"}
    HDF5_ENABLE_ZLIB_SUPPORT: {value: ON, when: "@2:"}
    HDF5_INSTALL_CMAKE_DIR: "{libdir}/cmake/hdf5"
    LIBAEC_PACKAGE_NAME: libaec
    # HDF5 loads libaec's CMake file under the name SZIP, and that of 1.1.3 then leaves this unset.
    SZIP_LIBRARIES: {value: "{libaec.libs}", when: "@:1 +szip"}
    # The C++, Fortran and high-level libraries take no lock, and C++ no MPI. The rest still works.
    ALLOW_UNSUPPORTED: {value: ON, when: "@:1"}
    HDF5_ALLOW_UNSUPPORTED: {value: ON, when: "@2:"}
    DEFAULT_API_VERSION:
      - {value: v114, when: "@:1 api=default"}
      - {variant: api, when: "@:1"}
    HDF5_DEFAULT_API_VERSION:
      - {value: v200, when: "@2: api=default"}
      - {variant: api, when: "@2:"}
  edits:
    # CMake's path for the compiler may be a wrapper that is gone after the build.
    - file: [src/CMakeLists.txt, hl/src/CMakeLists.txt]
      replace: '(_PKG_CONFIG_COMPILER) \$\{CMAKE_C_COMPILER\}'
      with: '\1 {cc}'
      when: "@:1 ~mpi"
    - file: [c++/src/CMakeLists.txt, hl/c++/src/CMakeLists.txt]
      replace: '(_PKG_CONFIG_COMPILER) \$\{CMAKE_CXX_COMPILER\}'
      with: '\1 {cxx}'
      when: "@:1 +cxx"
    - file: [fortran/src/CMakeLists.txt, hl/fortran/src/CMakeLists.txt]
      replace: '(_PKG_CONFIG_COMPILER) \$\{CMAKE_Fortran_COMPILER\}'
      with: '\1 {fc}'
      when: "@:1 ~mpi +fortran"
    # hdf5.pc would ask for -lzlib-static, and CMake would take the path of libsz for a target.
    - file: src/CMakeLists.txt
      replace: 'get_target_property \(libname \$\{libs\} OUTPUT_NAME\)'
      with: |-
        set (libname sz)
        if (libs MATCHES "^ZLIB")
          set (libname z)
        endif ()
      optional: true
      when: "@1.14"
  steps:
    after_install:                # the names by which configure scripts look for parallel HDF5
      - {run: "test -e {prefix}/bin/h5pcc || ln -s h5cc {prefix}/bin/h5pcc", when: +mpi}
      - {run: "test -e {prefix}/bin/h5pfc || ln -s h5fc {prefix}/bin/h5pfc", when: +mpi +fortran}
  records_compiler: [bin/h5cc, bin/h5hlcc, bin/h5c++, bin/h5hlc++, bin/h5fc, bin/h5hlfc]
  test_suite: true

sanity:
  files:
    - bin/h5cc
    - include/hdf5.h
    - "{libdir}/pkgconfig/hdf5.pc"
    - {path: bin/h5dump, when: +tools}
    - {path: include/H5Cpp.h, when: +cxx}
    - {path: include/hdf5.mod, when: +fortran}
  commands:                       # CMake only warns where it finds no library for a filter
    - grep -q "define H5_HAVE_FILTER_DEFLATE 1" {prefix}/include/H5pubconf.h
    - {run: 'grep -q "define H5_HAVE_FILTER_SZIP 1" {prefix}/include/H5pubconf.h', when: +szip}

smoke:
  serial:
    cmake: smoke/c
    run: ./smoke
    expect: ^1 rank, sum 499500$
    when: ~mpi
  parallel:
    cmake: smoke/c
    run: ./smoke
    ranks: 2
    expect: ^2 ranks, sum 1999000$
    when: +mpi
  fortran:
    cmake: smoke/fortran
    run: ./smoke
    expect: ^sum 5050$
    when: +fortran

module:
  class: data
  env: {HDF5_DIR: "{prefix}"}
