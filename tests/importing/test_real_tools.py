"""The real EasyBuild and Spack judge what is rendered from imported files."""

import json
import random
import subprocess
from pathlib import Path

import pytest

from stackgen.importing import find_files, import_paths
from stackgen.tools.easybuild.importing.tables import tables
from tests.helpers.archives import files_of, make_archive, sha256
from tests.helpers.tools import provided_here
from tests.importing import measuring
from tests.importing.samples import easyconfig, package

TALLY = Path(__file__).parent.parent / "data" / "tally" / "source"
NOTE = "--- a/notes/state.txt\n+++ b/notes/state.txt\n@@ -1 +1 @@\n-{}+imported\n"
PACKAGES = 150


@pytest.mark.long
@pytest.mark.usefixtures("real_easybuild")
def test_easybuild_reads_a_sample_of_its_collection_back(tmp_path):
    folders = sorted(tables().collections[0].glob("?/*/"))
    sample = random.Random(1).sample([each for each in folders if any(each.glob("*.eb"))], PACKAGES)
    home = tmp_path / "originals"
    reports = import_paths(sample, tmp_path / "project", variables={"HOME": str(home)}).reports
    assert [report.path for report in reports if report.error] == []
    assert sum(report.portable for report in reports) >= 0.5 * len(reports)
    originals = measuring.read_with_easybuild(find_files(sample), home)
    measuring.render_project(tmp_path / "project", tmp_path / "out")
    found = measuring.easyconfig_differences(originals, tmp_path / "out", tmp_path / "rendered")
    assert len(found) == len(reports) > 2 * PACKAGES
    assert {path: names for path, names in found.items() if names} == {}


def test_spack_sees_the_same_in_a_sample_of_its_packages(tmp_path, real_spack):
    folder = measuring.builtin_packages(real_spack.root, tmp_path)
    sample = random.Random(1).sample(sorted(folder.glob("*/package.py")), PACKAGES)
    # It forces autoreconf without the autotools, so Spack cannot build it. An import adds them.
    sample = [file for file in sample if file.parent.name != "icedtea"]
    reports = import_paths(sample, tmp_path / "project", variables={}).reports
    names = [report.package for report in reports if report.lossless]
    assert len(names) >= 0.95 * PACKAGES
    stack = measuring.render_project(tmp_path / "project", tmp_path / "out")
    repository = measuring.repository_of(stack, tmp_path / "out")
    originals = measuring.read_with_spack(real_spack.root, None, names, tmp_path / "originals")
    rendered = measuring.read_with_spack(real_spack.root, repository, names, tmp_path / "rendered")
    found = {name: measuring.package_differences(originals[name], rendered[name]) for name in names}
    assert {name: parts for name, parts in found.items() if parts} == {}


def tally_archive(folder):
    """The archive's checksum. Its name is one in which Spack would misread the version."""
    content = make_archive(files_of(TALLY), "tally-1.0", "tar.gz")
    (folder / "tally-1.0-distrib.tar.gz").write_bytes(content)
    return sha256(content)


def crossed(workspace, file, spack="1"):
    """Import `file`, with its patch, into a site for this machine, and render it."""
    (file.parent / "note.patch").write_text(NOTE.format((TALLY / "notes/state.txt").read_text()))
    provided = provided_here("gcc", "cmake", "gmake")
    site = {"compiler": f"gcc@{provided['gcc']['version']}", "spack": {"version": spack}}
    text = "".join(f"{k}: {json.dumps(v)}\n" for k, v in {**site, "provided": provided}.items())
    workspace.site(text=text)
    [report] = import_paths([file], workspace.root, variables={}).reports
    assert report.portable, report
    out = file.parent / "out"
    assert workspace.run("render", "--out", out).exit_code == 0
    return out


def check_installed(prefix):
    symbols = subprocess.check_output(["nm", "-D", prefix / "lib" / "libtally.so"], text=True)
    functions = {word for word in symbols.split() if word.startswith("tally_")}
    assert functions == {f"tally_sum_{kind}" for kind in ("int", "unsigned", "double")}
    assert (prefix / "share/tally/banner").read_text() == f"two words in {prefix}"
    assert (prefix / "share/tally/notes/state.txt").read_text() == "imported\n"


def test_spack_installs_an_easyconfig(tmp_path, workspace, real_spack):
    more = f"""
        source_urls = ['{tmp_path.as_uri()}']
        sources = ['%(namelower)s-%(version)s-distrib.tar.gz']
        checksums = ['{tally_archive(tmp_path)}']
        patches = ['note.patch']
        build_shared_libs = True
        configopts = '-DTALLY_BANNER="two words in %(installdir)s" -DCMAKE_INSTALL_LIBDIR=lib '
        for local_part in ('ENABLE_FLOAT', 'OPERATOR_MAX'):
            configopts += '-DTALLY_%s=OFF ' % local_part
        sanity_check_paths = {{'files': ['lib/libtally.' + SHLIB_EXT], 'dirs': ['include']}}
        """
    out = crossed(workspace, easyconfig(tmp_path / "in", more, "Tally"), real_spack.series)
    real_spack("-e", out / "spack", "install")
    found = real_spack("-e", out / "spack", "location", "--install-dir", "tally")
    check_installed(Path(found.splitlines()[-1]))


@pytest.mark.long
def test_easybuild_installs_a_spack_package(tmp_path, workspace, real_easybuild):
    body = f"""
        url = "{tmp_path.as_uri()}/tally-1.0-distrib.tar.gz"
        version("1.1", sha256="{tally_archive(tmp_path)}", url=url)
        variant("shared", default=True, description="Shared")
        variant("float", default=False, description="Floats")
        depends_on("c", type="build")
        patch("note.patch")

        def cmake_args(self):
            args = [
                self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
                self.define_from_variant("TALLY_ENABLE_FLOAT", "float"),
                self.define("TALLY_BANNER", f"two words in {{self.prefix}}"),
            ]
            if self.spec.satisfies("@1.1:"):
                args.append("-DTALLY_OPERATOR_MAX=OFF")
            return args
        """
    out = crossed(workspace, package(tmp_path / "in", body, "tally"))
    real_easybuild(out / "easybuild/t/tally/tally-1.1.eb")
    check_installed(real_easybuild.prefix / "software/tally/1.1")
