"""The files that publish one installation."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from stackgen.building.smoke import SmokeCase
from stackgen.deploy.modulefiles.hierarchy import CORE, hierarchy_of
from stackgen.errors import InputError
from stackgen.generations.records import ModulePlacement, PublishedModule, UserBuildInfo
from stackgen.generations.user_builds import module_for_users
from stackgen.install.finder import InstallationFinder
from stackgen.model.build import Build, licence_group, with_dependencies
from stackgen.store import Installation, module_file
from stackgen.support.digests import digest
from stackgen.support.files import read_file
from stackgen.tools import BACKENDS
from stackgen.tools.listing import ModuleListing
from stackgen.tools.module_text import (
    ModuleCode,
    load_message,
    loads_in,
    with_encoding,
    with_new_names,
)
from stackgen.tools.reuse import ReusableBuild

_CONFLICT = re.compile(r'^(conflict(?: |\("))[^\s"]+', re.MULTILINE)
_ADDS_MANUALS = re.compile(r"^(?:pre|ap)pend[-_]path\W+MANPATH\b", re.MULTILINE)
# An empty entry stands for the system's own pages, which `man` drops once the variable is set.
_KEEP_MANUALS = ModuleCode('append_path("MANPATH", "", ":")', "append-path MANPATH {}")
_SCHEME_NAME = re.compile(r"\w[\w.,+@=:~-]*(/\w[\w.,+@=:~-]*)*")


@dataclass(frozen=True)
class ModuleOffer:
    """An installation as it would be published."""

    placement: ModulePlacement
    files: dict[str, bytes]
    """Its module, those that open its level, and those of what the tool built for it."""
    checksum: str
    """A digest of its module file."""
    needs: dict[str, str]
    """The keys of the builds that it or its tests load, by their flat names."""
    site_modules: tuple[Path, ...]
    """The site's own module folders that it needs."""
    reuse: UserBuildInfo


def offer(
    finder: InstallationFinder, build: Build, installation: Installation, cases: Iterable[SmokeCase]
) -> ModuleOffer:
    reuse, more = for_users(finder, build, installation)
    if build.adopted:
        # All that it loads is adopted too.
        placement, files = _publish(finder, build, installation)
        needs = {each.module: finder.key(each) for each in with_dependencies(build.dependencies)}
        return ModuleOffer(placement, files | more, digest(files[placement.file]), needs, (), reuse)
    store = finder.store.installations
    staged = [each for each in installation.module_path if each.is_relative_to(store)]
    for_tests = (name for case in cases for name in case.modules)
    loaded = _with_loaded([installation.module, *for_tests], staged)
    ours = {finder.identity.module(each): each for each in with_dependencies(build.dependencies)}
    placement, files = _publish(finder, build, installation)
    for name in loaded.keys() - {*ours, installation.module}:
        file = posixpath.join(placement.root, name + _ending(loaded[name]))
        files[file] = _with_manuals(loaded[name])
    needed = {name: each for name, each in ours.items() if name in loaded}
    return ModuleOffer(
        placement.model_copy(update={"names": _new_names(finder, needed.values())}),
        dict(sorted((files | more).items())),
        digest(files[placement.file]),
        {name: finder.key(each) for name, each in needed.items()},
        tuple(each for each in installation.module_path if each not in staged),
        reuse,
    )


def for_users(
    finder: InstallationFinder, build: Build, installation: Installation
) -> tuple[UserBuildInfo, dict[str, bytes]]:
    """What each tool needs to build on it, and the module files among that."""
    identity, staged = finder.identity, _staged(installation)
    installed = ReusableBuild(
        build,
        identity.stack,
        identity.tool,
        installation.prefix,
        {each: identity.module(each) for each in (build, *build.dependencies)},
        _with_manuals(staged).decode(),
        "lua" if _ending(staged) else "tcl",
        is_published_flat=identity.stack.site.modules.layout == "flat",
    )
    groups = sorted(set(filter(None, map(licence_group, with_dependencies([build])))))
    offered = {tool.name: tool.offered(installed) for tool in BACKENDS}
    files = {
        module_for_users(tool, groups, name + _ending(staged)): with_encoding(text.encode())
        for tool, each in offered.items()
        for name, text in each.modules.items()
    }
    return UserBuildInfo(
        groups=tuple(groups), facts={t: each.facts for t, each in offered.items()}
    ), files


def _staged(installation: Installation) -> Path:
    if not (file := module_file(installation.modules, installation.module)):
        raise InputError(
            f"{installation.modules} has lost {installation.module}; delete the folder"
        )
    return file


def is_current(
    finder: InstallationFinder, build: Build, installation: Installation, entry: PublishedModule
) -> bool:
    """Whether `entry` is what `offer` would publish."""
    placement, files = _publish(finder, build, installation)
    is_same = vars(placement) == vars(entry.placement) | {"names": {}}
    return is_same and digest(files[placement.file]) == entry.checksum


def _with_loaded(modules: Iterable[str], folders: Sequence[Path]) -> dict[str, Path]:
    """The file of each of `modules`, and of all that they load, as far as `folders` have them."""
    found: dict[str, Path] = {}
    pending = list(modules)
    while pending:
        name = pending.pop()
        files = (module_file(folder, name) for folder in folders)
        if name not in found and (file := next(filter(None, files), None)):
            found[name] = file
            pending += loads_in(file.read_text(encoding="utf-8"))
    return found


def _publish(
    finder: InstallationFinder, build: Build, installation: Installation
) -> tuple[ModulePlacement, dict[str, bytes]]:
    """The build's own module, and those that open its level."""
    settings, request = finder.identity.stack.site.modules, build.request
    staged = _staged(installation)
    listing, module = ModuleListing.read(installation.modules), _with_manuals(staged).decode()
    name, root, folder = listing.name or installation.module, listing.folder, listing.folder
    first: tuple[str, ...] = ()
    statements: list[ModuleCode] = []
    files: dict[str, bytes] = {}
    if settings.layout == "hierarchy":
        hierarchy = hierarchy_of(finder.identity)
        level = hierarchy.level(build)
        name, root, folder, first = hierarchy.name(build), CORE, level.folder, level.opened_by
        statements += hierarchy.own_opening(build, f"{folder}/{name}{_ending(staged)}")
        files |= hierarchy.openers(build, loads_in(module))
    elif listing.name:
        _check_name(build, listing)
        module = _CONFLICT.sub(rf"\g<1>{posixpath.dirname(name) or name}", module, count=1)
    placement = ModulePlacement(
        file=posixpath.join(folder, name + _ending(staged)),
        load=(*first, name),
        root=root,
        hidden=listing.hidden or build.is_hidden,
        deprecated=request.deprecated if request else "",
        names={},
        openers=digest(*files.values()) if files else "",
    )
    if placement.hidden and "/" not in name:
        raise InputError(f"{name} cannot be hidden: the naming scheme gives it no folder")
    if placement.deprecated:
        statements.append(load_message(f"{name} is deprecated: {placement.deprecated}"))
    syntax = "lua" if _ending(staged) else "tcl"
    if settings.footer and syntax != settings.syntax:
        raise InputError(f"{name} is in {syntax}, so it cannot take the site's `modules.footer`")
    more = [*(each.in_syntax(syntax) for each in statements), settings.footer.strip()]
    module = with_new_names(module, _new_names(finder, build.dependencies))
    files[placement.file] = _appended(module, *filter(None, more)).encode()
    return placement, {file: with_encoding(content) for file, content in files.items()}


def _new_names(finder: InstallationFinder, builds: Iterable[Build]) -> dict[str, str]:
    """The published names of those builds that do not keep their flat ones."""
    settings, names = finder.identity.stack.site.modules, {}
    for build in builds:
        name = flat = finder.identity.module(build)
        if settings.layout == "hierarchy":
            name = hierarchy_of(finder.identity).name(build)
        elif settings.scheme and (found := finder.find(build)):
            name = ModuleListing.read(found.modules).name or flat
        if name != flat:
            names[flat] = name
    return names


def _with_manuals(file: Path) -> bytes:
    module = read_file(file).decode()
    keep = _KEEP_MANUALS.lua if _ending(file) else _KEEP_MANUALS.tcl
    drops_them = _ADDS_MANUALS.search(module) and keep not in module
    return (_appended(module, keep) if drops_them else module).encode()


def _appended(module: str, *lines: str) -> str:
    return "\n".join([module.rstrip("\n"), *lines, ""]) if lines else module


def _ending(file: Path) -> str:
    return ".lua" if file.name.endswith(".lua") else ""


def _check_name(build: Build, listing: ModuleListing) -> None:
    if not _SCHEME_NAME.fullmatch(path := posixpath.join(listing.folder, listing.name)):
        raise InputError(
            f"the site's naming scheme calls {build.spec} \"{path}\", which cannot be a module's "
            "name; use letters, digits and _.,+@=:~- with a / between the parts"
        )
