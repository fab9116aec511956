import os
import re

import pytest
from hypothesis import settings

from tests.helpers.projects import Workspace
from tests.helpers.tools import SPACKS, EasyBuild, Spack

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time at which they were made, and parallel workers need equal ids."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With STACKGEN_TEST_EXPECTED_SKIPS set, a skip whose reason does not match it is a failure."""
    report = yield
    expected = os.environ.get("STACKGEN_TEST_EXPECTED_SKIPS")
    is_checked = expected and report.skipped and not hasattr(report, "wasxfail")
    if is_checked and not re.search(expected, reason := report.longrepr[-1]):
        report.outcome, report.longrepr = "failed", f"this skip was not expected: {reason}"
    return report


@pytest.fixture(autouse=True, scope="session")
def _nothing_of_the_users(tmp_path_factory):
    """`doctor` and `init` ask Docker and Slurm, which must not be this machine's own."""
    folder = tmp_path_factory.mktemp("machine")
    (folder / "slurm.conf").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", f"unix://{folder}/docker.sock")
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        patch.setenv("STACKGEN_CACHE", str(folder / "cache"))
        yield


@pytest.fixture
def workspace(tmp_path):
    """An empty project, in a folder whose name is awkward on purpose."""
    return Workspace(tmp_path / "my projéct")


@pytest.fixture
def real_easybuild(tmp_path):
    return EasyBuild(tmp_path / "eb")


@pytest.fixture(params=SPACKS)
def real_spack(request, tmp_path):
    return Spack(request.param, tmp_path)
