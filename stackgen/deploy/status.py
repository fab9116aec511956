"""What is deployed, and how it differs from what the recipes and the site ask for now."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from stackgen.deploy.health import ProvidedSoftware, some
from stackgen.deploy.manifest import Entry, Manifest, Place, Retest
from stackgen.deploy.modulefiles import placement_of
from stackgen.deploy.plan import Item, State, compare, installer_for
from stackgen.deploy.tree import Tree
from stackgen.install import Command, Runtime
from stackgen.loading import Project
from stackgen.model import TOOLS, Site, Stack, Tool
from stackgen.runtimes import Host
from stackgen.tools import DEFAULT_TOOL, backend

UP_TO_DATE = State.UP_TO_DATE.value
_NOT_SHOWN = {"format", "files", "checksum", "tests", "toolchain_name", "ingredients", "placement"}


@dataclass(frozen=True)
class Standing:
    """One module that is deployed, or that the site wants."""

    tool: Tool
    module: str
    package: str
    version: str
    spec: str
    state: str
    """`up-to-date`, `changed`, `not-in-site`, `not-deployed`, `broken`, or with no project to
    compare with, `deployed`. What the tool built from its own collection is a `dependency`."""
    reason: str = ""
    is_default: bool = False
    entry: Entry | None = None
    retest: Retest | None = None
    partition: str = ""
    toolchain: str = ""
    needed_by: tuple[str, ...] = ()
    """For a `dependency`, the modules that it was built for."""

    @property
    def needs_attention(self) -> bool:
        return self.state not in (UP_TO_DATE, "deployed", "dependency")

    def as_json(self) -> dict[str, object]:
        row: dict[str, object] = {"smoke": []}
        if self.entry:
            row = self.entry.model_dump(mode="json", exclude=_NOT_SHOWN)
            shown = {"load", "hidden", "deprecated"}
            row |= placement_of(self.entry).model_dump(mode="json", include=shown)
        own = ("package", "version", "spec", "tool", "module", "state", "reason")
        return {
            **{name: getattr(self, name) for name in own},
            "default": self.is_default,
            **row,
            "partition": self.partition or None,
            "toolchain": self.toolchain or None,
            "needed_by": list(self.needed_by),
            "last_test": self.retest and self.retest.model_dump(mode="json", exclude={"format"}),
        }


def survey_tree(
    tree: Tree,
    project: Project | None,
    tool: Tool | None = None,
    *,
    partitions: Iterable[str] = (),
    deep: bool = False,
) -> list[Standing]:
    """Every published module, then the site's other builds, for each tool that has been used.

    With `deep`, every byte of each installation is checked, and not only sizes and times.
    """
    names = list(partitions) or ([tree.partition] if tree.partition else [])
    wanted = (
        [name for name in project.partitions() if name in names or not names] if project else []
    )
    stacks = project.matrix(partitions=wanted).stacks if project and wanted else {}
    views = tree.views(names or [*wanted, *tree.partitions])
    used = [each for each in TOOLS if any(view.manifest(each).entries for view in tree.views())]
    tools = [tool] if tool else used or [(project and project.site.deploy.tool) or DEFAULT_TOOL]
    standings: list[Standing] = []
    for view in views:
        for each in tools:
            survey = _Survey(view, each, project, stacks.get(view.partition), deep)
            standings += survey.standings()
    return standings


def partition_gaps(
    standings: Sequence[Standing], partitions: Sequence[str]
) -> dict[tuple[Tool, str], list[str]]:
    """The modules that only some of `partitions` offer, each with those that lack it."""
    offered = defaultdict(set)
    for each in standings:
        if each.entry and each.partition:
            offered[each.tool, each.module].add(each.partition)
    gaps = {key: [name for name in partitions if name not in on] for key, on in offered.items()}
    return {key: lacking for key, lacking in sorted(gaps.items()) if lacking}


class _Survey:
    """One tool's modules on one partition."""

    def __init__(
        self, view: Tree, tool: Tool, project: Project | None, stack: Stack | None, deep: bool
    ) -> None:
        self.view, self.tool, self.deep, self.provided = view, tool, deep, ProvidedSoftware()
        self.published: Manifest = view.manifest(tool)
        self.defaults = set(self.published.defaults.values())
        self.has_project = project is not None
        self.items = dict(self._items(project, stack)) if project is not None and stack else {}

    def standings(self) -> Iterator[Standing]:
        yield from map(self._published, self.published.entries.values())
        yield from self._collected()
        for module, item in self.items.items():
            if module not in self.published.entries:
                build = item.build
                names = (self.tool, module, build.name, str(build.version), build.spec)
                toolchain = build.toolchain_name or str(build.toolchain)
                yield Standing(
                    *names, "not-deployed", partition=self.view.partition, toolchain=toolchain
                )

    def _items(self, project: Project, stack: Stack) -> Iterator[tuple[str, Item]]:
        """Each of the site's builds beside its module, as if it were built where that was."""
        places: dict[str, Place | None] = {
            entry.place.image: entry.place for entry in self.published.entries.values()
        }
        for image, place in (places or {"": None}).items():
            runtime = RecordedRuntime(_image_now(place, stack.site))
            installer = installer_for(stack, self.view, self.tool, runtime, deep=self.deep)
            for item in compare(project, installer, self.view, self.published):
                if not item.published or item.published.place.image == image:
                    yield item.module, item

    def _published(self, entry: Entry) -> Standing:
        retest, item = self.view.last_test(entry), self.items.get(entry.module)
        if item and item.state is State.UP_TO_DATE:
            state, reason = UP_TO_DATE, ""
        elif reason := (
            self.view.damage(entry, deep=self.deep)
            or self.provided.gone(entry)
            or (retest.complaint if retest else "")
        ):
            state = "broken"
        elif item:
            state, reason = item.state.value, item.reason
        elif self.has_project:
            state = "not-in-site"
        else:
            reason = self.provided.changed(entry)
            state = "changed" if reason else "deployed"
        if self.deep and not (reason or self.view.store.has_inventory(entry.key)):
            reason = "its bytes were not checked, since the first release recorded none"
        names = (entry.tool, entry.module, entry.package, entry.version, entry.spec)
        where = (entry.partition, entry.toolchain_name or entry.toolchain)
        return Standing(*names, state, reason, entry.module in self.defaults, entry, retest, *where)

    def _collected(self) -> Iterator[Standing]:
        users: dict[str, list[str]] = defaultdict(list)
        paths: dict[str, Path] = {}
        for entry in self.published.entries.values():
            # The first release recorded only the module files that it published for them.
            old = () if entry.placement else set(entry.files) - {entry.module}
            paths |= entry.collected
            for module in (*entry.collected, *old):
                users[module].append(entry.module)
        for module, needed_by in sorted(users.items()):
            package, _, version = module.partition("/")
            state, reason = "dependency", f"built by the tool for {some(needed_by)}"
            if module in paths and not paths[module].exists():
                state, reason = "broken", f"{paths[module]} is gone; it was {reason}"
            elif backend(self.tool).installer().is_compiler_runtime(package):
                continue  # Nobody asked for it.
            names = (self.tool, module, package, version, f"{package}@{version}")
            yield Standing(
                *names, state, reason, partition=self.view.partition, needed_by=tuple(needed_by)
            )


def _image_now(place: Place | None, site: Site) -> str:
    """The system that a module would be built on today; nothing for a container that changed."""
    if not (place and place.container):
        return Host().image_id
    now = site.container.model_copy(update={"runtime": place.container.runtime})
    return place.image if now == place.container else ""


class RecordedRuntime(Runtime):
    """Stands for a runtime in an installation's hash, so that no image has to be made."""

    name = "recorded"
    isolated = False

    def __init__(self, image_id: str) -> None:
        super().__init__()
        self.image_id = image_id

    def _launch(self, command: Command, interactive: bool) -> AbstractContextManager[NoReturn]:
        raise NotImplementedError
