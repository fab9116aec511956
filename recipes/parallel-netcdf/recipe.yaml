format: 1
name: parallel-netcdf
summary: Parallel I/O for netCDF's classic formats
description: |
  PnetCDF reads and writes files in the formats CDF-1, CDF-2 and CDF-5 from many ranks at once,
  through MPI-IO. It has interfaces for C, C++ and Fortran.
homepage: https://parallel-netcdf.github.io
docs: https://parallel-netcdf.github.io/wiki/Documentation.html
license: NetCDF
identity: {git: "https://github.com/Parallel-NetCDF/PnetCDF", tag: "checkpoint.{version}"}
languages: [c, {value: cxx, when: +cxx}, {value: fortran, when: +fortran}]

source:
  url: https://parallel-netcdf.github.io/Release/pnetcdf-{version}.tar.gz
  index: https://parallel-netcdf.github.io/wiki/Download.html

versions:
  1.14.1:
    sha256: 6f0f7221006c211fce9ddd2c008796b8c69dd717b2ad1be0b4027fc328fd3220
  1.14.0:
    sha256: 575f189fb01c53f93b3d6ae0e506f46e19694807c81af0b9548e947995acf704
  1.13.0:
    sha256: aba0f1c77a51990ba359d0f6388569ff77e530ee574e40592a1e206ed9b2c491

variants:
  cxx:
    description: Build the C++ interface
    default: true
  fortran:
    description: Build the Fortran interfaces
    default: true
  shared:
    description: Build a shared library beside the static one
    default: true
  pic:
    description: Make the static library position-independent
    default: true
  burstbuffer:
    description: Build the driver that gathers writes on a fast local disk

dependencies:
  - {spec: [m4, perl], type: build}
  - mpi

libraries: [pnetcdf]

build:
  system: autotools
  options:
    MPICC: "{mpicc}"
    MPICXX: {value: "{mpicxx}", when: +cxx}
    MPIF77: {value: "{mpifc}", when: +fortran}
    MPIF90: {value: "{mpifc}", when: +fortran}
    SEQ_CC: "{cc}"
    enable-cxx: {variant: cxx}
    enable-fortran: {variant: fortran}
    enable-shared: {variant: shared}
    enable-static: ON
    enable-burst-buffering: {variant: burstbuffer}
    with-pic: {variant: pic}
  test_suite: true

sanity:
  files:
    - bin/ncmpidump
    - bin/pnetcdf-config
    - include/pnetcdf.h
    - "{libdir}/pkgconfig/pnetcdf.pc"
    - {path: include/pnetcdf, when: +cxx}
    - {path: include/pnetcdf.mod, when: +fortran}

smoke:
  ramp:
    cmake: smoke
    run: ./smoke
    ranks: 2
    expect: ^2 ranks, sum 1999000$

module:
  class: data

easybuild:
  name: PnetCDF
