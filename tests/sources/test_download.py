import base64
import gzip
import os
import random
import shutil
import time

import pytest

from stackgen import __version__
from stackgen.sources import Downloader, FetchError, SourceRef, download, retry, verify
from tests.helpers.archives import make_archive, sha256
from tests.helpers.server import STALL, Reply, Server, closed_url, make_certificate, redirect

ARCHIVE = make_archive()
NOISE = random.Random(1).randbytes(40_000)


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between retries, noted and not taken."""
    taken = []
    monkeypatch.setattr(retry, "sleep", taken.append)
    return taken


def test_bytes_are_hashed_as_sent_whatever_the_content_encoding(server, check):
    url = server.serve("/p.tar.gz", Reply(ARCHIVE, headers={"Content-Encoding": "gzip"}))
    assert check(url, pinned=ARCHIVE).status == "ok"
    assert server.requests[0].headers["Accept-Encoding"] == "identity"


def test_a_large_file_is_hashed_and_saved_in_order(server, net, tmp_path):
    data = random.Random(2).randbytes(9_000_000)
    got = net.download(server.serve("/big", data), tmp_path / "big")
    assert (got.sha256, got.size) == (sha256(data), len(data))
    assert (tmp_path / "big").read_bytes() == data


def test_a_server_that_refuses_library_user_agents_accepts_ours(server, check):
    def picky(request):
        return Reply(status=403) if "python" in request.headers["User-Agent"].lower() else ARCHIVE

    assert check(server.serve("/p.tar.gz", picky), pinned=ARCHIVE).status == "ok"
    assert server.requests[0].headers["User-Agent"] == f"stackgen/{__version__}"


@pytest.mark.parametrize(
    ("code", "status", "requests"),
    [
        (401, "refused", 1),
        (403, "refused", 1),
        (404, "missing", 1),
        (410, "missing", 1),
        (206, "unreachable", 1),
        (429, "unreachable", 4),
        (503, "unreachable", 4),
    ],
)
def test_what_each_http_status_means(server, check, code, status, requests):
    result = check(server.serve("/p.tar.gz", Reply(status=code)), pinned=ARCHIVE)
    assert (result.status, len(server.requests)) == (status, requests)
    assert str(code) in result.detail


def test_retry_after_is_waited_for(server, check):
    url = server.serve("/p.tar.gz", Reply(status=429, headers={"Retry-After": "1"}), ARCHIVE)
    start = time.monotonic()
    assert check(url, pinned=ARCHIVE).status == "ok"
    assert time.monotonic() - start >= 1


@pytest.mark.parametrize("wait", ["31", "9" * 400, "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_retry_after_ends_the_check_at_once(server, check, pauses, wait):
    url = server.serve("/p.tar.gz", Reply(status=429, headers={"Retry-After": wait}), ARCHIVE)
    result = check(url, pinned=ARCHIVE)
    assert (result.status, pauses) == ("unreachable", [])
    assert "asks for a wait" in result.detail


def test_one_source_waits_30_seconds_in_all_over_its_urls(server, check, pauses):
    busy = Reply(status=503, headers={"Retry-After": "12"})
    result = check(server.serve("/a.tar.gz", busy), server.serve("/b.tar.gz", busy), pinned=ARCHIVE)
    assert (result.status, pauses) == ("unreachable", [12, 12])
    assert server.paths[-1] == "/b.tar.gz"


def test_time_lost_to_stalls_counts_as_waiting(server):
    with Downloader(timeout=0.2) as net, pytest.raises(FetchError, match=r"no answer for 0\.2 s"):
        net.download(server.serve("/p", STALL), patience=retry.RetryBudget(0.3))
    assert len(server.requests) == 2


def test_a_server_that_is_down_is_not_retried_for_every_source(net, pauses):
    down = closed_url()
    for number in range(5):
        with pytest.raises(FetchError, match="Connection refused"):
            net.download(f"{down}/{number}")
    assert len(pauses) == 3


@pytest.mark.parametrize(
    "stall", [STALL, Reply(ARCHIVE, cut_at=10, hang=True), Reply(ARCHIVE, drip=0.05)]
)
def test_the_first_url_stalls_and_a_mirror_works(server, other_server, check, stall):
    first, mirror = server.serve("/p.tar.gz", stall), other_server.serve("/p.tar.gz", ARCHIVE)
    result = check(first, mirror, pinned=ARCHIVE, timeout=1)
    assert (result.status, result.url) == ("ok", mirror)
    assert [(each.url, each.status) for each in result.attempts] == [
        (first, "unreachable"),
        (mirror, "ok"),
    ]
    assert len(server.requests) == 1


def test_a_stall_is_retried_where_there_is_no_mirror(server, check):
    url = server.serve("/p.tar.gz", STALL, ARCHIVE)
    assert check(url, pinned=ARCHIVE, timeout=1).status == "ok"


def test_a_source_is_missing_only_if_no_url_can_have_it(server, check):
    gone, forbidden = server.url + "/gone.tar.gz", server.serve("/p.tar.gz", Reply(status=403))
    assert check(gone, gone + "?again", pinned=ARCHIVE).status == "missing"
    assert check(gone, forbidden, pinned=ARCHIVE).status == "refused"


@pytest.mark.parametrize("kind", ["tar.gz", "tar.bz2", "tar.xz", "tar", "zip"])
@pytest.mark.parametrize("announce_length", [True, False])
@pytest.mark.parametrize("share", [0, 0.5, 0.9999])
def test_a_cut_off_download_is_not_a_mismatch(server, check, kind, announce_length, share):
    whole = make_archive({"noise": NOISE}, kind=kind)
    cut = Reply(whole, cut_at=int(len(whole) * share), announce_length=announce_length)
    result = check(server.serve(f"/p.{kind}", cut), pinned=whole)
    assert (result.status, result.detail) == ("unreachable", "the download was cut off")
    assert check(server.serve(f"/p.{kind}", cut, whole), pinned=whole).status == "ok"


def test_a_cut_off_patch_is_known_by_its_old_bytes(server, check):
    check(server.serve("/fix.patch", NOISE), pinned=NOISE)
    url = server.serve("/fix.patch", Reply(NOISE, cut_at=900, announce_length=False))
    assert check(url, pinned=NOISE).status == "unreachable"


def test_a_whole_download_of_unannounced_length_can_mismatch(server, check):
    url = server.serve("/p.tar.gz", Reply(make_archive(level=1), announce_length=False))
    assert check(url, pinned=ARCHIVE).status == "mismatch"


def test_proxy_variables_are_honoured(server, other_server, check, monkeypatch):
    url = server.serve("/p.tar.gz", Reply(status=403))
    other_server.serve(url, ARCHIVE)
    monkeypatch.setenv("http_proxy", other_server.url)
    assert check(url, pinned=ARCHIVE).status == "ok"
    assert (server.paths, other_server.paths) == ([], [url])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert check(url, pinned=ARCHIVE).status == "refused"


def test_a_proxy_that_is_down_is_named_without_its_password(server, check, monkeypatch):
    monkeypatch.setenv("http_proxy", closed_url().replace("//", "//me:hunter2@"))
    result = check(server.serve("/p.tar.gz", ARCHIVE), pinned=ARCHIVE)
    assert (result.status, result.detail) == ("unreachable", "the proxy: Connection refused")


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_ca_settings_come_from_the_environment(check, monkeypatch, tmp_path, variable):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    certificate = make_certificate(tmp_path)
    with Server(certificate) as server:
        url = server.serve("/p.tar.gz", ARCHIVE)
        assert "certificate not trusted" in check(url, pinned=ARCHIVE).detail
        monkeypatch.setenv(variable, str(tmp_path / "absent.pem"))
        assert "absent.pem" in check(url, pinned=ARCHIVE).detail
        monkeypatch.setenv(variable, str(certificate))
        assert check(url, pinned=ARCHIVE).status == "ok"


def test_credentials_follow_a_redirect_only_on_their_own_server(server, other_server, check):
    server.serve("/second", redirect(other_server.serve("/third", ARCHIVE)))
    url = server.serve("/p.tar.gz", redirect(server.url + "/second"))
    assert check(url.replace("//", "//me:p%40ss@"), pinned=ARCHIVE).status == "ok"
    sent = [each.headers["Authorization"] for each in server.requests + other_server.requests]
    assert sent == ["Basic " + base64.b64encode(b"me:p@ss").decode()] * 2 + [None]


def test_a_redirect_cannot_read_a_local_file_or_go_on_for_ever(server, check, tmp_path):
    (tmp_path / "p.tar.gz").write_bytes(ARCHIVE)
    url = server.serve("/p.tar.gz", redirect((tmp_path / "p.tar.gz").as_uri()))
    assert "off the web" in check(url, pinned=ARCHIVE).detail
    assert "redirects" in check(server.serve("/loop", redirect("/loop")), pinned=ARCHIVE).detail


@pytest.mark.parametrize("connections", [None, 3])
def test_connections_to_a_host_are_limited(server, cache, connections):
    slow = Reply(ARCHIVE, delay=0.2)
    urls = [server.serve(f"/{n}.tar.gz", slow) for n in range(2 * (connections or 8))]
    refs = [SourceRef("prims", url, (url,), sha256(ARCHIVE)) for url in urls]
    with Downloader(connections) if connections else Downloader() as net:
        results = verify(refs, net, cache)
    assert [(result.ref, result.status) for result in results] == [(ref, "ok") for ref in refs]
    assert server.most_at_once == (connections or 8)


def test_file_urls(check, tmp_path):
    path = tmp_path / "a folder" / "p.tar.gz"
    path.parent.mkdir()
    assert check(path.as_uri(), pinned=ARCHIVE).status == "missing"
    path.write_bytes(ARCHIVE)
    assert check(path.as_uri(), pinned=ARCHIVE).status == "ok"
    os.mkfifo(tmp_path / "pipe")
    assert check((tmp_path / "pipe").as_uri(), pinned=ARCHIVE).detail == "not a regular file"


@pytest.mark.parametrize("url", ["ftp://127.0.0.1/p.tar.gz", "http://", "http://[::1/p", "p.tgz"])
def test_a_url_that_cannot_be_used_is_not_checked(check, url):
    assert check(url, pinned=ARCHIVE).status == "unreachable"


def test_a_page_is_decoded_and_has_a_limit(server, net, monkeypatch):
    monkeypatch.setattr(download, "LARGEST_PAGE", 1 << 20)
    encoded = {"Content-Encoding": "gzip"}
    index = server.serve("/index/", Reply(gzip.compress("Zoë".encode()), headers=encoded))
    page = net.page(server.serve("/index", redirect("/index/")))
    assert (page.url, page.text) == (index, "Zoë")
    with pytest.raises(FetchError, match="limit of 1 MiB"):
        net.page(server.serve("/huge", Reply(gzip.compress(bytes(9 << 20)), headers=encoded)))
