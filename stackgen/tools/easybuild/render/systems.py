"""The parameters of a build's system, with its options, variables and compiler flags."""

from typing import Any

from stackgen.errors import InputError
from stackgen.model.build import Build
from stackgen.model.machine import target_flags
from stackgen.tools.easybuild.render.commands import shell_word, shell_words

_FLAGS = {"c": "CFLAGS", "cxx": "CXXFLAGS", "fortran": "FFLAGS"}


def optimisation(build: Build) -> str:
    """The compiler flags for the build's target; empty where the site names none."""
    if not build.target or not build.recipe.compiled_languages:
        return ""
    try:
        return target_flags(build.target, build.compiler)
    except ValueError as error:
        raise InputError(f"{build.spec}: cannot aim at target {build.target}: {error}") from None


def system_parameters(build: Build, dependencies: set[str]) -> dict[str, Any]:
    """`dependencies` are the names of the easyconfig's own dependencies."""
    system = build.recipe.system
    if system.is_native:
        return {}
    options = " ".join(shell_words(build.steps.arguments, build))
    exports = _exports(build) if system.easybuild_steps else ""
    before_steps = {f"pre{step}opts": exports for step in system.easybuild_steps}
    return system.easybuild_parameters(build, options, dependencies) | before_steps


def _exports(build: Build) -> str:
    words = []
    # The system toolchain ignores `optarch`, and sets no flags of its own.
    if build.toolchain.is_system and (flags := optimisation(build)):
        names = [_FLAGS[language] for language in build.recipe.compiled_languages]
        words.append(" ".join(f'{name}="{flags} ${name}"' for name in names))
    words += [f"{name}={shell_word(value, build)}" for name, value in build.steps.env.items()]
    return "".join(f"export {word} && " for word in words)
