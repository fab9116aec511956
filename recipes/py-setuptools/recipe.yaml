format: 1
name: py-setuptools
summary: A build back end for Python packages
description: |
  Setuptools builds Python packages and their compiled extensions.
homepage: https://github.com/pypa/setuptools
docs: https://setuptools.pypa.io
license: MIT
identity: {pypi: setuptools}

source:
  pypi: setuptools/setuptools-{version}.tar.gz
  git: https://github.com/pypa/setuptools.git
  tag: v{version}

versions:
  80.9.0:
    sha256: f36b47402ecde768dbfafc46e8e4207b4360c654f1f3bb84475f0a28628fb19c

dependencies:
  - {spec: "python@3.9:", type: [build, run]}

build:
  system: python
  backend: none                   # it builds itself
  imports: setuptools

smoke:
  version:
    run: |
      {python} -c 'import setuptools; print(setuptools.__version__)' | grep -Fx {version}

module:
  class: devel

easybuild:
  name: setuptools
