"""What came of each build."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Generic, Protocol, Self

from typing_extensions import TypeVar

from stackgen.building.smoke import SmokeResult, processor
from stackgen.errors import Exit, InputError
from stackgen.loading import Project
from stackgen.model.build import Build
from stackgen.model.fields import Tool
from stackgen.records import Kind, ResultStore, build_fingerprints
from stackgen.store import Installation


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    NOT_TESTED = "not-tested"
    """`stackgen test` found the module whole, and had no smoke test that it could run."""


class NamedBuild(Protocol):
    """A build, a published module, or a build that is left out."""

    @property
    def name(self) -> str: ...
    @property
    def version(self) -> object: ...
    @property
    def spec(self) -> str: ...
    @property
    def toolchain(self) -> object: ...
    @property
    def toolchain_name(self) -> str: ...


def naming_fields(build: NamedBuild, tool: Tool, module: str, partition: str) -> dict[str, object]:
    """The fields with which every JSON row says what it is about."""
    return {
        "package": build.name,
        "version": str(build.version) or None,
        "spec": build.spec,
        "tool": tool,
        "module": module,
        "partition": partition or None,
        "toolchain": build.toolchain_name or str(build.toolchain) or None,
    }


_Subject = TypeVar("_Subject", bound=NamedBuild, default=Build, covariant=True)


@dataclass(frozen=True)
class Result(Generic[_Subject]):
    """What came of one build with one tool, in `build`, `deploy`, `test` or a Slurm job."""

    build: _Subject
    tool: Tool
    module: str
    status: Status
    reused: bool = False
    smoke: tuple[SmokeResult, ...] = ()
    installation: Installation | None = None
    error: str = ""
    """Why it failed or was skipped."""
    log: Path | None = None
    seconds: float = 0
    differences: tuple[str, ...] = ()
    """How its installation differs from the other tool's."""
    unchecked: bool = False
    """Whether a missing tool or the network, and no fault of the build's, kept it from running."""
    partition: str = ""
    has_secrets: bool = False
    """Whether its output can quote licensed source, or a variable that the site passes on."""

    def for_everyone(self) -> Self:
        """As it may be kept where others read it. The rest is in its log, which is closed."""
        if not self.has_secrets:
            return self
        smoke = tuple(each.without_output() for each in self.smoke)
        return replace(self, error=self.error.partition("\n")[0], smoke=smoke)

    @property
    def exit_code(self) -> Exit:
        if self.unchecked:
            return Exit.COULD_NOT_CHECK
        return Exit.FAILED if self.status is Status.FAILED or self.differences else Exit.OK

    def as_json(self) -> dict[str, object]:
        return {
            **naming_fields(self.build, self.tool, self.module, self.partition),
            "reused": self.reused,
            "status": self.status.value,
            "smoke": [each.model_dump(mode="json") for each in self.smoke],
            "differences": list(self.differences),
            "error": self.error,
            "log": self.log and str(self.log),
            "seconds": self.seconds,
        }


def keep_results(project: Project, results: Iterable[Result], command: Kind = "build") -> None:
    """Record the results for the catalogue. A build that could not be tried leaves no record."""
    site = project.site_file.stem if project.site_file else "default"
    tried = [result for result in results if not (result.unchecked or result.build.adopted)]
    fingerprints = build_fingerprints(result.build for result in tried)
    for result in tried:
        devices = dict.fromkeys(each.device for each in result.smoke if each.device)
        row = result.for_everyone().as_json() | {
            "site": site,
            "hardware": ", ".join(devices) or processor(),
            "fingerprint": fingerprints[result.build],
        }
        package = result.build.package
        key = " ".join(filter(None, [site, result.tool, result.module, result.partition]))
        # With no home folder there is no place for records, which should fail no run.
        with suppress(InputError):
            ResultStore().write(command, package.name, package.fingerprint, key, row)
