# Linear algebra and solvers. The keys are those of Entry in ../entries.py.
openblas:
  spec: openblas@0.3.29
  repack: eb691e2cff83799400da22aa6ab93ebaa346ad317fea578b7ae119e226ce1b01
  # Debian leaves out OpenBLAS's copy of LAPACK. LAPACK 3.12.1 takes its place, and lacks two helpers.
  mend: |
    lapack=2ca6407a001a474d4d4d35f3a61550156050c48016d949f0da0529c0aa052422
    mkdir lapack-netlib
    tar --strip-components=1 -C lapack-netlib -xf "$MIRROR/_source-cache/archive/2c/$lapack.tar.gz"
    sed -i '/^ *[sd]combssq$/d' exports/gensymbol
  site:
    options: {DYNAMIC_LIST: SKYLAKEX}   # two of the fourteen sets of kernels for x86-64
netlib-lapack:
  spec: netlib-lapack@3.12.1
netlib-scalapack:
  spec: netlib-scalapack@2.2.2
metis:
  spec: metis@5.1.0
  repack: c50a88b92b01fa3972c5c92cf50117f126c62589b8f793657c7d865c59c23615
scotch:
  spec: scotch@7.0.7
  repack: 81e745d132c4b3e57608499f8a40e6d69b5c9e60434c2824fb960871f144667f
mumps:
  spec: mumps@5.7.3 +scotch
hypre:
  spec: hypre@2.32.0
petsc:
  spec: petsc@3.22.5
  repack: f3692bd85214d9d6372996dad8d9731fffdcb7d0a2d6c638bc51d3185cdcacd4
