"""The client of OSV's service, against a loopback server that speaks its documented interface."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stackgen.audit.identity import Subject
from stackgen.audit.service import ask_service
from stackgen.sources import retry
from tests.audit.records import REPO, by_tags, record
from tests.support.server import closed_url


class Service(BaseHTTPRequestHandler):
    """Gives one id to a page."""

    def do_POST(self):
        queries = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["queries"]
        self.server.batches.append(len(queries))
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
        http.url = f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def rows_of(project, service):
    rows = project.results("audit", "--service", service.url)[1]
    return {row["package"]: row for row in rows}


def test_every_page_is_read(stack, service):
    tags = {"T-1": ["1.0"], "T-2": [], "T-3": ["hdf5-1_14_3"]}
    service.records = {key: record(key, by_tags(*tags[key])) for key in tags}
    service.found[REPO] = list(tags)
    rows = rows_of(stack, service)
    found = {each["id"]: each["status"] for each in rows["hdf5"]["advisories"]}
    assert (found, rows["netcdf"]["status"]) == ({"T-2": "unknown", "T-3": "affected"}, "clear")
    assert service.batches[1:] == [1, 1]


def test_the_service_places_a_commit(project, service):
    project.recipe("hdf5", source={"git": REPO}, versions={"1.0": {"commit": "b" * 40}})
    service.records["T-1"], service.found["b" * 40] = record("T-1", by_tags()), ["T-1"]
    assert rows_of(project, service)["hdf5"]["status"] == "affected"


def test_a_batch_has_at_most_a_thousand_queries(service):
    ask_service(
        [Subject("p", "1", packages=(("PyPI", f"p{n}"),)) for n in range(2001)], service.url
    )
    assert service.batches == [1000, 1000, 1]


@pytest.mark.parametrize("fault", ["down", "short", "nonsense", "record gone"])
def test_half_an_answer_is_no_pass(stack, service, fault):
    service.found[REPO] = ["T-1"]
    service.answer = {"short": {"results": [{}]}, "nonsense": ["?"]}.get(fault)
    done = stack.run("audit", "--service", closed_url() if fault == "down" else service.url)
    assert done.exit_code == 3 and "nothing was checked" in done.stderr
    assert "clear" not in done.stdout
