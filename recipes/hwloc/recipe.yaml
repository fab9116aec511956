format: 1
name: hwloc
summary: The topology of a machine's cores, caches, memory and devices
description: |
  Portable Hardware Locality describes a machine as a tree of packages, memory nodes, caches, cores
  and devices, and binds processes and memory to parts of it. MPI libraries place their ranks with it.
homepage: https://www.open-mpi.org/projects/hwloc/
docs: https://www.open-mpi.org/projects/hwloc/doc/
license: BSD-3-Clause
identity: {git: "https://github.com/open-mpi/hwloc", tag: "hwloc-{version}"}
languages: [c]

source:
  url:
    - value: https://download.open-mpi.org/release/hwloc/v{version.major_minor}/hwloc-{version}.tar.bz2
      when: "@=2.12.0"
    - https://download.open-mpi.org/release/hwloc/v{version.major_minor}/hwloc-{version}.tar.gz
  git: https://github.com/open-mpi/hwloc.git
  tag: hwloc-{version}

versions:
  2.13.0:
    sha256: 1514a5253f0a5c23bc006d3bdd30a6f6125c9a8dc9b5fa4984913d1fff45315d
  2.12.2:
    sha256: ff7d309fdff7ceddfe15c1e79eaff25f3126a134f29f44d4e85571f187a6bab8
  2.12.1:
    url: https://www.open-mpi.org/software/hwloc/v2.12/downloads/hwloc-2.12.1.tar.gz
    sha256: ffa02c3a308275a9339fbe92add054fac8e9a00cb8fe8c53340094012cb7c633
  2.12.0:
    sha256: 06a0a2bdc0a5714e839164683846a0e936a896213758e9d37e49e232b89c58d4
  2.11.2:
    url: https://www.open-mpi.org/software/hwloc/v2.11/downloads/hwloc-2.11.2.tar.gz
    sha256: 866ac8ef07b350a6a2ba0c6826c37d78e8994dcbcd443bdd2b436350de19d540
  2.10.0:
    sha256: c7fd8a1404a9719c76aadc642864b9f77aed1dc1fc8882d6af861a9260ba240d

# With no other library, hwloc still reads its own XML and finds PCI devices through Linux.
variants:
  libs:
    description: The kinds of library to build
    values: [shared, static]
    multi: true
    default: [shared]
  libxml2:
    description: Read XML with libxml2
  pci:
    description: Name PCI devices with libpciaccess
  libudev:
    description: Describe disks with the system's libudev
  cairo:
    description: Let lstopo draw pictures
  cuda:
    description: Find NVIDIA's GPUs with the CUDA runtime
  nvml:
    description: Find NVIDIA's GPUs and their links with NVML
  rocm:
    description: Find AMD's GPUs with ROCm SMI

dependencies:
  - {spec: pkgconfig, type: build}
  - {spec: libxml2, when: +libxml2}
  - {spec: libpciaccess, when: +pci}
  - {spec: cairo, when: +cairo}
  - {spec: cuda, when: +cuda}
  - {spec: cuda, when: +nvml ~cuda}
  - {spec: rocm-smi-lib, when: +rocm}

libraries: [hwloc]

build:
  system: autotools
  options:
    enable-{value}: {each: libs}
    enable-libxml2: {variant: libxml2}
    enable-pci: {variant: pci}
    enable-libudev: {variant: libudev}
    enable-cairo: {variant: cairo}
    enable-cuda: {variant: cuda}
    enable-nvml: {variant: nvml}
    enable-rsmi: {variant: rocm}
    with-cuda:
      - {value: "{cuda.prefix}", when: +cuda}
      - {value: "{cuda.prefix}", when: +nvml}
    with-rocm: {value: "{rocm-smi-lib.prefix}", when: +rocm}
    # configure would take these from the build host.
    enable-opencl: OFF
    enable-levelzero: OFF
    enable-gl: OFF
  test_suite: true

sanity:
  files:
    - bin/lstopo
    - bin/hwloc-bind
    - include/hwloc.h
    - "{libdir}/pkgconfig/hwloc.pc"
    - {path: "{libdir}/libhwloc.so", when: libs=shared}
    - {path: "{libdir}/libhwloc.a", when: libs=static}

smoke:
  count:
    run: hwloc-calc --input "package:2 core:3 pu:4" --number-of pu package:1
    expect: ^12$
  topology:
    cmake: smoke
    run: ./smoke
    expect: ^24 threads on 6 cores$

module:
  class: system
