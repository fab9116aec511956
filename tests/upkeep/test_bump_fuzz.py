"""An import allows fuzz for the versions that it read, and `bump` does not carry that on."""

import pytest

from stackgen import load
from tests.helpers.archives import make_archive, sha256
from tests.helpers.projects import Workspace, run
from tests.systems.hazards import MAKE, PATCH

ARCHIVE = make_archive(MAKE, "p")
EASYCONFIG = """\
easyblock = 'ConfigureMake'
name, version = 'prims', '1.0'
homepage, description = 'https://example.org', 'A library.'
toolchain = SYSTEM
source_urls, sources = ['{url}'], [SOURCE_TAR_GZ]
patches = ['a.patch']
checksums = ['{sha256}']
"""
PACKAGE = '''\
from spack.package import *

class Prims(AutotoolsPackage):
    """A library."""
    homepage = "https://example.org"
    url = "{url}/prims-1.0.tar.gz"
    version("1.0", sha256="{sha256}")
    variant("fast", default=True, description="Fast")
    patch("a.patch")

    def configure_args(self):
        return self.enable_or_disable("fast")
'''


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        ("prims-1.0.eb", EASYCONFIG, []),
        ("prims-1.0.eb", EASYCONFIG, ["--rebase"]),
        ("package.py", PACKAGE, []),
    ],
    ids=["easyconfig", "rebased", "package"],
)
def test_a_new_version_is_held_to_exact_patches(tmp_path, server, name, text, options):
    url = server.serve("/prims-1.1.tar.gz", make_archive(MAKE, "p-1.1"))
    upstream, project = Workspace(tmp_path / "upstream"), Workspace(tmp_path / "project")
    upstream.write("prims/a.patch", PATCH)
    file = upstream.write(f"prims/{name}", text.format(url=server.url, sha256=sha256(ARCHIVE)))
    done = run("import", file, "--out", project.root, *options)
    assert done.exit_code == 0, done.output

    def easyconfig():
        assert project.run("render", "--out", tmp_path / "out").exit_code == 0
        [file] = (tmp_path / "out").rglob("*.eb")
        return file.read_text()

    assert "fuzz" not in easyconfig() and "needed_options" not in easyconfig()
    done = project.run("bump", "prims", "1.1", "--url", url)
    assert done.exit_code == 1, done.output
    assert "patch a.patch does not apply: its context has changed" in done.stdout
    assert list(map(str, load(project.root)["prims"].recipe.tolerate.fuzz)) == ["1.0"]
    project.site("prims@1.1")
    assert "--fuzz=0" in easyconfig()
