"""What a deploy would do with one tool on one partition. Planning writes nothing."""

import platform
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

from stackgen.building.smoke import SmokeVerdict
from stackgen.deploy.defaults import choose_defaults
from stackgen.deploy.health import with_module
from stackgen.deploy.modulefiles import is_current
from stackgen.deploy.snapshot import Snapshot
from stackgen.deploy.tree import Tree
from stackgen.generations.records import BuildEnvironment, ModuleSet, PublishedModule, Slot
from stackgen.install.finder import InstallationFinder
from stackgen.install.installer import Installer
from stackgen.install.results import naming_fields
from stackgen.model import Build, Site, Tool
from stackgen.model.ingredients import ingredients_of
from stackgen.model.machine import why_not_runnable
from stackgen.store import Installation
from stackgen.store.changes import input_changes
from stackgen.store.health import Health, HealthCondition
from stackgen.store.records import DamagedRecordError
from stackgen.support.digests import digest


class PlanState(StrEnum):
    """How a build compares with what is published under its name."""

    NEW = "new"
    CHANGED = "changed"
    UP_TO_DATE = "up-to-date"
    STALE = "stale"
    """It has the same inputs, and was made under other circumstances. A deploy leaves it."""


@dataclass(frozen=True)
class PlannedBuild:
    """One build of a plan."""

    build: Build
    slot: Slot
    module: str
    key: str
    state: PlanState
    reason: str = ""
    details: tuple[str, ...] = ()
    """Each input that differs from the published installation's."""
    published: PublishedModule | None = None
    health: Health = Health()  # noqa: RUF009
    """That of the published module."""
    is_built: bool = False
    """Whether the store has its files, though perhaps not yet its module."""
    installation: Installation | None = None
    """What the store had when the plan was made, if that needs only to be tested and published."""

    @property
    def is_pending(self) -> bool:
        return self.state in (PlanState.NEW, PlanState.CHANGED)

    def as_json(self) -> dict[str, object]:
        return {
            **naming_fields(self.build, self.slot.tool, self.module, self.slot.partition),
            "reused": self.is_built,
            "status": "skipped",
            "smoke": [],
            "state": self.state.value,
            "reason": self.reason,
            "details": list(self.details),
        }


@dataclass(frozen=True)
class DeployPlan:
    """One tool's part of a deploy on one partition."""

    names: tuple[str, ...]
    """The packages that were resolved; none for the whole site."""
    installer: Installer
    place: BuildEnvironment
    items: tuple[PlannedBuild, ...]
    """Each after its dependencies."""
    published: ModuleSet
    require_gpu: bool = False

    @property
    def tool(self) -> Tool:
        return self.installer.tool

    @property
    def slot(self) -> Slot:
        return Slot(self.installer.stack.partition, self.tool)

    @property
    def pending(self) -> list[PlannedBuild]:
        return [item for item in self.items if item.is_pending]

    @property
    def default_changes(self) -> dict[str, str | None]:
        """The packages that get another default, or none, among the modules that there are."""
        old = self.published.defaults
        new = choose_defaults(self.installer.stack, self.published.entries.values(), self.published)
        return {name: new.get(name) for name in old | new if new.get(name) != old.get(name)}

    @property
    def has_device_tests(self) -> bool:
        return any(test.device for item in self.items for test in item.build.steps.smoke)

    def requiring_gpu(self) -> "DeployPlan":
        """The same plan, in which what has not been seen to run on a GPU is tested again."""
        has_device_tests = self.has_device_tests

        def falls_short(item: PlannedBuild) -> bool:
            smoke = item.published.smoke if item.published else ()
            on_gpu = {test.name for test in smoke if test.verdict is SmokeVerdict.RAN_ON_GPU}
            meant = {test.name for test in item.build.steps.smoke if test.device}
            return not meant <= on_gpu or not (has_device_tests or on_gpu)

        items = tuple(
            replace(item, state=PlanState.CHANGED, reason="it has not been seen to run on a GPU")
            if not item.is_pending and falls_short(item)
            else item
            for item in self.items
        )
        return replace(self, items=items, require_gpu=True)


def compare(
    finder: InstallationFinder, tree: Tree, snapshot: Snapshot, published: ModuleSet
) -> Iterator[PlannedBuild]:
    """Each of a finder's builds, beside the module that has its name."""
    slot = Slot(finder.identity.stack.partition, finder.identity.tool)
    for build in finder.identity.builds:
        key, installed, _ = finder.choice(build)
        module, found = finder.identity.module(build), finder.find(build)
        entry, health, details = published.entries.get(module), Health(), tuple[str, ...]()
        is_built = bool(found or finder.built(build))
        state, reason = PlanState.CHANGED, ""
        if not entry:
            state = PlanState.NEW
            if before := _predecessor(build, published):
                reason, details = _why_rebuilt(finder, build, before, health)
        elif entry.key != key or not installed:
            health = with_module(
                finder.health(build, entry.key), tree, entry, snapshot.folder(entry)
            )
            reason, details = _why_rebuilt(finder, build, entry, health)
        else:
            health = with_module(installed, tree, entry, snapshot.folder(entry))
            reason = _why_published_again(finder, build, found, entry)
            if not (reason or health.is_broken):
                state = (
                    PlanState.STALE
                    if health.condition is HealthCondition.STALE
                    else PlanState.UP_TO_DATE
                )
            reason = reason or health.reason
        names = (build, slot, module, key, state, reason, details)
        yield PlannedBuild(*names, entry, health, is_built, found)


def tests_digest(build: Build) -> str:
    parts: list[object] = []
    for test in build.steps.smoke:
        files = build.package.files_under(test.cmake) if test.cmake else {}
        parts += [test.name, test.arguments, test.run, test.expect, test.device, test.timeout]
        parts += [each for pair in sorted(files.items()) for each in pair]
    return digest(*parts)


def _predecessor(build: Build, published: ModuleSet) -> PublishedModule | None:
    """What an entry needs from Spack has its hash in its name, so a change renames it."""
    if not (build.collected and build.collected.tool == "spack") or build.request:
        return None
    stem = build.module.rpartition("-")[0]
    alike = (x for module, x in published.entries.items() if module.rpartition("-")[0] == stem)
    return max(alike, key=lambda each: each.ticket, default=None)


def _why_rebuilt(
    finder: InstallationFinder, build: Build, entry: PublishedModule, health: Health
) -> tuple[str, tuple[str, ...]]:
    old = entry.installation
    with suppress(DamagedRecordError, PermissionError):
        old = finder.store.record(entry.key) or old
    changes = input_changes(old, finder.describe(build))
    details = tuple(line for change in changes for line in change.details)
    if health.is_damaged or (health.condition is HealthCondition.STALE and not changes):
        return health.reason, details
    if build.name in finder.reuse.rebuild:
        return "it is to be rebuilt", details
    if finder.lacks_test_suite(build, old) and not (changes and old.inputs.is_complete):
        return "its test suite has not run", ()
    return changes[0].summary if changes else "it was closed to a licence group", details


def _why_published_again(
    finder: InstallationFinder, build: Build, found: Installation | None, entry: PublishedModule
) -> str:
    if not (found and is_current(finder, build, found, entry)):
        return "only its module changed"
    if entry.tests != tests_digest(build):
        return "its smoke tests changed"
    recorded = entry.installation
    is_described = recorded.has_exact_ingredients and not build.adopted
    if is_described and recorded.ingredients != ingredients_of(build):
        return "what its recipe says about it changed"
    return ""


def why_not_here(site: Site, partition: str, place: BuildEnvironment) -> str:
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
