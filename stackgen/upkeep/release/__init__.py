"""Starts next year's site from this year's: new toolchains, and the newest versions that fit."""

from stackgen.upkeep.release.moves import ReleaseMove
from stackgen.upkeep.release.plan import SiteRelease, plan_release

__all__ = ["ReleaseMove", "SiteRelease", "plan_release"]
