format: 1
name: py-flit-core
summary: A build back end for plain Python packages
description: |
  flit_core builds Python packages that have nothing to compile.
homepage: https://github.com/pypa/flit
docs: https://flit.pypa.io
license: BSD-3-Clause
identity: {pypi: flit-core}

source:
  pypi: flit-core/flit_core-{version}.tar.gz
  git: https://github.com/pypa/flit.git
  tag: "{version}"

versions:
  3.12.0:
    sha256: 18f63100d6f94385c6ed57a72073443e1a71a4acb4339491615d0f16d6ff01b2

dependencies:
  - {spec: "python@3.6:", type: [build, run]}

build:
  system: python
  backend: none                   # it builds itself
  imports: flit_core.buildapi

smoke:
  version:
    run: |
      {python} -c 'import flit_core; print(flit_core.__version__)' | grep -Fx {version}

module:
  class: devel

easybuild:
  name: flit-core
