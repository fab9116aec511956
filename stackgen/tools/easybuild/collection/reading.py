"""One easyconfig as a build: its module, dependencies, downloads and patches."""

import platform
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.model.adopted import FLAT_MODULE
from stackgen.model.collected import (
    AT_RUN_TIME,
    TO_BUILD,
    CollectedBuild,
    CollectedDependency,
    stand_in,
)
from stackgen.model.providers import KNOWN_PROVIDERS
from stackgen.model.resolved_steps import AppliedPatch, Download, Steps
from stackgen.model.toolchains import ToolchainModule, known_toolchains, with_subtoolchains
from stackgen.model.tools import EasyBuildRecipe, Toolchain
from stackgen.runtimes.environment import named
from stackgen.support.digests import digest, sha256
from stackgen.support.files import read_file
from stackgen.tools.easybuild.collection.robot import RobotPath
from stackgen.tools.easybuild.identity import MODULE_PARAMETERS
from stackgen.tools.easybuild.importing.dependencies import toolchain_name
from stackgen.tools.easybuild.importing.downloads import (
    RECORDED_CHECKSUMS,
    DownloadEntry,
    as_list,
    extensions_of,
    own_entries,
)
from stackgen.tools.easybuild.importing.reading import Easyconfig, read_easyconfig
from stackgen.tools.easybuild.importing.templates import resolve
from stackgen.tools.importing.drafts import is_inside
from stackgen.tools.importing.evaluator import UNSET
from stackgen.tools.importing.names import NameTable, load_names

_OF_DEPENDENCIES = ("dependencies", "builddependencies", "multi_deps", "hiddendependencies")
_GIVE_IT = "export it, and name it in the site's `pass_env`"
_SAID_ELSEWHERE = {"name", "version", "toolchain", "versionprefix", "buildstats"}


class BuildVariables(dict[str, str]):
    """What a build sees: the variables that the site passes on, and no others."""

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(key, UNSET)


def read(file: Path, pass_env: tuple[str, ...] = ()) -> Easyconfig:
    return read_easyconfig(file, BuildVariables(named(("HOME", "USER", *pass_env))))


def toolchain_of(config: Easyconfig) -> Toolchain:
    return Toolchain.parse(toolchain_name(config.get("toolchain")) or "system")


def module_of(config: Easyconfig) -> str:
    version = config.get("versionprefix", "") + config.version
    return ToolchainModule(
        config.name, version, toolchain_of(config), config.get("versionsuffix", "")
    ).module


def other_names(software: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Spack's name for it, and the virtual packages that it stands in for."""
    paired = _names().packages.get(software, ())
    own = paired if len(paired) == 1 else ()
    return own, tuple(name for name, known in KNOWN_PROVIDERS.items() if set(own) & set(known))


def described(config: Easyconfig, robot: RobotPath | None = None) -> CollectedBuild:
    """Without a `robot`, it has no dependencies and only the files beside the easyconfig."""
    machine = {"arch": platform.machine()}
    own = own_entries(config, **machine)
    groups = [own, *(each.entries for each in extensions_of(config, **machine))]
    sources = [entry for entries, _ in groups for entry in entries]
    folders = [config.path.parent, *(robot.folders(config.name) if robot else ())]
    patches = patches_in(config, folders)
    local = dict(_contents([each for each in sources if not each.origin.sha256], folders[:1]))
    files = {name: content for name, content in (local | patches).items() if is_inside(name)}
    with suppress(FileNotFoundError):
        files[RECORDED_CHECKSUMS] = read_file(config.path.with_name(RECORDED_CHECKSUMS))
    about = {key: config.get(key) for key in ("description", "homepage")}
    try:
        package = stand_in("easybuild", config.name, config.version, about, str(config.path), files)
    except ValueError:
        package = None
    if not (package and re.fullmatch(FLAT_MODULE, module := module_of(config))):
        message = "its name or its version cannot be part of a module's name"
        raise InputError(Problem(message, str(config.path)))
    stated = {k: v for k, v in config.parameters.items() if k not in _SAID_ELSEWHERE}
    section = EasyBuildRecipe.model_construct(
        defaults=False, easyblock=stated.get("easyblock"), parameters=stated
    )
    recipe = package.recipe.model_copy(update={"easybuild": section})
    downloads = [Download(x.origin, x.name, x.name) for x in sources if _can_be_fetched(x)]
    has_own = bool(own[0]) and _can_be_fetched(own[0][0])
    steps = Steps(
        source=replace(downloads[0], name="") if has_own else None,
        extra_sources=tuple(downloads[has_own:]),
        patches=tuple(AppliedPatch(name, sha256(text), 1, "") for name, text in patches.items()),
    )
    content = read_file(config.path)
    # A value may come from a variable that holds a secret.
    digests = {name: digest(repr(value)) for name, value in sorted(stated.items())}
    inputs = {
        "easyconfig": {n: each for n, each in digests.items() if n not in MODULE_PARAMETERS},
        "code": digest(content) if config.left_behind else None,
        "files": {name: digest(text) for name, text in local.items()},
    }
    known_as, provides = other_names(config.name)
    return CollectedBuild(
        "easybuild",
        module,
        module,
        replace(package, recipe=recipe),
        steps,
        tuple(prerequisites(config, robot)) if robot else (),
        toolchain_of(config),
        config.get("versionsuffix", ""),
        provides=provides,
        known_as=known_as,
        inputs=inputs,
        module_inputs={n: each for n, each in digests.items() if n in MODULE_PARAMETERS},
        content=content,
        hidden=bool(robot and config.name in robot.listed("hide-deps")),
    )


def patches_in(config: Easyconfig, folders: list[Path]) -> dict[str, bytes]:
    """Its own and those of its extensions, as far as `folders` have them."""
    if "patches" not in repr(config.parameters):
        return {}
    machine = {"arch": platform.machine()}
    groups = [
        own_entries(config, **machine),
        *(x.entries for x in extensions_of(config, **machine)),
    ]
    return dict(_contents([entry for _, entries in groups for entry in entries], folders))


def prerequisites(config: Easyconfig, robot: RobotPath) -> Iterator[CollectedDependency]:
    """Its toolchain, and then its dependencies."""
    for note in config.left_behind:
        if any(word in note.text for word in _OF_DEPENDENCIES):
            message = f"its dependencies are not known without running it: {note.reason}"
            message = re.sub(r"give it with --env .*", _GIVE_IT, message)
            raise InputError(Problem(message, str(config.path), line=note.line))
    if config.get("hiddendependencies"):
        remedy = "list that dependency as an entry with `hidden: true`"
        raise InputError(
            Problem("hiddendependencies cannot be honoured", str(config.path), (), remedy)
        )
    own = toolchain_of(config)
    if not own.is_system:
        # A site's own toolchain is often a module that no easyconfig makes.
        is_own = all(each.name != own.name for each in known_toolchains())
        yield CollectedDependency((str(own),), may_be_external=is_own)
    several = config.get("multi_deps", {})
    for types, listed in (
        (TO_BUILD, _flat(as_list(config.get("builddependencies")))),
        (AT_RUN_TIME, as_list(config.get("dependencies"))),
        (AT_RUN_TIME, [(name, each) for name in several for each in several[name]]),
    ):
        for dependency in listed:
            if need := _prerequisite(dependency, config, robot):
                yield replace(need, types=types)


def _prerequisite(
    dependency: Any, config: Easyconfig, robot: RobotPath
) -> CollectedDependency | None:
    match dependency:
        case (str(module), "EXTERNAL_MODULE"):
            return CollectedDependency((module,), is_external=True)
        case (str(name), dict(versions), *rest):
            own = versions.get(f"arch={platform.machine()}", versions.get("arch=*"))
            return _prerequisite((name, own, *rest), config, robot) if own else None
        case (str(name), str(version), *rest) if len(rest) < 2 or toolchain_name(rest[1]):
            if robot.is_filtered(name, version):
                return None
            suffix = resolve(str(rest[0]), config.templates) if rest else ""
            toolchains = _hierarchy(toolchain_of(config), robot)
            if rest[1:]:
                toolchains = [Toolchain.parse(str(toolchain_name(rest[1])))]
            modules = (ToolchainModule(name, version, each, suffix).module for each in toolchains)
            return CollectedDependency(tuple(map(robot.completed, modules)))
    note = config.note("dependencies", "")
    message = f"{dependency!r} is no dependency that stackgen can read"
    raise InputError(Problem(message, str(config.path), line=note.line))


def _hierarchy(toolchain: Toolchain, robot: RobotPath) -> list[Toolchain]:
    found = list(with_subtoolchains(toolchain))
    if not found or robot.is_on("add-system-to-minimal-toolchains"):
        found.append(Toolchain())
    return found[::-1] if robot.is_on("minimal-toolchains") else found


def _flat(listed: list[Any]) -> list[Any]:
    """A build in several passes has a list for each."""
    nested = all(isinstance(each, list) for each in listed)
    return list(dict.fromkeys(x for each in listed for x in each)) if nested else listed


def _contents(entries: list[DownloadEntry], folders: list[Path]) -> Iterator[tuple[str, bytes]]:
    for entry in entries:
        files = (folder / entry.name for folder in folders)
        if entry.name and (file := next(filter(Path.is_file, files), None)):
            yield posixpath.normpath(entry.name), read_file(file)


def _can_be_fetched(entry: DownloadEntry) -> bool:
    """EasyBuild itself fetches the others."""
    origin = entry.origin
    is_plain = is_inside(entry.name) and "%(" not in f"{entry.name}{origin.url}"
    return bool(origin.url and origin.sha256 and is_plain)


@cache
def _names() -> NameTable:
    return load_names()
