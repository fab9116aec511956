"""Starts next year's site from this year's: new toolchains, and the newest versions that fit."""

from stackgen.upkeep.release.moves import Move
from stackgen.upkeep.release.plan import Release, plan_release

__all__ = ["Move", "Release", "plan_release"]
