"""What is published, and what each module came from. These records need no recipe to be read."""

import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import AwareDatetime, Field, model_validator

from stackgen.building.smoke.cases import SmokeCase, SmokeResult
from stackgen.model.container import Container
from stackgen.model.deployment import DeploySettings
from stackgen.model.fields import TOOLS, Tool
from stackgen.model.versions import Version
from stackgen.store import Installation
from stackgen.store.access import TreeAccess
from stackgen.store.records import JsonFile, JsonRecord, SharedPath, current_user
from stackgen.support.digests import digest

MARKER = "stackgen-tree.json"


class Slot(NamedTuple):
    """The place of one tool's modules on one partition, whose name may be empty."""

    partition: str
    tool: Tool

    @property
    def path(self) -> str:
        """Its folder below a tree, a channel or a generation."""
        top = f"partitions/{self.partition}/" if self.partition else ""
        return f"{top}modules/{self.tool}"


class BuildEnvironment(JsonRecord):
    """Where builds and tests run."""

    runtime: str
    image: str
    container: Container | None = None
    """The site's section; nothing on the host."""
    project: SharedPath
    """The folder that the section's relative paths start from."""
    site: SharedPath | None = None


class ModulePlacement(JsonRecord):
    """Where a module is in its folder, and how users load it."""

    file: str
    load: tuple[str, ...]
    """The modules to load, in order: its compiler and its MPI in a hierarchy, and then itself."""
    root: str = ""
    """The subfolder that users put on their module path, such as `Core`."""
    hidden: bool = False
    deprecated: str = ""
    names: dict[str, str] = {}
    """The published names of the builds that it loads, where they are not the flat ones."""
    openers: str = ""
    """A digest of the compiler's and the MPI's modules that stackgen wrote for it."""

    @property
    def name(self) -> str:
        return self.load[-1]


class UserBuildInfo(JsonRecord):
    """How users' own builds can stand on an installation."""

    groups: tuple[str, ...] = ()
    """The licence groups of it and of all that it needs."""
    facts: dict[Tool, dict[str, Any]] = {}
    """In each tool's own words."""


class PublishedModule(JsonRecord):
    """An installation, and how it is offered. The history keeps it after clean-up."""

    module: str
    """Its flat name."""
    installation: Installation
    partition: str = ""
    toolchain_name: str = ""
    needs: dict[str, str] = {}
    """The modules of other builds that it or its tests load, each with the key it must have."""
    collected: dict[str, Path] = {}
    """What the tool built for it from its own collection: a prefix or a module file, by module."""
    placement: ModulePlacement
    files: tuple[str, ...]
    """Its module file, and those of what the tool built for it from its own collection."""
    checksum: str
    """A digest of its module file, without the preamble."""
    site_modules: tuple[SharedPath, ...] = ()
    """The site's own module folders that were in view when it was built."""
    tests: str
    """A digest of its smoke tests."""
    smoke: tuple[SmokeResult, ...] = ()
    reuse: UserBuildInfo | None = None
    place: BuildEnvironment
    ticket: int = 0
    """Its deploy's turn. Of two deploys that overlap, the one that started later wins."""
    planned: AwareDatetime
    user: str

    @property
    def key(self) -> str:
        return self.installation.key

    @property
    def tool(self) -> Tool:
        return self.installation.inputs.tool

    @property
    def name(self) -> str:
        """Its package."""
        return self.installation.inputs.package

    @property
    def version(self) -> str:
        return self.installation.inputs.version

    @property
    def spec(self) -> str:
        return self.installation.spec

    @property
    def toolchain(self) -> str:
        return self.installation.inputs.toolchain

    @property
    def processor(self) -> str:
        """What its code needs of a node; empty where it needs nothing, or that is not known."""
        return self.installation.inputs.target or self.installation.inputs.processor

    @property
    def slot(self) -> Slot:
        return Slot(self.partition, self.tool)

    @property
    def label(self) -> str:
        """The module with its tool and partition, for messages."""
        return f"{self.module} ({', '.join(filter(None, [self.tool, self.partition]))})"

    @property
    def stamp(self) -> str:
        """Equal for two that give users the same thing."""
        return digest(self.key, self.checksum, self.placement.model_dump_json())


class ModuleSet(JsonFile):
    """The modules of one slot."""

    entries: dict[str, PublishedModule]
    """By their flat names."""
    defaults: dict[str, str] = {}
    """The default module, by package."""
    site: Path | None = None
    """The site that last deployed here."""
    target: str | None = None
    """That site's target; nothing where it is not known."""
    site_facts: dict[Tool, dict[str, Any]] = {}
    """What users' own builds need to know of that site, in each tool's own words."""
    replaces: dict[str, str] = {}
    """In a channel, each module that it has changed, with the stamp that the live one had then."""
    live_defaults: dict[str, str] = {}
    """In a channel, the live defaults when it was last brought up to date."""

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        for module, entry in self.entries.items():
            Version.parse(entry.version)
            if module != entry.module or entry.placement.file not in entry.files:
                raise ValueError(f"the entry of {module} is not that module's")
        if not self.entries.keys() >= set(self.defaults.values()):
            raise ValueError("a default is no module")
        return self

    @classmethod
    def empty(cls) -> "ModuleSet":
        return cls(entries={})

    @property
    def keys_in_use(self) -> set[str]:
        """Those of its installations, and of all that they were built with."""
        entries = self.entries.values()
        return {key for each in entries for key in (each.key, *each.installation.dependencies)}

    def with_entries(
        self, entries: dict[str, PublishedModule], defaults: dict[str, str]
    ) -> "ModuleSet":
        """A successor, which has no default for a module that it lacks."""
        kept = {package: module for package, module in defaults.items() if module in entries}
        return self.model_copy(update={"entries": dict(sorted(entries.items())), "defaults": kept})


class NodeKind(JsonRecord):
    """What a node needs in order to be given a partition."""

    target: str = ""
    gpus: tuple[str, ...] = ()
    """As the login script spells them, such as `cuda:80`. One of them is enough."""
    os: str = ""


class LoginSettings(JsonRecord):
    """What the login scripts know of the site."""

    tools: tuple[Tool, ...] = TOOLS
    """In the order in which their modules are searched."""
    partitions: dict[str, NodeKind] = {}


class SlotRecord(JsonRecord):
    """Where a generation has one slot's modules."""

    partition: str
    tool: Tool
    home: int
    """The generation that wrote them. Later ones share its folder."""
    processors: tuple[str, ...] = ()
    """Those whose instructions their code may hold."""
    is_empty: bool = False

    @classmethod
    def of(cls, slot: Slot, home: int, modules: ModuleSet) -> "SlotRecord":
        processors = tuple(sorted({each.processor for each in modules.entries.values()} - {""}))
        facts = {"home": home, "processors": processors, "is_empty": not modules.entries}
        return cls(**slot._asdict(), **facts)


class GenerationManifest(JsonFile):
    """One generation of the whole tree. A channel's has only the slots that it has deployed to."""

    slots: tuple[SlotRecord, ...]
    login: LoginSettings = LoginSettings()
    live_login: LoginSettings = LoginSettings()
    """In a channel, the live one when it was last brought up to date."""
    scripts: dict[str, str] = {}
    """A digest of each login script."""


class SlotChange(JsonRecord):
    """The modules that a generation has changed in one slot."""

    partition: str
    tool: Tool
    added: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    @property
    def slot(self) -> Slot:
        return Slot(self.partition, self.tool)

    @classmethod
    def between(cls, slot: Slot, old: ModuleSet, new: ModuleSet) -> "SlotChange":
        before, after = old.entries, new.entries
        kept = sorted(before.keys() & after.keys())
        return cls(
            partition=slot.partition,
            tool=slot.tool,
            added=tuple(sorted(after.keys() - before.keys())),
            changed=tuple(name for name in kept if before[name].stamp != after[name].stamp),
            removed=tuple(sorted(before.keys() - after.keys())),
        )


class GenerationChange(JsonFile):
    """Who made a generation, when and why."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    """The same for all generations of one command: under Slurm, each partition makes its own."""
    action: Literal["deploy", "promote", "rollback", "remove"] = "deploy"
    date: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    user: str = Field(default_factory=current_user)
    commit: str = ""
    """The project's git commit; it ends in `-dirty` if the project had uncommitted changes."""
    message: str = ""
    origin: str = ""
    """The channel that was promoted, or the generation that a rollback went back to."""
    slots: tuple[SlotChange, ...] = ()


class SmokeTests(JsonFile):
    """An installation's tests, kept beside it."""

    cases: tuple[SmokeCase, ...]


class Retest(JsonFile):
    """The last time that `stackgen test` tried a module."""

    ticket: int = 0
    date: AwareDatetime
    error: str
    smoke: tuple[SmokeResult, ...]

    @property
    def complaint(self) -> str:
        return f"`stackgen test` failed on {self.date:%Y-%m-%d}" if self.error else ""


class TreeMarker(TreeAccess):
    """The file that makes a folder a tree."""

    root: Path
    """The path by which its modules and libraries know it."""
    keep_unused: str = DeploySettings().keep_unused
    """As the site had it at the last deploy, for a clean-up that has no project."""
    is_upgrading: bool = False
