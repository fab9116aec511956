format: 1
description: An NVIDIA cluster with H100 GPUs, on a GCC toolchain with CUDA
gpus: [sm_90]
compiler: gcc@14.3.0
target: x86_64_v3

easybuild:
  toolchain: GCC/14.3.0

# Each tool builds these from its own collection.
provided:
  cmake: {version: 3.31.8, easybuild: CMake/3.31.8, spack: cmake@3.31}
  cuda: {version: 12.9.1, easybuild: CUDA/12.9.1}
  opencl: {version: 3.0, easybuild: pocl/7.1, spack: ocl-icd+headers}

builds:
  - clblast@1.6.3
  - cccl@2.5.0 +cuda
  - kokkos@4.7.01 +openmp
  - kokkos@4.7.01 +openmp +cuda
  - kokkos@4.7.01 +openmp +cuda cuda_arch=sm_80    # Kokkos takes one architecture a build
