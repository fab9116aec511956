format: 1
name: Meson
summary: A build system
description: |
  Meson configures a project, and plans its build for Ninja.
homepage: https://mesonbuild.com
license: Apache-2.0
identity: {pypi: meson}

source:
  pypi: meson/meson-{version}.tar.gz
  git: https://github.com/mesonbuild/meson.git
  tag: "{version}"

versions:
  1.8.2:
    sha256: c105816d8158c76b72adcb9ff60297719096da7d07f6b1f000fd8c013cd387af

dependencies:
  - {spec: "python@3.7:", type: [build, run]}
  - {spec: "py-setuptools@77:", type: build}
  - {spec: "ninja@1.8.2:", type: run}

build:
  system: python
  imports: mesonbuild

sanity:
  files: [bin/meson]

smoke:
  project:
    run: |
      printf '%s\n' "project('smoke')" "message(6 * 7)" > meson.build
      meson setup out && ninja -C out
    expect: "^Message: 42$"

module:
  class: tools
