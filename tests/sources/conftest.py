import json

import pytest
import yaml
from click.testing import CliRunner

from stackgen.cli import main
from stackgen.sources import Cache, Downloader, SourceRef, verify
from tests.helpers.archives import sha256
from tests.helpers.network import plain_network, server  # noqa: F401
from tests.helpers.server import Server


@pytest.fixture
def other_server():
    with Server() as other:
        yield other


@pytest.fixture
def net():
    with Downloader() as net:
        yield net


@pytest.fixture
def cache():
    return Cache()


@pytest.fixture
def spack_on_path(real_spack, monkeypatch):
    """The real Spack, as the one that `deploy` finds."""
    for name, value in real_spack.env.items():
        monkeypatch.setenv(name, value)
    return real_spack


@pytest.fixture
def check(cache):
    """Verify one source that is pinned to the given bytes, and return its result."""

    def check(*urls, pinned=None, timeout=15, **fields):
        ref = SourceRef("prims", "1.0", urls, sha256(pinned) if pinned else "", **fields)
        with Downloader(timeout=timeout) as net:
            [result] = verify([ref], net, cache)
        return result

    return check


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project, as the current folder."""
    project = ScratchProject(tmp_path / "project")
    monkeypatch.chdir(project.root)
    return project


class ScratchProject:
    def __init__(self, root):
        (root / "recipes").mkdir(parents=True, exist_ok=True)
        self.root = root

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def recipe(self, name, url="https://example.org/unused.tar.gz", pinned=None, **keys):
        """By default, a recipe whose version 1.0 is at `url` and is pinned to some bytes."""
        recipe = {
            "format": 1,
            "name": name,
            "homepage": "https://example.org",
            "description": "A library.",
            "source": {"url": url},
            "versions": {"1.0": {"sha256": sha256(pinned)} if pinned else {}},
            "build": {"system": "make"},
        }
        self.write(f"recipes/{name.lower()}/recipe.yaml", yaml.dump(recipe | keys, sort_keys=False))

    def site(self, *builds, name="default", **keys):
        self.write(f"site/{name}.yaml", yaml.dump({"format": 1, "builds": list(builds), **keys}))

    def run(self, *arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    def results(self, *arguments):
        """The exit code and the JSON rows of a command."""
        done = self.run(*arguments, "--format", "json")
        assert done.stdout, done.stderr
        return done.exit_code, json.loads(done.stdout)["results"]
