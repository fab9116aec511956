format: 1
name: GSL
summary: The GNU Scientific Library
description: |
  GSL is a C library of numerical methods: special functions, random numbers, linear algebra,
  integration, differential equations, fitting, root finding and statistics.
homepage: https://www.gnu.org/software/gsl/
docs: https://www.gnu.org/software/gsl/doc/html/
license: GPL-3.0-or-later
identity:
  git: https://git.savannah.gnu.org/git/gsl.git
  tag: release-{version.dashed}
  cpe: cpe:2.3:a:gnu:gnu_scientific_library
languages: [c]

source:
  url: https://ftpmirror.gnu.org/gnu/gsl/gsl-{version}.tar.gz
  mirrors: https://ftp.gnu.org/gnu/gsl/gsl-{version}.tar.gz
  git: https://git.savannah.gnu.org/git/gsl.git
  tag: release-{version.dashed}
  index: https://ftp.gnu.org/gnu/gsl/

versions:
  2.8:
    sha256: 6a99eeed15632c6354895b1dd542ed5a855c0f15d9ad1326c6fe2b2c9e423190
  2.7.1:
    sha256: dcb0fbd43048832b757ff9942691a8dd70026d5da0ff85601e52687f6deeb34b
  2.7:
    sha256: efbbf3785da0e53038be7907500628b466152dbc3c173a87de1b5eba2e23602b

variants:
  shared:
    description: Build shared libraries beside the static ones
    default: true
  pic:
    description: Make the static libraries position-independent
    default: true
  external-cblas:
    description: Have gsl-config and pkg-config name the site's BLAS, and not GSL's own plain one

dependencies:
  - {spec: blas, when: +external-cblas}

libraries: [gsl, {value: gslcblas, when: ~external-cblas}]

build:
  system: autotools
  options:
    enable-shared: {variant: shared}
    with-pic: {variant: pic}
  edits:
    # libgsl leaves the choice of a CBLAS to the program that links it.
    - file: [gsl.pc.in, gsl-config.in]
      replace: GSL_CBLAS_LIB=-lgslcblas
      with: GSL_CBLAS_LIB={blas.libs}
      when: +external-cblas
  test_suite: true

sanity:
  files:
    - bin/gsl-config
    - include/gsl/gsl_math.h
    - "{libdir}/pkgconfig/gsl.pc"
    - {path: "{libdir}/libgsl.so", when: +shared}

smoke:
  numbers:
    cmake: smoke
    run: ./smoke
    expect: ^J0\(5\) = -0\.1775967713, integral = -4\.000000, dot = 32$

module:
  class: numlib
