"""The parameters of one build's easyconfig, as values."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.model.build import Build, ResolvedDependency
from stackgen.model.consistency import texts_in
from stackgen.model.site import Site
from stackgen.model.text import Text
from stackgen.model.tools import (
    EasyBuildBuild,
    EasyBuildDependency,
    EasyBuildRecipe,
    EasyBuildVersion,
    Toolchain,
)
from stackgen.support.easyconfig_syntax import EXTERNAL_MODULE, SYSTEM, literal
from stackgen.systems import system_of
from stackgen.tools import module_text
from stackgen.tools.easybuild.render.commands import module_pieces, module_value, shell_code
from stackgen.tools.easybuild.render.guards import exact_patch
from stackgen.tools.easybuild.render.os_prefixes import with_prefixes
from stackgen.tools.easybuild.render.sources import source_parameters
from stackgen.tools.easybuild.render.systems import architectures, runs_script, system_parameters
from stackgen.tools.easybuild.render.toolchain_options import exports
from stackgen.tools.module_help import for_easybuild

Dependency = tuple[Any, ...]

ADDED_TO = {
    *("toolchainopts", "preconfigopts", "prebuildopts", "preinstallopts", "postinstallcmds"),
    *("modextravars", "modextrapaths", "modluafooter", "modtclfooter"),
}
CUDA_PLUGINS = {"UCX-CUDA": "UCX", "UCC-CUDA": "UCC"}
"""What `+cuda` adds to these libraries is a module of its own to EasyBuild."""
_OWN_CONFIGURE = ("easyblock", "configure_cmd", "configopts")
_UNQUOTED_IN_PATHS = re.compile(r"[\s$\[\];]")


def easyconfig_parameters(build: Build, site: Site, guarded: bool = True) -> dict[str, Any]:
    """What the easyconfig sets, with EasyBuild's templates still in the texts.

    Unless it is `guarded`, an easyblock builds it with none of stackgen's own checks.
    """
    recipe, toolchain = build.recipe, build.toolchain
    build_only, at_run_time = _dependencies(build)
    if toolchain.is_system and not build.is_pinned and recipe.compiled_languages:
        compiler = site.provided_compiler(build.compiler)
        if compiler and compiler.module and (compiler.module, EXTERNAL_MODULE) not in at_run_time:
            at_run_time.insert(0, (compiler.module, EXTERNAL_MODULE))
    parameters: dict[str, Any] = {
        "name": recipe.name_in("easybuild"),
        "version": recipe.version_in("easybuild", build.version),
        "versionsuffix": build.suffix,
        "homepage": literal(for_easybuild(recipe.homepage)),
        "description": literal(for_easybuild(recipe.description)),
        "whatis": _whatis(build),
        "docurls": [literal(url) for url in recipe.docs],
        "toolchain": SYSTEM
        if toolchain.is_system
        else {"name": toolchain.name, "version": toolchain.version},
        "builddependencies": build_only,
        "dependencies": at_run_time,
        "moduleclass": recipe.module.category,
    }
    parameters |= _sanity(build) | _module(build)
    names = {dependency[0] for dependency in build_only + at_run_time}
    if not omits_build(build):
        building = _building(build, site, names, guarded)
        paths = building.pop("modextrapaths", {})
        for name, own in parameters["modextrapaths"].items():
            more = [own] if isinstance(own, str) else own
            paths[name] = list(dict.fromkeys([paths[name], *more])) if name in paths else own
        parameters |= building | {"modextrapaths": paths}
    parameters = {name: value for name, value in parameters.items() if value or value is False}
    generated = dict(parameters) if _takes_defaults(build) else {}
    for section in sections_of(build):
        for name in section.omit:
            parameters.pop(name, None)
            generated.pop(name, None)
        if _configures_otherwise(section):
            # Only the easyblock can check options that stackgen did not write.
            for name in generated.keys() & system_of(recipe.build).easybuild_unchecked.keys():
                del generated[name]
                parameters.pop(name, None)
        if section.easyblock:
            parameters["easyblock"] = section.easyblock
        parameters |= with_prefixes(section.parameters, build)
    if build.gpus and not _takes_defaults(build):
        # The file's own list is a default, as it is under eb's option.
        parameters |= architectures(build, site, set())
    if build.request and (group := build.request.group) and not group.isdecimal():
        parameters["group"] = group
    for name in ADDED_TO.intersection(generated):
        if parameters[name] is not generated[name]:
            parameters[name] = _joined(name, generated[name], parameters[name])
    if toolchain.is_system and (system_of(recipe.build).easybuild_steps or not build.is_pinned):
        _flags_for_options(parameters, build)
    if guarded and build.version not in recipe.tolerate.fuzz:
        for name in ("patches", "postinstallpatches"):
            if isinstance(entries := parameters.get(name), list | tuple):
                parameters[name] = list(map(exact_patch, entries))
    return parameters


def _configures_otherwise(section: EasyBuildRecipe | EasyBuildVersion | EasyBuildBuild) -> bool:
    stated = not section.parameters.keys().isdisjoint(_OWN_CONFIGURE)
    return stated or bool(section.easyblock) or "preconfigopts" in section.omit


def _flags_for_options(parameters: dict[str, Any], build: Build) -> None:
    """The system toolchain refuses the `toolchainopts` that were stated for a real one."""
    options = parameters.get("toolchainopts")
    if not isinstance(options, dict):
        return
    # An easyconfig with exact dependencies was written for this toolchain, but for these two.
    moved = {"pic", "openmp"} if build.is_pinned else options.keys() - {"rpath"}
    if not moved & options.keys():
        return
    parameters["toolchainopts"] = {k: v for k, v in options.items() if k not in moved}
    if not parameters["toolchainopts"]:
        del parameters["toolchainopts"]
    text = exports(
        {k: v for k, v in options.items() if k in moved}, build.recipe.compiled_languages
    )
    for step in (
        (system_of(build.recipe.build).easybuild_steps or ("config", "build")) if text else ()
    ):
        name = f"pre{step}opts"
        parameters[name] = _joined(name, text, parameters.get(name))


def _building(build: Build, site: Site, names: set[str], guarded: bool) -> dict[str, Any]:
    """The sources, and the parameters that build them. `names` are those of the dependencies."""
    parameters = source_parameters(build)
    if not _takes_defaults(build):
        parameters |= _stated_only(build, site, names, parameters["patches"], guarded)
    elif not build.recipe.is_native:
        _check_prefixes(build)
        parameters |= system_parameters(build, site, names, guarded)
        parameters |= architectures(build, site, names)
    return parameters


def omits_build(build: Build) -> bool:
    """Whether the `easybuild:` sections alone say what is fetched, and how it is built."""
    return any("build" in section.omit for section in sections_of(build))


def _joined(name: str, generated: Any, stated: Any) -> Any:
    """A parameter that the recipe states, after what its neutral keys lead to."""
    if isinstance(generated, dict):
        return generated | stated if isinstance(stated, dict) else stated
    if isinstance(generated, list):
        return [*generated, *stated] if isinstance(stated, list | tuple) else stated
    if isinstance(stated, list | tuple):
        return [_joined(name, generated, each) for each in stated]
    return f"{generated}\n{stated}" if name.endswith("footer") else f"{generated}{stated or ''}"


def stated_parameters(build: Build) -> dict[str, Any]:
    """The parameters that the recipe and the site write themselves."""
    return {name: value for each in sections_of(build) for name, value in each.parameters.items()}


def sections_of(build: Build) -> list[EasyBuildRecipe | EasyBuildVersion | EasyBuildBuild]:
    """The `easybuild:` sections that apply, each over the one before."""
    own = build.recipe.easybuild
    of_version = own.versions.get(build.version) if own else None
    request = build.request.easybuild if build.request else None
    return [section for section in (own, of_version, request) if section]


def _takes_defaults(build: Build) -> bool:
    return not build.recipe.easybuild or build.recipe.easybuild.defaults


def _stated_only(
    build: Build, site: Site, names: set[str], patches: list[Any], guarded: bool
) -> dict[str, Any]:
    """The build system's parameters and the patches, with nothing that the recipe does not say."""
    _check_prefixes(build)
    implied = {
        system_of(build.recipe.build).assignment(name.plain, case.value)
        for name, cases in system_of(build.recipe.build).implied_options(build.recipe.build).items()
        for case in cases
        if case.value
    }
    arguments = tuple(each for each in build.steps.arguments if each not in implied)
    bare = build
    if build.target or arguments != build.steps.arguments:
        bare = replace(build, steps=replace(build.steps, arguments=arguments), target=None)
    if build.is_pinned:
        parameters = system_parameters(bare, site, {"Meson", "Ninja", "Python"}, guarded)
    else:
        # The recipe has moved to this site, and needs what makes it build and run there.
        whole = runs_script(build, names) or not system_of(build.recipe.build).configures
        parameters = system_parameters(
            replace(build if whole else bare, target=build.target), site, names, guarded
        )
    parameters.pop("options", None)
    plain = [each[0] if isinstance(each, tuple) and each[1] == 1 else each for each in patches]
    return parameters | {"patches": plain}


def _whatis(build: Build) -> list[str]:
    recipe = build.recipe
    lines = list(recipe.module.whatis)
    if recipe.summary and not lines:
        lines = [f"Description: {recipe.summary}", f"Homepage: {recipe.homepage}"]
    return [literal(for_easybuild(line)) for line in lines]


def _dependencies(build: Build) -> tuple[list[Dependency], list[Dependency]]:
    if build.request and (section := build.request.easybuild).pins_dependencies:
        pins = (section.build_dependencies or (), section.dependencies or ())
        return [_exact(pin) for pin in pins[0]], [_exact(pin) for pin in pins[1]]
    at_run_time: dict[Dependency, bool] = {}
    for link in build.links:
        is_listed = not link.implied and (build.recipe.compiled_languages or not link.compiles)
        is_listed = is_listed and link.only != "spack"
        if is_listed and (dependency := _dependency(link, build.toolchain)):
            is_loaded = link.at_run_time or link.compiles
            at_run_time[dependency] = at_run_time.get(dependency, False) or is_loaded
    at_run_time |= dict.fromkeys(_cuda_plugins(build, list(at_run_time)), True)
    return (
        [dependency for dependency, loaded in at_run_time.items() if not loaded],
        [dependency for dependency, loaded in at_run_time.items() if loaded],
    )


def _cuda_plugins(build: Build, listed: list[Dependency]) -> Iterator[Dependency]:
    """For the libraries that are asked for with `+cuda`, and come from EasyBuild's files."""
    cuda = next((each[1] for each in listed if each[0] == "CUDA"), None)
    for plugin, library in CUDA_PLUGINS.items() if cuda else ():
        name = library.lower()
        asked = (each.at(build.version) for each in build.recipe.dependencies if each.name == name)
        link = next((each for each in build.links if each.name == name), None)
        if link and any(dict(each.variants).get("cuda") for each in asked):
            version = next((each[1] for each in listed if each[0] == library), None)
            if version := version or (link.implied and link.version):
                yield plugin, str(version), f"-CUDA-{cuda}"


def _dependency(link: ResolvedDependency, toolchain: Toolchain) -> Dependency | None:
    if other := link.build:
        name = other.recipe.name_in("easybuild")
        version = other.recipe.version_in("easybuild", other.version)
        own = None if other.toolchain == toolchain else other.toolchain
        return _entry(name, version, other.suffix, own)
    assert link.provided
    if pin := link.provided.easybuild:
        # EasyBuild's CUDA is on the system toolchain, where a dependency is not looked for.
        is_cuda = pin.name == "CUDA" and not pin.toolchain and not toolchain.is_system
        return _exact(pin.model_copy(update={"toolchain": "system"}) if is_cuda else pin)
    return (link.provided.module, EXTERNAL_MODULE) if link.provided.module else None


def _exact(pin: EasyBuildDependency) -> Dependency:
    if pin.module:
        return pin.module, EXTERNAL_MODULE
    toolchain = Toolchain.parse(pin.toolchain) if pin.toolchain else None
    return _entry(str(pin.name), str(pin.version), pin.suffix, toolchain)


def _entry(name: str, version: str, suffix: str, toolchain: Toolchain | None) -> Dependency:
    if toolchain:
        spelled = SYSTEM if toolchain.is_system else (toolchain.name, toolchain.version)
        return name, version, suffix, spelled
    return (name, version, suffix) if suffix else (name, version)


def _check_prefixes(build: Build) -> None:
    steps = build.steps
    texts: Iterable[Text] = (
        *steps.arguments,
        *steps.env.values(),
        *steps.sanity_commands,
        *steps.module_env.values(),
        *steps.module_prepend.values(),
        *texts_in((steps.settings, *steps.components.values())),
    )
    used = {each.name for text in texts for each in text.placeholders if each.kind == "root"}
    for link in build.links:
        known = link.provided
        if (
            link.name in used
            and known
            and not (known.prefix or known.prefix_env or known.easybuild)
        ):
            message = f"{build.spec} uses {{{link.name}.prefix}}, which the site does not give"
            remedy = f"add `prefix` or `prefix_env` to provided.{link.provided_as}"
            raise InputError(Problem(message, build.package.file, ("build",), remedy))


def _sanity(build: Build) -> dict[str, Any]:
    steps = build.steps
    files, dirs = (
        [literal(paths[0]) if len(paths) == 1 else tuple(map(literal, paths)) for paths in entries]
        for entries in (steps.sanity_files, steps.sanity_dirs)
    )
    commands = steps.sanity_commands
    if omits_build(build):
        parts = filter(None, (steps.settings, *steps.components.values()))
        commands = commands[: len(commands) - sum(len(each.imports) for each in parts)]
    parameters: dict[str, Any] = {"sanity_check_commands": [shell_code(c, build) for c in commands]}
    if files or dirs or (_takes_defaults(build) and not build.recipe.is_native):
        # With no paths at all, EasyBuild would ask for bin/ and lib/, which Spack does not.
        parameters["sanity_check_paths"] = {
            "files": files,
            "dirs": dirs if files or dirs else ["."],
        }
    return parameters


def _module(build: Build) -> dict[str, Any]:
    variables, statements = {}, []
    for name, text in build.steps.module_env.items():
        if (value := module_value(text, build)) is None:
            statements.append(module_text.set_variable(name, module_pieces(text, build)))
        else:
            variables[name] = value
    for name, text in build.steps.module_prepend.items():
        lua, tcl = module_text.text(*module_pieces(text, build))
        prepend = (f'prepend_path("{name}", {lua}, " ")', f'prepend-path -d " " {name} {tcl}')
        statements.append(module_text.ModuleCode(*prepend))
    paths: dict[str, str | list[str]] = {}
    for name, folders in build.steps.module_paths.items():
        if any(map(_UNQUOTED_IN_PATHS.search, folders)):
            statements += [
                module_text.prepend_path(name, [module_text.ROOT, f"/{each}"]) for each in folders
            ]
        else:
            paths[name] = literal(folders[0]) if len(folders) == 1 else list(map(literal, folders))
    return {
        "modextravars": variables,
        "modextrapaths": paths,
        "modluafooter": "\n".join(lua for lua, _ in statements),
        "modtclfooter": "\n".join(tcl for _, tcl in statements),
    }
