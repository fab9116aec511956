"""Drafts a recipe from a release archive, which is read and never run."""

from stackgen.upkeep.drafting.draft import Draft, draft_recipe, write_draft

__all__ = ["Draft", "draft_recipe", "write_draft"]
