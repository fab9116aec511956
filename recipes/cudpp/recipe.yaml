format: 1
name: CUDPP
summary: Data-parallel primitives for older NVIDIA GPUs
description: |
  CUDPP is a CUDA library of scans, sorts, reductions, stream compaction and hash tables. It is no
  longer developed, and is of use to programs that were written for it.
homepage: https://github.com/cudpp/cudpp
languages: [c, cxx]

source:
  git: https://github.com/cudpp/cudpp.git
  tag: "{version}"

# Only the tag is confirmed; `stackgen pin cudpp` adds its commit. 2.2 is left out because users
# report that the commits of its submodules can no longer be fetched.
versions:
  2.1:
    tag: 2.1

variants:
  shared:
    description: Build shared libraries
    default: true
  applications:
    description: Build the sample programs and the test rig
    default: false

gpus:
  cuda:
    takes: many
    architectures: [sm_10, sm_13, sm_20, sm_30, sm_35]

dependencies:
  - cuda@:9                       # users report that 9.1 works and 10 does not

conflicts:                        # CUDA's own limits, as Spack's CudaPackage lists them
  - {when: "cuda_arch=10 ^cuda@6.5:", message: CUDA 6.0 is the last with compute_10}
  - {when: "cuda_arch=13 ^cuda@7:", message: CUDA 6.5 is the last with compute_13}
  - {when: "cuda_arch=20 ^cuda@9:", message: CUDA 8 is the last with compute_20}
  - {when: "%gcc@7: ^cuda@:9.1", message: CUDA 9.1 takes GCC 6 at the newest}

build:
  system: cmake
  options:
    CUDPP_BUILD_SHARED_LIBS: {variant: shared}
    CUDPP_BUILD_APPLICATIONS: {variant: applications}
    CUDPP_GENCODE_SM{VALUE}: {each: cuda_arch}
    CUDA_TOOLKIT_ROOT_DIR: "{cuda.prefix}"
    CMAKE_POLICY_VERSION_MINIMUM: 3.5

sanity:
  files:
    - include/cudpp.h
    - path: "{libdir}/libcudpp.so"
      when: +shared
    - path: "{libdir}/libcudpp.a"
      when: ~shared
  dirs: [include]

smoke:
  scan:
    cmake: smoke/scan
    run: ./smoke
    expect: smoke ok
    device: cuda
