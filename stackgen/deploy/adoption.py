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
from stackgen.model.adopted import Adopted
from stackgen.model.fields import TOOLS, Tool
from stackgen.model.spec import package_key
from stackgen.tools import BACKENDS, backend
from stackgen.tools.found import Found, Refused

_Address = tuple[Tool, str]


@dataclass
class Survey:
    """What an old tree has."""

    new: list[Found] = field(default_factory=list)
    known: list[Adopted] = field(default_factory=list)
    """Those that the site has adopted already."""
    refused: list[Refused] = field(default_factory=list)

    @property
    def taken(self) -> list[Adopted]:
        return [*self.known, *(each.adopted for each in self.new)]


def survey(
    project: Project, tree: Tree, folder: Path, module_folders: Sequence[Path] = ()
) -> Survey:
    """This only reads."""
    if missing := [each for each in (folder, *module_folders) if not each.is_dir()]:
        raise InputError(Problem("no such folder", str(missing[0])))
    adopted = [each.adopted for each in project.site.builds if each.adopted]
    result = Survey()
    for tool in BACKENDS:
        known = {each.address: each for each in adopted if each.tool == tool.name}
        for each in tool.installed_in(folder, module_folders, known):
            if isinstance(each, Refused):
                result.refused.append(each)
            elif not (old := known.get(each.adopted.address)):
                result.new.append(each)
            elif os.path.realpath(old.prefix) == os.path.realpath(each.adopted.prefix):
                result.known.append(old)
            else:
                reason = f"{old.module} is adopted from {old.prefix} already"
                result.refused.append(Refused(Path(each.adopted.prefix), reason))
    if not (result.new or result.known or result.refused):
        remedy = "name EasyBuild's installpath, or Spack's install tree"
        raise InputError(
            Problem("neither tool has installed anything here", str(folder), (), remedy)
        )
    _refuse(result, _clashes(project, tree, result.new), adopted)
    return result


def site_entries(found: Iterable[Found], partitions: Sequence[str]) -> dict[str, list[Any]]:
    """The entries for `builds`, by package."""
    entries: dict[str, list[Any]] = {}
    for each in found:
        keys = {
            "adopted": each.adopted.model_dump(mode="json", exclude_defaults=True),
            "hidden": each.hidden,
            "group": _group_of(each.adopted.prefix),
            "partitions": list(partitions),
        }
        entry = {key: value for key, value in keys.items() if value}
        entries.setdefault(package_key(each.adopted.name), []).append(entry)
    return dict(sorted(entries.items()))


def publish_adopted(
    project: Project, tree: Tree, adopted: Sequence[Adopted], message: str
) -> dict[str, str]:
    """Publish some of the site's adopted entries, and build nothing. Errors go by prefix."""
    names = sorted({package_key(each.name) for each in adopted})
    tools = [tool for tool in TOOLS if any(each.tool == tool for each in adopted)]
    options = DeployOptions(tools=tools, message=message, only_adopted=True)
    results = deploy(plan_deploy(project, tree, names, options))
    return {each.build.adopted.prefix: each.error for each in results if each.error}


def _clashes(project: Project, tree: Tree, new: Sequence[Found]) -> dict[_Address, str]:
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


def _refuse(result: Survey, reasons: dict[_Address, str], adopted: Sequence[Adopted]) -> None:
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
            result.refused.append(Refused(Path(own.prefix), reason))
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
