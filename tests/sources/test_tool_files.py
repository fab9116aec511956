"""`verify` on the downloads of easyconfigs and Spack packages that are easily passed over."""

import pytest

from stackgen.importing import list_sources
from tests.helpers.archives import sha256
from tests.helpers.git import Repository
from tests.sources.test_unchecked import WRONG, easyconfig, url, verdicts  # noqa: F401


def test_a_git_crate_has_the_checksum_that_easybuild_gets(project, url, real_easybuild, tmp_path):  # noqa: F811
    repo = Repository(tmp_path / "crate.git")
    (repo.path / "link").symlink_to("src")
    (repo.path / "run").touch(0o755)
    commit = repo.commit({"src/lib.rs": "", "src-2/" + "long" * 40: "", ".gitignore": "", "é": ""})
    script = (
        "import sys; from easybuild.tools import filetools, options\n"
        "options.set_up_configuration([], silent=True)\n"
        "config = dict(url=sys.argv[1], repo_name='crate', commit=sys.argv[2], recursive=True)\n"
        "filetools.get_source_tarball_from_git('c.tar.xz', sys.argv[3], config)"
    )
    real_easybuild.python("-c", script, tmp_path.as_uri(), commit, tmp_path)
    for checksum, expected in {
        sha256((tmp_path / "c.tar.xz").read_bytes()): (0, ["ok", "ok"]),
        WRONG: (1, ["ok", "mismatch"]),
    }.items():
        more = f"crates = [('c', '1', '{repo.url}', '{commit}')]\nchecksums += ['{checksum}']"
        assert verdicts(project, easyconfig(project, url, more)) == expected


def test_a_released_crate_is_listed_with_its_checksum(project):
    more = f"crates = [('c', '1.2')]\nchecksums += [{{'c-1.2.tar.gz': '{WRONG}'}}]"
    file = project.root / easyconfig(project, "https://example.org/p.tar.gz", more)
    origin = list_sources([file]).sources[1].origin
    assert (origin.url.endswith("/c/1.2/download"), origin.sha256) == (True, WRONG)


@pytest.mark.parametrize(
    ("more", "code", "status"),
    [
        ("patches = ['a.patch']", 1, "mismatch"),
        ("patches = ['elsewhere.patch']", 3, "unchecked"),
        ("sources += ['by-hand.tar.gz']", 3, "unchecked"),
        (
            "sources += [{'filename': 'g.tar.gz', "
            "'git_config': {'url': 'file:///', 'repo_name': 'g', 'tag': '1'}}]",
            3,
            "unchecked",
        ),
    ],
)
def test_no_checksum_is_passed_over(project, url, more, code, status):  # noqa: F811
    project.write("a.patch", "a patch")
    file = easyconfig(project, url, f"{more}\nchecksums += ['{WRONG}']")
    assert verdicts(project, file) == (code, ["ok", status])


@pytest.mark.parametrize(
    "line", ["version('1', svn='svn://example.org/p')", "resource(name='r', **unknown())"]
)
def test_a_spack_download_that_cannot_be_checked_is_no_pass(project, line):
    project.write("p/package.py", f"from spack.package import *\nclass P(Package):\n    {line}\n")
    assert verdicts(project, "p") == (3, ["unchecked"])
