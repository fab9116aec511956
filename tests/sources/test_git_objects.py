"""A commit's files are the commit's, whoever supplies them, and have their Git LFS data."""

import shutil
import tarfile

import pytest

from stackgen.sources import read_contents
from tests.helpers.archives import make_archive, sha256
from tests.helpers.git import Repository

DATA = b"\0large data\n"
needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")


def add_lfs_file(repo):
    digest = sha256(DATA)
    stored = repo.path / ".git/lfs/objects" / digest[:2] / digest[2:4] / digest
    stored.parent.mkdir(parents=True)
    stored.write_bytes(DATA)
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(DATA)}\n"
    repo.commit({".gitattributes": "*.bin filter=lfs -text\n", "a.bin": pointer, "doc": pointer})
    return stored


@pytest.fixture
def repos(tmp_path):
    top, sub = Repository(tmp_path / "up/top"), Repository(tmp_path / "up/sub")
    top.commit({".gitattributes": "*.bat text eol=crlf\n", "a.bat": "x\n", "a.c": "true\n"})
    (top.path / "link").symlink_to("a.c")
    sub.commit({"s.h": "sub\n"})
    return top, sub


@pytest.fixture
def write(project, repos, tmp_path):
    """Mirror the top repository's commit, with the other as its submodule."""

    def write(code=0):
        top, sub = repos
        top.add_submodule(sub, "sub")
        source = {"git": top.url, "submodules": True}
        project.recipe("lib", source=source, versions={"1": {"commit": top.commit()}})
        done = project.run("mirror", "--out", tmp_path / "mirror")
        assert done.exit_code == code, done.output
        return done.output if code else archive_in(tmp_path / "mirror")

    return write


@pytest.fixture
def stage(project, tmp_path, monkeypatch):
    """Fill a second mirror from the first, with no cache."""

    def stage(upstream=False):
        shutil.rmtree(tmp_path / "cache")
        if not upstream:
            shutil.rmtree(tmp_path / "up")
        monkeypatch.setenv("STACKGEN_MIRROR", str(tmp_path / "mirror"))
        done = project.run("mirror", "--out", tmp_path / "staged")
        return done.output if done.exit_code else archive_in(tmp_path / "staged")

    return stage


def archive_in(mirror):
    [ours], [theirs] = mirror.rglob("*.tar.xz"), mirror.rglob("*.tar.gz")
    assert read_contents(ours) == read_contents(theirs)
    return read_contents(ours)


def swap_archives(mirror, commit):
    for kind in ("tar.gz", "tar.xz"):
        [path] = mirror.rglob(f"*.{kind}")
        path.write_bytes(make_archive({"a.c": "other\n"}, "top", kind, commit=commit))


def test_other_files_under_the_commits_name_are_never_used(write, stage, tmp_path):
    true = write()
    assert true.files["a.bat"].sha256 == sha256(b"x\r\n")
    swap_archives(tmp_path / "mirror", true.commit)
    assert stage() == true


@pytest.mark.parametrize("upstream", [False, True])
def test_an_archive_with_no_objects_cannot_be_checked(write, stage, tmp_path, upstream):
    true = write()
    swap_archives(tmp_path / "mirror", true.commit)
    next(tmp_path.glob("mirror/**/*.objects.tar")).unlink()
    found = stage(upstream)
    assert found == true if upstream else "run `stackgen mirror` again" in found


@pytest.mark.parametrize("member", ["0.pack", "1.pack", "commit"])
def test_objects_of_something_else_are_refused(write, stage, repos, tmp_path, member):
    write()
    other = Repository(tmp_path / "other")
    commit = other.commit({"a.c": "other\n"})
    other.git("repack", "-a")
    wrong = next(other.path.rglob("*.pack")).read_bytes()
    [objects] = tmp_path.glob("mirror/**/*.objects.tar")
    with tarfile.open(objects) as tar:
        files = {each.name: tar.extractfile(each).read() for each in tar}
    files |= {"commit": commit, "0.pack": wrong} if member == "commit" else {member: wrong}
    objects.write_bytes(make_archive(files, "", "tar"))
    assert ".objects.tar: mismatch" in stage()


def test_a_mirror_mends_its_own_archives(write, project, tmp_path):
    true = write()
    swap_archives(tmp_path / "mirror", true.commit)
    for name in ("up", "cache"):
        shutil.rmtree(tmp_path / name)
    assert project.run("mirror", "--out", tmp_path / "mirror").exit_code == 0
    assert archive_in(tmp_path / "mirror") == true


@needs_lfs
def test_lfs_data_is_fetched_and_travels_with_the_mirror(write, stage, repos):
    for repo in repos:
        add_lfs_file(repo)
    found = write()
    assert found.files["a.bin"].sha256 == found.files["sub/a.bin"].sha256 == sha256(DATA)
    assert found.files["doc"].sha256 != sha256(DATA)
    assert stage() == found


@needs_lfs
def test_lfs_data_that_is_gone_is_refused(write, repos):
    add_lfs_file(repos[0]).unlink()
    assert "a.bin" in write(code=3)


def test_an_lfs_source_is_refused_without_git_lfs(write, repos, monkeypatch):
    add_lfs_file(repos[1])
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: name != "git-lfs" and which(name))
    assert "a.bin is kept in Git LFS; install git-lfs" in write(code=3)


@pytest.mark.parametrize("has_pointer", [False, True])
def test_a_cached_archive_with_no_objects_serves_unless_it_has_pointers(
    project, repos, cache, tmp_path, has_pointer
):
    top = repos[0]
    if has_pointer:
        add_lfs_file(top)
    commit = top.commit()
    project.recipe("lib", source={"git": top.url}, versions={"1": {"commit": commit}})
    with cache.scratch() as scratch:
        top.git("archive", "--prefix=top/", "-o", scratch / "old.tar.gz", commit)
        cache.put_named(scratch / "old.tar.gz", f"git {commit} top submodules=False")
    shutil.rmtree(top.path)
    assert project.run("mirror", "--out", tmp_path / "mirror").exit_code == has_pointer
