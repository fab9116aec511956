"""Chooses the new toolchains, and moves what a site ties to them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from stackgen.errors import FieldPath, InputError, Problem, suggest
from stackgen.model import ProvidedSoftware, Site, Spec, Version
from stackgen.model.machine import compiler_name
from stackgen.model.toolchains import known_toolchains, subtoolchains
from stackgen.model.tools import Toolchain
from stackgen.tools import BACKENDS
from stackgen.upkeep.release.moves import ReleaseMove, SiteChanges

# The EasyBuild toolchain that has a compiler's own version number.
_CARRIERS = {"gcc": "GCCcore", "clang": "llvm-compilers", "oneapi": "intel-compilers"}


@dataclass(frozen=True)
class _ToolchainSection:
    """The site itself, or one of its `toolchains`."""

    name: str
    path: FieldPath
    toolchain: str | None
    """As the section states it; nothing where it does not."""
    compiler: Spec | None


class ToolchainMoves:
    """The move from a site's toolchains and compilers to the next ones."""

    def __init__(
        self,
        site: Site,
        used: Collection[Toolchain],
        label: str,
        toolchains: Sequence[str],
        compilers: Sequence[str],
    ) -> None:
        """`used` are the toolchains of the site's builds."""
        self.site, self._used, self.label = site, used, label
        self.successors: dict[Toolchain, Toolchain] = {}
        self.compilers: dict[Spec, Spec] = {}
        stated = site.easybuild.toolchain if site.easybuild.model_fields_set else None
        self._sections = [_ToolchainSection("", (), stated, site.compiler)]
        for name, own in site.toolchains.items():
            stated = own.easybuild.toolchain if own.easybuild else None
            self._sections.append(
                _ToolchainSection(name, ("toolchains", name), stated, own.compiler)
            )
        self._asked_toolchains = self._by_section(toolchains, "--toolchain", "foss/2026.1")
        self._asked_compilers = self._by_section(compilers, "--compiler", "gcc@15.2.0")

    def move(self, changes: SiteChanges) -> list[ReleaseMove]:
        moves = [move for each in self._sections for move in self._move_toolchain(each, changes)]
        moves += [move for each in self._sections for move in self._move_compiler(each, changes)]
        return [*moves, *self._move_provided(changes)]

    def successor(self, toolchain: Toolchain) -> Toolchain:
        """The toolchain of a build that names its own."""
        if toolchain not in self.successors:
            self._follow(toolchain, self._next(toolchain))
        return self.successors[toolchain]

    def above(self, toolchain: Toolchain) -> list[Toolchain]:
        """The toolchains of the release's generation that stand on it."""
        tops = {
            *self.successors.values(),
            *(t for t in known_toolchains() if t.version == self.label),
        }
        return sorted(
            (x for x in tops if x.name == "foss" and toolchain in subtoolchains(x)), key=str
        )

    def next_label(self, software: str, version: str) -> str:
        """The new version of a toolchain itself, or of a bundle with its generation's name."""
        own = Toolchain(software, version)
        if own in (*known_toolchains(), *self._used):
            return new.version if (new := self.successor(own)) != own else ""
        moved = (self.successor(each) for each in self._used if each.version == version)
        return next(
            (each.version for each in moved if each.version != version and "GCC" not in each.name),
            "",
        )

    def why_left_behind(self, toolchain: Toolchain) -> str:
        """Nothing where it has moved, or where it is as new as any."""
        own = (Toolchain.parse(each) for each in self._asked_toolchains.values())
        sections = (Toolchain.parse(each.toolchain) for each in self._sections if each.toolchain)
        is_known = any(each.name == toolchain.name for each in known_toolchains())
        if (
            toolchain.is_system
            or is_known
            or toolchain in (*own, *sections)
            or toolchain.version == self.label
        ):
            return ""
        if self.successor(toolchain) != toolchain:
            return ""
        return f"stackgen knows no successor of {toolchain}; name one with --toolchain"

    def _by_section(self, texts: Sequence[str], option: str, example: str) -> dict[str, str]:
        asked = {}
        for text in texts:
            name, _, value = text.rpartition("=")
            if name and name not in self.site.toolchains:
                remedy = suggest(name, self.site.toolchains) or f"write {option} {example}"
                raise InputError(Problem(f'{option}: no toolchain named "{name}"', remedy=remedy))
            if not name and self.site.toolchains and not self._sections[0].toolchain:
                remedy = f"write {option} {next(iter(self.site.toolchains))}={value}"
                raise InputError(Problem(f"{option}: say which toolchain", remedy=remedy))
            if not re.fullmatch(r"system|[A-Za-z][\w+.-]*[/@][\w+.,-]+", value):
                raise InputError(f'{option}: "{value}" needs a name and a version, as in {example}')
            asked[name] = value
        return asked

    def _next(self, old: Toolchain) -> Toolchain:
        """Its version in the generation that the release is named after, or else the newest."""
        for new in map(Toolchain.parse, self._asked_toolchains.values()):
            # A site's own toolchains of one generation, as cpeGNU and cpeCray, share a version.
            is_beside = Toolchain(new.name, old.version) in self._used
            is_own = all(each.name != old.name for each in known_toolchains())
            if not old.is_system and (new.name == old.name or (is_beside and is_own)):
                return Toolchain(old.name, new.version)
            if same := [each for each in subtoolchains(new) if each.name == old.name]:
                return same[0]
        generation = (t for t in known_toolchains() if t.version == self.label)
        named = [t for top in generation for t in (top, *subtoolchains(top)) if t.name == old.name]
        # Numbered versions with a month in them, such as 2024.05, are trials between releases.
        newer = [
            each
            for each in known_toolchains()
            if each.name == old.name and not re.fullmatch(r"20\d\d\.\d\d|.*-.*", each.version)
        ]
        if old.is_system or not (named or newer):
            return old
        return named[0] if named else max([old, *newer], key=_age)

    def _follow(self, old: Toolchain, new: Toolchain) -> None:
        self.successors.setdefault(old, new)
        below = {each.name: each for each in subtoolchains(new)}
        for each in subtoolchains(old):
            if each.name in below:
                self.successors.setdefault(each, below[each.name])

    def _move_toolchain(
        self, section: _ToolchainSection, changes: SiteChanges
    ) -> Iterator[ReleaseMove]:
        asked = self._asked_toolchains.get(section.name)
        old = Toolchain.parse(self.site.for_toolchain(section.name).easybuild.toolchain)
        if not (asked or (section.toolchain and not old.is_system)):
            return
        new = Toolchain.parse(asked) if asked else self.successor(old)
        if not old.is_system:
            self._follow(old, new)
        if new == old:
            option = f"--toolchain {section.name}=..." if section.name else "--toolchain"
            reason = "" if asked else f"stackgen knows no newer one; name it with {option}"
            yield ReleaseMove("toolchain", section.name, str(old), str(old), "kept", reason)
        else:
            changes.values[*section.path, "easybuild", "toolchain"] = str(new)
            yield ReleaseMove("toolchain", section.name, str(old), str(new), "moved")

    def _toolchain_of(self, name: str, changes: SiteChanges) -> tuple[Toolchain, Toolchain]:
        """A section's toolchain, before and after."""
        old = self.site.for_toolchain(name).easybuild.toolchain
        own = self.site.toolchains[name].easybuild if name else None
        inherited = old if own else changes.values.get(("easybuild", "toolchain"), old)
        new = changes.values.get(("toolchains", name, "easybuild", "toolchain"), inherited)
        return Toolchain.parse(old), Toolchain.parse(new)

    def _move_compiler(
        self, section: _ToolchainSection, changes: SiteChanges
    ) -> Iterator[ReleaseMove]:
        old, asked = section.compiler, self._asked_compilers.get(section.name)
        before, after = self._toolchain_of(section.name, changes)
        new = Spec.parse(asked) if asked else None
        if old and not new and before != after:
            carrier = _CARRIERS.get(compiler_name(old.name))
            versions = (t.version for t in (after, *subtoolchains(after)) if t.name == carrier)
            if not (version := next(versions, None)):
                reason = f"stackgen does not know the compiler of {after}; name it with --compiler"
                yield ReleaseMove("compiler", section.name, str(old), str(old), "stuck", reason)
                return
            new = Spec.parse(f"{old.name}@{version}")
        if not new or new == old:
            return
        changes.values[*section.path, "compiler"] = str(new)
        if old:
            self.compilers[old] = new
        yield ReleaseMove("compiler", section.name, str(old or "none"), str(new), "moved")
        entry = self.site.provided_compiler(old)
        if entry and entry.is_external and not self.site.provided_compiler(new):
            reason = f"the site has {old} installed; add {new} under `provided`"
            yield ReleaseMove(
                "provided", new.name, str(entry.version), str(entry.version), "stuck", reason
            )

    def _move_provided(self, changes: SiteChanges) -> Iterator[ReleaseMove]:
        """Entries from EasyBuild's collection exist only on some toolchains."""
        moved = {each.name: self._toolchain_of(each.name, changes) for each in self._sections}
        shared = next((new for old, new in moved.values() if old != new), None)
        tables: list[tuple[FieldPath, Mapping[str, tuple[ProvidedSoftware, ...]], Toolchain | None]]
        tables = [((), self.site.provided, shared)]
        tables += [(("partitions", n), p.provided, shared) for n, p in self.site.partitions.items()]
        for name, own in self.site.toolchains.items():
            old, new = moved[name]
            tables.append((("toolchains", name), own.provided, None if old == new else new))
        for start, table, toolchain in tables:
            for key, entries in table.items() if toolchain else ():
                for index, entry in enumerate(entries):
                    assert toolchain
                    yield from self._move_entry(
                        entry, (*start, "provided", key, index), toolchain, changes
                    )

    def _move_entry(
        self, entry: ProvidedSoftware, path: FieldPath, toolchain: Toolchain, changes: SiteChanges
    ) -> Iterator[ReleaseMove]:
        pin, key = entry.easybuild, str(path[-2])
        # CUDA, and whatever names the system toolchain, serves every toolchain.
        if not (pin and pin.name) or pin.name == "CUDA" or pin.toolchain in ("system", "SYSTEM"):
            return
        if pin.toolchain:
            toolchain = self.successor(Toolchain.parse(pin.toolchain))
        old = f"{pin.name}/{pin.version}"
        found = (tool.newest_version(entry, toolchain) for tool in BACKENDS)
        if not (version := next(filter(None, found), None)):
            reason = f"no easyconfig of {pin.name} for {toolchain} was found on this machine"
            yield ReleaseMove("provided", key, old, old, "stuck", reason)
            return
        changes.values[*path, "easybuild", "version"] = version
        if pin.toolchain:
            changes.values[*path, "easybuild", "toolchain"] = str(toolchain)
        # Its version may be that of an interface, as OpenCL's 3.0 is.
        if entry.version and str(entry.version) == pin.version:
            changes.values[*path, "version"] = version
            if entry.spack and entry.spack.versions and entry.version in entry.spack.versions:
                spec = str(entry.spack).replace(f"@{entry.spack.versions}", f"@{version}", 1)
                changes.values[*path, "spack"] = spec
        yield ReleaseMove(
            "provided",
            key,
            old,
            f"{pin.name}/{version}",
            "kept" if version == pin.version else "moved",
        )


def _age(toolchain: Toolchain) -> Version:
    """EasyBuild went from 2025a and 2025b to 2026.1, which Spack's order has right."""
    try:
        return Version.parse(toolchain.version)
    except ValueError:
        return Version.parse("0")
