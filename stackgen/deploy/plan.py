"""What a deploy would do. Planning writes nothing into the tree."""

import platform
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum

from stackgen.deploy.channels import starting_point
from stackgen.deploy.defaults import check_defaults, choose_defaults
from stackgen.deploy.health import ProvidedSoftware
from stackgen.deploy.manifest import Change, Entry, Manifest, Place
from stackgen.deploy.modulefiles import check_module_tool, is_current
from stackgen.deploy.ownership import check_owner
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError, Problem
from stackgen.install import (
    Installation,
    Installer,
    Runtime,
    Settings,
    Verdict,
    make_installer,
    open_runtime,
)
from stackgen.install.licences import group_id
from stackgen.install.results import naming_fields
from stackgen.loading import Project, locate
from stackgen.model import Build, Origin, Site, Stack, Tool, with_dependencies
from stackgen.model.ingredients import ingredients_of
from stackgen.model.machine import why_not_runnable
from stackgen.runtimes.images import Say
from stackgen.support.credentials import redact
from stackgen.support.digests import digest
from stackgen.tools import backend
from stackgen.tools.refusals import refusals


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
    partition: str = ""
    installation: Installation | None = None
    """What the store had when the plan was made."""

    def as_json(self) -> dict[str, object]:
        return {
            **naming_fields(self.build, self.tool, self.module, self.partition),
            "reused": self.installed or self.built,
            "status": "skipped",
            "smoke": [],
            "state": self.state.value,
            "reason": self.reason,
        }


@dataclass(frozen=True)
class Plan:
    """One tool's part of a deploy on one partition."""

    project: Project
    names: tuple[str, ...]
    """The packages that were resolved; none for the whole site."""
    tree: Tree
    """Its view of the tree names the partition and the channel."""
    installer: Installer
    place: Place
    items: tuple[Item, ...]
    """Each after its dependencies."""
    published: Manifest
    made: datetime
    change: Change = field(default_factory=Change)
    """What the history will say. Plans with the same one make one generation together."""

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

    @property
    def obstacle(self) -> str:
        """Why this machine cannot carry the plan out; nothing if it can."""
        return why_not_here(self.project.site, self.tree.partition, self.place)

    @property
    def has_device_tests(self) -> bool:
        return any(test.device for item in self.items for test in item.build.steps.smoke)

    def requiring_gpu(self) -> "Plan":
        """The same plan, in which what has not been seen to run on a GPU is tested again."""
        has_device_tests = self.has_device_tests

        def falls_short(item: Item) -> bool:
            smoke = item.published.smoke if item.published else ()
            on_gpu = {test.name for test in smoke if test.verdict is Verdict.RAN_ON_GPU}
            meant = {test.name for test in item.build.steps.smoke if test.device}
            return not meant <= on_gpu or not (has_device_tests or on_gpu)

        items = tuple(
            replace(item, state=State.CHANGED, reason="it has not been seen to run on a GPU")
            if item.state is State.UP_TO_DATE and falls_short(item)
            else item
            for item in self.items
        )
        return replace(self, items=items)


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
    stack: Stack | None = None,
    run_tests: bool = False,
    deep: bool = False,
    take_over: bool = False,
    change: Change | None = None,
) -> Plan:
    """Plan the site's builds, or those of `names`, and the rebuilds that their changes force.

    For a partition or a channel, give that view of the tree. `stack` saves resolving `names` again.
    `take_over` allows replacing another site's modules, and `deep` checks every installed byte.
    """
    made, names, partition = datetime.now(UTC), tuple(names), tree.partition
    if project.site.partitions and not partition:
        raise InputError("this site has partitions; plan each with `tree.view(partition=NAME)`")
    stack = stack or project.resolve(names, partition=partition)
    published, site = starting_point(tree, tool), stack.site
    if not partition and (
        problems := locate(check_defaults(project, stack.builds, published.entries.values()))
    ):
        raise InputError(*problems)
    if problems := locate(refusals(stack, str(project.site_file or ""), [tool])):
        raise InputError(*problems)
    opened = open_runtime(runtime or _site_runtime(site), site.container, project.root, say)
    check_module_tool(site, opened)
    place = Place(
        runtime=opened.name,
        image=opened.image_id,
        container=site.container if opened.isolated else None,
        project=project.root.absolute(),
        site=project.site_file and project.site_file.absolute(),
    )
    while True:
        installer = installer_for(
            stack, tree, tool, opened, cores, timeout, run_tests=run_tests, deep=deep
        )
        items = compare(project, installer, tree, published)
        if not take_over:
            keys = {item.module: item.key for item in items}
            check_owner(tree, published, place, site.target, keys)
        plan = Plan(project, names, tree, installer, place, items, published, made)
        if not (stranded := _stranded(plan)):
            for group in filter(None, {installer.group(item.build) for item in plan.pending}):
                group_id(group)
            return replace(plan, change=change) if change else plan
        listed = names or [request.spec.name for request in site.builds]
        more = {entry.package for entry, _ in stranded if entry.package in project} - {*listed}
        if not more:
            raise InputError(*(_cannot_rebuild(tree, entry, needed) for entry, needed in stranded))
        names = tuple(dict.fromkeys([*listed, *sorted(more)]))
        stack = _only_needed(project.resolve(names, partition=partition), plan)


def installer_for(
    stack: Stack,
    tree: Tree,
    tool: Tool,
    runtime: Runtime,
    cores: int | None = None,
    timeout: float | None = None,
    *,
    run_tests: bool = False,
    deep: bool = False,
) -> Installer:
    deploy = stack.site.deploy
    settings = Settings(
        site_config=deploy.tool_config,
        cores=cores,
        timeout=timeout,
        arguments=backend(tool).installer().site_arguments(deploy),
        umask=tree.access.updated(deploy.group, deploy.umask).mask,
        inputs=(deploy.revision,) if deploy.revision else (),
        run_tests=run_tests or deploy.run_tests,
        deep=deep,
    )
    return make_installer(tool, stack, runtime, tree.store, settings)


def compare(
    project: Project, installer: Installer, tree: Tree, published: Manifest
) -> tuple[Item, ...]:
    """Each build of an installer, beside the module that has its name."""
    items, provided, partition = [], ProvidedSoftware(), installer.stack.partition
    for build, key in installer.keyed_builds():
        module, found = installer.module(build), installer.find(build)
        built = bool(found) or installer.is_built(build)
        state, reason = State.NEW, ""
        if entry := published.entries.get(module):
            if entry.key != key or not built:
                reason = tree.damage(entry, deep=installer.settings.deep)
                reason = reason or next(_changes(project, installer, build, entry))
            elif not (found and is_current(installer, build, found, entry)):
                reason = "only its module changed"
            elif entry.tests != tests_digest(build):
                reason = "its smoke tests changed"
            elif entry.ingredients and entry.ingredients != ingredients_of(build):
                reason = "what its recipe says about it changed"
            else:
                # The installer has checked the installation's files, or the key would be another.
                retest = tree.last_test(entry)
                reason = tree.module_damage(entry) or (retest.complaint if retest else "")
                reason = reason or provided.gone(entry) or provided.changed(entry)
            state = State.CHANGED if reason else State.UP_TO_DATE
        names = (build, installer.tool, module, key)
        items.append(Item(*names, state, reason, bool(found), entry, built, partition, found))
    return tuple(items)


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
    if old.toolchain and old.target != (build.target or ""):
        yield f"its target changed from {old.target or 'none'} to {build.target or 'none'}"
    if old.group != installer.group(build):
        yield "its licence group changed"
    for link in build.links:
        was = old.provided.get(link.name)
        if was and link.provided and link.provided.prefix != str(was.prefix):
            yield f"the provided {link.name} is no longer the one in {was.prefix}"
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


def why_not_here(site: Site, partition: str, place: Place) -> str:
    """Why this machine cannot build and test for a partition; nothing if it can."""
    if not partition:
        return ""
    target, _, system = site.machine_of(partition)
    # As at login, the OS counts only where it tells partitions apart.
    differ = len({site.machine_of(each)[2] for each in site.partitions}) > 1
    if differ and system and not place.container and system not in _names_of_this_system():
        return f"this machine does not run {system}"
    return why_not_runnable(target)


def _names_of_this_system() -> set[str]:
    """As Spack spells them, such as `rocky9` and `rhel9`."""
    release = platform.freedesktop_os_release()
    version = release.get("VERSION_ID", "")
    names = (
        each.replace("-", "_") for each in f"{release['ID']} {release.get('ID_LIKE', '')}".split()
    )
    return {name + each for name in names for each in (version, version.partition(".")[0])}


def _site_runtime(site: Site) -> str:
    chosen = site.deploy.runtime or ("container" if site.has_container else "host")
    return "auto" if chosen == "container" else chosen


def _at_stake(plan: Plan) -> list[Entry]:
    """The published modules; for a channel also the live ones that a promotion would leave."""
    entries = list(plan.published.entries.values())
    if plan.tree.channel:
        live = plan.tree.live.manifest(plan.tool).entries
        entries += [live[module] for module in live if module not in plan.published.replaces]
    return entries


def _stranded(plan: Plan) -> list[tuple[Entry, str]]:
    """The published modules that the plan leaves out, though it changes a module that they load."""
    keys = {item.module: item.key for item in plan.items}
    return [
        (entry, needed)
        for entry in _at_stake(plan)
        for needed, key in entry.needs.items()
        if entry.module not in keys and keys.get(needed, key) != key
    ]


def _only_needed(stack: Stack, plan: Plan) -> Stack:
    """A stack that was widened for some dependents, without those packages' other builds."""
    before, planned = plan.installer, {item.module for item in plan.items}
    loading = {entry.module for entry in _at_stake(plan) if not planned.isdisjoint(entry.needs)}
    modules = planned | loading
    wanted = [build for build in stack.builds if before.module(build) in modules]
    return replace(stack, builds=tuple(with_dependencies(wanted)))


def _cannot_rebuild(tree: Tree, entry: Entry, needed: str) -> Problem:
    flags = {"tool": entry.tool, "partition": tree.partition, "channel": tree.channel}
    where = " ".join(f"--{flag} {value}" for flag, value in flags.items() if value)
    return Problem(
        f"{needed} has changed, so the published {entry.module} must be rebuilt, "
        "but the site no longer builds it",
        remedy=f'add "{entry.spec}" to its builds, or run: stackgen remove {entry.module} {where}',
    )
