"""What Spack can be told that a deploy could not honour."""

import re
from collections.abc import Iterator
from dataclasses import replace

from stackgen.errors import Problem
from stackgen.model.build import Stack
from stackgen.model.recipe import Recipe
from stackgen.systems import system_of
from stackgen.tools.spack.render.compilers import compiler_refusals
from stackgen.tools.spack.render.methods import BuildMethods
from stackgen.tools.spack.render.spelling import RecipeSpeller

_NO_BUILD = "would keep Spack from installing the build as its recipe says"
_OPTIONS = {
    **dict.fromkeys(("--fake", "--until", "--only", "--add", "--file"), _NO_BUILD),
    "--overwrite": "would change an installation that jobs may be using; change deploy.revision",
    "--no-checksum": "would let a source through that was not verified",
}
# Spack keeps one licence file beside its own code, and links the installation to it.
_LICENCE_FILES = re.compile(r"^\s*license_files *= *(?!\[\])", re.MULTILINE)


def refusals(stack: Stack, site_file: str) -> Iterator[Problem]:
    for index, option in enumerate(stack.site.deploy.spack_options):
        if (name := option.partition("=")[0]) in _OPTIONS:
            path = ("deploy", "spack_options", index)
            yield Problem(f"{name} {_OPTIONS[name]}", site_file, path)
    yield from (replace(each, file=site_file) for each in compiler_refusals(stack))
    for build in stack.of_recipes.for_tool("spack"):
        section, name = build.recipe.spack, build.recipe.name_in("spack")
        if _needs_itself(build.recipe, stack):
            yield Problem(
                f"Spack would need {name} to build {name}",
                build.package.file,
                ("build", "system"),
                "give it another `spack.name`, or leave it to EasyBuild with `spack.skip`",
            )
        if section and (
            section.attributes.get("license_files") or _LICENCE_FILES.search(section.code)
        ):
            yield Problem(
                f"{build.name}: license_files has Spack open an editor, and link the installation "
                "to a file outside the tree, which no licence group protects",
                build.package.file,
                ("spack",),
                "copy the licence in a step after the install, or name it in `module.env`",
            )


def _needs_itself(recipe: Recipe, stack: Stack) -> bool:
    """Spack cannot load such a package, even if the dependency's condition never holds."""
    name, system = recipe.name_in("spack"), system_of(recipe.build)
    if recipe.spack and recipe.spack.bases:
        return False
    return name in system.rules.tools or (
        name in system.spack_base_needs and BuildMethods(RecipeSpeller(recipe, stack)).keeps_base
    )
