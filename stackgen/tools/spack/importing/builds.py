"""The site's entries for imported Spack packages: one default build each, and what it needs."""

import platform
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from stackgen.errors import InputError
from stackgen.model.build import Stack
from stackgen.model.gpu import TOOLKIT
from stackgen.model.package import Package
from stackgen.model.recipe import Dependency, Recipe
from stackgen.model.site import Site
from stackgen.model.spec import Spec, package_key
from stackgen.model.toolchains import subtoolchains
from stackgen.model.tools import Toolchain
from stackgen.model.versions import Version, VersionRange
from stackgen.resolve import resolve
from stackgen.resolve.toolkits import NO_ARCHITECTURE
from stackgen.tools.importing.drafts import ImportDraft, line_of
from stackgen.tools.importing.names import NameTable
from stackgen.tools.importing.report import FileReport, ImportNote
from stackgen.tools.importing.versioning import without_empty
from stackgen.tools.spack.importing.modules import ToolchainEasyconfigs, generations
from stackgen.tools.spack.importing.planning import RebasePlan

_STRICTER_GCC = 15
"""From this release on, C is C23 by default, which much older code is not."""


@dataclass(frozen=True)
class SitePlacement:
    settings: dict[str, Any]
    """The keys that a new site needs."""
    provided: dict[str, Any]
    builds: dict[str, Any]
    reports: list[FileReport]


def place(
    drafts: Sequence[ImportDraft], site: Site, names: NameTable, is_new_site: bool
) -> SitePlacement:
    """Give every package a build that resolves on `site`, and tell which EasyBuild can make."""
    return _SitePlacer(drafts, site, names, is_new_site).placement()


class _SitePlacer:
    def __init__(
        self, drafts: Sequence[ImportDraft], site: Site, names: NameTable, is_new: bool
    ) -> None:
        self.drafts = {draft.package.name: draft for draft in drafts}
        self.site, self.names, self.is_new = site, names, is_new
        self.packages = {name: draft.package for name, draft in self.drafts.items()}
        self.requests = {
            name: Spec.parse(draft.builds[0])
            for name, draft in self.drafts.items()
            if draft.builds and draft.reports[0].portable
        }
        self.asked = _asked([self.packages[name] for name in self.requests])
        self.conditions = {
            name: " ".join(_conditions(self.drafts[name].document)) for name in self.requests
        }
        self.asks_about = set(
            re.findall(r"%|target=|\^[\w-]+@", " ".join(self.conditions.values()))
        )
        toolchains = generations() if is_new else []
        toolchains.sort(key=lambda each: int(_gcc(each).version.split(".")[0]) >= _STRICTER_GCC)
        self.plans = list(
            map(self._plan, toolchains or [Toolchain.parse(site.easybuild.toolchain)])
        )

    def _plan(self, toolchain: Toolchain) -> RebasePlan:
        site = self.site
        if self.is_new:
            site = Site.model_validate({**dict(site), **self._machine(toolchain)})
        versioned = {each[1:-1] for each in self.asks_about if each.startswith("^")}
        modules = ToolchainEasyconfigs(toolchain, self.names)
        return RebasePlan(site, self.packages, self.requests, self.asked, versioned, modules)

    def _machine(self, toolchain: Toolchain) -> dict[str, str]:
        """What a new site must state for the recipes' conditions to be decided."""
        stated = {}
        if "%" in self.asks_about and not toolchain.is_system:
            stated["compiler"] = f"gcc@{_gcc(toolchain).version}"
        if "target=" in self.asks_about:
            stated["target"] = platform.machine()
        return stated

    def placement(self) -> SitePlacement:
        plan = max(self.plans, key=lambda p: sum(not p.verdict(n).reason for n in self.requests))
        reasons = {name: reason for name in self.requests if (reason := plan.verdict(name).reason)}
        used = {n.name for name in self.requests.keys() - reasons for n in plan.verdict(name).needs}
        toolchain = self._smallest(plan, used) if self.is_new else plan.modules.toolchain
        provided = self._provided(plan, toolchain)
        entries = {}
        for name, draft in self.drafts.items():
            if name in reasons and (elsewhere := self._elsewhere(name, plan)):
                entries[name] = elsewhere
                del reasons[name]
            # A build wins over what is provided, and one that is Spack's alone would hide a module.
            elif draft.builds and (name not in used or name in self.requests.keys() - reasons):
                entries[name] = entry = draft.builds[0]
                # The resolver would build a second version of what the site provides.
                is_spacks = name in reasons or name not in self.requests
                if is_spacks and plan.is_at_odds(name, Spec.parse(entry)):
                    skip = without_empty({"skip": reasons.get(name)})
                    entries[name] = {"spec": entry, "easybuild": {"dependencies": [], **skip}}
        settings: dict[str, Any] = self._machine(toolchain) if self.is_new else {}
        whole = {**dict(self.site), **settings, "provided": {**self.site.provided, **provided}}
        whole["easybuild"] = {**dict(self.site.easybuild), "toolchain": str(toolchain)}
        while True:
            stack = _resolved(whole, self.packages, entries)
            skipped = {b.name: b.skipped.get("easybuild", "") for b in stack.builds if b.request}
            # The resolver decides more conditions than the plan, and may skip a build after all.
            hiding = [
                build.name
                for build in stack.builds
                if build.name in used
                and build.name in entries
                and skipped.get(build.name)
                and plan.offer(build.name)
                and not any(link.build and link.build.skipped for link in build.links)
            ]
            if not hiding:
                break
            for name in hiding:
                entries.pop(name, None)
                reasons[name] = skipped[name]
        for name in reasons.keys() & entries.keys():
            if not skipped[name] and isinstance(entries[name], str):
                entries[name] = {"spec": entries[name], "easybuild": {"skip": reasons[name]}}
        reports = []
        for name, draft in self.drafts.items():
            [report] = draft.reports
            reason = reasons.get(name) or skipped.get(name, "Spack alone can settle its build")
            is_news = reason not in ("", NO_ARCHITECTURE) and report.portable
            reports.append(
                replace(report, obstacles=(ImportNote(0, reason),)) if is_news else report
            )
        if not toolchain.is_system:
            settings["easybuild"] = {"toolchain": str(toolchain)}
        return SitePlacement(settings, provided, entries, reports)

    def _smallest(self, plan: RebasePlan, used: set[str]) -> Toolchain:
        """The least toolchain that has the modules of `used`, and MPI and BLAS if they are used."""
        whole = plan.modules.toolchain
        levels = {offer.toolchain for name in used if (offer := plan.offer(name))}
        if whole.is_system or not (levels or "%" in self.asks_about or self._has_offers(plan)):
            return Toolchain()
        libraries = used.intersection(self.names.toolchains.get(whole.name, ()))
        for each in reversed(plan.modules.hierarchy[:-1]):
            has_libraries = libraries.issubset(self.names.toolchains.get(each.name, ()))
            if has_libraries and levels <= _reach(each):
                return each
        return whole

    def _has_offers(self, plan: RebasePlan) -> bool:
        return any(map(plan.offer, self.asked))

    def _provided(self, plan: RebasePlan, toolchain: Toolchain) -> dict[str, Any]:
        """An entry for every dependency, with a module where the toolchain has one."""
        every = {d.name for each in self.packages.values() for d in _needed(each)}
        provided: dict[str, Any] = {name: {} for name in every}
        reach = _reach(toolchain)
        # Where any package names make, every build that runs it needs a module for it.
        for name in (*self.asked, *every & {"gmake"}):
            if (offer := plan.offer(name)) and offer.toolchain in reach:
                version = plan.stated_version(name)
                provided[name] = without_empty({"version": version and str(version)})
                provided[name]["easybuild"] = offer.pin
        return {
            name: provided[name] for name in sorted(provided.keys() - self.site.provided.keys())
        }

    def _elsewhere(self, name: str, main: RebasePlan) -> dict[str, Any] | None:
        """A build on another toolchain, where EasyBuild's collection has all that it needs."""
        if re.search(r"%gcc@(?!12:)|\^(?!python\b)", self.conditions[name]):
            return None
        document = self.drafts[name].document
        named = re.findall(r"\{([\w-]+)\.(?!major|minor)", str(document.get("build")))
        for plan in self.plans:
            if plan is main or (pins := plan.pins(name)) is None:
                continue
            # A pinned build finds a dependency's prefix by EasyBuild's name for it.
            software = {package_key(each.software) for listed in pins.values() for each in listed}
            if software.issuperset(set(named) & self.asked.keys()):
                at_run_time = [each.pin for each in pins["dependencies"]]
                building = [each.pin for each in pins["build_dependencies"]]
                section = {
                    "dependencies": _distinct(at_run_time),
                    "build_dependencies": _distinct([p for p in building if p not in at_run_time]),
                }
                toolchain = self._smallest(plan, {need.name for need in plan.verdict(name).needs})
                spec = self.drafts[name].builds[0]
                return {"spec": spec, "toolchain": str(toolchain), "easybuild": section}
        return None


def _needed(package: Package) -> list[Dependency]:
    return [*package.recipe.dependencies, *package.recipe.toolkits]


def _distinct(items: list[Any]) -> list[Any]:
    return [item for index, item in enumerate(items) if item not in items[:index]]


def _gcc(toolchain: Toolchain) -> Toolchain:
    below = (toolchain, *subtoolchains(toolchain))
    return next((each for each in below if each.name == "GCC"), Toolchain("GCC", "0"))


def _reach(toolchain: Toolchain) -> set[Toolchain]:
    """The toolchains whose modules a build on `toolchain` can use."""
    return {Toolchain(), toolchain, *subtoolchains(toolchain)}


def _conditions(document: Any) -> Iterator[str]:
    if isinstance(document, Mapping):
        for key, value in document.items():
            if key != "spack":
                yield from [str(value)] if key == "when" else _conditions(value)
    elif isinstance(document, list):
        for value in document:
            yield from _conditions(value)


def _asked(packages: Sequence[Package]) -> dict[str, list[Spec]]:
    """What packages ask of each dependency, in their newest versions."""
    asked: dict[str, list[Spec]] = {}
    for package in packages:
        recipe = package.recipe
        newest = max(filter(recipe.is_release, recipe.versions), default=max(recipe.versions))
        tools = [each for each in recipe.tool_dependencies if each.name != "gmake"]
        for each in (*tools, *_needed(package)):
            specs = asked.setdefault(each.name, [])
            if not each.when.versions or newest in each.when.versions:
                specs.append(each.at(newest))
        for name, ceiling in _ceilings(recipe, newest):
            asked.setdefault(name, []).append(Spec(name, ceiling))
    return asked


def _ceilings(recipe: Recipe, version: Version) -> Iterator[tuple[str, VersionRange]]:
    """The toolkits that are old enough, where a conflict rules out all from some release on."""
    for when in (each.when for each in recipe.conflicts):
        applies = not when.versions or version in when.versions
        for other in when.dependencies if applies else ():
            series = re.fullmatch(r"(\d+):", str(other.versions))
            if series and other.name in TOOLKIT.values():
                yield other.name, VersionRange.parse(f":{int(series[1]) - 1}")


def _resolved(
    settings: Mapping[str, Any], packages: Mapping[str, Package], entries: dict[str, Any]
) -> Stack:
    """Resolve `entries`, changing those at fault until all is well.

    A build that the resolver cannot settle is first left to Spack's solver, by giving it no
    dependencies for the resolver to look up. If that does not help, it is left out of the site.
    """
    while True:
        names = list(entries)
        try:
            site = Site.model_validate({**settings, "builds": list(entries.values())})
            return resolve(site, packages, site_file="/")
        except InputError as error:
            faults = {
                names[int(each.path[1])]
                if each.path[:1] == ("builds",)
                else each.file: each.message
                for each in error.problems
            }
        # A fault in a package that has no build any more is that of its users.
        for name in faults.keys() - entries.keys():
            users = [
                n for n in names if any(d.name == name for d in packages[n].recipe.dependencies)
            ]
            faults |= dict.fromkeys(users or names, faults[name])
        for name in faults.keys() & entries.keys():
            if isinstance(entries[name], str):
                section = {"dependencies": [], "skip": line_of(faults[name])}
                entries[name] = {"spec": entries[name], "easybuild": section}
            else:
                del entries[name]
