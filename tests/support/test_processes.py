"""A command that is stopped leaves nothing running."""

import uuid

import pytest

from stackgen.support.processes import Launch, TimedOutError, supervise
from tests.deploy.node import wait_until
from tests.helpers.lab import processes_with


def test_a_child_in_a_process_group_of_its_own_is_stopped_too(tmp_path):
    forever = f"9999.{uuid.uuid4().int % 10**12}"
    script = f"set -m; (trap '' TERM; echo started; exec sleep {forever}) & wait"
    with (tmp_path / "log").open("wb") as log, pytest.raises(TimedOutError):
        supervise(Launch(["bash", "-c", script]), log, timeout=2)
    assert (tmp_path / "log").read_text().startswith("started\n")
    wait_until(lambda: not processes_with(forever))
