format: 1
name: py-meson-python
summary: A build back end for Python packages that use Meson
description: |
  meson-python lets pip build Python packages with Meson, as NumPy and SciPy do.
homepage: https://github.com/mesonbuild/meson-python
docs: https://mesonbuild.com/meson-python/
license: MIT
identity: {pypi: meson-python}

source:
  pypi: meson-python/meson_python-{version}.tar.gz
  git: https://github.com/mesonbuild/meson-python.git
  tag: "{version}"

versions:
  0.18.0:
    sha256: c56a99ec9df669a40662fe46960321af6e4b14106c14db228709c1628e23848d

dependencies:
  - spec: ["python@3.8:", "meson@1.2.3:", "ninja@1.8.2:", "py-packaging@23.2:", "py-pyproject-metadata@0.9:"]
    type: [build, run]
  - {spec: py-tomli, type: [build, run], when: "^python@:3.10"}

build:
  system: python
  backend: none                   # it builds itself
  imports: mesonpy

smoke:
  wheel:
    run: |
      printf '%s\n' "project('prims', version: '1.10')" > meson.build
      printf '%s\n' "[build-system]" "build-backend = 'mesonpy'" > pyproject.toml
      {python} -c 'import mesonpy; print(mesonpy.build_wheel("."))'
    expect: ^prims-1\.10-.*\.whl$

module:
  class: tools

easybuild:
  name: meson-python
