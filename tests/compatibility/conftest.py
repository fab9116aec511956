import pytest

from tests.compatibility.released import (  # noqa: F401
    deployed_once,
    released,
    released_cluster,
    released_tree,
)
from tests.helpers.archives import make_archive, sha256
from tests.helpers.projects import Workspace
from tests.helpers.server import Server

_EASYCONFIG = """\
easyblock = 'CMakeMake'
name = 'Scan'
version = '1.0'
homepage = 'https://example.org/scan'
description = "Prefix sums"
toolchain = SYSTEM
source_urls = ['{url}']
sources = ['prims-%(version)s.tar.gz']
patches = ['fix.patch']
checksums = ['{archive}', '{patch}']
configopts = '-DSCAN_TESTS=OFF'
postinstallcmds = ['touch %(installdir)s/done']
sanity_check_paths = {{'files': ['include/scan.h'], 'dirs': []}}
moduleclass = 'lib'
"""
_PACKAGE = '''\
from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import *


class Reduce(CMakePackage):
    """Reductions"""

    homepage = "https://example.org/reduce"
    url = "{url}/prims-1.0.tar.gz"

    version("1.0", sha256="{archive}")

    variant("shared", default=True, description="Build a shared library")

    depends_on("c", type="build")

    def cmake_args(self):
        return [self.define_from_variant("BUILD_SHARED_LIBS", "shared")]

    @run_after("install")
    def mark(self):
        self.module.mark_as_done(self.prefix)
'''
_PATCH = (
    "--- a/CMakeLists.txt\n+++ b/CMakeLists.txt\n@@ -1 +1 @@\n-project(prims C)\n+project(p C)\n"
)
_PRIMS = """\
source:
  url: {url}/prims-{{version}}.tar.gz
versions:
  1.0: {{sha256: {archive}}}
patches: [fix.patch]
variants:
  shared: {{description: Build a shared library, default: true}}
build:
  system: cmake
  options:
    BUILD_SHARED_LIBS: {{variant: shared}}
sanity: {{files: [include/prims.h]}}
smoke:
  look: {{run: "true"}}
"""


@pytest.fixture
def upstream():
    """A download page with two releases. Gives its URL, and the first one's checksum."""
    archives = {f"prims-{each}.tar.gz": make_archive(root=f"prims-{each}") for each in (1.0, 1.1)}
    with Server() as server:
        for name, content in archives.items():
            server.serve(f"/{name}", content)
        server.serve("/", "".join(f'<a href="{name}">x</a>' for name in archives).encode())
        yield {"url": server.url, "archive": sha256(archives["prims-1.0.tar.gz"])}


@pytest.fixture
def project(workspace, upstream):
    """`prims` is sound, `loose` has no pin, `wrong` has a false one, and `gone` has no source."""
    workspace.recipe("prims", _PRIMS.format(**upstream))
    workspace.write("recipes/prims/fix.patch", _PATCH)
    source = f"source:\n  url: {upstream['url']}/prims-{{version}}.tar.gz\n"
    workspace.recipe("loose", f"{source}dependencies: [prims]\n")
    workspace.recipe("wrong", f"{source}versions:\n  1.0: {{sha256: {'a' * 64}}}\n")
    workspace.recipe("gone", f"{source}versions:\n  0.9: {{sha256: {'b' * 64}}}\n")
    workspace.site("prims", "loose", "wrong", "gone")
    return workspace


@pytest.fixture
def foreign(tmp_path, upstream):
    """A folder with an easyconfig and a Spack package."""
    files = Workspace(tmp_path / "foreign")
    files.write("Scan-1.0.eb", _EASYCONFIG.format(patch=sha256(_PATCH.encode()), **upstream))
    files.write("fix.patch", _PATCH)
    files.write("spack_repo/site/packages/reduce/package.py", _PACKAGE.format(**upstream))
    (files.root / "recipes").rmdir()
    return files.root
