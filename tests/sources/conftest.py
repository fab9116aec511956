import os

import pytest

from stackgen.sources import Cache, Downloader, SourceRef, retry, verify
from tests.support.archives import sha256
from tests.support.server import Server


@pytest.fixture(autouse=True)
def _plain_network(monkeypatch, tmp_path):
    """No mirror, proxy or cache of the machine's, and hardly a pause before a retry."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name == "STACKGEN_MIRROR":
            monkeypatch.delenv(name)
    monkeypatch.setenv("STACKGEN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(retry, "_BACKOFF", (0.001,) * 3)


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def other_server():
    with Server() as server:
        yield server


@pytest.fixture
def net():
    with Downloader() as net:
        yield net


@pytest.fixture
def cache():
    return Cache()


@pytest.fixture
def check(cache):
    """Verify one source that is pinned to the given bytes, and return its result."""

    def check(*urls, pinned=None, timeout=15, **fields):
        ref = SourceRef("prims", "1.0", urls, sha256(pinned) if pinned else "", **fields)
        with Downloader(timeout=timeout) as net:
            [result] = verify([ref], net, cache)
        return result

    return check
