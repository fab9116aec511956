format: 1
name: zlib
summary: Lossless compression with DEFLATE
description: |
  zlib compresses and decompresses data in memory or in files, in the zlib, gzip and raw DEFLATE
  formats.
homepage: https://zlib.net
docs: https://zlib.net/manual.html
license: Zlib
identity: {git: "https://github.com/madler/zlib", tag: "v{version}", cpe: "cpe:2.3:a:zlib:zlib"}
languages: [c]

source:
  url: https://zlib.net/fossils/zlib-{version}.tar.gz
  git: https://github.com/madler/zlib.git
  tag: v{version}

versions:
  1.3.2:
    sha256: bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16
  1.3.1:
    sha256: 9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23
  1.2.13:
    sha256: b3a24de97a8fdbc835b9833169501030b8977031bcb54b3b3ac13740f846ab30

variants:
  shared:
    description: Build a shared library beside the static one
    default: true
  pic:
    description: Make the static library position-independent
    default: true

provides: [zlib-api]
libraries: [z]

build:
  system: autotools               # its configure script is its own, and has no --enable options
  flags:
    pic: {variant: pic}
  arguments:
    configure: {value: --static, when: ~shared}
  test_suite: true

sanity:
  files:
    - include/zlib.h
    - "{libdir}/libz.a"
    - "{libdir}/pkgconfig/zlib.pc"
    - {path: "{libdir}/libz.so", when: +shared}

smoke:
  deflate:
    cmake: smoke
    run: ./smoke
    expect: ^crc32 cbf43926, 100000 bytes restored$

module:
  class: lib
