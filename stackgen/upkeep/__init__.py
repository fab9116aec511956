"""Drafts recipes and keeps them current. Each change is planned first, and written apart."""

from stackgen.editing import FileEdit, write_edits
from stackgen.upkeep.bump import BumpPlan, RecipeBump, plan_bump
from stackgen.upkeep.drafting import RecipeDraft, draft_recipe, write_draft
from stackgen.upkeep.groups import in_step_with
from stackgen.upkeep.outdated import UpstreamStatus, find_outdated
from stackgen.upkeep.patches import PatchCheck
from stackgen.upkeep.pin import PinPlan, SourcePinning, plan_pins

__all__ = [
    "BumpPlan",
    "FileEdit",
    "PatchCheck",
    "PinPlan",
    "RecipeBump",
    "RecipeDraft",
    "SourcePinning",
    "UpstreamStatus",
    "draft_recipe",
    "find_outdated",
    "in_step_with",
    "plan_bump",
    "plan_pins",
    "write_draft",
    "write_edits",
]
