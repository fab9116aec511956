"""Smoke tests, with verdicts that come from what a test was seen to do."""

from stackgen.building.smoke.cases import SmokeCase, SmokeResult, SmokeVerdict
from stackgen.building.smoke.runner import processor, run_smoke

__all__ = ["SmokeCase", "SmokeResult", "SmokeVerdict", "processor", "run_smoke"]
