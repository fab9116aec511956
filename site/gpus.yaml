format: 1
description: The GPU libraries for three AMD and two NVIDIA architectures, each a partition
target: x86_64_v3
compiler: gcc                     # each partition's image has its own version

partitions:
  gfx90a: &rocm
    gpus: [gfx90a]
    container:                    # as in the default site
      debian: trixie
      packages: [hipcc, rocm-cmake, libamdhip64-dev]
      setup:
        - mkdir -p /opt/rocm/bin && ln -s /usr/bin/hip* /opt/rocm/bin
        - ln -s /usr /opt/rocm/llvm
        - ln -s /usr/lib/llvm-17/lib/clang/17/amdgcn /opt/rocm
    provided:
      gcc: {version: 14.2.0, prefix: /usr}
      cmake: {version: 3.31.6, prefix: /usr}
      gmake: {version: 4.4.1, prefix: /usr}
      hip: {version: 5.7.1, prefix: /opt/rocm, spack: hip+rocm}
      rocm-cmake: {version: 6.3.2, prefix: /usr}
  gfx942: {<<: *rocm, gpus: [gfx942]}
  gfx1100: {<<: *rocm, gpus: [gfx1100]}

  sm_80: &cuda
    gpus: [sm_80]
    container: {base: "nvidia/cuda:12.9.1-devel-ubuntu24.04"}
    provided:
      gcc: {version: 13.3.0, prefix: /usr}
      cmake: {version: 3.28.3, prefix: /usr}
      gmake: {version: 4.3, prefix: /usr}
      cuda: {version: 12.9.1, prefix: /usr/local/cuda}
  sm_90: {<<: *cuda, gpus: [sm_90]}

builds:
  - {spec: rocprim@6.4.3, partitions: &amd [gfx90a, gfx942, gfx1100]}
  - {spec: hipcub@6.4.3, partitions: *amd}
  - {spec: rocthrust@5.7.1, partitions: *amd}
  - {spec: rocrand@5.7.1, partitions: *amd}
  - {spec: cccl@2.5.0 +cuda, partitions: [sm_80, sm_90]}
