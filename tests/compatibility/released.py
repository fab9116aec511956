"""The releases, taken from git history, and what they write.

A `conftest.py` imports the fixtures. All are driven through the command line alone.
"""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest

from tests.deploy.cluster import Cluster, folder_for_all_users, open_cluster
from tests.deploy.node import finish
from tests.helpers.tools import spack_roots, spack_version

EARLY, LATE = "dd3f425", "3f34f1e"
"""The commits that wrote the two forms of format 1."""
REPOSITORY = Path(__file__).parent.parent.parent

INSTALLERS = [
    pytest.param(None, id="easybuild"),
    *(
        pytest.param(root, id=f"spack-{spack_version(root)}", marks=pytest.mark.long)
        for root in spack_roots()
        # The releases cannot deploy with a later one.
        if spack_version(root).startswith(("0.", "1.0", "1.1"))
    ),
]


@dataclass(frozen=True)
class Release:
    """The stackgen whose code is in `root`."""

    root: Path
    commit: str = ""

    def python(self, *arguments, code=0, cwd=None, cache=None):
        """Run Python with this stackgen. It must end with `code`; any, for None."""
        env = {name: value for name, value in os.environ.items() if name != "STACKGEN_MIRROR"}
        env |= {"PYTHONPATH": str(self.root), "no_proxy": "127.0.0.1"}
        if cache:
            env["STACKGEN_CACHE"] = str(cache)
        argv = [sys.executable, "-P", *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return finish(subprocess.Popen(argv, env=env, cwd=cwd, text=True, **pipes), code)

    def run(self, *arguments, **how):
        """Run the `stackgen` command."""
        return self.python("-m", "stackgen", *arguments, **how)


TODAY = Release(REPOSITORY)


class ReleasedCluster(Cluster):
    """A cluster whose commands are today's, or a release's with `released=True`."""

    def __init__(self, node, release):
        super().__init__(node)
        self.release = release

    def start(self, *arguments, released=False, env=None, **how):
        code = {"PYTHONPATH": self.release.root} if released else {}
        return super().start(*arguments, env=code | (env or {}), **how)

    def save(self):
        """Keep a copy of the tree, the project and the admin's cache."""
        for number, folder in enumerate(self._state()):
            subprocess.run(["cp", "-a", folder, self.folder / f"saved-{number}"], check=True)

    def restore(self):
        """Put the copy back in the same place, since a tree holds absolute paths."""
        for number, folder in enumerate(self._state()):
            shutil.rmtree(folder)
            subprocess.run(["cp", "-a", self.folder / f"saved-{number}", folder], check=True)

    def _state(self):
        cache = self.node.home("alice") / ".cache"
        return [self.prefix.parent, self.project.root, self.signals, cache]


@pytest.fixture(scope="session", params=[EARLY, LATE])
def released(request):
    """Each release: `released.run("render", ...)`."""
    git, commit = ["git", "-C", REPOSITORY], request.param
    if not shutil.which("git") or subprocess.run([*git, "cat-file", "-e", commit]).returncode:
        pytest.skip(f"{commit} is not in the history here; in a shallow clone, fetch --unshallow")
    archive = subprocess.run([*git, "archive", commit], stdout=subprocess.PIPE, check=True).stdout
    with folder_for_all_users("released-") as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
        release = Release(folder, commit)
        imported = release.python("-c", "import stackgen; print(stackgen.__file__)").stdout
        assert imported.startswith(str(folder))
        yield release


@pytest.fixture
def released_cluster(released):
    """An empty cluster, for a test that has a release deploy a site of its own."""
    with open_cluster(kind=partial(ReleasedCluster, release=released)) as cluster:
        yield cluster


@pytest.fixture(scope="session", params=INSTALLERS)
def deployed_once(request, released):
    """What `released_tree` restores. Tests ask for that one."""
    with open_cluster(request.param, partial(ReleasedCluster, release=released)) as cluster:
        cluster.tally()
        if request.param and released.commit == EARLY:
            # That release's Spack module would lose it, and so would not be up to date.
            recipe = cluster.project.root / "recipes/tally/recipe.yaml"
            recipe.write_text(recipe.read_text().replace('"$HOME" \\ ', '"$HOME"  '))
        # Each build leaves a line, so that tests can count builds.
        for name, needs in (("base", None), ("top", "base")):
            cluster.program(name, needs=needs, build=f"echo {name} >> {cluster.signals}/built")
        legacy = request.param and spack_version(request.param).startswith("0.")
        cluster.site("tally", "top", spack={"version": "0.23" if legacy else "1"})
        cluster.first_deploy = cluster.run("deploy", "--format=json", released=True)
        cluster.save()
        yield cluster


@pytest.fixture
def released_tree(deployed_once):
    """A cluster where a release has deployed `tally`, `base`, and `top`, which needs it.

    There is one for each tool. A test may change the tree and the project: both are put back.
    """
    yield deployed_once
    deployed_once.restore()
