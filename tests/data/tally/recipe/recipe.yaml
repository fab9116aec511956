format: 1
name: Tally
summary: Sums and maxima
description: |
  A library for stackgen's tests, 99% of which is switches. In %(name)s, "{version}" is text.
homepage: https://example.org/tally
license: MIT
languages: [c]

source:
  url: https://example.org/tally-{version}.tar.gz

versions:
  1.10: {}

patches: [patched.patch]

variants:
  shared:
    description: Build a shared library
    default: true
  types:
    description: Element types to compile in
    values: [int, unsigned, float, double]
    multi: true
    default: [int, float]
  operators:
    description: Operators to compile in
    values: [sum, max]
    multi: true
    default: [sum, max]

build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: {variant: shared}
    TALLY_ENABLE_{VALUE}: {each: types}
    TALLY_OPERATOR_{VALUE}: {each: operators}
    TALLY_BANNER: it's "{version}", 99% %(name)s $HOME ${PATH} `id` {{x}} a;b \n café

sanity:
  files:
    - include/tally.h
    - path: "{libdir}/libtally.so"
      when: +shared
    - any_of: [share/tally/missing, share/tally/banner]
  dirs: [include]

smoke:
  sum:
    when: types=int operators=sum
    cmake: smoke/sum
    run: ./smoke
    expect: ^sum is 42$

module:
  env:
    TALLY_HOME: "{prefix}/share/tally"
    TALLY_MOTTO: '[exit 1] "$HOME" \ %(name)s in {prefix}'
  paths:
    TALLY_PATH: share/tally
