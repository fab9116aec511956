"""HTTP(S) requests: redirects, credentials, proxies, and what each failure means."""

import os
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import mktime_tz, parsedate_tz
from http.client import responses
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from requests.auth import HTTPBasicAuth

from stackgen.sources.results import FetchError, SourceStatus
from stackgen.sources.retry import TransientError
from stackgen.sources.urls import host_of, server_of
from stackgen.version import __version__

_MOST_REDIRECTS = 20
_MOST_HOSTS = 100
_SMALL_BODY = 1 << 16
_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
_WORTH_A_RETRY = (408, 425, 429)


class HttpSession(requests.Session):
    """Connections that threads share, at most `connections` of them to one host."""

    def __init__(self, connections: int, timeout: float) -> None:
        super().__init__()
        self.connections = connections
        self.timeout = timeout
        self.verify = next(filter(None, map(os.environ.get, _CA_VARIABLES)), True)
        self.headers["User-Agent"] = f"stackgen/{__version__}"
        self.headers["Accept-Encoding"] = "identity"
        adapter = HTTPAdapter(_MOST_HOSTS, pool_maxsize=connections)
        self.mount("http://", adapter)
        self.mount("https://", adapter)
        self._settings: dict[str, Any] = {}
        self._turns: dict[str, threading.Semaphore] = {}

    def get_redirect_target(self, resp: requests.Response) -> None:
        # requests would read a redirect's body with no limit, and keep the first host's proxy.
        return None

    def turn(self, url: str) -> threading.Semaphore:
        """What to hold while talking to the URL's host, by any protocol."""
        host = host_of(url)
        if host not in self._turns:
            self._turns.setdefault(host, threading.Semaphore(self.connections))
        return self._turns[host]

    @contextmanager
    def open(self, url: str) -> Iterator[tuple[str, requests.Response]]:
        """Where `url` leads, and the unread 200 response there. Any failure is a `FetchError`."""
        target, credentials = url, None
        try:
            for _ in range(_MOST_REDIRECTS + 1):
                with _usable(url, target):
                    if any(typed := requests.utils.get_auth_from_url(target)):
                        credentials = HTTPBasicAuth(typed[0].encode(), typed[1].encode())
                    request = self.prepare_request(
                        requests.Request("GET", target, auth=credentials)
                    )
                with self.turn(target), self._send(url, request) as response:
                    if response.status_code == 200:
                        yield target, response
                        return
                    _discard(response)
                if not response.is_redirect:
                    raise refusal(url, response)
                location = response.headers["Location"].encode("latin-1").decode(errors="replace")
                with _usable(url, location):
                    previous, target = target, urljoin(target, location)
                    if self.should_strip_auth(previous, target):  # type: ignore[no-untyped-call]
                        credentials = None
                if urlsplit(target).scheme not in ("http", "https"):
                    raise FetchError(
                        SourceStatus.UNREACHABLE, url, f"redirects off the web, to {target}"
                    )
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise failure(url, error, self.timeout) from None
        raise FetchError(SourceStatus.UNREACHABLE, url, f"more than {_MOST_REDIRECTS} redirects")

    def _send(self, url: str, request: requests.PreparedRequest) -> requests.Response:
        server = server_of(str(request.url))
        if server not in self._settings:
            # Reading the proxy variables takes longer than all the rest of a request.
            self._settings[server] = self.merge_environment_settings(server, {}, True, None, None)
        try:
            return self.send(request, timeout=self.timeout, **self._settings[server])
        except (OSError, ValueError) as error:
            if isinstance(error, requests.ConnectionError | requests.Timeout):
                raise
            # The environment names a CA bundle that is not there, or a proxy that cannot be one.
            raise FetchError(SourceStatus.UNREACHABLE, url, str(error)) from None


@contextmanager
def _usable(url: str, target: str) -> Iterator[None]:
    try:
        yield
    except ValueError:
        raise FetchError(SourceStatus.UNREACHABLE, url, f"not a usable URL: {target}") from None


def _discard(response: requests.Response) -> None:
    """Read a body that is known to be short, so that its connection can be used again."""
    length = response.raw.length_remaining
    if length is not None and length < _SMALL_BODY:
        response.raw.drain_conn()


def refusal(url: str, response: requests.Response) -> FetchError:
    """What a response other than 200 means."""
    code = response.status_code
    detail = f"HTTP {code} {responses.get(code, '')}".rstrip()
    retry_after = _seconds(response.headers.get("Retry-After", ""))
    if code in (404, 410):
        return FetchError(SourceStatus.MISSING, url, detail)
    if code in _WORTH_A_RETRY or code >= 500:
        return TransientError(url, detail, retry_after=retry_after)
    return FetchError(
        SourceStatus.REFUSED if code >= 400 else SourceStatus.UNREACHABLE, url, detail
    )


def _seconds(retry_after: str) -> float | None:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    try:
        date = parsedate_tz(retry_after)
        return max(0.0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None


def failure(url: str, error: BaseException, timeout: float) -> FetchError:
    """The error at the bottom of requests' and urllib3's wrappers, in a user's words."""
    through = "the proxy: " if isinstance(error, requests.exceptions.ProxyError) else ""
    broke_off = isinstance(error, urllib3.exceptions.ProtocolError)
    answered = not isinstance(error, requests.ConnectionError | requests.Timeout) or isinstance(
        error.args[0], urllib3.exceptions.ProtocolError
    )
    while cause := error.__cause__ or error.__context__:
        if isinstance(error, OSError) and error.errno:
            break
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):
        detail = f"certificate not trusted ({error.verify_message}); SSL_CERT_FILE names your CAs"
        return FetchError(SourceStatus.UNREACHABLE, url, through + detail)
    if isinstance(error, TimeoutError):
        detail = f"{through}no answer for {timeout:g} s"
        return TransientError(url, detail, answered=answered, stalled=timeout)
    if broke_off:
        return TransientError(url, "the download was cut off")
    detail = through + str(getattr(error, "strerror", None) or error)
    return TransientError(url, detail, answered=answered)
