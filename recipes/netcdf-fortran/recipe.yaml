format: 1
name: netCDF-Fortran
summary: The Fortran interfaces of netCDF
description: |
  netCDF-Fortran gives Fortran programs the module netcdf and the older netcdf.inc. It calls the
  netCDF C library, and has the formats and the parallel I/O that this was built with.
homepage: https://www.unidata.ucar.edu/software/netcdf
docs: https://docs.unidata.ucar.edu/netcdf-fortran/current/
license: NetCDF AND Apache-2.0
identity: {git: "https://github.com/Unidata/netcdf-fortran", tag: "v{version}"}
languages: [c, fortran]

source:
  url: https://downloads.unidata.ucar.edu/netcdf-fortran/{version}/netcdf-fortran-{version}.tar.gz
  git: https://github.com/Unidata/netcdf-fortran.git
  tag: v{version}

versions:
  4.6.3:
    url: https://github.com/Unidata/netcdf-fortran/archive/v4.6.3.tar.gz
    sha256: b9de820c4823faa5b4e1cd9ee82dd7c57acad105ebd8f6ae36b0244105518655
  4.6.2:
    sha256: df26b99d9003c93a8bc287b58172bf1c279676f8c10d6dd0daf8bc7204877096
    preferred: true               # the release that goes with netCDF-C 4.9.3
  4.6.1:
    sha256: b50b0c72b8b16b140201a020936aa8aeda5c79cf265c55160986cd637807a37a
  4.5.4:
    sha256: 0a19b26a2b6e29fab5d29d7d7e08c24e87712d09a5cafeea90e16e0a2ab86b81

variants:
  shared:
    description: Build a shared library beside the static one
    default: true
  pic:
    description: Make the static library position-independent
    default: true

dependencies:
  - {spec: "netcdf-c@4.7.4:", when: "@:4.5"}
  - {spec: "netcdf-c@4.9:", when: "@4.6:"}

libraries: [netcdff]

build:
  system: autotools
  parallel: false                 # its Makefiles do not know which modules need which
  options:
    enable-shared: {variant: shared}
    enable-static: ON
    with-pic: {variant: pic}
  records_compiler: [bin/nf-config, lib/pkgconfig/netcdf-fortran.pc]
  test_suite: true

sanity:
  files:
    - bin/nf-config
    - include/netcdf.inc
    - include/netcdf.mod
    - "{libdir}/pkgconfig/netcdf-fortran.pc"

smoke:
  serial:
    cmake: smoke
    run: ./serial
    expect: ^sum 5050$
  parallel:
    cmake: smoke
    options: {PARALLEL: ON}
    run: ./parallel
    ranks: 2
    expect: ^2 ranks, sum 20100$
    when: ^netcdf-c+mpi

module:
  class: data
