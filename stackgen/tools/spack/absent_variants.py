"""Finds out whether a solve failed for a variant that a recipe lacks.

Spack's own message does not say: it reports an internal error, or blames the compiler. So a copy
of the packages that has those variants is solved, and never built.
"""

from collections.abc import Mapping, Sequence

from stackgen.model.build import Stack
from stackgen.tools.spack.render.files import package_folder
from stackgen.tools.spack.render.shadowing import NEVER
from stackgen.tools.spack.render.spelling import class_name

REMEDY = "add the variant to the recipe, or keep it apart from Spack's own with a `spack.name`"
_CODE = """

def _is_absent(name, package={cls}):
    return all(str(when).strip() == "{never}" for when, _ in package.variant_definitions(name))


class {cls}({cls}):
    absent_variants = list(filter(_is_absent, {cls}.variant_names()))
    for absent in absent_variants:
        variant(absent, default="unasked", values=str, multi=True, description="Absent")
"""


def with_absent_variants(files: Mapping[str, bytes], stack: Stack) -> dict[str, bytes]:
    """Rendered files whose packages accept the variants of those that they shadow."""
    copy = dict(files)
    for package in stack.packages.values():
        if (file := f"{package_folder(package, stack.site)}/package.py") in copy:
            cls = class_name(package.recipe.name_in("spack"))
            copy[file] += _CODE.format(cls=cls, never=NEVER).encode()
    return copy


def explanation(asked: Sequence[str]) -> str:
    """`asked` is what `inquiry.absent_variants` found."""
    return f"Spack's own packages need a variant that a recipe lacks: {'; '.join(asked)}"
