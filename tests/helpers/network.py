"""Fixtures for tests that download, which a `conftest.py` imports."""

import os

import pytest

from stackgen.sources import retry
from tests.helpers.server import Server


@pytest.fixture(autouse=True)
def plain_network(monkeypatch, tmp_path):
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
