"""How patches are applied: exactly, since with fuzz a hunk can land in code that looks alike."""

from stackgen.model.recipe import Recipe
from stackgen.model.spec import ALWAYS, Spec
from stackgen.model.text import Text
from stackgen.model.versions import VersionRange

EXACTLY = "--fuzz=0"
REMEDY = "refresh it, give it a `when`, or list the version in tolerate.fuzz"

APPLY = Text.of(
    f"""apply_patch() {{
  local file=$1 level=$2; shift 2
  if [ $level = any ]; then
    for level in 0 1 2 3 4 5; do patch -fs --dry-run -p$level -i "$file" >/dev/null && break; done
  fi
  patch -f "$@" -p$level -i "$file" && return
  echo patch: "error: ${{file##*/}} does not fit the source" >&2
  echo '{REMEDY}' >&2
  return 1
}}"""
)
"""A shell function that takes a patch, its level or `any`, and options for `patch`."""


def exact_versions(recipe: Recipe) -> Spec | None:
    """The condition under which patches must apply exactly; nothing if they never must."""
    versions = [each for each in recipe.versions if each not in recipe.tolerate.fuzz]
    if len(versions) == len(recipe.versions):
        return ALWAYS
    return Spec(versions=VersionRange.exactly(*versions)) if versions else None
