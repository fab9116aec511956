"""What a deploy would do. Planning writes nothing into the tree."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum

from stackgen.deploy.defaults import check_defaults, choose_defaults
from stackgen.deploy.manifest import Entry, Manifest, Place
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, Problem
from stackgen.install import (
    Installation,
    Installer,
    Runtime,
    Settings,
    make_installer,
    open_runtime,
)
from stackgen.loading import Project, locate
from stackgen.model import Build, Origin, Stack, Tool, with_dependencies
from stackgen.runtimes.images import Say
from stackgen.sources import redact
from stackgen.support.digests import digest
from stackgen.tools import backend


class State(StrEnum):
    """How a build compares with what is published under its name."""

    NEW = "new"
    CHANGED = "changed"
    UP_TO_DATE = "up-to-date"


@dataclass(frozen=True)
class Item:
    """One build of a plan."""

    build: Build
    tool: Tool
    module: str
    key: str
    state: State
    reason: str
    installed: bool
    """Whether the store has it, so that it needs only to be tested and published."""
    published: Entry | None
    built: bool = False
    """Whether the store has its files, though perhaps not yet its module."""

    def as_json(self) -> dict[str, object]:
        return {
            "package": self.build.name,
            "version": str(self.build.version),
            "spec": self.build.spec,
            "tool": self.tool,
            "module": self.module,
            "reused": self.installed or self.built,
            "status": "skipped",
            "smoke": [],
            "state": self.state.value,
            "reason": self.reason,
        }


@dataclass(frozen=True)
class Plan:
    """One tool's part of a deploy."""

    project: Project
    names: tuple[str, ...]
    """The packages that were resolved; none for the whole site."""
    tree: Tree
    installer: Installer
    place: Place
    items: tuple[Item, ...]
    """Each after its dependencies."""
    published: Manifest
    made: datetime

    @property
    def tool(self) -> Tool:
        return self.installer.tool

    @property
    def pending(self) -> list[Item]:
        return [item for item in self.items if item.state is not State.UP_TO_DATE]

    @property
    def default_changes(self) -> dict[str, str | None]:
        """The packages that get another default, or none, among the modules that there are."""
        old = self.published.defaults
        new = choose_defaults(self.installer.stack, self.published.entries.values(), self.published)
        return {name: new.get(name) for name in old | new if new.get(name) != old.get(name)}


def plan_deploy(
    project: Project,
    tree: Tree,
    tool: Tool,
    names: Iterable[str] = (),
    *,
    runtime: str | None = None,
    cores: int | None = None,
    timeout: float | None = None,
    say: Say = lambda message: None,
) -> Plan:
    """Plan the site's builds, or those of `names`, and the rebuilds that their changes force."""
    made, names = datetime.now(UTC), tuple(names)
    stack, published, site = project.resolve(names), tree.manifest(tool), project.site
    if problems := locate(check_defaults(project, stack.builds, published.entries.values())):
        raise InputError(*problems)
    opened = open_runtime(runtime or _site_runtime(project), site.container, project.root, say)
    place = Place(
        runtime=opened.name,
        image=opened.image_id,
        container=site.container if opened.isolated else None,
        project=project.root.absolute(),
        site=project.site_file and project.site_file.absolute(),
    )
    while True:
        installer = installer_for(stack, tree, tool, opened, cores, timeout)
        items = compare(project, installer, tree, published)
        plan = Plan(project, names, tree, installer, place, items, published, made)
        if not (stranded := _stranded(plan)):
            return plan
        listed = names or [request.spec.name for request in site.builds]
        more = {entry.package for entry, _ in stranded if entry.package in project} - {*listed}
        if not more:
            raise InputError(*(_cannot_rebuild(entry, needed) for entry, needed in stranded))
        names = tuple(dict.fromkeys([*listed, *sorted(more)]))
        stack = _only_needed(project.resolve(names), installer, published)


def installer_for(
    stack: Stack,
    tree: Tree,
    tool: Tool,
    runtime: Runtime,
    cores: int | None = None,
    timeout: float | None = None,
) -> Installer:
    deploy = stack.site.deploy
    settings = Settings(
        site_config=deploy.tool_config,
        cores=cores,
        timeout=timeout,
        arguments=backend(tool).installer().site_arguments(deploy),
        umask=tree.access.updated(deploy.group, deploy.umask).mask,
        inputs=(deploy.revision,) if deploy.revision else (),
    )
    return make_installer(tool, stack, runtime, tree.store, settings)


def compare(
    project: Project, installer: Installer, tree: Tree, published: Manifest
) -> tuple[Item, ...]:
    """Each build of an installer, beside the module that has its name."""
    items = []
    for build in installer.builds:
        module, key = installer.module(build), installer.key(build)
        state, reason, found = State.NEW, "", installer.find(build)
        if entry := published.entries.get(module):
            if entry.key != key:
                reason = next(_changes(project, installer, build, entry))
            elif installer.is_built(build) and not (found and _has_module(found, entry)):
                reason = "only its module changed"
            elif entry.tests != tests_digest(build):
                reason = "its smoke tests changed"
            else:
                reason = tree.damage(entry)
            state = State.CHANGED if reason else State.UP_TO_DATE
        item = Item(build, installer.tool, module, key, state, reason, bool(found), entry)
        items.append(replace(item, built=bool(found) or installer.is_built(build)))
    return tuple(items)


def _has_module(installation: Installation, entry: Entry) -> bool:
    file = installation.modules / installation.module
    return digest(file.read_bytes()) == entry.checksum


def tests_digest(build: Build) -> str:
    parts: list[object] = []
    for test in build.steps.smoke:
        files = build.package.files_under(test.cmake) if test.cmake else {}
        parts += [test.name, test.arguments, test.run, test.expect, test.device, test.timeout]
        parts += [each for pair in sorted(files.items()) for each in pair]
    return digest(*parts)


def sources_of(build: Build) -> tuple[Origin, ...]:
    """What a build downloads, as every user may read it."""
    origins = (download.origin for download in build.steps.downloads)
    return tuple(
        replace(
            each, url=each.url and redact(each.url), git=each.git and redact(each.git), mirrors=()
        )
        for each in origins
    )


def patches_of(build: Build) -> dict[str, str]:
    return {patch.file_name: patch.sha256 for patch in build.steps.patches}


def _changes(project: Project, installer: Installer, build: Build, old: Entry) -> Iterator[str]:
    """Why a build's key may differ from the published one's, the most telling reason first."""
    if old.place.image != installer.runtime.image_id:
        yield "the system that it is built on changed"
    if old.revision != project.site.deploy.revision:
        yield "deploy.revision changed"
    if old.sources != sources_of(build):
        yield "its source changed"
    if old.patches != patches_of(build):
        yield "its patches changed"
    for needed in build.dependencies:
        if installer.key(needed) not in old.dependencies:
            yield f"its dependency {installer.module(needed)} changed"
    if old.recipe != project[build.name].fingerprint:
        yield "its recipe changed"
    yield "its variants changed" if old.spec != build.spec else "the site, or stackgen, changed"


def _site_runtime(project: Project) -> str:
    site = project.site
    has_container = "container" in site.model_fields_set
    chosen = site.deploy.runtime or ("container" if has_container else "host")
    return "auto" if chosen == "container" else chosen


def _stranded(plan: Plan) -> list[tuple[Entry, str]]:
    """The published modules that the plan leaves out, though it changes a module that they load."""
    keys = {item.module: item.key for item in plan.items}
    return [
        (entry, needed)
        for entry in plan.published.entries.values()
        for needed, key in entry.needs.items()
        if entry.module not in keys and keys.get(needed, key) != key
    ]


def _only_needed(stack: Stack, before: Installer, published: Manifest) -> Stack:
    """A stack that was widened for some dependents, without those packages' other builds."""
    planned = {before.module(build) for build in before.builds}
    loading = {name for name, entry in published.entries.items() if planned & entry.needs.keys()}
    wanted = [build for build in stack.builds if before.module(build) in planned | loading]
    return replace(stack, builds=tuple(with_dependencies(wanted)))


def _cannot_rebuild(entry: Entry, needed: str) -> Problem:
    return Problem(
        f"{needed} has changed, so the published {entry.module} must be rebuilt, "
        "but the site no longer builds it",
        remedy=f'add "{entry.spec}" to its builds, or run: '
        f"stackgen remove {entry.module} --tool {entry.tool}",
    )
