import json

import pytest

from tests.helpers.git import Repository
from tests.helpers.network import plain_network, server  # noqa: F401


@pytest.fixture
def tagged(tmp_path):
    """Makes a repository with a commit for each tag."""

    def tagged(*tags, name="prims"):
        repo = Repository(tmp_path / f"{name}.git")
        repo.commit({"README": name})
        for number, tag in enumerate(tags):
            repo.tag(tag, annotated=bool(number % 2))
        return repo

    return tagged


@pytest.fixture
def rows(workspace):
    """Runs a command, and gives its exit code and its JSON rows."""

    def rows(*arguments):
        done = workspace.run(*arguments, "--format", "json")
        assert done.stdout, done.stderr
        return done.exit_code, json.loads(done.stdout)["results"]

    return rows
