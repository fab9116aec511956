"""Decides what a site takes in from a tree that EasyBuild or Spack has made."""

import grp
import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stackgen.deploy.planning import DeployOptions, plan_deploy
from stackgen.deploy.running import deploy
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, Problem
from stackgen.loading import Project
from stackgen.model.adopted import AdoptedInstallation, runs_on
from stackgen.model.fields import TOOLS, Tool
from stackgen.model.site import Site
from stackgen.model.spec import package_key
from stackgen.tools import BACKENDS, backend
from stackgen.tools.found import AdoptableInstallation, RefusedInstallation

_Address = tuple[Tool, str]


@dataclass
class AdoptionSurvey:
    """What an old tree has."""

    new: list[AdoptableInstallation] = field(default_factory=list)
    known: list[AdoptedInstallation] = field(default_factory=list)
    """Those that the site has adopted already."""
    refused: list[RefusedInstallation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def taken(self) -> list[AdoptedInstallation]:
        return [*self.known, *(each.adopted for each in self.new)]


def survey(
    project: Project,
    tree: Tree,
    folder: Path,
    module_folders: Sequence[Path],
    partitions: Sequence[str],
) -> AdoptionSurvey:
    """This only reads. `partitions` are those that are to get it, where not all."""
    if missing := [each for each in (folder, *module_folders) if not each.is_dir()]:
        raise InputError(Problem("no such folder", str(missing[0])))
    adopted = [each.adopted for each in project.site.builds if each.adopted]
    result = AdoptionSurvey()
    for tool in BACKENDS:
        known = {each.address: each for each in adopted if each.tool == tool.name}
        for each in tool.installed_in(folder, module_folders, known):
            if isinstance(each, RefusedInstallation):
                result.refused.append(each)
            elif not (old := known.get(each.adopted.address)):
                result.new.append(each)
            elif os.path.realpath(old.prefix) == os.path.realpath(each.adopted.prefix):
                result.known.append(old)
            else:
                reason = f"{old.module} is adopted from {old.prefix} already"
                result.refused.append(RefusedInstallation(Path(each.adopted.prefix), reason))
    for own in (each for each in adopted if Path(each.prefix).is_relative_to(folder)):
        if not os.path.isdir(own.prefix):
            result.known = [each for each in result.known if each != own]
            reason = f"it is gone; take {own.module} out of the site, and `stackgen remove` it"
            result.refused.append(RefusedInstallation(Path(own.prefix), reason))
    if not (result.new or result.known or result.refused):
        remedy = "name EasyBuild's installpath, or Spack's install tree"
        raise InputError(
            Problem("neither tool has installed anything here", str(folder), (), remedy)
        )
    site, new = project.site, [each.adopted for each in result.new]
    targets = {site.machine_of(name)[0] for name in site.partitions}
    if len(targets) > 1 and not partitions and not all(each.target for each in new):
        remedy = "name each partition whose nodes can run it with --partition"
        raise InputError(
            Problem("this tree does not say what it was built for", str(folder), (), remedy)
        )
    unfit = {
        (own.tool, own.address): f"no partition's target can run code for {own.target}"
        for own in new
        if site.partitions and not _partitions_for(own, site, partitions)
    }
    _refuse(result, unfit | _clashes(project, tree, result.new), adopted)
    if newer := sorted(
        {str(x.target) for x in result.taken if not (targets or runs_on(x, site.target))}
    ):
        result.notes.append(
            f"some of it is built for {', '.join(newer)}, and the site's target is {site.target}; "
            "only such nodes get Spack's modules, and recipes link to it only with that `target`"
        )
    return result


def site_entries(
    found: Iterable[AdoptableInstallation], site: Site, partitions: Sequence[str]
) -> dict[str, list[Any]]:
    """The entries for `builds`, by package."""
    entries: dict[str, list[Any]] = {}
    for each in found:
        own = _partitions_for(each.adopted, site, partitions)
        keys = {
            "adopted": each.adopted.model_dump(mode="json", exclude_defaults=True),
            "hidden": each.hidden,
            "group": _group_of(each.adopted.prefix),
            "partitions": own if len(own) < len(site.partitions) else [],
        }
        entry = {key: value for key, value in keys.items() if value}
        entries.setdefault(package_key(each.adopted.name), []).append(entry)
    return dict(sorted(entries.items()))


def publish_adopted(
    project: Project, tree: Tree, adopted: Sequence[AdoptedInstallation], message: str
) -> dict[str, str]:
    """Publish some of the site's adopted entries, and build nothing. Errors go by prefix."""
    names = sorted({package_key(each.name) for each in adopted})
    tools = [tool for tool in TOOLS if any(each.tool == tool for each in adopted)]
    options = DeployOptions(tools=tools, message=message or "adopt", only_adopted=True)
    results = deploy(plan_deploy(project, tree, names, options))
    return {each.build.adopted.prefix: each.error for each in results if each.error}


def _partitions_for(adopted: AdoptedInstallation, site: Site, asked: Sequence[str]) -> list[str]:
    return [name for name in asked or site.partitions if runs_on(adopted, site.machine_of(name)[0])]


def _clashes(
    project: Project, tree: Tree, new: Sequence[AdoptableInstallation]
) -> dict[_Address, str]:
    """Those whose modules the site builds from recipes, or that the tree has built."""
    listed = {each.spec.name for each in project.site.builds if not each.tool}
    stacks = project.matrix(sorted(listed)).stacks.values() if listed and new else ()
    ours = {
        (each.tool, each.module): "the tree has built {}; remove that module first"
        for each in tree.entries()
        if each.installation.origin == "built"
    }
    ours |= {
        (tool.name, tool.module(build)): "the site builds {} from a recipe; remove that build"
        for tool in BACKENDS
        for stack in stacks
        for build in stack.for_tool(tool.name)
        if build.request and not build.collected
    }
    return {
        (own.tool, own.address): ours[own.tool, own.module].format(own.module)
        for own in (each.adopted for each in new)
        if (own.tool, own.module) in ours
    }


def _refuse(
    result: AdoptionSurvey, reasons: dict[_Address, str], adopted: Sequence[AdoptedInstallation]
) -> None:
    """Move those of `reasons` to the refused, and with them all that cannot do without one."""
    there = {(x.tool, x.address) for x in (*adopted, *result.taken)} - reasons.keys()
    count = 0
    while count != (count := len(there)):
        for own in (each.adopted for each in result.new):
            lacking = [each for each in own.needs if (own.tool, each) not in there]
            if lacking and (own.tool, own.address) in there:
                there.remove((own.tool, own.address))
                title = backend(own.tool).title
                reasons[own.tool, own.address] = (
                    f"it needs {title}'s {lacking[0]}, which is left out"
                )
    for own in (each.adopted for each in result.new):
        if reason := reasons.get((own.tool, own.address)):
            result.refused.append(RefusedInstallation(Path(own.prefix), reason))
    result.new = [x for x in result.new if (x.adopted.tool, x.adopted.address) in there]


def _group_of(prefix: str) -> str | None:
    """The group of an installation that is closed to others."""
    status = os.stat(prefix)
    if status.st_mode & stat.S_IRWXO:
        return None
    try:
        return grp.getgrgid(status.st_gid).gr_name
    except KeyError:
        return str(status.st_gid)
