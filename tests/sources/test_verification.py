import gzip
import hashlib

import pytest

from stackgen.sources import (
    FetchError,
    SourceRef,
    SourcesError,
    content_digest,
    describe,
    fetch_pinned,
    fetch_unpinned,
    verification,
    verify,
)
from tests.helpers.archives import FILES, WEB_PAGE, Executable, make_archive, sha256
from tests.helpers.server import Reply, redirect

PINNED = make_archive(root="HIP-1")
RECOMPRESSED = make_archive(root="HIP-1", level=9)
RENAMED = make_archive(root="hip-1")
CHANGED = make_archive(FILES | {"src/scan.c": "changed"}, root="HIP-1")
CAUSES = [(RECOMPRESSED, "recompressed"), (RENAMED, "renamed-root"), (CHANGED, "content-changed")]
each_cause = pytest.mark.parametrize(("served", "cause"), CAUSES, ids=[c for _, c in CAUSES])


@pytest.fixture
def change(server, check):
    """The result where upstream served `old` to an earlier run, and serves `new` now."""

    def change(old, new, name="/p.tar.gz"):
        url = server.serve(name, old, new)
        assert check(url, pinned=old).status == "ok"
        return check(url, pinned=old)

    return change


@each_cause
def test_the_cache_explains_a_mismatch_and_never_hides_one(change, served, cause):
    result = change(PINNED, served)
    assert (result.status, result.cause) == ("mismatch", cause)
    assert sha256(PINNED) in describe(result) and sha256(served) in describe(result)


@each_cause
def test_the_content_digest_explains_on_a_cold_machine(server, check, tmp_path, served, cause):
    (tmp_path / "old").write_bytes(PINNED)
    url = server.serve("/p.tar.gz", served)
    assert check(url, pinned=PINNED).cause == "unknown"
    assert check(url, pinned=PINNED, content=content_digest(tmp_path / "old")).cause == cause


def test_a_recipes_mirror_explains_a_mismatch_but_does_not_excuse_it(server, check):
    urls = server.serve("/p.tar.gz", CHANGED), server.serve("/mirror/p.tar.gz", PINNED)
    result = check(*urls, pinned=PINNED)
    assert (result.status, result.url) == ("mismatch", urls[0])
    assert result.explanation.changed == ("src/scan.c",)


def test_stackgen_mirror_explains_but_does_not_stand_in(server, other_server, check, monkeypatch):
    pin = sha256(PINNED)
    other_server.serve(f"/_source-cache/archive/{pin[:2]}/{pin}.tar.gz", PINNED)
    monkeypatch.setenv("STACKGEN_MIRROR", other_server.url)
    assert check(server.url + "/gone.tar.gz", pinned=PINNED).status == "missing"
    assert check(server.serve("/p.tar.gz", RENAMED), pinned=PINNED).cause == "renamed-root"


def test_a_redirect_to_a_renamed_folder_shows_the_final_url(server, change):
    final = server.serve("/hip/1.tar.gz", RENAMED)
    text = describe(change(PINNED, redirect(final), "/HIP/1.tar.gz"))
    assert f"redirected to {final}" in text
    assert "renamed-root: the files are the same; the top folder HIP-1/ is now hip-1/" in text


def test_builds_keep_the_pinned_bytes_when_upstream_changes(change, net, cache):
    result = change(PINNED, CHANGED)
    assert "changed src/scan.c" in describe(result)
    assert fetch_pinned(net, cache, result.ref).read_bytes() == PINNED
    assert not cache.get(sha256(CHANGED))


def test_added_and_removed_files_are_named(change):
    why = change(make_archive({"a": "1", "b": "2"}), make_archive({"b": "2", "c": "3"})).explanation
    assert (why.changed, why.added, why.removed) == ((), ("c",), ("a",))


SUBST = {".gitattributes": "_version.py export-subst\n"}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ({"a": "x\n"}, {"a": "x\r\n"}, "line ends"),
        ({"a": "x"}, {"a": Executable("x")}, "permissions"),
        (SUBST | {"p/_version.py": "HEAD -> main"}, SUBST | {"p/_version.py": ""}, "export-subst"),
        (SUBST | {"p/scan.py": "1"}, SUBST | {"p/scan.py": "2"}, None),
    ],
)
def test_a_likely_reason_is_given_only_where_there_is_one(change, old, new, reason):
    likely = change(make_archive(old), make_archive(new)).explanation.likely_reason
    assert reason in likely if reason else likely == ""


@pytest.mark.parametrize("kind", ["tar.gz", "zip"])
def test_a_moved_tag_is_seen_in_the_archives_of_git(change, kind):
    old, new = (make_archive({"a": x}, kind=kind, commit=x * 40) for x in "ab")
    assert "moved from commit aaaaaaaaaaaa to bbbbbbbbbbbb" in describe(change(old, new))


def test_a_patch_whose_index_lines_grew(change):
    old, new = (b"diff --git a/x b/x\nindex %s..%s 100644\n+1\n" % (h, h) for h in (b"ab", b"abc"))
    result = change(old, new, "/1.patch")
    assert result.cause == "content-changed"
    assert "full_index=1" in result.explanation.likely_reason


def test_a_single_compressed_file_can_be_recompressed(change):
    old, new = (gzip.compress(b"data" * 99, mtime=time) for time in (1, 2))
    assert change(old, new, "/data.gz").cause == "recompressed"


def test_a_damaged_upstream_file_is_a_mismatch_of_unknown_cause(change):
    result = change(PINNED, PINNED[:-20])
    assert result.cause == "unknown"
    assert "stops before its end" in result.explanation.detail


@pytest.mark.parametrize("page", [WEB_PAGE, gzip.compress(WEB_PAGE), b'{"error": 1}', b""])
def test_a_page_with_status_200_is_never_pinned_or_cached(server, check, net, cache, page):
    url = server.serve("/p.tar.gz", page)
    result = check(url, pinned=PINNED)
    assert (result.status, result.cause, result.actual) == ("not-an-archive", None, sha256(page))
    assert check(url).status == "unpinned"
    with pytest.raises(FetchError, match="not-an-archive"):
        fetch_unpinned(net, cache, url)
    with pytest.raises(SourcesError, match="not-an-archive"):
        fetch_pinned(net, cache, result.ref)
    assert not list(cache.folder.glob("sha256/*/*"))


def test_not_an_archive_needs_a_failed_checksum_and_an_expected_archive(server, check):
    assert check(server.serve("/p.tar.gz", WEB_PAGE), pinned=WEB_PAGE).status == "ok"
    result = check(server.serve("/fix.patch", WEB_PAGE), pinned=b"a patch")
    assert result.status == "mismatch"
    assert "web page" in result.explanation.likely_reason


def test_an_unpinned_source_shows_its_checksum_or_that_it_is_gone(server, check):
    result = check(server.serve("/p.tar.gz", PINNED))
    assert (result.status, result.actual) == ("unpinned", sha256(PINNED))
    assert check(server.url + "/gone.tar.gz").status == "missing"


def test_an_easyconfigs_other_checksums_count(server, check):
    url, md5 = server.serve("/p.tar.gz", PINNED), hashlib.md5(PINNED).hexdigest()
    assert check(url, pinned=CHANGED, alternatives=(("sha256", sha256(PINNED)),)).status == "ok"
    assert check(url, alternatives=(("md5", md5),)).status == "ok"
    result = check(url, alternatives=(("md5", "0" * 32),))
    assert (result.status, result.actual) == ("mismatch", f"md5:{md5}")


def test_a_file_too_large_to_keep_is_still_explained(server, check, cache, monkeypatch):
    monkeypatch.setattr(verification, "LARGEST_KEPT", 10)
    mirror = server.serve("/mirror.tar.gz", PINNED)
    assert check(mirror, pinned=PINNED).status == "ok"
    assert not cache.get(sha256(PINNED))
    assert check(server.serve("/p.tar.gz", RENAMED), mirror, pinned=PINNED).cause == "renamed-root"


def test_every_source_is_reported_and_a_shared_one_is_fetched_once(server, net, cache):
    shared = server.serve("/monorepo.tar.gz", PINNED)
    urls = [server.url + "/gone.tgz", shared, server.serve("/no.tgz", Reply(status=403)), shared]
    refs = [SourceRef(f"p{n}", "1", (url,), sha256(PINNED)) for n, url in enumerate(urls)]
    assert [(result.ref.package, result.status) for result in verify(refs, net, cache)] == [
        ("p0", "missing"),
        ("p1", "ok"),
        ("p2", "refused"),
        ("p3", "ok"),
    ]
    assert server.paths.count("/monorepo.tar.gz") == 1
