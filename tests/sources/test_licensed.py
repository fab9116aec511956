"""A licensed build's source is closed in the mirror and in the cache."""

import grp
import os
import stat

import pytest

from stackgen.sources import Cache
from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository

ARCHIVE, OPEN = make_archive({"licensed": ""}), make_archive({"open": ""})
GID = 1 if os.geteuid() == 0 else os.getegid()
GROUP = grp.getgrgid(GID).gr_name


def modes(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: stat.S_IMODE(path.stat().st_mode) for path in files}


@pytest.mark.parametrize("earlier", ["no mirror", "an open mirror", "upstream gone too"])
def test_every_copy_in_a_mirror_is_closed_to_the_group(project, server, tmp_path, earlier):
    repo, out = Repository(tmp_path / "lib"), tmp_path / "mirror"
    extra = {
        "pinned": {"git": repo.url, "commit": repo.commit({"a": "1"}), "path": "p"},
        "tip": {"git": repo.url, "branch": "main", "path": "t"},
        "loose": {"url": server.serve("/loose", make_archive({"loose": ""})), "path": "l"},
    }
    repo.commit({"a": "2"})
    project.recipe("solver", server.serve("/s.tar.gz", ARCHIVE), ARCHIVE, extra_sources=extra)
    project.recipe("free", server.serve("/f.tar.gz", OPEN), OPEN)
    if earlier != "no mirror":
        project.site("solver", "free")
        assert project.run("mirror", "--out", out).exit_code == 0
        repo.commit({"a": "3"})
    if earlier == "upstream gone too":
        repo.path.rename(tmp_path / "gone")
    project.site({"spec": "solver", "group": GROUP}, "free")
    assert project.run("mirror", "--out", out).exit_code == (earlier == "upstream gone too")
    free = {path for path in modes(out) if path.read_bytes() == OPEN}
    assert len(free) == 2 and all(modes(out)[path] & stat.S_IROTH for path in free)
    closed = {(mode, path.stat().st_gid) for path, mode in modes(out).items() if path not in free}
    assert closed == {(0o640, GID)}


@pytest.mark.parametrize("groups", [["no-such-group"], [GROUP, "no-such-group"]])
def test_what_cannot_go_to_one_group_is_the_owners_alone(project, server, tmp_path, groups):
    builds = [{"spec": f"p{index}", "group": group} for index, group in enumerate(groups)]
    for build in builds:
        project.recipe(build["spec"], server.serve(f"/{build['spec']}.tar.gz", ARCHIVE), ARCHIVE)
    project.site(*builds)
    done = project.run("mirror", "--out", tmp_path / "mirror")
    assert (done.exit_code, set(modes(tmp_path / "mirror").values())) == (0, {0o600})
    assert "only you can read" in done.stderr


def test_the_cache_is_closed_even_where_nothing_is_downloaded(project, server, cache):
    project.recipe("solver", server.serve("/s.tar.gz", ARCHIVE), ARCHIVE)
    project.run("verify")
    assert stat.S_IMODE(cache.folder.stat().st_mode) == 0o700
    cache.folder.chmod(0o2775)
    assert Cache().get(sha256(ARCHIVE))
    assert stat.S_IMODE(cache.folder.stat().st_mode) == 0o700


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a folder to another user")
def test_each_user_of_a_shared_cache_downloads_into_a_folder_of_their_own(project, server, cache):
    cache.folder.mkdir(parents=True)
    os.chown(cache.folder, 61999, -1)
    project.recipe("solver", server.serve("/s.tar.gz", ARCHIVE), ARCHIVE)
    assert project.run("verify").exit_code == 0
    own = cache.folder.with_name("sources-0")
    assert own in Cache().get(sha256(ARCHIVE)).parents
    assert (stat.S_IMODE(own.stat().st_mode), modes(cache.folder)) == (0o700, {})
