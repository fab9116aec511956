format: 1
name: py-h5py
summary: HDF5 for Python
description: |
  h5py reads and writes HDF5 files as groups of NumPy arrays. With MPI, several ranks can write to
  one file.
homepage: https://www.h5py.org
docs: https://docs.h5py.org
license: BSD-3-Clause
identity: {pypi: h5py}
languages: [c]

source:
  pypi: h5py/h5py-{version}.tar.gz
  git: https://github.com/h5py/h5py.git
  tag: "{version}"

versions:
  3.16.0:
    sha256: a0dbaad796840ccaa67a4c144a0d0c8080073c34c76d5a6941d6818678ef2738
  3.14.0:
    sha256: 2372116b2e0d5d3e5e705b7f663f7c8d96fa79a4052d250484ef91d24d6a08f4

variants:
  mpi:
    description: Build the driver for parallel I/O
    default: true

dependencies:
  - {spec: "python@3.10:", type: [build, link, run]}
  - {spec: ["py-setuptools@77:", "py-cython@3"], type: build}
  - {spec: "py-packaging@23.2:", type: build, when: "@3.16:"}
  - {spec: py-numpy@2, type: [build, link, run]}
  - "hdf5@1.10.7:+hl"
  - {spec: [mpi, hdf5+mpi], when: +mpi}
  - {spec: hdf5~mpi, when: ~mpi}
  - {spec: "py-mpi4py@4:", type: [build, run], when: +mpi}

build:
  system: python
  flags:
    mpi: {variant: mpi}
  env:
    HDF5_DIR: "{hdf5.prefix}"
    HDF5_MPI: [{value: ON, when: +mpi}, OFF]
    H5PY_SETUP_REQUIRES: 0        # or it downloads an old mpi4py to build against
  imports: h5py

smoke:
  compressed:
    run: |
      {python} -c 'import h5py, numpy
      with h5py.File("numbers.h5", "w") as file:
          file.create_dataset("numbers", data=numpy.arange(1, 1001), compression="gzip")
      print("the sum is", h5py.File("numbers.h5")["numbers"][:].sum())'
    expect: ^the sum is 500500$
  parallel:
    when: +mpi
    run: |
      {python} -c 'import h5py
      from mpi4py import MPI
      world = MPI.COMM_WORLD
      with h5py.File("ranks.h5", "w", driver="mpio", comm=world) as file:
          file.create_dataset("ranks", (world.size,), "i")[world.rank] = 10 * (world.rank + 1)
      if world.rank == 0:
          print("the ranks wrote", *h5py.File("ranks.h5")["ranks"])'
    ranks: 2
    expect: ^the ranks wrote 10 20$

module:
  class: data

easybuild:
  name: h5py
