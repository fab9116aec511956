import pytest

from tests.deploy.cluster import open_cluster
from tests.deploy.quick import QuickTree
from tests.deploy.quick_builder import use_quick_builder
from tests.deploy.slurm import Slurm
from tests.helpers.tools import SPACKS, Spack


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
    use_quick_builder(monkeypatch.setattr)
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
