# Python's packages, applications and what they need. The keys are those of Entry in ../entries.py.
fftw:
  spec: fftw@3.3.10
gsl:
  spec: gsl@2.8
  repack: 69614b7005133a2d3a75827044164de98670568382e3192888a3185578451a70
  mend: |                         # the Makefile wants the manual, which the repack lacks
    sed -i 's/^noinst_DATA = .*/noinst_DATA =/; /^install-data-am:/s/ install-data-local//' doc/Makefile.in
eigen:
  spec: eigen@3.4.0
boost:
  spec: boost@1.83.0 +mpi
  repack: 404df4b4072fc7f2d4483d4fc2d61ff6f554dd80c9a812652684d5952e881c91
  mend: |                         # the parser of its build tool is left out
    cd tools/build/src/engine && bison --yacc --defines=jamgram.hpp -o jamgram.cpp jamgram.y
gromacs:
  spec: gromacs@2025.2            # CMake is built for it, unless the machine has 3.28
py-numpy:
  spec: py-numpy@2.3.2
py-mpi4py:
  spec: py-mpi4py@4.1.1
py-h5py:
  spec: py-h5py@3.14.0
