format: 1
name: py-packaging
summary: Versions and requirements of Python packages
description: |
  packaging reads and compares the versions, requirements and tags of Python packages.
homepage: https://github.com/pypa/packaging
docs: https://packaging.pypa.io
license: Apache-2.0 OR BSD-2-Clause
identity: {pypi: packaging}

source:
  pypi: packaging/packaging-{version}.tar.gz
  git: https://github.com/pypa/packaging.git
  tag: "{version}"

versions:
  25.0:
    sha256: d443872c98d677bf60f6a1f2f8c1cb748e8fe762d2bf9d3148b5599295b0fc4f

dependencies:
  - {spec: "python@3.8:", type: [build, run]}
  - {spec: "py-flit-core@3.3:", type: build}

build:
  system: python
  backend: py-flit-core
  imports: packaging.version

smoke:
  order:
    run: |
      {python} -c 'from packaging.version import Version; print(max("1.9", "1.10", key=Version))'
    expect: ^1\.10$

module:
  class: tools

easybuild:
  name: packaging
