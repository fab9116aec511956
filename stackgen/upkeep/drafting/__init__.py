"""Drafts a recipe from a release archive, which is read and never run."""

from stackgen.upkeep.drafting.draft import RecipeDraft, draft_recipe, write_draft

__all__ = ["RecipeDraft", "draft_recipe", "write_draft"]
