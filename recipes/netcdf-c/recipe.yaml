format: 1
name: netcdf-c
summary: Self-describing files of arrays, as used for climate and weather
description: |
  The netCDF C library reads and writes arrays with named dimensions and attributes, in the classic
  formats, in netCDF-4, which is built on HDF5, and in Zarr. It comes with ncdump, ncgen and nccopy.
homepage: https://www.unidata.ucar.edu/software/netcdf
docs: https://docs.unidata.ucar.edu/netcdf-c/current/
license: BSD-3-Clause
identity:
  git: https://github.com/Unidata/netcdf-c
  tag: v{version}
  cpe: cpe:2.3:a:unidata:netcdf
languages: [c, cxx]               # its own XML parser is C++

source:
  url: https://github.com/Unidata/netcdf-c/archive/refs/tags/v{version}.tar.gz
  git: https://github.com/Unidata/netcdf-c.git
  tag: v{version}

versions:
  4.9.3:
    sha256: 990f46d49525d6ab5dc4249f8684c6deeaf54de6fec63a187e9fb382cc0ffdff

variants:
  mpi:
    description: Build parallel I/O for netCDF-4 files
    default: true
  parallel-netcdf:
    description: Build parallel I/O for the classic formats, with PnetCDF
  szip:
    description: Compress with SZIP, through libaec
    default: true
  zstd:
    description: Compress with Zstandard
  blosc:
    description: Compress with Blosc
  dap:
    description: Read from OPeNDAP servers
  byterange:
    description: Read parts of files over HTTP
  nczarr_zip:
    description: Keep Zarr data in zip files
  logging:
    description: Build the messages that nc_set_log_level turns on
  shared:
    description: Build a shared library, and not a static one
    default: true

dependencies:
  - {spec: ["cmake@3.20:", m4], type: build}
  - zlib
  - {spec: [mpi, "hdf5@:1 +hl +mpi"], when: +mpi}
  - {spec: "hdf5@:1 +hl ~mpi", when: ~mpi}
  - {spec: parallel-netcdf, when: +parallel-netcdf}
  - {spec: [libaec, hdf5+szip], when: +szip}
  - {spec: zstd, when: +zstd}
  - {spec: c-blosc, when: +blosc}
  - {spec: curl, when: +dap}
  - {spec: curl, when: +byterange ~dap}
  - {spec: libzip, when: +nczarr_zip}

requires:
  - {spec: +mpi, when: +parallel-netcdf, message: PnetCDF is built on MPI}
  - {spec: +shared, when: +zstd, message: The filter is a plug-in}
  - {spec: +shared, when: +blosc, message: The filter is a plug-in}

libraries: [netcdf]

build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: {variant: shared}
    NETCDF_ENABLE_BYTERANGE: {variant: byterange}
    NETCDF_ENABLE_DAP: {variant: dap}
    NETCDF_ENABLE_DAP_REMOTE_TESTS: OFF
    NETCDF_ENABLE_EXAMPLES: OFF
    NETCDF_ENABLE_FILTER_BLOSC: {variant: blosc}
    NETCDF_ENABLE_FILTER_BZ2: OFF
    NETCDF_ENABLE_FILTER_SZIP: {variant: szip}
    NETCDF_ENABLE_FILTER_ZSTD: {variant: zstd}
    NETCDF_ENABLE_HDF5: ON
    NETCDF_ENABLE_LIBXML2: OFF
    NETCDF_ENABLE_LOGGING: {variant: logging}
    NETCDF_ENABLE_NCZARR_ZIP: {variant: nczarr_zip}
    NETCDF_ENABLE_PARALLEL4: {variant: mpi}
    NETCDF_ENABLE_PNETCDF: {variant: parallel-netcdf}
    NETCDF_ENABLE_TESTS: {follows: tests}
    NETCDF_WITH_PLUGIN_DIR: {value: "{prefix}/{libdir}/plugins", when: +shared}
    ENABLE_PLUGIN_INSTALL: {variant: shared}      # the documented NETCDF_PLUGIN_INSTALL is never read
  edits:
    # CMake's path for the compiler may be a wrapper that is gone after the build.
    - {file: nc-config.cmake.in, replace: "@CMAKE_C_COMPILER@", with: "{mpicc}", when: +mpi}
    - {file: nc-config.cmake.in, replace: "@CMAKE_C_COMPILER@", with: "{cc}", when: ~mpi}
    - {file: CMakeLists.txt, replace: '^(set\(CC(_VERSION)?) .*', with: '\1 {mpicc})', when: +mpi}
    - {file: CMakeLists.txt, replace: '^(set\(CC(_VERSION)?) .*', with: '\1 {cc})', when: ~mpi}
  records_compiler: [bin/nc-config, lib/pkgconfig/netcdf.pc, lib/cmake/netCDF/netCDFConfig.cmake]
  test_suite: true

sanity:
  files:
    - bin/nc-config
    - bin/ncdump
    - bin/ncgen
    - include/netcdf.h
    - "{libdir}/pkgconfig/netcdf.pc"
    - {path: include/netcdf_par.h, when: +mpi}
  commands:                       # CMake turns off what it finds no library for
    - {run: "nc-config --has-szlib | grep -x yes", when: +szip}
    - {run: "nc-config --has-stdfilters | grep -w zstd", when: +zstd}
    - {run: "nc-config --has-stdfilters | grep -w blosc", when: +blosc}
    - {run: "nc-config --has-dap | grep -x yes", when: +dap}

smoke:
  serial:
    cmake: smoke
    run: ./smoke
    expect: ^1 rank, sum 499500$
    when: ~mpi
  parallel:
    cmake: smoke
    run: ./smoke
    ranks: 2
    expect: ^2 ranks, sum 1999000$
    when: +mpi
  zstd:
    run: |
      echo "netcdf z {{ dimensions: x = 3; variables: int v(x); data: v = 1, 2, 3; }}" | ncgen -4 -o z.nc
      nccopy -F v,32015,3 z.nc packed.nc && ncdump -s packed.nc
    expect: _Filter = "32015,3"(?s:.*)v = 1, 2, 3
    when: +zstd

module:
  class: data
  paths:
    HDF5_PLUGIN_PATH: {path: lib/plugins, when: +shared}

easybuild:
  name: netCDF
