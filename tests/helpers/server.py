"""A real HTTP server on the loopback address, which behaves as well or as badly as a test says."""

import os
import ssl
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote


@dataclass
class Reply:
    body: bytes | Path = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    """Seconds before the first byte."""
    cut_at: int | None = None
    """Send only this much of the body, and then close the connection."""
    hang: bool = False
    """With `cut_at`: keep the connection open, and say no more."""
    drip: float = 0
    """Seconds between the bytes of the body."""
    announce_length: bool = True


STALL = Reply(delay=3600)


def redirect(location):
    return Reply(status=302, headers={"Location": location})


@dataclass
class Request:
    path: str
    headers: Message


class Server:
    """Use as a context manager. As a proxy, it serves whole URLs in place of paths."""

    def __init__(self, certificate: Path | None = None):
        self.routes: dict[str, list[bytes | Path | Reply | Callable]] = {}
        self.requests: list[Request] = []
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._http = _Http(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self._http.socket = context.wrap_socket(self._http.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._http.server_port}"

    def serve(self, path, *replies):
        """Answer `path` with each reply in turn, and then with the last. Returns its URL.

        A reply is bytes, a file, a `Reply`, or a function from a `Request` to one of those.
        """
        self.routes[path] = list(replies)
        return self.url + path

    def serve_folder(self, folder: Path):
        for path in folder.rglob("*"):
            if path.is_file():
                self.serve(f"/{path.relative_to(folder)}", path)
        return self.url

    @property
    def paths(self):
        """What was asked for, in order."""
        return [request.path for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            replies = self.routes.get(unquote(request.path), [Reply(b"no such file", 404)])
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        reply = reply(request) if callable(reply) else reply
        reply = reply if isinstance(reply, Reply) else Reply(reply)
        self._closing.wait(reply.delay)
        with self._lock:
            self._at_once -= 1
        return reply


def make_certificate(folder: Path) -> Path:
    """A self-signed certificate for the loopback address, with its key beside it."""
    certificate = folder / "loopback.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = ["-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"]
    files = ["-out", certificate, "-keyout", certificate.with_suffix(".key")]
    subprocess.run(["openssl", *options.split(), *names, *files], check=True, capture_output=True)
    return certificate


def closed_url():
    """The URL of a server that has just stopped."""
    with Server() as server:
        return server.url


class _Http(ThreadingHTTPServer):
    request_queue_size = 128

    def server_bind(self):
        # The base class also looks up the machine's name, which can be slow.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # Clients hang up on purpose.
            super().handle()

    def do_GET(self):
        owner = self.server.owner
        reply = owner._reply_to(Request(self.path, self.headers))
        body = reply.body
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if reply.announce_length:
            size = os.path.getsize(body) if isinstance(body, Path) else len(body)
            self.send_header("Content-Length", str(size))
        self.close_connection |= reply.cut_at is not None or not reply.announce_length
        self.end_headers()
        if self.command == "HEAD":
            return
        if isinstance(body, Path):
            with body.open("rb") as file:
                self.connection.sendfile(file, count=reply.cut_at)
        elif reply.drip:
            for index in range(len(body)):
                self.wfile.write(body[index : index + 1])
                if owner._closing.wait(reply.drip):
                    break
        else:
            self.wfile.write(body[: reply.cut_at])
        if reply.hang:
            owner._closing.wait()

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
