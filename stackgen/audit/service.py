"""Asks OSV's service for the records about some packages. They are then matched as a dump's are."""

import json
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

import requests
import urllib3

from stackgen.audit import tables
from stackgen.audit.identity import GIT, AuditSubject, name_in, repository_path
from stackgen.audit.records import LARGEST_RECORD, Coverage, OsvRecords, parse_json
from stackgen.errors import InputError, UnavailableError
from stackgen.sources import FetchError, SourceStatus, by_host, redact
from stackgen.sources.retry import RetryBudget
from stackgen.sources.web import HttpSession, failure, refusal

SERVICE = "https://api.osv.dev"
BATCH = 1000
MOST_PAGES = 200
TIMEOUT = 65.0
"""The service works on a batch for up to 35 s in silence, and its gateway gives up at 60 s."""

_CONNECTIONS = 8
_Query = dict[str, Any]


def ask_service(
    subjects: Iterable[AuditSubject], url: str = SERVICE, timeout: float = TIMEOUT
) -> OsvRecords:
    """Raises `UnavailableError` unless every question was answered in full.

    Versions are not asked about: the service would leave out the records that it cannot decide.
    """
    subjects = list(subjects)
    names = {name for each in subjects for name in (*each.packages, *each.likely)}
    homes = {home for each in subjects for home in (*each.repositories, *each.mirrors)}
    names |= {(GIT, spelling) for home in homes for spelling in _spellings(home)}
    queries: list[_Query] = [{"package": {"ecosystem": e, "name": n}} for e, n in sorted(names)]
    queries += [{"commit": c} for c in sorted({s.commit for s in subjects if len(s.commit) == 40})]
    coverage = {ecosystem: Coverage() for ecosystem, _ in names}
    records = OsvRecords(redact(url), is_live=True, coverage=coverage)
    try:
        with HttpSession(_CONNECTIONS, timeout) as session:
            client = _OsvClient(session, url.rstrip("/"))
            keys = set()
            for query, key in client.search(queries):
                keys.add(key)
                if "commit" in query:
                    records.by_commit.setdefault(query["commit"], set()).add(key)
            for key, content in by_host(sorted(keys), lambda _: url, client.record, _CONNECTIONS):
                records.add(parse_json(content, key), key)
    except (FetchError, InputError) as error:
        raise UnavailableError(
            f"OSV's service could not be asked, so nothing was checked: {error}\n"
            "    without a network, give a downloaded dump with --advisories"
        ) from None
    return records


def _spellings(repository: str) -> set[str]:
    """The service tells case apart. Its records have a forge's own spelling, or lower case."""
    name = name_in(GIT, repository)
    paths = {repository_path(repository), name[1], *tables.public_spellings(*name)}
    return {f"https://{path}" for path in paths}


class _OsvClient:
    def __init__(self, session: HttpSession, url: str) -> None:
        self.session, self.url = session, url

    def search(self, queries: list[_Query]) -> Iterator[tuple[_Query, str]]:
        """Each query with the id of each record that it finds, over all of its pages."""
        for _ in range(MOST_PAGES):
            unfinished = []
            for start in range(0, len(queries), BATCH):
                for query, keys, token in self._batch(queries[start : start + BATCH]):
                    yield from ((query, key) for key in keys)
                    if token:
                        unfinished.append(query | {"page_token": token})
            if not (queries := unfinished):
                return
        raise FetchError(SourceStatus.UNREACHABLE, self.url, f"more than {MOST_PAGES} pages")

    def record(self, key: str) -> bytes:
        return self._request("GET", f"/v1/vulns/{quote(key, safe='')}")

    def _batch(self, queries: list[_Query]) -> list[tuple[_Query, list[str], str]]:
        answer = self._request("POST", "/v1/querybatch", {"queries": queries})
        try:
            return [
                (
                    query,
                    [str(v["id"]) for v in each.get("vulns") or ()],
                    each.get("next_page_token"),
                )
                for query, each in zip(queries, json.loads(answer)["results"], strict=True)
            ]
        except (ValueError, KeyError, TypeError, AttributeError):
            detail = "the answer is not one result for each query"
            raise FetchError(SourceStatus.UNREACHABLE, self.url, detail) from None

    def _request(self, method: str, path: str, body: _Query | None = None) -> bytes:
        url, timeout = self.url + path, self.session.timeout

        def attempt() -> bytes:
            try:
                with self.session.request(
                    method, url, json=body, timeout=timeout, stream=True
                ) as got:
                    if got.status_code != 200:
                        raise refusal(url, got)
                    content: bytes = got.raw.read(LARGEST_RECORD + 1, decode_content=True)
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                raise failure(url, error, timeout) from None
            if len(content) > LARGEST_RECORD:
                detail = f"the answer is past the limit of {LARGEST_RECORD >> 20} MiB"
                raise FetchError(SourceStatus.UNREACHABLE, url, detail)
            return content

        return RetryBudget().retry(attempt)
