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
