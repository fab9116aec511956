"""What is deployed, and how it differs from what the recipes and the site ask for now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from stackgen.building.settings import BuildPlatform, host_processor
from stackgen.deploy.health import health_of
from stackgen.deploy.permissions import wrong_modes
from stackgen.deploy.plan import PlannedBuild, compare
from stackgen.deploy.planning import DeployOptions, settings_of
from stackgen.deploy.tree import Tree
from stackgen.errors import Exit, truncate_list
from stackgen.generations.records import PublishedModule, Retest, Slot
from stackgen.install.finder import InstallationFinder, ReusePolicy
from stackgen.install.left_out import LeftOut, left_out
from stackgen.loading import Project
from stackgen.model import TOOLS, Site, Stack, Tool
from stackgen.projects import load
from stackgen.runtimes import HostRuntime
from stackgen.store.health import Health, HealthChecker, HealthCondition
from stackgen.tools import DEFAULT_TOOL, backend

_IN_ORDER = ("up-to-date", "deployed", "dependency")


@dataclass(frozen=True, kw_only=True)
class ModuleStatus:
    """One module that is deployed, or that the site wants."""

    slot: Slot
    module: str
    package: str
    version: str
    spec: str
    toolchain: str = ""
    state: str
    """`up-to-date`, `changed`, `stale`, `not-in-site`, `not-deployed`, `broken`, or with no project
    to compare with, `deployed`. What the tool built from its own collection is a `dependency`."""
    reason: str = ""
    details: tuple[str, ...] = ()
    """Each input that has changed."""
    is_checked: bool = True
    """False where this user, here, could not check all of it."""
    is_default: bool = False
    entry: PublishedModule | None = None
    retest: Retest | None = None
    needed_by: tuple[str, ...] = ()
    """For a `dependency`, the modules that it was built for."""

    @property
    def exit_code(self) -> Exit:
        """What `status --check` makes of it."""
        if self.state not in _IN_ORDER:
            return Exit.FAILED
        return Exit.OK if self.is_checked else Exit.COULD_NOT_CHECK

    def as_json(self) -> dict[str, object]:
        return {
            **{name: getattr(self, name) for name in ("package", "version", "spec")},
            "tool": self.slot.tool,
            **{name: getattr(self, name) for name in ("module", "state", "reason", "details")},
            "default": self.is_default,
            **(_fields_of(self.entry) if self.entry else {"smoke": []}),
            "partition": self.slot.partition or None,
            "toolchain": self.toolchain or None,
            "needed_by": list(self.needed_by),
            "last_test": self.retest
            and self.retest.model_dump(mode="json", exclude={"format", "ticket"}),
        }


def survey_tree(
    tree: Tree,
    project: Project | None,
    tool: Tool | None = None,
    *,
    partitions: Iterable[str] = (),
    deep: bool = False,
) -> list[ModuleStatus]:
    """Every published module, then the site's other builds, for each tool that has been used.

    With `deep`, every byte of each installation is checked, and not only sizes and times.
    """
    names, snapshot = list(partitions), tree.snapshot()
    own = project.partitions() if project is not None else []
    wanted = [name for name in own if name in names or not names]
    matrix = project.matrix(partitions=wanted) if project is not None and wanted else None
    used = [t for t in TOOLS if any(snapshot.modules(slot).entries for slot in snapshot.slots(t))]
    default = (project.site.deploy.tool if project is not None else None) or DEFAULT_TOOL
    tools = [tool] if tool else used or [default]
    faults = [fault for name in {"", tree.channel} for fault in tree.series.faults(name)]
    faults += map(str, wrong_modes(tree))
    survey = _StatusSurvey(
        tree, HealthChecker(tree.store, deep=deep), project is not None, truncate_list(faults)
    )
    found: list[ModuleStatus] = []
    for name in dict.fromkeys(names or [*wanted, *snapshot.partitions]):
        for each in tools:
            found += survey.of(Slot(name, each), matrix.stacks.get(name) if matrix else None)
    return [*found, *map(_left_out, left_out(matrix, tools) if matrix else ())]


def deployed_project(tree: Tree) -> Project | None:
    """The project and the site that last deployed into a tree, if this user can read them."""
    if not (last := last_deployed(tree)):
        return None
    place = last.place
    try:
        is_there = place.project.is_dir() and (not place.site or place.site.is_file())
        return load(place.project, place.site) if is_there else None
    except PermissionError:
        return None


def last_deployed(tree: Tree) -> PublishedModule | None:
    snapshot = tree.snapshot()
    entries = (
        entry for slot in snapshot.slots() for entry in snapshot.modules(slot).entries.values()
    )
    return max(entries, key=lambda entry: (entry.ticket, entry.planned), default=None)


def partition_gaps(
    statuses: Sequence[ModuleStatus], partitions: Sequence[str]
) -> dict[tuple[Tool, str], list[str]]:
    """The modules that only some of `partitions` offer, each with those that lack it."""
    offered = defaultdict(set)
    for each in statuses:
        if each.entry and each.slot.partition:
            offered[each.slot.tool, each.module].add(each.slot.partition)
    gaps = {key: [name for name in partitions if name not in on] for key, on in offered.items()}
    return {key: lacking for key, lacking in sorted(gaps.items()) if lacking}


class _StatusSurvey:
    def __init__(self, tree: Tree, judge: HealthChecker, has_project: bool, fault: str) -> None:
        """`fault` is one of the whole tree."""
        self.tree, self.judge, self.has_project, self.fault = tree, judge, has_project, fault
        self.snapshot = tree.snapshot()

    def of(self, slot: Slot, stack: Stack | None) -> Iterator[ModuleStatus]:
        published = self.snapshot.modules(slot)
        entries, defaults = published.entries, set(published.defaults.values())
        items = {item.module: item for item in self._items(slot, stack)} if stack else {}
        for module, entry in entries.items():
            yield replace(self._published(entry, items.get(module)), is_default=module in defaults)
        yield from _collected(slot, entries.values())
        for module, item in items.items():
            if module not in entries:
                build = item.build
                yield ModuleStatus(
                    slot=slot,
                    module=module,
                    package=build.name,
                    version=str(build.version),
                    spec=build.spec,
                    toolchain=build.toolchain_name or str(build.toolchain),
                    state="not-deployed",
                )

    def _items(self, slot: Slot, stack: Stack) -> Iterator[PlannedBuild]:
        """Each of the site's builds beside its module, as if it were built where that was."""
        published, site = self.snapshot.modules(slot), stack.site
        keys = {module: entry.key for module, entry in published.entries.items()}
        systems = self._systems(published.entries.values(), site)
        settings = settings_of(site, slot.tool, DeployOptions())
        for system in dict.fromkeys(systems.values()) or [
            BuildPlatform(HostRuntime().image_id, False, "")
        ]:
            identity = backend(slot.tool).identity()(stack, system, settings)
            finder = InstallationFinder(
                identity, self.tree.store, ReusePolicy(keys, deep=self.judge.deep)
            )
            for item in compare(finder, self.tree, self.snapshot, published):
                if systems.get(item.module, system) == system:
                    yield item

    def _systems(self, entries: Iterable[PublishedModule], site: Site) -> dict[str, BuildPlatform]:
        """By module. The image is empty for a container whose section has changed since."""
        host, systems, entries = HostRuntime().image_id, {}, list(entries)
        processors = {each.key: self._processor(each) for each in entries}
        for entry in entries:
            image, was = host, entry.place.container
            if was:
                now = site.container.model_copy(update={"runtime": was.runtime})
                image = entry.place.image if now == was else ""
            # What compiles nothing has the identities of its dependencies among its inputs.
            keys = (entry.key, *entry.installation.dependencies)
            known = () if site.target else filter(None, map(processors.get, keys))
            processor = next(iter(known), "") or ("" if site.target else host_processor())
            systems[entry.module] = BuildPlatform(image, bool(was), processor)
        return systems

    def _processor(self, entry: PublishedModule) -> str:
        inputs = entry.installation.inputs
        if not (inputs.is_complete or inputs.target) and (found := self.judge.record(entry.key)):
            inputs = found.inputs
        return inputs.processor

    def _published(self, entry: PublishedModule, item: PlannedBuild | None) -> ModuleStatus:
        tree = self.tree
        if item:
            health, state, reason = item.health, item.state.value, item.reason
        else:
            health = health_of(self.judge, tree, entry, self.snapshot.folder(entry))
            is_stale = health.condition is HealthCondition.STALE
            state = "not-in-site" if self.has_project else "stale" if is_stale else "deployed"
            reason = health.reason
        if self.fault and not health.is_broken:
            health = Health(HealthCondition.FAILING, self.fault)
        return ModuleStatus(
            slot=entry.slot,
            module=entry.module,
            package=entry.name,
            version=entry.version,
            spec=entry.spec,
            toolchain=entry.toolchain_name or entry.toolchain,
            state="broken" if health.is_broken else state,
            reason=health.reason if health.is_broken else reason,
            details=item.details if item else (),
            is_checked=health.condition is not HealthCondition.UNCHECKED,
            entry=entry,
            retest=tree.last_test(entry),
        )


def _collected(slot: Slot, entries: Iterable[PublishedModule]) -> Iterator[ModuleStatus]:
    users: dict[str, list[str]] = defaultdict(list)
    paths: dict[str, Path] = {}
    for entry in entries:
        paths |= entry.collected
        for module in entry.collected:
            users[module].append(entry.module)
    for module, needed_by in sorted(users.items()):
        package, _, version = module.partition("/")
        state, reason = "dependency", f"built by the tool for {truncate_list(needed_by)}"
        if not paths[module].exists():
            state, reason = "broken", f"{paths[module]} is gone; it was {reason}"
        elif backend(slot.tool).builder().is_compiler_runtime(package):
            continue  # Nobody asked for it.
        yield ModuleStatus(
            slot=slot,
            module=module,
            package=package,
            version=version,
            spec=f"{package}@{version}",
            state=state,
            reason=reason,
            needed_by=tuple(needed_by),
        )


def _left_out(build: LeftOut) -> ModuleStatus:
    return ModuleStatus(
        slot=Slot(build.partition, build.tool),
        module=build.module,
        package=build.name,
        version=build.version,
        spec=build.spec,
        toolchain=build.toolchain_name or build.toolchain,
        state="not-deployed",
        reason=build.reason,
    )


def _fields_of(entry: PublishedModule) -> dict[str, Any]:
    installation, circumstances = entry.installation, entry.installation.circumstances
    of_entry = {"needs", "collected", "site_modules", "smoke", "place", "planned", "user"}
    of_inputs = {"compiler", "target", "processor", "options", "variants", "revision"}
    of_installation = {"key", "identity", "origin", "prefix", "tool_version", "group", "recipe"}
    of_installation |= {"sources", "patches", "dependencies", "test_suite"}
    provided = {
        each.name: {
            "prefix": each.path,
            "fingerprint": each.fingerprint,
            "host": circumstances.host,
        }
        for each in circumstances.items
        if each.kind == "prefix"
    }
    return {
        **installation.model_dump(mode="json", include=of_installation),
        **installation.inputs.model_dump(mode="json", include=of_inputs),
        **entry.model_dump(mode="json", include=of_entry),
        **entry.placement.model_dump(mode="json", include={"load", "hidden", "deprecated"}),
        "provided": provided,
    }
