"""What is deployed, and how it differs from what the recipes and the site ask for now."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NoReturn

from stackgen.deploy.manifest import Entry, Manifest, Place, Retest, read
from stackgen.deploy.plan import Item, State, compare, installer_for
from stackgen.deploy.tree import Tree
from stackgen.install import Command, Runtime
from stackgen.loading import Project
from stackgen.model import TOOLS, Tool
from stackgen.runtimes import Host

UP_TO_DATE = State.UP_TO_DATE.value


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
    compare with, `deployed`."""
    reason: str = ""
    is_default: bool = False
    entry: Entry | None = None
    retest: Retest | None = None

    @property
    def needs_attention(self) -> bool:
        return self.state not in (UP_TO_DATE, "deployed")

    def as_json(self) -> dict[str, object]:
        hidden = {"format", "files", "checksum", "tests"}
        row = self.entry.model_dump(mode="json", exclude=hidden) if self.entry else {"smoke": []}
        own = ("package", "version", "spec", "tool", "module", "state", "reason")
        return {
            **{name: getattr(self, name) for name in own},
            "default": self.is_default,
            **row,
            "last_test": self.retest and self.retest.model_dump(mode="json", exclude={"format"}),
        }


def survey_tree(tree: Tree, project: Project | None, tool: Tool | None = None) -> list[Standing]:
    """Every published module, then the site's other builds, for each tool that has been used."""
    standings: list[Standing] = []
    for each in [tool] if tool else TOOLS:
        published = tree.manifest(each)
        if not published.entries:
            continue
        items = None if project is None else dict(_items(tree, project, each, published))
        standings += [
            _standing(tree, entry, published, items) for entry in published.entries.values()
        ]
        for module, item in (items or {}).items():
            if module not in published.entries:
                names = (item.build.name, str(item.build.version), item.build.spec)
                standings.append(Standing(each, module, *names, "not-deployed"))
    return standings


def _items(
    tree: Tree, project: Project, tool: Tool, published: Manifest
) -> Iterator[tuple[str, Item]]:
    """Each of the site's builds beside its module, as if it were built where that module was."""
    stack = project.resolve()
    places = {entry.place.image: entry.place for entry in published.entries.values()}
    for image, place in places.items():
        installer = installer_for(stack, tree, tool, _AsRecorded(place, project))
        for item in compare(project, installer, tree, published):
            if not item.published or item.published.place.image == image:
                yield item.module, item


def _standing(
    tree: Tree, entry: Entry, published: Manifest, items: dict[str, Item] | None
) -> Standing:
    retest = read(tree.retest_file(entry), Retest)
    if retest and retest.date < entry.planned:
        retest = None
    if reason := tree.damage(entry):
        state = "broken"
    elif retest and retest.error:
        state, reason = "broken", f"`stackgen test` failed on {retest.date:%Y-%m-%d}"
    elif items is None:
        state = "deployed"
    elif item := items.get(entry.module):
        state, reason = item.state.value, item.reason
    else:
        state = "not-in-site"
    names = (entry.tool, entry.module, entry.package, entry.version, entry.spec)
    return Standing(
        *names, state, reason, entry.module in published.defaults.values(), entry, retest
    )


class _AsRecorded(Runtime):
    """Stands for a runtime in an installation's hash, so that `status` never makes an image."""

    name = "recorded"
    isolated = False

    def __init__(self, place: Place, project: Project) -> None:
        super().__init__()
        if place.container:
            now = project.site.container.model_copy(update={"runtime": place.container.runtime})
            self.image_id = place.image if now == place.container else ""
        else:
            self.image_id = Host().image_id

    def _launch(self, command: Command, interactive: bool) -> AbstractContextManager[NoReturn]:
        raise NotImplementedError
