format: 1
name: Boost
summary: Portable C++ libraries
description: |
  Boost is a collection of C++ libraries, from containers, file systems and threads to graphs,
  special functions and MPI. Every build has all the headers.
homepage: https://www.boost.org
docs: https://www.boost.org/libraries/
license: BSL-1.0
identity:
  git: https://github.com/boostorg/boost
  tag: boost-{version}
  cpe: cpe:2.3:a:boost:boost
languages: [c, cxx]

source:
  url: https://archives.boost.io/release/{version}/source/boost_{version.underscored}.tar.bz2
  git: https://github.com/boostorg/boost.git
  tag: boost-{version}

versions:
  1.90.0:
    sha256: 49551aff3b22cbc5c5a9ed3dbc92f0e23ea50a0f7325b0d198b705e8ee3fc305
  1.89.0:
    sha256: 85a33fa22621b4f314f8e85e1a5e2a9363d22e4f4992925d4bb3bc631b5a0c7a
  1.88.0:
    sha256: 46d9d2c06637b219270877c9e16155cbd015b6dc84349af064c088e9b5b12f7b
  1.85.0:
    sha256: 7009fe1faa1697476bdc7027703a2badb84e849b7b0baad5086b087b971f8617
  1.83.0:
    sha256: 6478edfe2f3305127cffe8caf73ea0176c53769f4bf1585be237eb30798c3b8e

variants:
  shared:
    description: Build shared libraries, and not static ones
    default: true
  cxxstd:
    description: The C++ standard that the libraries are compiled for
    values: [14, 17, 20]
    default: 14
  bzip2: {description: Let Boost.Iostreams read and write bzip2, when: +iostreams}
  lzma: {description: Let Boost.Iostreams read and write xz, when: +iostreams}
  zstd: {description: Let Boost.Iostreams read and write Zstandard, when: +iostreams}
  # The libraries that are compiled. Those that scientific software most often links are on.
  atomic: {description: Build Boost.Atomic, default: true}
  charconv: {description: Build Boost.Charconv, when: "@1.85:"}
  chrono: {description: Build Boost.Chrono, default: true}
  container: {description: Build Boost.Container, default: true}
  context: {description: Build Boost.Context}
  contract: {description: Build Boost.Contract}
  coroutine: {description: Build Boost.Coroutine}
  date_time: {description: Build Boost.DateTime, default: true}
  exception: {description: Build Boost.Exception, default: true}
  fiber: {description: Build Boost.Fiber}
  filesystem: {description: Build Boost.Filesystem, default: true}
  graph: {description: Build Boost.Graph, default: true}
  graph_parallel: {description: Build Boost.GraphParallel}
  iostreams: {description: Build Boost.Iostreams, default: true}
  json: {description: Build Boost.JSON}
  locale: {description: Build Boost.Locale}
  log: {description: Build Boost.Log}
  math: {description: Build Boost.Math}
  mpi: {description: Build Boost.MPI}
  nowide: {description: Build Boost.Nowide}
  program_options: {description: Build Boost.ProgramOptions, default: true}
  python: {description: Build Boost.Python}
  random: {description: Build Boost.Random, default: true}
  regex: {description: Build Boost.Regex, default: true}
  serialization: {description: Build Boost.Serialization, default: true}
  stacktrace: {description: Build Boost.Stacktrace}
  system: {description: Build Boost.System, default: true}
  test: {description: Build Boost.Test, default: true}
  thread: {description: Build Boost.Thread, default: true}
  timer: {description: Build Boost.Timer, default: true}
  type_erasure: {description: Build Boost.TypeErasure}
  url: {description: Build Boost.URL}
  wave: {description: Build Boost.Wave}

dependencies:
  - {spec: zlib-api, when: +iostreams}
  - {spec: bzip2, when: +bzip2}
  - {spec: xz, when: +lzma}
  - {spec: zstd, when: +zstd}
  - {spec: mpi, when: +mpi}
  - {spec: python, type: [build, link, run], when: +python}

requires:
  - {spec: +mpi, when: +graph_parallel, message: Boost.GraphParallel stands on Boost.MPI}

build:
  system: autotools               # bootstrap.sh configures it, and its own tool b2 builds it
  flags: {pic: true}
  env:
    BOOST_LINK: [{value: shared, when: +shared}, static]
    # Each library that Boost.Iostreams is not kept from, it takes from the build machine.
    NO_BZIP2: [{value: 0, when: +bzip2}, 1]
    NO_LZMA: [{value: 0, when: +lzma}, 1]
    NO_ZSTD: [{value: 0, when: +zstd}, 1]
  arguments:
    configure:
      - --with-bjam=./b2
      - --without-icu
      - --with-libraries=headers
      - {value: --with-libraries=atomic, when: +atomic}
      - {value: --with-libraries=charconv, when: +charconv}
      - {value: --with-libraries=chrono, when: +chrono}
      - {value: --with-libraries=container, when: +container}
      - {value: --with-libraries=context, when: +context}
      - {value: --with-libraries=contract, when: +contract}
      - {value: --with-libraries=coroutine, when: +coroutine}
      - {value: --with-libraries=date_time, when: +date_time}
      - {value: --with-libraries=exception, when: +exception}
      - {value: --with-libraries=fiber, when: +fiber}
      - {value: --with-libraries=filesystem, when: +filesystem}
      - {value: --with-libraries=graph, when: +graph}
      - {value: --with-libraries=graph_parallel, when: +graph_parallel}
      - {value: --with-libraries=iostreams, when: +iostreams}
      - {value: --with-libraries=json, when: +json}
      - {value: --with-libraries=locale, when: +locale}
      - {value: --with-libraries=log, when: +log}
      - {value: --with-libraries=math, when: +math}
      - {value: --with-libraries=mpi, when: +mpi}
      - {value: --with-libraries=nowide, when: +nowide}
      - {value: --with-libraries=program_options, when: +program_options}
      - {value: --with-libraries=python, when: +python}
      - {value: --with-libraries=random, when: +random}
      - {value: --with-libraries=regex, when: +regex}
      - {value: --with-libraries=serialization, when: +serialization}
      - {value: --with-libraries=stacktrace, when: +stacktrace}
      - {value: --with-libraries=system, when: "@:1.88 +system"}     # from 1.89, it has only headers
      - {value: --with-libraries=test, when: +test}
      - {value: --with-libraries=thread, when: +thread}
      - {value: --with-libraries=timer, when: +timer}
      - {value: --with-libraries=type_erasure, when: +type_erasure}
      - {value: --with-libraries=url, when: +url}
      - {value: --with-libraries=wave, when: +wave}
  steps:
    before_configure:
      - |
        ln -s bootstrap.sh configure
        case $({cxx} --version) in *clang*) toolset=clang ;; *) toolset=gcc ;; esac
        tools/build/src/engine/build.sh --cxx={cxx} $toolset
        cp tools/build/src/engine/b2 .
        echo $toolset > toolset
        echo "using $toolset : : {cxx} ;" > user-config.jam
      - {run: 'echo "using mpi : {mpicxx} ;" >> user-config.jam', when: +mpi}
      - run: |
          headers=$({python} -c 'import sysconfig; print(sysconfig.get_path("include"))')
          echo "using python : {python.version.major_minor} : {python} : $headers ;" >> user-config.jam
        when: +python
    build: ":"
    install: >-
      ./b2 install -q -j {jobs} --ignore-site-config --user-config=user-config.jam --layout=system
      toolset=$(cat toolset) variant=release threading=multi link=$BOOST_LINK cxxstd={variant.cxxstd}
      cflags="$CPPFLAGS $CFLAGS" cxxflags="$CXXFLAGS" linkflags="$LDFLAGS"
      --disable-icu boost.locale.icu=off

sanity:
  files:
    - include/boost/version.hpp
    - "{libdir}/cmake/Boost-{version}/BoostConfig.cmake"
    # b2 leaves these out, with a notice, if it cannot use MPI or Python.
    - {any_of: ["{libdir}/libboost_mpi.so", "{libdir}/libboost_mpi.a"], when: +mpi}
    - {path: "{libdir}/cmake/boost_python-{version}/boost_python-config.cmake", when: +python}

smoke:
  headers:
    cmake: smoke
    options: {PROGRAM: factorial}
    run: ./smoke
    expect: ^30! = 265252859812191058636308480000000$
  archive:
    when: +filesystem +iostreams +serialization
    cmake: smoke
    options: {PROGRAM: archive, COMPONENTS: filesystem;iostreams;serialization, SHARED: {variant: shared}}
    run: ./smoke
    expect: ^1000 numbers came back, and their sum is 500500$
  reduce:
    when: +mpi
    cmake: smoke
    options: {PROGRAM: reduce, COMPONENTS: mpi;serialization, SHARED: {variant: shared}}
    run: ./smoke
    ranks: 2
    expect: ^2 ranks add up to 3$

module:
  class: devel
