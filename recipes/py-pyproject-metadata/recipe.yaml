format: 1
name: py-pyproject-metadata
summary: The metadata in a pyproject.toml
description: |
  pyproject-metadata checks the project table of a pyproject.toml, and writes a package's metadata
  from it.
homepage: https://github.com/pypa/pyproject-metadata
license: MIT
identity: {pypi: pyproject-metadata}

source:
  pypi: pyproject-metadata/pyproject_metadata-{version}.tar.gz
  git: https://github.com/pypa/pyproject-metadata.git
  tag: "{version}"

versions:
  0.9.1:
    sha256: b8b2253dd1b7062b78cf949a115f02ba7fa4114aabe63fa10528e9e1a954a816

dependencies:
  - {spec: ["python@3.8:", "py-packaging@23.2:"], type: [build, run]}
  - {spec: py-flit-core, type: build}

build:
  system: python
  backend: py-flit-core
  imports: pyproject_metadata

smoke:
  metadata:
    run: |
      {python} -c 'from pyproject_metadata import StandardMetadata
      table = dict(project=dict(name="prims", version="1.10"))
      print(StandardMetadata.from_pyproject(table).as_rfc822())'
    expect: "^Version: 1\\.10$"

module:
  class: tools

easybuild:
  name: pyproject-metadata
