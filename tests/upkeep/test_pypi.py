import sys

import pytest

from stackgen.upkeep.pypi import pypi_project


@pytest.fixture
def public(monkeypatch):
    """pip's own names for PyPI's hosts. After that, there is no pip, as in uv's environments."""
    found = pytest.importorskip("pip._internal.models.index").PyPI
    for name in [name for name in sys.modules if name.partition(".")[0] == "pip"]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delenv("PIP_INDEX_URL", raising=False)
    return found


def index_of(host):
    return pypi_project(f"https://{host}/packages/source/P/P.Q/P.Q-1.zip").index


def test_the_index_is_known_without_pip(public, monkeypatch):
    assert index_of(public.file_storage_domain) == f"{public.simple_url}/p-q/"
    monkeypatch.setenv("PIP_INDEX_URL", "https://example.org/ours/")
    assert index_of(public.file_storage_domain) == "https://example.org/ours/p-q/"


@pytest.mark.parametrize("host", ["files.example.org", "www.python.example.org"])
def test_another_server_has_its_own_index(host):
    assert index_of(host) == f"https://{host}/simple/p-q/"
