format: 1
name: OpenMPI
summary: An implementation of the Message Passing Interface
description: |
  Open MPI implements MPI 3.1 for C and Fortran, over shared memory, TCP and, through UCX or
  libfabric, the fast networks of clusters. It has compiler wrappers, and mpirun to start programs.
homepage: https://www.open-mpi.org
docs: https://docs.open-mpi.org
license: BSD-3-Clause-Open-MPI
identity: {git: "https://github.com/open-mpi/ompi", tag: "v{version}"}
languages: [c, cxx, {value: fortran, when: +fortran}]

source:
  url: https://download.open-mpi.org/release/open-mpi/v{version.major_minor}/openmpi-{version}.tar.bz2
  git: https://github.com/open-mpi/ompi.git
  tag: v{version}

versions:
  5.0.10:
    sha256: 0acecc4fc218e5debdbcb8a41d182c6b0f1d29393015ed763b2a91d5d7374cc6
  5.0.9:
    sha256: dfb72762531170847af3e4a0f21d77d7b23cf36f67ce7ce9033659273677d80b
  5.0.8:
    sha256: 53131e1a57e7270f645707f8b0b65ba56048f5b5ac3f68faabed3eb0d710e449
  5.0.7:
    sha256: 119f2009936a403334d0df3c0d74d5595a32d99497f9b1d41e90019fee2fc2dd
  5.0.3:
    sha256: 990582f206b3ab32e938aa31bbf07c639368e4405dca196fabe7f0f76eeda90b

variants:
  fabrics:
    description: Transports, beside shared memory and TCP. InfiniBand needs ucx, and Slingshot ofi
    values: [cma, hcoll, knem, ofi, psm2, ucc, ucx, xpmem]
    multi: true
    default: [cma]
  schedulers:
    description: The batch systems from which mpirun takes its nodes
    values: [lsf, sge, slurm, tm]
    multi: true
    default: [slurm]
  fortran:
    description: Build mpif.h and the modules mpi and mpi_f08
    default: true
  internal-pmix:
    description: Use the PMIx in Open MPI's archive, and not the site's
    default: true
  internal-libevent:
    description: Use the libevent in Open MPI's archive, and not the site's
    default: true
  cuda:
    description: Send and receive from the memory of NVIDIA's GPUs
  rocm:
    description: Send and receive from the memory of AMD's GPUs
  romio:
    description: Build ROMIO, beside Open MPI's own MPI-IO
  lustre:
    description: Tune MPI-IO for Lustre
  gpfs:
    description: Tune MPI-IO for GPFS, with the system's library
  openshmem:
    description: Build OpenSHMEM
  ipv6:
    description: Let TCP use IPv6
  static:
    description: Build static libraries too
  wrapper-rpath:
    description: Let the wrappers record where the libraries are
    default: true

dependencies:
  - {spec: [pkgconfig, perl], type: build}
  - "hwloc@:2"
  - zlib
  - {spec: "pmix@4.2.4:", when: ~internal-pmix}
  - {spec: "libevent@2.0.21:", when: ~internal-libevent}
  - {spec: hcoll, when: fabrics=hcoll}
  - {spec: knem, when: fabrics=knem}
  - {spec: libfabric, when: fabrics=ofi}
  - {spec: opa-psm2, when: fabrics=psm2}
  - {spec: ucc, when: fabrics=ucc}
  - {spec: "ucx@1.9:", when: fabrics=ucx}
  - {spec: xpmem, when: fabrics=xpmem}
  - {spec: lsf, when: schedulers=lsf}
  - {spec: pbs, when: schedulers=tm}
  - {spec: cuda, when: +cuda}
  - {spec: hip, when: +rocm}
  - {spec: lustre, when: +lustre}

provides: ["mpi@:3.1"]
libraries: [mpi]

requires:
  - {spec: ~internal-libevent, when: ~internal-pmix, message: Open MPI must use the same libevent as PMIx}
  - {spec: fabrics=ucx, when: +openshmem, message: OpenSHMEM has no other transport}

build:
  system: autotools
  options:
    enable-shared: ON
    enable-static: {variant: static}
    enable-mpi-fortran: {variant: fortran}
    enable-io-romio: {variant: romio}
    enable-oshmem: {variant: openshmem}
    enable-ipv6: {variant: ipv6}
    enable-wrapper-rpath: {variant: wrapper-rpath}
    enable-wrapper-runpath: {variant: wrapper-rpath}
    enable-sphinx: OFF            # the archive has the manual ready
    # What may be part of the OS is found by pkg-config. Given /usr, configure misses Debian's libraries.
    with-hwloc: external
    with-zlib: ON
    with-libevent: [{value: internal, when: +internal-libevent}, external]
    with-pmix: [{value: internal, when: +internal-pmix}, external]
    with-prrte: internal
    with-cma: [{value: ON, when: fabrics=cma}, OFF]
    with-hcoll: [{value: "{hcoll.prefix}", when: fabrics=hcoll}, OFF]
    with-knem: [{value: "{knem.prefix}", when: fabrics=knem}, OFF]
    with-ofi: [{value: ON, when: fabrics=ofi}, OFF]
    with-psm2: [{value: ON, when: fabrics=psm2}, OFF]
    with-ucc: [{value: ON, when: fabrics=ucc}, OFF]
    with-ucx: [{value: ON, when: fabrics=ucx}, OFF]
    with-xpmem: [{value: "{xpmem.prefix}", when: fabrics=xpmem}, OFF]
    with-lsf: [{value: "{lsf.prefix}", when: schedulers=lsf}, OFF]
    with-sge: [{value: ON, when: schedulers=sge}, OFF]
    with-slurm: [{value: ON, when: schedulers=slurm}, OFF]
    with-tm: [{value: "{pbs.prefix}", when: schedulers=tm}, OFF]
    with-cuda: [{value: "{cuda.prefix}", when: +cuda}, OFF]
    with-cuda-libdir: {value: "{cuda.prefix}/lib64/stubs", when: +cuda}
    with-rocm: [{value: "{hip.prefix}", when: +rocm}, OFF]
    with-lustre: {variant: lustre}
    with-gpfs: {variant: gpfs}
    # configure would take these from the build host.
    with-libnl: OFF
    with-memkind: OFF
    with-portals4: OFF
    with-pvfs2: OFF
    with-usnic: OFF
  records_compiler:
    - share/openmpi/mpicc-wrapper-data.txt
    - share/openmpi/mpic++-wrapper-data.txt
    - share/openmpi/mpifort-wrapper-data.txt
    - share/openmpi/shmemcc-wrapper-data.txt
    - share/openmpi/shmemc++-wrapper-data.txt
    - share/openmpi/shmemfort-wrapper-data.txt
    - share/pmix/pmixcc-wrapper-data.txt
  test_suite: true

sanity:
  files:
    - bin/mpicc
    - bin/mpicxx
    - bin/mpirun
    - bin/ompi_info
    - include/mpi.h
    - "{libdir}/pkgconfig/ompi.pc"
    - {path: bin/mpifort, when: +fortran}
    - {path: "{libdir}/libmpi_mpifh.so", when: +fortran}
    - {path: bin/oshcc, when: +openshmem}
  commands:
    - {run: "ompi_info --parsable | grep -q ^mca:pml:ucx:", when: fabrics=ucx}
    - {run: "ompi_info --parsable | grep -q ^mca:mtl:ofi:", when: fabrics=ofi}
    - {run: "ompi_info --parsable --all | grep -q mpi_built_with_cuda_support:value:true", when: +cuda}

smoke:
  sum:
    cmake: smoke/c
    run: ./smoke
    ranks: 2
    expect: ^2 ranks, sum 500500, from the file 500500$
  fortran:
    cmake: smoke/fortran
    run: ./smoke
    ranks: 2
    expect: ^2 ranks, sum 500500$
    when: +fortran

module:
  class: mpi
