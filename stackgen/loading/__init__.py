"""Reads recipes and sites from disk, and says where a problem is."""

from stackgen.loading.folder import RECIPE_FILE, load_package
from stackgen.loading.locate import locate
from stackgen.loading.project import Project
from stackgen.loading.validation import parse_recipe, parse_site

__all__ = ["RECIPE_FILE", "Project", "load_package", "locate", "parse_recipe", "parse_site"]
