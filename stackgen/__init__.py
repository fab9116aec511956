"""One package model for EasyBuild and Spack. `docs/reference/api.md` describes the names here.

They are imported on first use, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

from stackgen.version import __version__ as __version__

if TYPE_CHECKING:
    from stackgen.errors import InputError, Problem, StackgenError, UnavailableError
    from stackgen.loading import Project, parse_recipe, parse_site
    from stackgen.model import Build, Package, Recipe, Site, Spec, Stack, Version
    from stackgen.projects import load

__all__ = [
    "Build",
    "InputError",
    "Package",
    "Problem",
    "Project",
    "Recipe",
    "Site",
    "Spec",
    "Stack",
    "StackgenError",
    "UnavailableError",
    "Version",
    "load",
    "parse_recipe",
    "parse_site",
]


def __getattr__(name: str) -> Any:
    for part in ("errors", "model", "projects", "loading") if name in __all__ else ():
        if hasattr(module := importlib.import_module(f"{__name__}.{part}"), name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
