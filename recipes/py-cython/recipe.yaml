format: 1
name: py-cython
summary: A compiler from Python to C
description: |
  Cython translates Python, with C's types and declarations, into extension modules.
homepage: https://cython.org
docs: https://docs.cython.org
license: Apache-2.0
identity: {pypi: cython}
languages: [c]

source:
  pypi: cython/cython-{version}.tar.gz
  git: https://github.com/cython/cython.git
  tag: "{version}"

versions:
  3.1.2:
    sha256: 6bbf7a953fa6762dfecdec015e3b054ba51c0121a45ad851fa130f63f5331381

dependencies:
  - {spec: "python@3.8:", type: [build, link, run]}
  - {spec: "py-setuptools@77:", type: [build, run]}

build:
  system: python
  imports: Cython.Build

sanity:
  files: [bin/cython, bin/cythonize]

smoke:
  extension:
    run: |
      printf '%s\n' 'def square(long n):' '    return n * n' > powers.pyx
      cythonize -3 -i powers.pyx && {python} -c 'import powers; print(powers.square(12))'
    expect: ^144$

module:
  class: lang

easybuild:
  name: Cython
