import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.deploy.cluster import Cluster
from tests.deploy.node import Node
from tests.deploy.quick import QuickTree, make_quick_installer
from tests.deploy.slurm import Slurm
from tests.support.tools import SPACKS, Spack


@contextmanager
def open_cluster():
    # Not under `tmp_path`, which only its owner can enter.
    folder, umask = Path(tempfile.mkdtemp(prefix="cluster-")), os.umask(0o022)
    try:
        folder.chmod(0o755)
        node = Node(folder)
        try:
            yield Cluster(node)
        finally:
            node.close()
    finally:
        os.umask(umask)
        shutil.rmtree(folder)


@pytest.fixture
def cluster():
    with open_cluster() as made:
        yield made


@pytest.fixture(params=["easybuild", *SPACKS])
def each_tool(request, cluster, tmp_path):
    """Has `cluster` deploy with the real EasyBuild, and then with each real Spack."""
    if request.param != "easybuild":
        cluster.use_spack(Spack(request.param, tmp_path))
    return cluster.tool


@pytest.fixture
def quick(tmp_path, monkeypatch):
    monkeypatch.setattr("stackgen.deploy.plan.make_installer", make_quick_installer)
    monkeypatch.setenv("STACKGEN_CACHE", str(tmp_path / "cache"))
    return QuickTree(tmp_path)


@pytest.fixture
def stack(quick):
    """`top` on `base`, and `other`, all in their first edition and deployed."""
    quick.package("base")
    quick.package("top", 1, "base")
    quick.package("other")
    quick.site("top", "other")
    quick.run("deploy")
    return quick


@pytest.fixture
def slurm(cluster):
    started = Slurm(cluster)
    yield started
    started.stop()


@pytest.fixture(scope="module")
def shared_cluster():
    """For tests that change nothing."""
    with open_cluster() as made:
        yield made
