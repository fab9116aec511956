"""How each build system becomes a generic easyblock and its parameters."""

import posixpath
from typing import Any

from stackgen.errors import InputError
from stackgen.model.build import Build
from stackgen.model.machine import target_flags
from stackgen.model.options import Copy
from stackgen.tools.easybuild.render.commands import shell_word, shell_words
from stackgen.tools.easybuild.render.syntax import Constant, literal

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
    settings = build.recipe.build
    options = " ".join(shell_words(build.steps.arguments, build))
    targets = " ".join(settings.targets)
    install = "make " + " ".join(settings.install_targets)
    install_cmd = {"install_cmd": install} if install != "make install" else {}
    parameters: dict[str, Any]
    match settings.system:
        case "cmake":
            parameters = {"easyblock": "CMakeMake", "configopts": options}
        case "autotools":
            parameters = {"easyblock": "ConfigureMake", "configopts": options, "buildopts": targets}
            parameters |= install_cmd
        case "make":
            parameters = {"easyblock": "ConfigureMake", "skipsteps": ["configure"]}
            parameters |= {"buildopts": f"{options} {targets}".strip(), **install_cmd}
            parameters["installopts"] = options
        case "meson":
            parameters = _meson(options, dependencies)
        case "python":
            parameters = _python(build, options, dependencies)
        case "copy":
            return _copy(build.steps.copies) if settings.copies else {"easyblock": "Tarball"}
        case _:
            return {}
    steps = {"make": ("build", "install"), "python": ("install",)}
    exports = _exports(build)
    for step in steps.get(settings.system, ("config", "build", "install")):
        parameters[f"pre{step}opts"] = exports
    return parameters


def _exports(build: Build) -> str:
    words = []
    # The system toolchain ignores `optarch`, and sets no flags of its own.
    if build.toolchain.is_system and (flags := optimisation(build)):
        names = [_FLAGS[language] for language in build.recipe.compiled_languages]
        words.append(" ".join(f'{name}="{flags} ${name}"' for name in names))
    words += [f"{name}={shell_word(value, build)}" for name, value in build.steps.env.items()]
    return "".join(f"export {word} && " for word in words)


def _meson(options: str, dependencies: set[str]) -> dict[str, Any]:
    if {"Meson", "Ninja"} <= dependencies:
        return {"easyblock": "MesonNinja", "configopts": options}
    # MesonNinja insists on EasyBuild's own modules of both tools.
    return {
        "easyblock": "ConfigureMake",
        "configure_cmd": "meson setup easybuild_obj --libdir=lib --buildtype=release",
        "configopts": options,
        "build_cmd": "ninja -C easybuild_obj",
        "install_cmd": "ninja -C easybuild_obj install",
    }


def _python(build: Build, options: str, dependencies: set[str]) -> dict[str, Any]:
    parameters: dict[str, Any] = {"easyblock": "PythonPackage", "installopts": options}
    if "Python" not in dependencies:
        # `pip check` would judge all the other packages of a Python that is not EasyBuild's.
        parameters["sanity_pip_check"] = False
        if not any(link.provided and link.provided.module for link in build.links):
            parameters["allow_system_deps"] = [("Python", Constant("SYS_PYTHON_VERSION"))]
    # The recipe's sanity section says what to check; the module's name is only a guess.
    return parameters | {"options": {"modulename": False}}


def _copy(copies: tuple[Copy, ...]) -> dict[str, Any]:
    entries: list[str | tuple[list[str], str]] = []
    for copy in copies:
        source = literal(posixpath.normpath(copy.dir or copy.files or ""))
        destination = literal(posixpath.normpath(copy.destination))
        if copy.dir and source == destination and "/" not in source and source != ".":
            entries.append(source)
        else:
            entries.append(([f"{source}/*" if copy.dir else source], destination))
    return {"easyblock": "MakeCp", "skipsteps": ["build"], "files_to_copy": entries}
