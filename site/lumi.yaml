# An example to adapt. The modules are those of LUMI's software stacks 24.03 and 21.12.
format: 1
description: An AMD cluster in the style of LUMI, where compilers and ROCm come as vendor modules

partitions:
  login: {target: zen2, slurm: {partition: largemem}}
  cpu: {target: zen3, slurm: {partition: standard}}
  gpu: {target: zen3, gpus: [gfx90a], slurm: {partition: standard-g, test: {gpus: 1}}}

toolchains:
  gnu: {compiler: gcc@13.2.1}
  amd: {compiler: llvm-amdgpu@6.0.3}

modules: {syntax: lua}

provided:
  # Spack needs to know where a compiler's programs are, and a module alone does not say.
  gcc:
    version: 13.2.1
    module: gcc-native/13.2
    prefix: /usr
    compilers: {c: /usr/bin/gcc-13, cxx: /usr/bin/g++-13, fortran: /usr/bin/gfortran-13}
  llvm-amdgpu:
    - {version: 6.0.3, module: rocm/6.0.3, prefix: /opt/rocm-6.0.3}
    - {version: 4.5.2, module: rocm/4.5.2}
  # The `buildtools` module has the software stack's version, and holds CMake and make.
  cmake:
    - {version: 3.29.3, module: buildtools/24.03}
    - {version: 3.22.1, module: buildtools/21.12}
  gmake: {version: 4.4.1, module: buildtools/24.03}
  hip:
    - {version: 6.0.3, module: rocm/6.0.3, prefix_env: ROCM_PATH, spack: hip+rocm}
    - {version: 4.5.2, module: rocm/4.5.2, prefix_env: ROCM_PATH, spack: hip+rocm}
  rocm-cmake:
    - {version: 6.0.3, module: rocm/6.0.3, prefix_env: ROCM_PATH}
    - {version: 4.5.2, module: rocm/4.5.2, prefix_env: ROCM_PATH}
  rocprim: {version: 4.5.2, module: rocmlibs/4.5.2}

builds:
  - kokkos@4.5.01 +openmp         # on every partition, with both compilers
  - {spec: cccl@2.5.0, partitions: common}

  # 6.0.2 is the libraries' last release with a known checksum before LUMI's ROCm 6.0.3.
  - {spec: rocprim@6.0.2, partitions: [gpu], toolchains: [amd]}
  - {spec: rocthrust@6.0.2, partitions: [gpu], toolchains: [amd]}
  - {spec: hipcub@6.0.2, partitions: [gpu], toolchains: [amd]}
  - {spec: kokkos@4.5.01 +rocm, partitions: [gpu], toolchains: [amd]}

  - spec: rocthrust@4.5.2 ^hip@4.5.2 ^rocm-cmake@4.5.2 ^rocprim@4.5.2 ^cmake@3.22.1
    partitions: [gpu]
    toolchain: system             # once, and not with each of the toolchains above
    options:                      # ROCm 4 keeps HIP in a folder of its own
      CMAKE_CXX_COMPILER: "{hip.prefix}/hip/bin/hipcc"
      CMAKE_MODULE_PATH: "{hip.prefix}/hip/cmake"
