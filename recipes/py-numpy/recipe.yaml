format: 1
name: py-numpy
summary: Arrays and numerical routines for Python
description: |
  NumPy gives Python its n-dimensional arrays, with linear algebra, Fourier transforms and random
  numbers. This build calls the site's BLAS and LAPACK.
homepage: https://numpy.org
docs: https://numpy.org/doc/stable/
license: BSD-3-Clause
identity: {pypi: numpy}
languages: [c, cxx]

source:
  pypi: numpy/numpy-{version}.tar.gz
  git: https://github.com/numpy/numpy.git
  tag: v{version}

versions:
  2.4.6:
    sha256: f3a3570c4a2a16746ac2c31a7c7c7b0c186b95ce902e33db6f28094ed7387dda
  2.3.2:
    sha256: e0486a11ec30cdecb53f184d496d1c6a20786c81e55e41640270130056f8ee48
  2.3.1:
    sha256: 1ec9ae20a4226da374362cca3c62cd753faf2f951440b0e3b98e93c235441d2b
  2.2.6:
    sha256: e29554e2bef54a90aa5cc07da6ce955accb83f21ab5de01a62c8478897b264fd

dependencies:
  - {spec: "python@3.10:", type: [build, link, run]}
  - {spec: "python@3.11:", type: [build, link, run], when: "@2.3:"}
  - {spec: ["py-meson-python@0.18:", "py-cython@3.0.6:", pkgconfig], type: build}
  - blas
  - lapack

build:
  system: python
  backend: py-meson-python
  # NumPy would take the first BLAS that it finds on the build machine, or do without. So it is given
  # the site's, whichever that is, under a name of its own. The options are in a file because pip
  # before 23.1 keeps only the last `setup-args`.
  files: [linalg.ini]
  steps:
    before_configure: |
      printf '%s\n' "Name: site-linalg" "Description: BLAS and LAPACK" "Version: 3" \
        "Libs: {lapack.libs} {blas.libs}" > site-linalg.pc
  env:
    PKG_CONFIG_PATH: "{source}"
  options:
    setup-args: --native-file={source}/linalg.ini
    compile-args: -j{jobs}
  imports: [numpy, numpy.linalg, numpy.fft]

sanity:
  files: [bin/f2py]

smoke:
  linalg:
    run: |
      {python} -c 'import numpy as np
      assert np.show_config("dicts")["Build Dependencies"]["lapack"]["name"] == "site-linalg"
      matrix = 2 * np.eye(99) - np.eye(99, k=1) - np.eye(99, k=-1)
      x = np.linalg.solve(matrix, np.ones(99))
      print("middle %.4f, trace %.4f, peak at %d" % (
          x[49], np.trace(matrix @ matrix), abs(np.fft.rfft(np.cos(np.arange(64) * np.pi / 4))).argmax()))'
    expect: ^middle 1250\.0000, trace 592\.0000, peak at 8$

module:
  class: math

easybuild:
  name: numpy
