# An example to adapt: the names and versions of the modules are a cluster's own.
format: 1
description: An AMD cluster in the style of LUMI, where ROCm comes as vendor modules
gpus: [gfx90a]

provided:
  # The `buildtools` module has the software stack's version, and holds CMake and make.
  cmake: {version: 3.22.1, module: buildtools/21.12}
  gmake: {version: 4.3, module: buildtools/21.12}
  hip:
    - {version: 4.5.2, module: rocm/4.5.2, prefix_env: ROCM_PATH, spack: hip+rocm}
    - {version: 6.0.2, module: rocm/6.0.2, prefix_env: ROCM_PATH, spack: hip+rocm}
  rocm-cmake:
    - {version: 4.5.2, module: rocm/4.5.2, prefix_env: ROCM_PATH}
    - {version: 6.0.2, module: rocm/6.0.2, prefix_env: ROCM_PATH}
  rocprim: {version: 4.5.2, module: rocmlibs/4.5.2}

builds:
  - spec: rocthrust@4.5.2 ^hip@4.5.2 ^rocm-cmake@4.5.2 ^rocprim@4.5.2
    options:                      # ROCm 4 keeps HIP in a folder of its own
      CMAKE_CXX_COMPILER: "{env.ROCM_PATH}/hip/bin/hipcc"
      CMAKE_MODULE_PATH: "{env.ROCM_PATH}/hip/cmake"
  - rocprim@6.0.2 ^hip@6.0.2
  - rocthrust@6.0.2 ^hip@6.0.2 ^rocprim@6.0.2
  - hipcub@6.0.2 ^hip@6.0.2 ^rocprim@6.0.2
  - kokkos@4.4.01 +rocm ^hip@6.0.2 ^rocthrust@6.0.2
