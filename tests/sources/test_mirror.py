import shutil

import pytest

from stackgen import load
from stackgen.sources import SourcesError, archive_extension, read_contents
from stackgen.tools.mirror.filling import prepare_mirror
from tests.helpers.archives import WEB_PAGE, make_archive, sha256
from tests.helpers.git import Repository

ARCHIVE = make_archive()
SPACK_PLACE = f"_source-cache/archive/{sha256(ARCHIVE)[:2]}/{sha256(ARCHIVE)}.tar.gz"


def tree(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "a mirror"


@pytest.fixture
def prims(project, server):
    project.recipe("Prims", server.serve("/p.tar.gz", ARCHIVE), ARCHIVE)
    project.site("prims")
    return project


@pytest.fixture
def repo(tmp_path, project):
    """The repository of the recipe `git`, whose version 1 is a commit and `main` a branch."""
    repo = Repository(tmp_path / "lib")
    versions = {"1": {"commit": repo.commit({"a": "1"})}, "main": {"branch": "main"}}
    project.recipe("git", source={"git": repo.url}, versions=versions)
    return repo


def test_one_folder_has_both_layouts_and_a_second_run_changes_nothing(prims, server, out, cache):
    done = prims.run("mirror", "--out", out)
    assert f"export STACKGEN_MIRROR='{out}'" in done.stdout
    [build] = load().resolve().builds
    assert tree(out) == {SPACK_PLACE: ARCHIVE, f"p/Prims/{build.steps.source.file_name}": ARCHIVE}
    written = (out / SPACK_PLACE).stat()
    assert (written.st_nlink, cache.get(sha256(ARCHIVE)).stat().st_nlink) == (2, 1)
    shutil.rmtree(cache.folder)
    assert prims.run("mirror", "--out", out).exit_code == 0
    assert ((out / SPACK_PLACE).stat().st_ino, len(server.requests)) == (written.st_ino, 1)


def test_a_damaged_file_is_replaced_and_other_files_are_kept(prims, out):
    prims.run("mirror", "--out", out)
    (out / "notes").write_bytes(b"mine")
    whole = tree(out)
    (out / SPACK_PLACE).write_bytes(b"damaged")
    prims.run("mirror", "--out", out)
    assert tree(out) == whole


def test_two_packages_that_download_under_one_name_do_not_collide(project, server, out, cache):
    archives = {name: make_archive({name: ""}) for name in ("rccl", "rocprim")}
    for name, archive in archives.items():
        project.recipe(name, server.serve(f"/{name}/rocm-4.5.2.tar.gz", archive), archive)
    project.site(*archives)
    assert project.run("mirror", "--out", out).exit_code == 0
    assert sorted(tree(out).values()) == sorted([*archives.values()] * 2)
    assert len({path.rpartition("/")[2] for path in tree(out)}) == 4
    assert all(cache.get(sha256(archive)) for archive in archives.values())


def test_a_bad_source_is_explained_and_left_out_while_the_rest_is_mirrored(prims, server, out):
    prims.recipe("bad", server.serve("/bad.tar.gz", make_archive(level=1)), b"other bytes")
    prims.recipe("page", server.serve("/page.tar.gz", WEB_PAGE))
    prims.site("bad", "page", "prims")
    code, rows = prims.results("mirror", "--out", out)
    assert (code, [row["status"] for row in rows]) == (1, ["mismatch", "not-an-archive", "ok"])
    assert set(tree(out).values()) == {ARCHIVE}
    with pytest.raises(SourcesError, match=r"mismatch +bad@1\.0") as caught:
        prepare_mirror(load().resolve().builds, out)
    assert (caught.value.exit_code, len(caught.value.results)) == (1, 2)


def test_a_build_goes_on_to_the_url_that_has_the_pinned_bytes(project, server, out):
    source = {"url": server.serve("/a.tar.gz", WEB_PAGE), "mirrors": server.serve("/b", ARCHIVE)}
    project.recipe("prims", source=source, pinned=ARCHIVE)
    project.site("prims")
    prepare_mirror(load().resolve().builds, out)
    assert tree(out)[SPACK_PLACE] == ARCHIVE


@pytest.mark.parametrize("served", [False, True])
def test_a_mirror_alone_supplies_a_machine_with_no_cache_and_no_upstream(
    prims, repo, server, other_server, out, tmp_path, monkeypatch, served
):
    prims.recipe("loose", server.serve("/loose.tar.gz", make_archive({"loose": ""})))
    prims.site("prims", "loose", "git@1", "git@main")
    assert prims.run("mirror", "--out", out).exit_code == 0
    assert prims.run("mirror", "--out", out, "--strict").exit_code == 1
    shutil.rmtree(repo.path)
    server.requests.clear()
    monkeypatch.setenv("STACKGEN_CACHE", str(tmp_path / "cold"))
    monkeypatch.setenv("STACKGEN_MIRROR", other_server.serve_folder(out) if served else str(out))
    prepare_mirror(load().resolve().builds, tmp_path / "staged")
    assert (tree(tmp_path / "staged"), server.requests) == (tree(out), [])


def test_wrong_bytes_in_a_mirror_are_passed_over(prims, other_server, out, monkeypatch):
    other_server.serve(f"/{SPACK_PLACE}", make_archive(level=1))
    monkeypatch.setenv("STACKGEN_MIRROR", other_server.url)
    prepare_mirror(load().resolve().builds, out)
    assert (tree(out)[SPACK_PLACE], other_server.paths) == (ARCHIVE, [f"/{SPACK_PLACE}"])


def test_a_branch_is_brought_up_to_date(project, repo, out, monkeypatch):
    project.site("git@main")
    monkeypatch.setenv("STACKGEN_MIRROR", str(out))
    project.run("mirror", "--out", out)
    newest = repo.commit({"b": "2"})
    project.run("mirror", "--out", out)
    for path in (out / "git/git-main.tar.gz", *out.glob("g/git/*.tar.xz")):
        assert read_contents(path).commit == newest


def test_what_the_tools_fetch_by_themselves_is_pointed_out(prims, server, out):
    prims.recipe("Prims", server.url + "/p.tar.gz", ARCHIVE, dependencies=["zlib"])
    prims.site("prims", provided={"zlib": {"version": "1.3.1", "easybuild": "zlib/1.3.1"}})
    assert "the mirror lacks the sources of zlib" in prims.run("mirror", "--out", out).stderr


@pytest.mark.parametrize(
    ("url", "extension"),
    [
        ("https://example.org/p-1.tgz?raw=true", "tgz"),
        ("https://example.org/get?path=/p-1.tar.bz2", "tar.bz2"),
        ("https://sourceforge.net/projects/p/files/p-1.zip/download", "zip"),
        ("https://github.com/example/p/tarball/1.0", "tar.gz"),
        ("https://example.org/commit/1.patch?full_index=1", ""),
    ],
)
def test_extensions_are_spacks(url, extension):
    assert archive_extension(url) == extension
