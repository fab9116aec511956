import json
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.catalog.sample import keep_sample_results, write_sample
from tests.helpers.projects import Workspace
from tests.helpers.server import Server

_PATIENCE = 60_000


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("STACKGEN_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def out(tmp_path):
    return tmp_path / "the catalogue é"


@pytest.fixture
def publish(workspace, out):
    """Write the workspace's catalogue, and return its JSON entries by package."""

    def publish(*arguments):
        result = workspace.run("catalog", "--out", out, *arguments)
        assert result.exit_code == 0, result.output
        packages = json.loads((out / "index.json").read_bytes())["packages"]
        return {entry["package"]: entry for entry in packages}

    return publish


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The folder of the sample's catalogue, with its results."""
    folder = tmp_path_factory.mktemp("sample")
    workspace = Workspace(folder / "project")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STACKGEN_CACHE", str(folder / "cache"))
        write_sample(workspace)
        keep_sample_results(workspace)
        assert workspace.run("catalog", "--out", folder / "web pages").exit_code == 0
    return folder / "web pages"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=_PATIENCE)
    with sync_playwright() as playwright:
        # Nothing but the tests' own servers can be reached.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[rules, "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Open a file or a URL. The test fails on a script's error, or a request that goes wrong."""
    contexts, faults = [], []

    def visit(place, query="", **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(_PATIENCE)
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
        local = ("file:", "data:", "http://127.0.0.1:")
        page.on("request", lambda asked: asked.url.startswith(local) or faults.append(asked.url))
        page.goto((place if isinstance(place, str) else place.as_uri()) + query)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
