"""Smoke tests, with verdicts that come from what a test was seen to do."""

from stackgen.install.smoke.cases import SmokeCase, SmokeResult, Verdict, short_of_gpu
from stackgen.install.smoke.runner import processor, run_smoke

__all__ = ["SmokeCase", "SmokeResult", "Verdict", "processor", "run_smoke", "short_of_gpu"]
