# A build gets this only where the site's own CMake is too old for it, or where there is none.
format: 1
name: CMake
summary: A generator of build systems
description: |
  CMake configures a project for the compilers and libraries at hand, and writes the files with
  which make or Ninja builds it. CTest runs its tests.
homepage: https://cmake.org
docs: https://cmake.org/documentation/
license: BSD-3-Clause
identity:
  git: [https://gitlab.kitware.com/cmake/cmake, https://github.com/Kitware/CMake]
  tag: v{version}
languages: [c, cxx]

source:
  url: https://github.com/Kitware/CMake/releases/download/v{version}/cmake-{version}.tar.gz
  git: https://gitlab.kitware.com/cmake/cmake.git
  tag: v{version}

versions:
  4.2.3:
    sha256: 7efaccde8c5a6b2968bad6ce0fe60e19b6e10701a12fce948c2bf79bac8a11e9
  3.31.11:
    sha256: c0a3b3f2912b2166f522d5010ffb6029d8454ee635f5ad7a3247e0be7f9a15c9
  3.31.6:
    sha256: 653427f0f5014750aafff22727fb2aa60c6c732ca91808cfb78ce22ddd9e55f0
    preferred: true               # CMake 4 refuses projects that were written for 3.4 or older

variants:
  openssl:
    description: Let projects download over HTTPS
  ncurses:
    description: Build ccmake

dependencies:
  - {spec: openssl, when: +openssl}
  - {spec: ncurses, when: +ncurses}

build:
  system: autotools               # its configure script bootstraps it, with no other CMake
  arguments:
    configure:
      - --parallel={jobs}
      - --no-system-libs
      - --no-qt-gui
      - --
      - -DCMAKE_BUILD_TYPE=Release
      - -DBUILD_TESTING=OFF
      - {value: -DCMAKE_USE_OPENSSL=OFF, when: ~openssl}
      - {value: -DBUILD_CursesDialog=OFF, when: ~ncurses}

sanity:
  files:
    - bin/cmake
    - bin/ctest
    - {path: bin/ccmake, when: +ncurses}

smoke:
  script:
    run: |
      printf '%s\n' 'math(EXPR n "6 * 7")' 'message("${CMAKE_VERSION} says ${n}")' > product.cmake
      cmake -P product.cmake 2>&1 | grep -F "{version} "
    expect: says 42$

module:
  class: devel
