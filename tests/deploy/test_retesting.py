import pytest

from stackgen.building.smoke import SmokeCase, SmokeResult
from stackgen.install.checks import judge


@pytest.mark.parametrize(
    ("before", "now", "has_gpu", "require_gpu", "status"),
    [
        ("ran-on-gpu", "ran-on-gpu", True, True, "passed"),
        ("compiled", "ran-on-gpu", True, False, "passed"),
        ("compiled", "compiled", False, False, "passed"),
        ("compiled", "compiled", False, True, "failed"),
        ("ran-on-gpu", "ran-on-cpu", True, False, "failed"),
        ("ran-on-gpu", "compiled", False, False, "skipped"),
        ("ran-on-gpu", "failed", False, False, "failed"),
        ("compiled", "not-run", False, False, "failed"),
    ],
)
def test_a_test_must_get_as_far_as_when_it_was_deployed(before, now, has_gpu, require_gpu, status):
    before, now = ([SmokeResult(name="scan", verdict=each)] for each in (before, now))
    cases = [SmokeCase(name="scan", device="cuda")]
    found, why, _ = judge(cases, now, require_gpu=require_gpu, before=before, has_gpu=has_gpu)
    assert (found, bool(why)) == (status, status != "passed")
