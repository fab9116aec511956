# A build gets this only where the site has no Ninja of its own.
format: 1
name: Ninja
summary: A small, quick build tool
description: Ninja runs the commands of a build that Meson or CMake has planned.
homepage: https://ninja-build.org
docs: https://ninja-build.org/manual.html
license: Apache-2.0
identity: {git: "https://github.com/ninja-build/ninja", tag: "v{version}"}
languages: [c, cxx]

source:
  url: https://github.com/ninja-build/ninja/archive/v{version}.tar.gz
  git: https://github.com/ninja-build/ninja.git
  tag: v{version}

versions:
  1.13.2:
    sha256: 974d6b2f4eeefa25625d34da3cb36bdcebe7fbce40f4c16ac0835fd1c0cbae17
  1.12.1:
    sha256: 821bdff48a3f683bc4bb3b6f0b5fe7b2d647cf65d52aeb63328c91a6c6df285a

dependencies:
  - {spec: "cmake@3.15:", type: build}

build:
  system: cmake
  options:
    BUILD_TESTING: OFF            # the tests download GoogleTest

sanity:
  files: [bin/ninja]

smoke:
  rule:
    run: |
      printf '%s\n' 'rule multiply' '  command = expr 6 \* 7 > $out' 'build product: multiply' > build.ninja
      ninja && cat product
    expect: ^42$

module:
  class: tools
