format: 1
description: An NVIDIA cluster with H100 GPUs, on a GCC toolchain with CUDA
gpus: [sm_90]
compiler: gcc@14.3.0
target: x86_64_v3

easybuild:
  toolchain: GCC/14.3.0

provided:
  # Spack compiles only with what is installed. This is the GCC of that toolchain; adapt its path.
  gcc: {version: 14.3.0, prefix: /apps/easybuild/software/GCCcore/14.3.0}
  # Each tool builds these from its own collection. CUDA's OpenCL is the one that reaches the GPU.
  cmake: {version: 3.31.8, easybuild: CMake/3.31.8, spack: cmake@3.31}
  cuda: {version: 12.9.1, easybuild: CUDA/12.9.1, provides: [opencl]}

deploy:
  # EasyBuild installs CUDA only once you accept https://docs.nvidia.com/cuda/eula/, as this does.
  easybuild_options: [--accept-eula-for=CUDA]

builds:
  - clblast@1.6.3
  - cccl@2.5.0 +cuda
  - kokkos@4.7.01 +openmp
  - kokkos@4.7.01 +openmp +cuda
  - kokkos@4.7.01 +openmp +cuda cuda_arch=sm_80    # Kokkos takes one architecture a build
