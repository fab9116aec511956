"""The site's entries for imported Spack packages: one default build each, and what it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from stackgen.errors import InputError
from stackgen.model.build import Stack
from stackgen.model.package import Package
from stackgen.model.site import Site
from stackgen.model.spec import Spec
from stackgen.resolve import resolve
from stackgen.tools.importing.drafts import Draft, line_of
from stackgen.tools.importing.names import Names
from stackgen.tools.importing.report import FileReport, Note
from stackgen.tools.spack.importing.modules import find_modules

# Neither tool's collection takes make from a module.
_OF_THE_OS = {"gmake"}


@dataclass(frozen=True)
class Placement:
    toolchain: str
    provided: dict[str, Any]
    builds: dict[str, Any]
    reports: list[FileReport]


def place(drafts: Sequence[Draft], site: Site, names: Names, own_toolchain: bool) -> Placement:
    """Give every package a build that resolves on `site`, and tell which EasyBuild can make."""
    packages = {draft.package.name: draft.package for draft in drafts}
    needs = _needs(packages)
    toolchain, modules = find_modules(
        {name: specs for name, specs in needs.items() if name not in site.provided},
        names,
        None if own_toolchain else site.easybuild.toolchain,
    )
    every = {each.name for package in packages.values() for each in package.recipe.dependencies}
    provided = {
        name: {"easybuild": modules[name]} if name in modules else {}
        for name in sorted((every | modules.keys()) - site.provided.keys())
    }
    # A build wins over what is provided, and one that is Spack's alone would hide the module.
    supplied = modules.keys() | (needs.keys() & site.provided.keys())
    entries = {
        draft.package.name: draft.builds[0]
        for draft in drafts
        if draft.builds and (draft.reports[0].portable or draft.package.name not in supplied)
    }
    settings = {**dict(site), "provided": {**site.provided, **provided}}
    settings["easybuild"] = {**dict(site.easybuild), "toolchain": toolchain}
    stack = _resolved(settings, packages, entries)
    reasons = {b.name: b.skipped.get("easybuild") for b in stack.builds if b.request}
    reports = []
    for draft in drafts:
        [report] = draft.reports
        reason = reasons.get(draft.package.name, "Spack alone can settle its default build")
        if reason and report.portable:
            report = replace(report, obstacles=(Note(0, reason),))
        reports.append(report)
    return Placement(toolchain, provided, entries, reports)


def _needs(packages: Mapping[str, Package]) -> dict[str, list[Spec]]:
    """What the portable packages ask of each dependency, in their newest versions."""
    needs: dict[str, list[Spec]] = {}
    for package in packages.values():
        recipe = package.recipe
        if "easybuild" in recipe.skipped:
            continue
        newest = max(filter(recipe.is_release, recipe.versions), default=max(recipe.versions))
        for tool in [name for name in recipe.system.tools if name not in _OF_THE_OS]:
            needs.setdefault(tool, [])
        for each in recipe.dependencies:
            applies = not each.when.versions or newest in each.when.versions
            needs.setdefault(each.name, []).extend([each.at(newest)] if applies else [])
    return needs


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
