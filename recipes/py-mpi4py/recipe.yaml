format: 1
name: py-mpi4py
summary: MPI for Python
description: |
  mpi4py lets Python programs send objects and arrays between ranks, through the site's MPI.
homepage: https://github.com/mpi4py/mpi4py
docs: https://mpi4py.readthedocs.io
license: BSD-3-Clause
identity: {pypi: mpi4py}
languages: [c]

source:
  pypi: mpi4py/mpi4py-{version}.tar.gz
  git: https://github.com/mpi4py/mpi4py.git
  tag: "{version}"

versions:
  4.1.2:
    sha256: 56860286dc45f20e8821e93cb06669e30462348bf866f685553fa4b712d58d02
  4.1.1:
    sha256: eb2c8489bdbc47fdc6b26ca7576e927a11b070b6de196a443132766b3d0a2a22
  4.1.0:
    sha256: 817492796bce771ccd809a6051cf68d48689815493b567a696ce7679260449cd

dependencies:
  - {spec: "python@3.8:", type: [build, link, run]}
  - {spec: ["py-setuptools@77:", "py-cython@3.0.1:"], type: build}
  - mpi

build:
  system: python
  env:
    MPI4PY_BUILD_MPICC: "{mpicc}"
  imports: mpi4py                 # mpi4py.MPI would start MPI

smoke:
  reduce:
    run: |
      {python} -c 'from mpi4py import MPI
      world = MPI.COMM_WORLD
      total = world.reduce(world.rank + 1)
      if world.rank == 0:
          print(world.size, "ranks add up to", total)'
    ranks: 2
    expect: ^2 ranks add up to 3$

module:
  class: lib

easybuild:
  name: mpi4py
