"""The client of OSV's service, against a loopback server that speaks its documented interface."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import stackgen.audit
from stackgen.audit import tables
from stackgen.audit.identity import GIT, AuditSubject, name_in
from stackgen.audit.service import ask_service
from stackgen.sources import retry
from tests.audit.records import REPO, by_range, by_tags, record
from tests.helpers.server import closed_url

ZLIB = "https://github.com/madler/zlib"
NUMPY = "https://example.org/packages/source/n/numpy/numpy-{version}.tar.gz"
PRIVATE = ["licensed", "on-a-forge", "in-house", "fork", "own-index"]


class Service(BaseHTTPRequestHandler):
    """Gives one id to a page. Like OSV's, it tells case apart in a repository's name."""

    def do_POST(self):
        queries = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["queries"]
        self.server.batches.append(len(queries))
        self.server.told += json.dumps(queries).lower()
        time.sleep(self.server.delay)
        self.send(self.server.answer or {"results": list(map(self.page, queries))})

    def page(self, query):
        keys = self.server.found.get(query.get("commit") or query["package"]["name"], [])
        number = int(query.get("page_token", 0))
        more = {"next_page_token": str(number + 1)} if keys[number + 1 :] else {}
        return {"vulns": [{"id": keys[number]}], **more} if keys else {}

    def do_GET(self):
        self.send(self.server.records.get(self.path.removeprefix("/v1/vulns/")))

    def send(self, answer):
        self.send_response(200 if answer else 404)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(retry, "sleep", lambda seconds: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as http:
        http.found, http.records, http.batches, http.answer = {}, {}, [], None
        http.told, http.delay = "", 0
        http.url = f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


@pytest.fixture
def public_service(service, monkeypatch):
    """The same server, in the place of OSV's own."""
    for module in (stackgen.audit, stackgen.audit.service):
        monkeypatch.setattr(module, "SERVICE", service.url)
    return service


def rows_of(project, service=None):
    rows = project.results("audit", *(["--service", service.url] if service else []))[1]
    return {row["package"]: row for row in rows}


def test_every_page_is_read(stack, service):
    tags = {"T-1": ["1.0"], "T-2": [], "T-3": ["hdf5-1_14_3"]}
    service.records = {key: record(key, by_tags(*tags[key])) for key in tags}
    service.found[REPO] = list(tags)
    rows = rows_of(stack, service)
    found = {each["id"]: each["status"] for each in rows["hdf5"]["advisories"]}
    assert (found, rows["netcdf"]["status"]) == ({"T-2": "unknown", "T-3": "affected"}, "unknown")
    assert service.batches[1:] == [1, 1]


def test_the_service_places_a_commit(project, service):
    project.recipe("hdf5", source={"git": REPO}, versions={"1.0": {"commit": "b" * 40}})
    service.records["T-1"], service.found["b" * 40] = record("T-1", by_tags()), ["T-1"]
    assert rows_of(project, service)["hdf5"]["status"] == "affected"


@pytest.mark.parametrize(
    ("typed", "recorded"),
    [
        ("https://github.com/HDFGroup/hdf5.git", "https://github.com/hdfgroup/hdf5"),
        ("git@github.com:hdfgroup/HDF5", "https://github.com/HDFGroup/hdf5"),
        ("https://git.example.org/Our/Lib/", "https://git.example.org/Our/Lib"),
        ("https://git.ffmpeg.org/ffmpeg.git", "https://github.com/ffmpeg/ffmpeg"),
    ],
)
def test_a_repository_is_asked_for_under_each_of_its_names(project, service, typed, recorded):
    project.recipe("lib", source={"git": typed}, versions={"1.0": {"tag": "v1.0"}})
    service.records["T-1"] = record("T-1", by_tags("v1.0", repo=recorded))
    service.found[recorded] = ["T-1"]
    assert rows_of(project, service)["lib"]["status"] == "affected"


@pytest.fixture
def mixed(project):
    """zlib, and software that the public service must not hear of."""

    def from_git(name, url, digit, **keys):
        pin = {"1.0": {"tag": "v1.0", "commit": digit * 40}}
        project.recipe(name, source={"git": url}, versions=pin, **keys)

    from_git("zlib", ZLIB, "a")
    from_git("licensed", "https://github.com/HDFGroup/hdf5", "b")
    inner = {"version": "1.0", "url": NUMPY, "system": "copy"}
    from_git("on-a-forge", "https://github.com/our-lab/secret", "c", components={"in": inner})
    from_git("in-house", "https://git.example.org/secret.git", "d", build={"system": "copy"})
    from_git("fork", "git@example.org:secret/zlib", "e", identity={"git": ZLIB})
    project.recipe("own-index", "https://example.org/packages/source/s/secret-pkg/x-1.0.tar.gz")
    builds = ["zlib", {"spec": "licensed", "group": "solver"}, *PRIVATE[1:]]
    project.set_site = lambda **keys: project.site(*builds, **keys)
    project.set_site()
    return project


@pytest.mark.parametrize("is_named", [False, True])
def test_the_public_service_hears_only_of_what_is_public(mixed, public_service, is_named):
    public_service.records["T-1"] = record("T-1", by_tags("v1.0", repo=ZLIB))
    public_service.found[ZLIB] = ["T-1"]
    rows = rows_of(mixed, public_service if is_named else None)
    assert rows["zlib"]["status"] == "affected" and "a" * 40 in public_service.told
    for word in ("secret", "hdf5", "numpy", *(digit * 40 for digit in "bcde")):
        assert word not in public_service.told
    for name in PRIVATE:
        assert "--advisories" in rows[name]["detail"] and "audit.public" in rows[name]["detail"]
    assert {rows[name]["status"] for name in PRIVATE if name != "fork"} == {"unknown"}


def test_a_site_can_call_a_package_public(mixed, public_service):
    mixed.set_site(audit={"public": ["on-a-forge"]})
    public_service.records["T-1"] = record("T-1", by_range("introduced 0", name="numpy"))
    public_service.found["numpy"] = ["T-1"]
    assert rows_of(mixed)["on-a-forge"]["status"] == "affected"
    assert "our-lab/secret" in public_service.told and "example.org" not in public_service.told


@pytest.mark.parametrize(
    "url", ["git@github.com:madler/zlib", "https://me:pw@github.com/madler/zlib"]
)
def test_a_commit_that_was_fetched_with_credentials_is_not_sent(project, public_service, url):
    project.recipe("zlib", source={"git": url}, versions={"1.0": {"commit": "a" * 40}})
    rows_of(project)
    assert ZLIB in public_service.told and "a" * 40 not in public_service.told


def test_where_nothing_may_be_asked_nothing_has_passed(mixed, public_service):
    done = mixed.run("audit", "licensed")
    assert (done.exit_code, public_service.batches) == (3, [])
    assert done.stdout.startswith("unknown") and "nothing was checked" in done.stdout


def test_every_known_mirror_is_known_to_be_public():
    urls = [url for group in tables.mirrors() for url in group]
    assert urls and [url for url in urls if not tables.public_spellings(*name_in(GIT, url))] == []


def test_a_server_of_ones_own_is_asked_about_everything(mixed, service):
    rows_of(mixed, service)
    assert "our-lab/secret" in service.told and "b" * 40 in service.told


@pytest.mark.long
def test_a_batch_may_take_the_service_35_seconds(stack, service):
    service.delay = 36
    assert (stack.run("audit", "--service", service.url).exit_code, len(service.batches)) == (0, 1)


def test_a_batch_has_at_most_a_thousand_queries(service):
    ask_service(
        [AuditSubject("p", "1", packages=(("PyPI", f"p{n}"),)) for n in range(2001)], service.url
    )
    assert service.batches == [1000, 1000, 1]


@pytest.mark.parametrize("fault", ["down", "short", "nonsense", "record gone"])
def test_half_an_answer_is_no_pass(stack, service, fault):
    service.found[REPO] = ["T-1"]
    service.answer = {"short": {"results": [{}]}, "nonsense": ["?"]}.get(fault)
    done = stack.run("audit", "--service", closed_url() if fault == "down" else service.url)
    assert done.exit_code == 3 and "nothing was checked" in done.stderr
    assert "clear" not in done.stdout
