import tarfile

import pytest

from stackgen.sources import (
    FetchError,
    GitRef,
    SourceRef,
    SourcesError,
    fetch_pinned,
    ls_remote,
    read_contents,
)
from tests.helpers.git import Repository
from tests.helpers.server import STALL, Reply

REFS = "/prims.git/info/refs?service=git-upload-pack"


@pytest.fixture(params=["true", "false"], ids=["partial clones", "whole clones"])
def repo(tmp_path, request):
    repo = Repository(tmp_path / "prims")
    repo.git("config", "uploadpack.allowFilter", request.param)
    return repo


@pytest.fixture
def cub(tmp_path, repo):
    """A submodule of `repo`, at the second of its two commits."""
    cub = Repository(tmp_path / "cub")
    cub.commit({"cub.h": "1"})
    cub.commit({"cub.h": "2"})
    repo.add_submodule(cub, "ext/cub")
    return cub


def source(*arguments, **fields):
    return SourceRef("prims", "1.0", git=GitRef(*arguments, **fields))


def test_ls_remote_peels_tags(repo):
    first = repo.commit(tag="v1")
    second = repo.commit()
    repo.tag("light/v2", annotated=False)
    refs = ls_remote(repo.url)
    assert (refs.tags, refs.branches) == ({"v1": first, "light/v2": second}, {"main": second})


def test_a_tag_at_its_commit_and_a_commit_in_the_history_are_ok(repo, check):
    tagged, middle = repo.commit(tag="v1"), repo.commit()
    repo.commit()
    assert check(git=GitRef(repo.url, tagged, "v1")).status == "ok"
    result = check(git=GitRef(repo.url, middle[:8]))
    assert (result.status, result.actual) == ("ok", middle)


def test_a_moved_tag_is_a_mismatch_that_names_the_files(repo, check):
    old = repo.commit({"a": "1", "b": "1"}, tag="v1")
    new = repo.commit({"a": "2", "b": None, "c": "3"}, tag="v1")
    result = check(git=GitRef(repo.url, old, "v1"))
    assert (result.status, result.cause, result.actual) == ("mismatch", "content-changed", new)
    why = result.explanation
    assert (why.changed, why.added, why.removed) == (("a",), ("c",), ("b",))


def test_a_tag_moved_from_a_lost_commit_is_a_mismatch(repo, check):
    repo.commit(tag="v1")
    assert check(git=GitRef(repo.url, "1" * 40, "v1")).cause == "unknown"


def test_what_is_gone_is_missing(repo, check, tmp_path):
    kept, dangling = repo.commit(), repo.commit()
    repo.git("reset", "--hard", "HEAD~")
    for git, detail in {
        GitRef(repo.url, dangling): f"no branch or tag holds commit {dangling}",
        GitRef(repo.url, kept, "v1"): "no tag v1",
        GitRef(repo.url, branch="old"): "no branch old",
        GitRef((tmp_path / "nowhere").as_uri(), kept): "not appear to be a git repository",
    }.items():
        result = check(git=git)
        assert result.status == "missing"
        assert detail in result.detail


@pytest.mark.parametrize("name", [{"tag": "v1"}, {"branch": "main"}])
def test_a_name_with_no_commit_is_unpinned(repo, check, name):
    commit = repo.commit(tag="v1")
    result = check(git=GitRef(repo.url, **name))
    assert (result.status, result.actual) == ("unpinned", commit)


def test_a_submodule_whose_commit_is_gone_is_named(repo, cub, check, net, cache):
    ref = source(repo.url, repo.commit(), submodules=True)
    assert check(git=ref.git).status == "ok"
    lost = cub.git("rev-parse", "HEAD")
    cub.drop_last_commit()
    result = check(git=ref.git)
    assert result.status == "missing"
    assert f"submodule ext/cub at commit {lost}" in result.detail
    with pytest.raises(SourcesError, match="submodule ext/cub") as caught:
        fetch_pinned(net, cache, ref)
    assert caught.value.exit_code == 1
    assert check(git=GitRef(repo.url, ref.git.commit)).status == "ok"


def test_a_checkout_is_packed_with_nested_submodules_and_cached(repo, tmp_path, net, cache):
    inner, outer = Repository(tmp_path / "inner"), Repository(tmp_path / "outer")
    inner.commit({"inner.h": ""})
    outer.add_submodule(inner, "in")
    outer.commit()
    repo.add_submodule(outer, "out")
    commit = repo.commit({"a": "1"})
    repo.commit({"later": ""})
    path = fetch_pinned(net, cache, source(repo.url, commit, submodules=True))
    contents = read_contents(path)
    assert (contents.root, contents.commit) == ("prims", commit)
    assert set(contents.files) == {"a", ".gitmodules", "out/.gitmodules", "out/in/inner.h"}
    assert (
        "out/in/inner.h"
        not in read_contents(fetch_pinned(net, cache, source(repo.url, commit))).files
    )
    repo.path.rename(tmp_path / "gone")
    assert fetch_pinned(net, cache, source(repo.url, commit, submodules=True)) == path


def test_a_damaged_checkout_is_made_again_with_the_same_bytes(repo, net, cache):
    ref = source(repo.url, repo.commit({"a": "1"}))
    path = fetch_pinned(net, cache, ref)
    whole = path.read_bytes()
    path.write_bytes(b"damaged")
    assert fetch_pinned(net, cache, ref).read_bytes() == whole
    assert tarfile.is_tarfile(path)


def test_a_repository_on_the_web_may_not_take_a_local_submodule(repo, cub, server, check):
    commit = repo.commit()
    repo.git("update-server-info")
    url = server.serve_folder(repo.path / ".git")
    server.serve("/info/refs?service=git-upload-pack", repo.path / ".git/info/refs")
    assert check(git=GitRef(url, commit)).status == "ok"
    result = check(git=GitRef(url, commit, submodules=True))
    assert result.status == "refused"
    assert "transport 'file' not allowed" in result.detail


@pytest.mark.parametrize(
    ("code", "status"), [(401, "refused"), (403, "refused"), (404, "missing"), (500, "unreachable")]
)
def test_git_never_prompts_and_its_errors_have_a_status(server, code, status):
    server.serve(REFS, Reply(status=code))
    with pytest.raises(FetchError) as caught:
        ls_remote(server.url + "/prims.git")
    assert caught.value.status == status


def test_a_stalled_git_server_is_given_up(server):
    server.serve(REFS, STALL)
    with pytest.raises(FetchError, match=r"no answer for 0\.2 s"):
        ls_remote(server.url + "/prims.git", timeout=0.2)


def test_inside_a_git_hook_the_users_repository_is_left_alone(
    repo, cub, check, tmp_path, monkeypatch
):
    commit, own = repo.commit(), Repository(tmp_path / "own")
    head = own.commit({"mine": ""})
    monkeypatch.setenv("GIT_DIR", str(own.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(own.path / ".git/index"))
    assert check(git=GitRef(repo.url, commit, submodules=True)).status == "ok"
    assert (own.git("rev-parse", "HEAD"), own.git("status", "--short")) == (head, "")
