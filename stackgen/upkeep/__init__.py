"""Drafts recipes and keeps them current. Each change is planned first, and written apart."""

from stackgen.editing import Edit, write_edits
from stackgen.upkeep.bump import Addition, Bump, plan_bump
from stackgen.upkeep.drafting import Draft, draft_recipe, write_draft
from stackgen.upkeep.groups import in_step_with
from stackgen.upkeep.outdated import Standing, find_outdated
from stackgen.upkeep.patches import PatchCheck
from stackgen.upkeep.pin import Pinning, Pins, plan_pins

__all__ = [
    "Addition",
    "Bump",
    "Draft",
    "Edit",
    "PatchCheck",
    "Pinning",
    "Pins",
    "Standing",
    "draft_recipe",
    "find_outdated",
    "in_step_with",
    "plan_bump",
    "plan_pins",
    "write_draft",
    "write_edits",
]
