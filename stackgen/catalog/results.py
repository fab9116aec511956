"""Finds the recorded results that still hold for a source or a build.

Records may come from other machines, so each is validated; one that does not fit counts as none.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from stackgen import install, sources
from stackgen.building.smoke import SmokeResult, SmokeVerdict
from stackgen.catalog.content import (
    NOT_CHECKED,
    LatestRun,
    SmokeVerdictRow,
    SourceVerification,
    ToolBuildRow,
)
from stackgen.generations.records import PublishedModule
from stackgen.model import Build, Package, Tool
from stackgen.records import ResultRecord, ResultStore, build_fingerprints

_LONGEST_DETAIL = 300


class _VerifyRow(BaseModel):
    status: sources.SourceStatus
    expected: str | None
    cause: sources.MismatchCause | None = None
    detail: str | None = None


class _SmokeRow(BaseModel):
    name: str
    verdict: SmokeVerdict
    device: str = ""
    detail: str = ""


class _BuildRow(BaseModel):
    site: str
    fingerprint: str
    tool: Tool
    status: install.Status
    smoke: list[_SmokeRow]
    hardware: str = ""
    error: str = ""
    differences: list[str] = []
    partition: str | None = None


_Row = TypeVar("_Row", bound=BaseModel)


class SiteResults:
    """The results of one site in several stores. Of two for one thing, the later counts."""

    def __init__(self, stores: Sequence[ResultStore], builds: Iterable[Build], site: str) -> None:
        self._stores, self._site = stores, site
        self._fingerprints = build_fingerprints(builds)
        self._shelves: dict[Package, dict[tuple[str, str], ResultRecord]] = {}
        self.shown = 0
        """How many results have been found so far."""
        self.unused = set(stores)
        """The stores that have had nothing for any recipe so far."""

    def verification(self, package: Package, ref: sources.SourceRef) -> SourceVerification:
        shelf = self._shelf(package)
        if shelf and (record := shelf.get(("verify", ref.record_key))):
            for _, row in _valid(_VerifyRow, [record]):
                if (row.expected or "") == ref.pin:
                    self.shown += 1
                    cause = row.cause.value if row.cause else None
                    return SourceVerification(
                        row.status.value, _date(record), cause, _brief(row.detail)
                    )
        return SourceVerification()

    def installation(self, build: Build, tool: Tool, module: str, partition: str) -> ToolBuildRow:
        records = [each for each in self._shelf(build.package).values() if each.kind != "verify"]
        latest = {
            record.kind: (record, row)
            for record, row in _valid(_BuildRow, sorted(records, key=lambda each: each.date))
            if (row.site, row.partition or "", row.tool, row.fingerprint)
            == (self._site, partition, tool, self._fingerprints[build])
        }
        if not latest:
            unchecked = [SmokeVerdictRow(test.name, NOT_CHECKED) for test in build.steps.smoke]
            return ToolBuildRow(module, NOT_CHECKED, False, unchecked, [])
        self.shown += len(latest)
        newest_first = sorted(latest.values(), key=lambda each: each[0].date, reverse=True)
        runs = [_run(build, record, row) for record, row in newest_first]
        deployed = next((r for r in runs if (r.command, r.status) == ("deploy", "passed")), None)
        # Users load what was deployed, so only a later failure says more than that run does.
        leading = deployed if deployed and runs[0].status != "failed" else runs[0]
        return ToolBuildRow(module, leading.status, bool(deployed), leading.smoke, runs)

    def published(
        self, recorded: ToolBuildRow, build: Build, entry: PublishedModule | None
    ) -> ToolBuildRow:
        """What the records say, corrected by the tree, which alone knows what is published."""
        if not entry:
            return replace(recorded, deployed=False)
        if recorded.status == "failed":
            return replace(recorded, deployed=True)
        verdicts = _verdicts(build, entry.smoke)
        date = entry.planned.astimezone(UTC).isoformat(timespec="seconds")
        devices = ", ".join(dict.fromkeys(each.hardware for each in verdicts if each.hardware))
        command = "adopt" if build.adopted else "deploy"
        run = LatestRun(command, "passed", date, devices, "", verdicts, entry.partition)
        runs = [run, *(each for each in recorded.runs if each.command != "deploy")]
        return ToolBuildRow(recorded.module, "passed", True, verdicts, runs)

    def _shelf(self, package: Package) -> dict[tuple[str, str], ResultRecord]:
        if package not in self._shelves:
            records: list[ResultRecord] = []
            for store in self._stores:
                if found := store.read(package.name, package.fingerprint):
                    records += found
                    self.unused.discard(store)
            records.sort(key=lambda each: each.date)
            self._shelves[package] = {(each.kind, each.key): each for each in records}
        return self._shelves[package]


def _valid(
    model: type[_Row], records: Sequence[ResultRecord]
) -> Iterator[tuple[ResultRecord, _Row]]:
    for record in records:
        with suppress(ValidationError):
            yield record, model.model_validate(record.result)


def _verdicts(build: Build, results: Iterable[_SmokeRow | SmokeResult]) -> list[SmokeVerdictRow]:
    given = {
        each.name: SmokeVerdictRow(
            each.name, each.verdict.value, _brief(each.device), _brief(each.detail)
        )
        for each in results
    }
    return [
        given.get(test.name) or SmokeVerdictRow(test.name, "not-run") for test in build.steps.smoke
    ]


def _run(build: Build, record: ResultRecord, row: _BuildRow) -> LatestRun:
    detail = row.error or ("its files differ from the other tool's" if row.differences else "")
    texts = (_date(record), _brief(row.hardware), _brief(detail))
    return LatestRun(
        record.kind, row.status.value, *texts, _verdicts(build, row.smoke), row.partition or ""
    )


def _date(record: ResultRecord) -> str:
    return record.date.isoformat(timespec="seconds")


def _brief(text: str | None) -> str:
    """The first line alone: the rest is the tail of a log, which is not for the public."""
    line = sources.redact((text or "").strip().partition("\n")[0][: 10 * _LONGEST_DETAIL])
    return line if len(line) <= _LONGEST_DETAIL else line[:_LONGEST_DETAIL] + "…"
