import random
import resource
import subprocess
import sys
import time

import pytest

from stackgen.errors import UnavailableError
from stackgen.sources import Cache, SourceRef, fetch_pinned
from stackgen.support.files import replacing
from tests.helpers.archives import make_archive, sha256
from tests.helpers.server import Reply

ARCHIVE = make_archive({"noise": random.Random(1).randbytes(300_000)})


def start(*arguments, **options):
    command = [sys.executable, "-m", "stackgen", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen(command, text=True, **pipes, **options)


def kept(cache):
    return [path.read_bytes() for path in cache.folder.glob("sha256/*/*")]


@pytest.fixture
def prims(project, server):
    project.recipe("prims", server.serve("/p.tar.gz", ARCHIVE), ARCHIVE)
    project.site("prims")
    return project


def test_damaged_bytes_are_never_served_and_are_replaced(server, net, cache):
    ref = SourceRef("prims", "1", (server.serve("/p.tar.gz", ARCHIVE),), sha256(ARCHIVE))
    path = fetch_pinned(net, cache, ref)
    assert (fetch_pinned(net, cache, ref), len(server.requests)) == (path, 1)
    path.write_bytes(ARCHIVE[:-1] + b"?")
    assert cache.get(ref.sha256) is None
    assert fetch_pinned(net, cache, ref).read_bytes() == ARCHIVE


def test_kill_9_leaves_nothing_that_a_later_run_uses_or_keeps(prims, server, cache):
    server.serve("/p.tar.gz", Reply(ARCHIVE, cut_at=200_000, hang=True), ARCHIVE)
    with start("mirror", "--out", "m") as process:
        while not any(path.stat().st_size for path in cache.folder.glob("tmp/*/*")):
            assert process.poll() is None
            time.sleep(0.02)
        with Cache().scratch():
            assert len(list(cache.folder.glob("tmp/*"))) == 2, "a living run's work is left alone"
        process.kill()
    assert kept(cache) == []
    assert prims.run("mirror", "--out", "m").exit_code == 0
    assert (kept(cache), list(cache.folder.glob("tmp/*"))) == ([ARCHIVE], [])


def test_two_runs_at_once(prims, server, cache):
    def when_both_ask(request):
        deadline = time.monotonic() + 10
        while len(server.requests) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        return ARCHIVE

    server.serve("/p.tar.gz", when_both_ask)
    with start("mirror", "--out", "m") as one, start("mirror", "--out", "m") as other:
        assert (one.wait(), other.wait()) == (0, 0)
    files = [path.read_bytes() for path in (prims.root / "m").rglob("*") if path.is_file()]
    assert (kept(cache), files) == ([ARCHIVE], [ARCHIVE] * 2)


def test_a_link_that_the_other_run_has_just_made_leaves_no_draft(tmp_path):
    (target := tmp_path / "p.tar.gz").write_bytes(ARCHIVE)
    with replacing(target) as draft:
        draft.hardlink_to(target)
    assert (list(tmp_path.iterdir()), target.read_bytes()) == ([target], ARCHIVE)


def test_a_disk_that_fills_stops_a_mirror_but_not_a_verdict(prims, cache):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    with start("verify", preexec_fn=small_disk) as process:
        assert ("1 ok" in process.stdout.read(), process.wait()) == (True, 0)
    with start("mirror", "--out", "m", preexec_fn=small_disk) as process:
        assert f"cannot write under {cache.folder}: File too large" in process.stdout.read()
        assert process.wait() == 3
    assert (kept(cache), list(cache.folder.glob("tmp/*"))) == ([], [])
    assert prims.run("mirror", "--out", "m").exit_code == 0


def test_verify_needs_no_cache(prims, server, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STACKGEN_CACHE", str(tmp_path / "file"))
    server.serve("/p.tar.gz", ARCHIVE, make_archive())
    assert [prims.results("verify")[1][0]["status"] for _ in range(2)] == ["ok", "mismatch"]


def test_a_newer_cache_is_refused(tmp_path):
    (tmp_path / "format").write_text("2\n")
    with pytest.raises(UnavailableError, match="newer stackgen"):
        Cache(tmp_path)
