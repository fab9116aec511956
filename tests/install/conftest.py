import pytest

from tests.helpers.lab import Lab


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "the, cáche"
    monkeypatch.setenv("STACKGEN_CACHE", str(folder))
    return folder


@pytest.fixture
def lab(tmp_path, cache):
    return Lab(tmp_path, cache)
