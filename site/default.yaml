format: 1
description: The Debian 13 container in which stackgen builds its own recipes
gpus: [gfx90a]
compiler: gcc@14.2.0

container:
  debian: trixie
  packages: [pocl-opencl-icd, ocl-icd-opencl-dev, opencl-headers, hipcc, rocm-cmake, libamdhip64-dev]
  setup:                          # Spack takes only a HIP that is laid out as AMD's own packages are
    - mkdir -p /opt/rocm/bin && ln -s /usr/bin/hip* /opt/rocm/bin
    - ln -s /usr /opt/rocm/llvm
    - ln -s /usr/lib/llvm-17/lib/clang/17/amdgcn /opt/rocm

provided:
  gcc: {version: 14.2.0, prefix: /usr}
  cmake: {version: 3.31.6, prefix: /usr}
  gmake: {version: 4.4.1, prefix: /usr}
  hip: {version: 5.7.1, prefix: /opt/rocm, spack: hip+rocm}
  rocm-cmake: {version: 6.3.2, prefix: /usr}
  opencl: {version: 3.0, prefix: /usr, spack: ocl-icd@2.3.3+headers}
  numactl: {version: 2.0.19, prefix: /usr}    # the library alone, which HIP brings

builds:
  - clblast@1.6.3
  - cccl@2.5.0
  - rocprim@6.4.3
  - hipcub@6.4.3
  - rocthrust@5.7.1               # on the newer rocPRIM: this works, but is not AMD's pairing
  - spec: kokkos@3.4.01 +openmp
    source:                       # the copy of this release that ships inside Trilinos
      url: https://github.com/trilinos/Trilinos/archive/refs/tags/trilinos-release-13-2-0.tar.gz
      sha256: 0ddb47784ba7b8a6b9a07a4822b33be508feb4ccd54301b2a5d10c9e54524b90
      subdir: packages/kokkos
