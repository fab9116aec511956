# An example to adapt: the names and versions of the modules are a cluster's own.
format: 1
description: A small cluster with Kepler GPUs and the last CUDA that CUDPP is known to work with
gpus: [sm_30, sm_35]              # CUDA 9 builds for nothing older than sm_30
compiler: gcc@6.5.0               # and takes no GCC newer than 6

spack:
  version: 0.23

provided:
  gcc: {version: 6.5.0, module: gcc/6.5.0, prefix: /apps/gcc/6.5.0}
  cmake: {version: 3.26.5, prefix: /usr}
  gmake: {version: 4.2.1, prefix: /usr}
  cuda: {version: 9.1.85, module: cuda/9.1.85, prefix_env: CUDA_HOME}

builds:
  - cudpp@2.1
