"""What the catalogue says. The pages are made from these values, and the JSON is these values."""

from dataclasses import dataclass, field

from stackgen.model import Tool

FORMAT = 1
NOT_CHECKED = "not-checked"


@dataclass(frozen=True)
class SourceVerification:
    """What `verify` last said of a source."""

    status: str = NOT_CHECKED
    date: str | None = None
    cause: str | None = None
    detail: str = ""

    @property
    def failed(self) -> bool:
        return self.status in ("mismatch", "missing", "not-an-archive")


@dataclass(frozen=True)
class SourceRow:
    role: str
    url: str
    sha256: str | None
    commit: str | None
    tag: str | None
    branch: str | None
    verification: SourceVerification
    built_for: tuple[str, ...] = ()
    """For a source that the site puts in place of the recipe's, the modules made from it."""


@dataclass(frozen=True)
class VersionRow:
    version: str
    preferred: bool
    deprecated: bool
    built: bool
    sources: list[SourceRow]
    """Those that the site's builds use come first."""
    note: str = ""
    """Why no source is listed, where a tool's own section names it."""

    @property
    def failed(self) -> bool:
        return any(source.verification.failed for source in self.sources)


@dataclass(frozen=True)
class VariantRow:
    name: str
    description: str
    default: bool | tuple[str, ...]
    values: tuple[str, ...] | None
    multi: bool
    when: str


@dataclass(frozen=True)
class GpuSupportRow:
    vendor: str
    variant: str
    takes: str
    when: str
    architectures: list[str] | None
    """Nothing where the recipe takes any."""
    built: list[str]


@dataclass(frozen=True)
class DependencyConstraint:
    spec: str
    when: str


@dataclass(frozen=True)
class DependencyRow:
    name: str
    package: str | None
    """The package of this catalogue that meets it."""
    provided: bool
    """Whether the site has it already."""
    types: list[str]
    constraints: list[DependencyConstraint]
    optional: bool
    """Whether it is needed only under a condition that none of the site's builds meets."""
    versions: list[str]
    """Those that the site's builds use."""
    used: bool = False


@dataclass(frozen=True)
class BuildDependencyRow:
    """One dependency of one build."""

    name: str
    package: str | None
    version: str
    types: list[str]


@dataclass(frozen=True)
class SmokeTestRow:
    name: str
    run: str | None
    device: str | None
    when: str


@dataclass(frozen=True)
class SmokeVerdictRow:
    name: str
    verdict: str
    hardware: str = ""
    detail: str = ""


@dataclass(frozen=True)
class LatestRun:
    """The latest `build` or `deploy` of one build with one tool."""

    command: str
    status: str
    date: str
    hardware: str
    detail: str
    smoke: list[SmokeVerdictRow]
    """One for each test of the build."""
    partition: str = ""

    @property
    def outcome(self) -> str:
        return _outcome(self.status, self.smoke)


@dataclass(frozen=True)
class ToolBuildRow:
    """One build with one tool. `status` and `smoke` are those of the run that counts most."""

    module: str
    status: str
    deployed: bool
    smoke: list[SmokeVerdictRow]
    runs: list[LatestRun]

    @property
    def outcome(self) -> str:
        return _outcome(self.status, self.smoke)


def _outcome(status: str, smoke: list[SmokeVerdictRow]) -> str:
    """The status, except that a pass in which tests compiled and none ran is `compiled`."""
    verdicts = {each.verdict for each in smoke} - {"not-run"}
    return "compiled" if status == "passed" and verdicts == {"compiled"} else status


@dataclass(frozen=True)
class CopyableCommand:
    """A line for a user to copy."""

    tool: Tool
    line: str


@dataclass(frozen=True, order=True)
class AdvisoryRow:
    """An advisory that applies."""

    id: str
    aliases: tuple[str, ...]
    summary: str
    package: str
    """What has the flaw: the package, or something that is built into it."""
    fixed: str
    """The version of that which mends it, if the record has one."""
    link: str
    """The record's own advisory, or else its page at OSV."""


@dataclass(frozen=True)
class PartitionOffer:
    """One build on one partition."""

    partition: str
    target: str | None
    gpus: list[str]
    tools: dict[Tool, ToolBuildRow]
    commands: list[CopyableCommand]
    """The lines that load it, for the tools whose module is published."""
    deprecated: str
    group: str | None
    """The licence group, whose members alone can use it."""
    advisories: list[str]
    flaws: list[AdvisoryRow]
    """The same advisories, with what is known of them."""
    spec: str
    variants: list[str]


@dataclass(frozen=True)
class ChangeRow:
    date: str
    kind: str
    """`added`, `changed` or `removed`."""
    module: str
    package: str | None
    partitions: list[str]


@dataclass(frozen=True)
class BuildRow:
    version: str
    spec: str
    variants: list[str]
    gpus: list[str]
    toolchain: str
    module: str
    """The name that users load."""
    commands: list[CopyableCommand]
    smoke: list[str]
    tools: dict[Tool, ToolBuildRow]
    skipped: dict[Tool, str]
    dependencies: list[BuildDependencyRow]
    compiler: str | None
    toolchain_name: str
    targets: list[str]
    offers: list[PartitionOffer]
    programs: list[str]
    """Those of its published module."""

    @property
    def is_deployed(self) -> bool:
        return any(each.deployed for each in self.tools.values())

    @property
    def warnings(self) -> list[str]:
        signs = {
            "deprecated": any(each.deprecated for each in self.offers),
            "restricted": any(each.group for each in self.offers),
            "affected": any(each.advisories for each in self.offers),
        }
        return [word for word, holds in signs.items() if holds]


@dataclass(frozen=True)
class RenderedFileLink:
    kind: str
    """`recipe`, `easyconfig`, `spack-package` or `patch`."""
    path: str
    """Relative to the package's folder."""
    partitions: tuple[str, ...] = ()
    """Those that it is for, where they differ in it."""


@dataclass(frozen=True)
class PackagePage:
    """One package."""

    package: str
    name: str
    summary: str
    description: str
    homepage: str
    docs: list[str]
    repository: str | None
    license: str
    maintainers: tuple[str, ...]
    category: str
    vendors: list[str]
    tools: list[Tool]
    commands: list[CopyableCommand]
    """For a package of which the site has no build."""
    builds: list[BuildRow]
    versions: list[VersionRow]
    variants: list[VariantRow]
    gpus: list[GpuSupportRow]
    dependencies: list[DependencyRow]
    dependents: list[str]
    smoke: list[SmokeTestRow]
    files: list[RenderedFileLink]
    skipped: list[Tool]
    """The tools that cannot build it on any site."""


@dataclass(frozen=True)
class SiteSummary:
    name: str
    description: str
    gpus: list[str]
    toolchain: str
    compiler: str | None
    spack_namespace: str
    module_paths: dict[Tool, str]
    """The folders to `module use`, where the site names its deployed tree."""
    partitions: list[str] = field(default_factory=list)
    toolchains: list[str] = field(default_factory=list)
    login_script: str | None = None


@dataclass(frozen=True)
class Catalog:
    format: int
    title: str
    site: SiteSummary
    packages: list[PackagePage]
    changes: list[ChangeRow] = field(default_factory=list)
