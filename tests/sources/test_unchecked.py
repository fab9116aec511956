"""What `verify` cannot read or decide is never a pass."""

import pytest

from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository

ARCHIVE = make_archive()
WRONG = sha256(b"other bytes")


@pytest.fixture
def url(server):
    return server.serve("/p.tar.gz", ARCHIVE)


def verdicts(project, *arguments):
    code, rows = project.results("verify", *arguments)
    return code, [row["status"] for row in rows]


def easyconfig(project, url, more):
    text = f"name = 'Lib'\nversion = '1.0'\ntoolchain = SYSTEM\nsources = ['{url}']\n"
    project.write("Lib.eb", f"{text}checksums = ['{sha256(ARCHIVE)}']\n{more}\n")
    return "Lib.eb"


@pytest.mark.parametrize(
    "more",
    [
        f"sources += ['URL/%(cuda_cc_cmake)s.tgz']\nchecksums += ['{WRONG}']",
        "sources += [{'filename': 'g.tar.xz', "
        "'git_config': {'url': 'URL', 'repo_name': 'g', 'tag': '%(pyver)s'}}]",
        "import subprocess\nlocal_x = subprocess.getoutput('x')\nexts_list = [('x', local_x)]",
    ],
)
def test_a_download_that_cannot_be_told_is_unchecked(project, server, url, more):
    code, found = verdicts(project, easyconfig(project, url, more.replace("URL", server.url)))
    assert (code, set(found)) == (3, {"ok", "unchecked"})


def test_a_recipes_own_sources_are_checked_once_beside_a_section(project, url, tmp_path):
    repo = Repository(tmp_path / "lib")
    versions = {"1": {"commit": repo.commit()}, "main": {"branch": "main"}}
    extra = {"x": {"url": url, "sha256": sha256(ARCHIVE), "path": "x", "type": "tar.gz"}}
    sections = {"easybuild": {"parameters": {"exts_list": []}}, "spack": {"code": "# https://"}}
    keys = {"source": {"git": repo.url}, "versions": versions, "extra_sources": extra}
    project.write("recipes/lib/a.patch", "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n")
    project.recipe("lib", patches=["a.patch"], **keys, **sections)
    assert verdicts(project) == (0, ["ok", "ok", "unpinned", "ok"])


def test_a_line_that_has_no_bearing_on_downloads_is_no_matter(project, url):
    assert verdicts(project, easyconfig(project, url, "configopts = unknown()")) == (0, ["ok"])


@pytest.mark.parametrize("place", ["recipe", "version", "site", "spack"])
def test_what_a_tools_section_names_is_checked(project, server, url, place):
    more = server.serve("/more.tar.gz", make_archive({"more": ""}))
    extension = {"tuple": ["more", "1", {"sources": [more], "checksums": [WRONG]}]}
    section, pin = {"parameters": {"exts_list": [extension]}}, {"sha256": sha256(ARCHIVE)}
    keys = {
        "recipe": {"easybuild": section},
        "version": {"easybuild": {"versions": {"1": section}}},
        "spack": {"spack": {"code": f"resource(name='more', url='{more}', sha256='{WRONG}')"}},
    }
    project.recipe("lib", url, versions={"2": pin, "1": pin}, **keys.get(place, {}))
    project.site({"spec": "lib", "easybuild": section} if place == "site" else "lib")
    assert verdicts(project) == (1, ["ok", "ok", "mismatch"])
