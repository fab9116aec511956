"""`render --style upstream`, judged by each collection's own checks."""

import os
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.sources import Cache
from stackgen.store import Installation, Store
from tests.helpers.archives import make_archive, sha256
from tests.helpers.projects import run
from tests.helpers.scripted import ScriptedIdentity
from tests.importing import measuring
from tests.importing.samples import easyconfig

SITE = """
compiler: gcc@13.3.0
provided:
  cmake: {version: 3.25.1, prefix: /usr}
  ninja: {version: 1.11.1, prefix: /usr}
  gmake: {version: 4.3, prefix: /usr}
  zlib: {version: 1.2.13, prefix: /usr}
  python: {version: 3.11.2, prefix: /usr}
  py-setuptools: {version: 66.1.1, prefix: /usr}
  openmpi: {version: 4.1.4, prefix: /usr, provides: [mpi]}
  inhouse: {version: 1.0, prefix: /opt/inhouse}
"""
RECIPES = {
    "Prims": """
        source: {url: "https://github.com/example/Prims/archive/v{version}.tar.gz", subdir: src}
        dependencies: [zlib, {spec: ninja, type: build}]
    """,
    "tinyconf": """
        source: {url: "https://example.org/pub/1.2/tinyconf-{version}.tar.gz"}
        build: autotools
    """,
    "ranks": """
        source: {url: "https://example.org/ranks-{version}.tar.gz"}
        languages: [fortran]
        dependencies: [mpi, inhouse]
        build:
          system: make
          steps:
            build: >-
              sed -i 's/^#define RANKS_VERSION .*/#define RANKS_VERSION "1"/' include/ranks.h &&
              make -C src -f Makefile.gnu all examples documentation && echo 'it is "built"'
    """,
    "My-Tool": """
        source: {url: "https://example.org/packages/source/M/My-Tool/My-Tool-{version}.tar.gz"}
        build: python
        spack: {name: py-my-tool}
    """,
}
SOURCES = {
    "tinyconf": {"configure": "ac_ct_CC=cc\n", "tiny.c": "int tiny;\n"},
    "Prims": {"src/CMakeLists.txt": "project(prims)\n", "src/prims.c": "int prims;\n"},
}
INSTALLED = {
    "tinyconf": ["bin/tiny", "lib/libtiny.so", "lib/libtiny.so.1", "include/tiny.h"],
    "my-tool": ["lib/python3.11/site-packages/mytool/__init__.py"],
}


def record_installation(tree, stack, build, files):
    key = f"{build.name}-{build.version}-{'0' * 16}"
    prefix = Store(tree).folder(key) / "software"
    for name in files:
        (prefix / name).parent.mkdir(parents=True, exist_ok=True)
        (prefix / name).touch()
    identity = ScriptedIdentity(stack, BuildPlatform("", False, ""), BuilderSettings())
    identity.scripts = {}
    described = dict(identity.describe(build, dict.fromkeys(build.dependencies, "")))
    made = {"key": key, "identity": "", "tool_version": "5", "created": datetime.now(UTC)}
    places = {"prefix": prefix, "module": build.module, "modules": prefix, "dependencies": ()}
    Store(tree).write(Installation(**described, **made, **places))


@pytest.fixture
def upstream(workspace, tmp_path, monkeypatch):
    """The folder that was written, and what was printed."""
    monkeypatch.setenv("STACKGEN_CACHE", str(tmp_path / "cache"))
    for name, text in RECIPES.items():
        archive = make_archive(SOURCES.get(name, {"README": name}))
        if name in SOURCES:
            (cached := Cache().path(sha256(archive))).parent.mkdir(parents=True)
            cached.write_bytes(archive)
        workspace.recipe(
            name, f"{text.rstrip()}\n        versions: {{1.2.3: {{sha256: {sha256(archive)}}}}}"
        )
    workspace.site(*RECIPES, text=SITE)
    for build in (stack := workspace.resolve()).builds:
        if build.name in INSTALLED:
            record_installation(tmp_path / "tree", stack, build, INSTALLED[build.name])
    out = tmp_path / "out"
    done = workspace.run("render", "--style=upstream", "--out", out, "--prefix", tmp_path / "tree")
    assert done.exit_code == 0, done.output
    return out, done.output


def text_of(out, pattern):
    [file] = out.rglob(pattern)
    return file.read_text()


def test_easyconfigs_use_the_collections_toolchains_names_and_constants(upstream):
    out, _ = upstream
    prims = text_of(out, "Prims-1.2.3-GCCcore-13.3.0.eb")
    assert "source_urls = [GITHUB_SOURCE]\nsources = ['v%(version)s.tar.gz']" in prims
    assert "('binutils', '2.42')" in prims and "('zlib', '1.3.1')" in prims
    assert "stackgen" not in prims and "LIBDIR" not in prims
    tiny = text_of(out, "tinyconf-*.eb")
    assert "'https://example.org/pub/%(version_major_minor)s'" in tiny and "[SOURCE_TAR_GZ]" in tiny
    assert "['bin/tiny', 'lib/libtiny.%s' % SHLIB_EXT, 'include/tiny.h']" in tiny
    assert "autoreconf" not in tiny
    tool = text_of(out, "My-Tool-*.eb")
    assert "easyblock = 'PythonPackage'" in tool and "{'modulename': 'mytool'}" in tool
    assert "source_urls" not in tool and "('Python', '3.12.3')" in tool
    assert "'gompi'" in text_of(out, "ranks-1.2.3-gompi-2024a.eb")


def test_packages_have_no_helpers_and_only_the_languages_in_use(upstream):
    out, _ = upstream
    tiny, prims = text_of(out, "tinyconf/package.py"), text_of(out, "prims/package.py")
    assert 'depends_on("c"' in tiny and "cxx" not in tiny and "def " not in tiny
    # CMake looks for both compilers unless the project names its languages.
    assert 'depends_on("cxx"' in prims and "def " not in prims
    assert 'generator("ninja")' in prims and 'root_cmakelists_dir = "src"' in prims
    assert "make_args" not in text_of(out, "ranks/package.py")
    tool = text_of(out, "py_my_tool/package.py")
    assert 'pypi = "My-Tool/My-Tool-1.2.3.tar.gz"' in tool and "(PythonPackage)" in tool


def test_what_is_left_to_fill_in_is_listed(upstream):
    _, output = upstream
    assert "Prims-1.2.3-GCCcore-13.3.0.eb: sanity_check_paths" in output
    assert "tinyconf-1.2.3-GCCcore-13.3.0.eb: sanity_check_paths" not in output
    assert "the collection has no inhouse for gompi/2024a" in output
    assert "ranks/package.py: Spack has no package inhouse" in output
    assert "prims/package.py: license()" in output


def test_easybuild_would_take_them(upstream, real_easybuild):
    files = sorted(upstream[0].rglob("*.eb"))
    assert real_easybuild("--check-contrib", *files).count("PASS") >= 2 * len(files)
    assert "Dry run" in real_easybuild("--dry-run", "--robot", *files)


def assert_formatted(folder):
    ruff = shutil.which("ruff", path=f"{Path(sys.executable).parent}:{os.defpath}")
    if not ruff:
        pytest.skip("needs ruff")
    flags = ["--isolated", "--no-cache", "--line-length=99", "--diff"]
    done = subprocess.run([ruff, "format", *flags, folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_they_are_formatted_as_spacks_are(upstream):
    assert_formatted(upstream[0])


CUDA_SITE = """
compiler: gcc@13.3.0
target: x86_64_v3
gpus: [sm_80, sm_90]
easybuild: {toolchain: foss/2024a}
provided:
  cuda: {version: 12.9.1, easybuild: CUDA/12.9.1}
  cmake: {version: 3.29.3, easybuild: CMake/3.29.3}
  magma: {version: 2.9.0, prefix: /opt/magma}
  pkgconf: {version: 2.2.0, easybuild: pkgconf/2.2.0, provides: [pkgconfig]}
"""
ON_MAGMA = """
versionsuffix = '-CUDA-%(cudaver)s'
dependencies = [
    ('CUDA', '12.1.1', '', SYSTEM),
    ('CCCL', '2.3.0', versionsuffix),
    ('magma', '2.7.2', versionsuffix),
]
configopts = '-DARCHITECTURES="%(cuda_cc_cmake)s"'
"""


@pytest.fixture
def for_cuda(workspace, tmp_path):
    """The upstream files of two shipped CUDA packages and an imported one."""
    workspace.site("cccl +cuda", "gromacs +cuda", text=CUDA_SITE)
    original = easyconfig(tmp_path / "original", ON_MAGMA)
    assert run("import", original, "--rebase", "--out", workspace.root).exit_code == 0
    done = workspace.run("render", "--style=upstream", "--out", tmp_path / "out")
    assert done.exit_code == 0 and "the collection has no" not in done.output, done.output
    return tmp_path / "out"


def test_cuda_builds_take_the_generations_cuda_and_the_libraries_for_it(for_cuda):
    for name in ("CCCL", "GROMACS", "Prims"):
        text = text_of(for_cuda, f"{name}-*-CUDA-12.6.0.eb")
        assert "('CUDA', '12.6.0', '', SYSTEM)" in text
    assert "('magma', '2.9.0', '-CUDA-12.6.0')" in text
    assert_formatted(for_cuda)


def test_easybuild_would_take_cuda_builds(for_cuda, real_easybuild):
    files = sorted(for_cuda.rglob("*.eb"))
    assert real_easybuild("--check-contrib", *files).count("PASS") >= 2 * len(files)
    assert "Dry run" in real_easybuild("--dry-run", f"--robot={for_cuda}/easybuild", *files)


def test_spack_would_take_cuda_packages(for_cuda, real_spack, tmp_path):
    repository = tmp_path / "spack_repo" / measuring.NAMESPACE
    shutil.copytree(for_cuda / "spack/repos/spack_repo/builtin/packages", repository / "packages")
    (repository / "repo.yaml").write_text(f"repo: {{namespace: {repository.name}, api: v2.0}}\n")
    names = ["cccl", "gromacs", "prims"]
    assert measuring.audit(real_spack.root, repository, names, tmp_path / "audit") == []
