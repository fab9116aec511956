# What `stackgen init` looks for in the operating system, under the names that Spack has for it.
#
#   program     a command that prints the version; `pattern` finds it, by default the first number
#   pkgconfig   the name that pkg-config has for a library; `pattern` finds the release in its version
#   define      a header, and a pattern that finds the parts of the version in it
#   python      the name of a distribution that the system's Python has
#   file        a path below the prefix that must exist too
#   provides    the virtual packages that it stands in for; the first entry that is found gets one
#   spack       its spec in Spack, where the defaults are wrong; `none` where Spack needs no package

# Build tools
autoconf: {program: autoconf --version}
automake: {program: automake --version}
libtool: {program: libtoolize --version}
m4: {program: m4 --version}
pkgconf: {program: pkgconf --version, provides: [pkgconfig]}
pkg-config: {program: pkg-config --version, provides: [pkgconfig]}
binutils: {program: ld --version, pattern: 'GNU ld .*?(\d+(?:\.\d+)+)'}
bison: {program: bison --version, provides: [yacc]}
flex: {program: flex --version}
gettext: {program: msgfmt --version}
texinfo: {program: makeinfo --version}
help2man: {program: help2man --version}
gperf: {program: gperf --version}
swig: {program: swig -version}
nasm: {program: nasm -v}
yasm: {program: yasm --version}
doxygen: {program: doxygen --version}
git: {program: git --version}
patchelf: {program: patchelf --version}
coreutils: {program: ls --version, pattern: 'GNU coreutils\) (\d+(?:\.\d+)+)'}
diffutils: {program: diff --version}
findutils: {program: find --version}
gawk: {program: gawk --version, provides: [awk]}
grep: {program: grep --version}
sed: {program: sed --version}
tar: {program: tar --version}
gzip: {program: gzip --version}
unzip: {program: unzip -v, pattern: 'UnZip (\d+\.\d)'}
groff: {program: groff --version}
bash: {program: bash --version}
perl: {program: perl --version, pattern: '\(v(\d+(?:\.\d+)+)\)'}

# Python, its build back ends, and what builds often import
python: {program: python3 --version}
py-pip: {python: pip}
py-setuptools: {python: setuptools}
py-wheel: {python: wheel}
py-build: {python: build}
py-installer: {python: installer}
py-packaging: {python: packaging}
py-setuptools-scm: {python: setuptools-scm}
py-flit-core: {python: flit-core}
py-hatchling: {python: hatchling}
py-hatch-vcs: {python: hatch-vcs}
py-poetry-core: {python: poetry-core}
py-pdm-backend: {python: pdm-backend}
py-meson-python: {python: meson-python}
py-scikit-build: {python: scikit-build}
py-scikit-build-core: {python: scikit-build-core}
py-maturin: {python: maturin}
py-pbr: {python: pbr}
py-cython: {python: cython}
py-cffi: {python: cffi}
py-pybind11: {python: pybind11}
py-numpy: {python: numpy}
py-six: {python: six}
py-pyyaml: {python: pyyaml}
py-jinja2: {python: jinja2}
py-pygments: {python: pygments}
py-pyparsing: {python: pyparsing}
py-toml: {python: toml}
py-tomli: {python: tomli}
py-typing-extensions: {python: typing-extensions}

# MPI and numerical libraries
openmpi: {program: mpicc --showme:version, pattern: 'Open MPI (\d+(?:\.\d+)+)', provides: [mpi]}
mpich: {program: mpichversion, file: bin/mpicc, provides: [mpi]}
openblas: {pkgconfig: openblas, provides: [blas, lapack]}
flexiblas: {pkgconfig: flexiblas, provides: [blas, lapack]}
netlib-lapack: {pkgconfig: lapack-netlib, provides: [blas, lapack]}
fftw: {pkgconfig: fftw3, provides: [fftw-api], spack: fftw~mpi}
gsl: {pkgconfig: gsl}
eigen: {pkgconfig: eigen3}
gmp: {pkgconfig: gmp}
mpfr: {pkgconfig: mpfr}
hwloc: {pkgconfig: hwloc}
numactl: {pkgconfig: numa}
rdma-core: {pkgconfig: libibverbs, pattern: '(\d+\.\d+)$'}
libevent: {pkgconfig: libevent}
libfabric: {pkgconfig: libfabric}
pmix: {pkgconfig: pmix}
ucx: {pkgconfig: ucx}
boost:
  define: [include/boost/version.hpp, 'define BOOST_VERSION (\d)(\d{3})(\d\d)']

# Compression
zlib: {pkgconfig: zlib, provides: [zlib-api]}
bzip2: {program: bzip2 --help, file: include/bzlib.h}
xz: {pkgconfig: liblzma}
zstd: {pkgconfig: libzstd}
lz4: {pkgconfig: liblz4}
brotli: {pkgconfig: libbrotlienc}
libarchive: {pkgconfig: libarchive}

# The system's own libraries
iconv: {program: iconv --version, file: include/iconv.h, spack: none}
libiconv: {program: iconv --version, file: include/iconv.h, spack: none}
ncurses: {pkgconfig: ncurses}
readline: {pkgconfig: readline}
libedit: {pkgconfig: libedit}
libffi: {pkgconfig: libffi}
libtirpc: {pkgconfig: libtirpc, provides: [rpc]}
libnsl: {pkgconfig: libnsl}
libxcrypt: {pkgconfig: libxcrypt}
libunwind: {pkgconfig: libunwind, provides: [unwind]}
libbsd: {pkgconfig: libbsd}
libcap: {pkgconfig: libcap}
libnl: {pkgconfig: libnl-3.0}
libpciaccess: {pkgconfig: pciaccess}
elfutils: {pkgconfig: libdw, provides: [elf]}
util-linux-uuid: {pkgconfig: uuid, provides: [uuid]}
file: {pkgconfig: libmagic}
glib: {pkgconfig: glib-2.0}
libuv: {pkgconfig: libuv}

# Networks and cryptography
openssl: {pkgconfig: openssl}
curl: {pkgconfig: libcurl}
gnutls: {pkgconfig: gnutls}
nettle: {pkgconfig: nettle}
libgcrypt: {pkgconfig: libgcrypt}
libgpg-error: {pkgconfig: gpg-error}
libtasn1: {pkgconfig: libtasn1}
libidn2: {pkgconfig: libidn2}
libssh2: {pkgconfig: libssh2}
krb5: {pkgconfig: krb5}
nspr: {pkgconfig: nspr}
nss: {pkgconfig: nss}

# Text and data
libxml2: {pkgconfig: libxml-2.0}
libxslt: {pkgconfig: libxslt}
expat: {pkgconfig: expat}
libyaml: {pkgconfig: yaml-0.1}
json-c: {pkgconfig: json-c}
jansson: {pkgconfig: jansson}
pcre: {pkgconfig: libpcre}
pcre2: {pkgconfig: libpcre2-8}
icu4c: {pkgconfig: icu-uc}
sqlite: {pkgconfig: sqlite3}
tcl: {pkgconfig: tcl}
tk: {pkgconfig: tk}

# Images, fonts and X11
libpng: {pkgconfig: libpng}
libjpeg-turbo: {pkgconfig: libjpeg, provides: [jpeg]}
libtiff: {pkgconfig: libtiff-4}
libwebp: {pkgconfig: libwebp}
freetype:
  define:
    - include/freetype2/freetype/freetype.h
    - 'FREETYPE_MAJOR +(\d+)\n#define FREETYPE_MINOR +(\d+)\n#define FREETYPE_PATCH +(\d+)'
fontconfig: {pkgconfig: fontconfig}
harfbuzz: {pkgconfig: harfbuzz}
pixman: {pkgconfig: pixman-1}
cairo: {pkgconfig: cairo}
pango: {pkgconfig: pango}
util-macros: {pkgconfig: xorg-macros}
xtrans: {pkgconfig: xtrans}
libpthread-stubs: {pkgconfig: pthread-stubs}
xproto: {pkgconfig: xproto}
xextproto: {pkgconfig: xextproto}
inputproto: {pkgconfig: inputproto}
kbproto: {pkgconfig: kbproto}
renderproto: {pkgconfig: renderproto}
randrproto: {pkgconfig: randrproto}
fixesproto: {pkgconfig: fixesproto}
libx11: {pkgconfig: x11}
libxcb: {pkgconfig: xcb}
libxau: {pkgconfig: xau}
libxdmcp: {pkgconfig: xdmcp}
libxext: {pkgconfig: xext}
libxrender: {pkgconfig: xrender}
libxfixes: {pkgconfig: xfixes}
libxcomposite: {pkgconfig: xcomposite}
libxft: {pkgconfig: xft}
libxi: {pkgconfig: xi}
libxt: {pkgconfig: xt}
libxmu: {pkgconfig: xmu}
libxaw: {pkgconfig: xaw7}
libxpm: {pkgconfig: xpm}
libxrandr: {pkgconfig: xrandr}
libxscrnsaver: {pkgconfig: xscrnsaver}
libice: {pkgconfig: ice}
libsm: {pkgconfig: sm}
