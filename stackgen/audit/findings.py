"""Each installation's standing against the records, after the site's waivers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePosixPath
from typing import Literal

from stackgen.audit.doubts import UnknownReason, doubts_about, doubts_inside
from stackgen.audit.identity import AuditSubject, identify
from stackgen.audit.inventory import InventoryItem
from stackgen.audit.matching import judge
from stackgen.audit.ranges import RangeMatch
from stackgen.audit.records import OsvRecords
from stackgen.errors import Exit, worst
from stackgen.model.advisories import UNKNOWN, Waiver
from stackgen.model.spec import package_key

Status = Literal["affected", "waived", "clear", "unknown"]


@dataclass(frozen=True)
class Advisory:
    """One flaw in one piece of software, under all of its names."""

    id: str
    aliases: tuple[str, ...]
    fixed: str
    summary: str
    doubt: str
    """Why it cannot be decided; empty where it applies."""
    subject: AuditSubject
    """What has the flaw: the package, a component of it, or what it has linked statically."""
    waiver: Waiver | None = None
    remark: str = ""
    """Why a waiver that names it does not hold."""
    link: str = ""

    @property
    def status(self) -> Status:
        return "waived" if self.waiver else "unknown" if self.doubt else "affected"

    def to_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "aliases": list(self.aliases),
            "fixed": self.fixed or None,
            "status": self.status,
            "summary": self.summary,
            "package": self.subject.name,
            "version": self.subject.version,
            "detail": self.waiver.reason if self.waiver else self.remark or self.doubt or None,
        }


@dataclass(frozen=True)
class AuditFinding:
    """One row of an audit."""

    item: InventoryItem
    module: str
    partition: str
    advisories: tuple[Advisory, ...]
    doubts: tuple[UnknownReason, ...]
    """Why it, or something in it, could not be looked up."""
    dependents: tuple[str, ...]
    """The published modules that were built with it, directly or not."""

    @property
    def status(self) -> Status:
        found = {each.status for each in self.advisories}
        found |= {"waived" if each.waiver else "unknown" for each in self.doubts}
        order: tuple[Status, ...] = ("affected", "unknown", "waived")
        return next((status for status in order if status in found), "clear")

    @property
    def detail(self) -> str:
        return "; ".join(map(str, self.doubts))

    @property
    def lacks_records(self) -> bool:
        return any(each.cause == "records" for each in self.doubts)

    def exit_code(self, strict: bool = False) -> Exit:
        if self.status == "affected":
            return Exit.FAILED
        if self.lacks_records:
            return Exit.COULD_NOT_CHECK
        return Exit.FAILED if strict and self.status == "unknown" else Exit.OK

    def to_json(self) -> dict[str, object]:
        """The row that `--format json` prints."""
        item = self.item
        return {
            "package": item.part.name,
            "version": item.part.version or None,
            "module": self.module or None,
            "status": self.status,
            "advisories": [each.to_json() for each in self.advisories],
            "dependents": self.dependents,
            "detail": self.detail or None,
            "tool": item.tool or None,
            "partition": self.partition or None,
            "toolchain": item.ingredients.toolchain or None,
            "provided": item.is_provided,
            "published": item.is_published and not item.is_provided,
        }


def exit_code(
    findings: Sequence[AuditFinding],
    records: OsvRecords,
    strict: bool = False,
    is_fixed: bool = False,
) -> Exit:
    """The code of a whole audit. After a fix, the recipes answer for what is affected."""
    if not is_fixed and any(each.status == "affected" for each in findings):
        return Exit.FAILED
    if any(each.lacks_records for each in findings) or (records.is_live and not records.coverage):
        return Exit.COULD_NOT_CHECK
    return worst(each.exit_code(strict) for each in findings if each.status != "affected")


def advisories_for(subject: AuditSubject, records: OsvRecords) -> list[Advisory]:
    """What applies or cannot be decided. Records that are aliases of each other become one."""
    merged: list[Advisory] = []
    is_named = records.names_any(subject.names)
    for record in records.about(subject.every_name, subject.commit):
        verdict = judge(record, subject, is_named)
        if record.id in records.by_commit.get(subject.commit, ()):
            verdict = RangeMatch(fixed=verdict.fixed if verdict else "")
        if not verdict:
            continue
        names, summary = {record.id, *(record.aliases or ())}, record.summary or ""
        own = Advisory(
            record.id, (), verdict.fixed, summary, verdict.doubt, subject, link=record.link
        )
        twins = [each for each in merged if not names.isdisjoint((each.id, *each.aliases))]
        names.update(name for each in twins for name in (each.id, *each.aliases))
        best = min([*twins, own], key=lambda e: (bool(e.doubt), not e.fixed, len(e.fixed) >= 40))
        merged = [each for each in merged if each not in twins] if twins else merged
        merged.append(replace(best, aliases=tuple(sorted(names - {best.id}))))
    return merged


def find(
    subjects: Mapping[InventoryItem, Sequence[AuditSubject]],
    records: OsvRecords,
    waivers: Sequence[Waiver] = (),
) -> list[AuditFinding]:
    """A row for each module, and for whatever else a module runs or has linked.

    `subjects` has what to look up for each item, which comes after those that it needs.
    """
    items = list(subjects)
    looked_up: dict[AuditSubject, list[Advisory]] = {}
    standing: dict[InventoryItem, tuple[tuple[Advisory, ...], tuple[UnknownReason, ...]]] = {}
    for item in items:
        advisories, doubts = [], list(doubts_inside(item))
        for subject in subjects[item]:
            if subject not in looked_up:
                looked_up[subject] = advisories_for(subject, records)
            advisories += looked_up[subject]
            doubts += doubts_about(subject, records)
        for needed in item.needs:
            if any(standing[needed]) and item.has_built_in(needed):
                advisories += standing[needed][0]
                doubts += standing[needed][1]
        distinct = {(each.id, each.subject, each.waiver): each for each in advisories}.values()
        waived = (_waived(each, item, waivers) for each in distinct)
        standing[item] = (
            tuple(waived),
            tuple(dict.fromkeys(_accepted(d, item, waivers) for d in doubts)),
        )
    above, in_use = _built_with(items), _in_use(items)
    findings = [
        AuditFinding(item, module, partition, *standing[item], _dependents(above[item], partition))
        for item in items
        if item in in_use
        for module, partition in item.modules
    ]
    return sorted(findings, key=lambda each: (each.item.part.name, each.module, each.partition))


def with_dependents_among(
    findings: Sequence[AuditFinding], items: Sequence[InventoryItem]
) -> list[AuditFinding]:
    """The findings of a part of `items`, with their dependents in the whole."""
    above = {item.key: modules for item, modules in _built_with(items).items()}

    def widened(finding: AuditFinding) -> AuditFinding:
        more = _dependents(above.get(finding.item.key, set()), finding.partition)
        return replace(finding, dependents=tuple(sorted({*finding.dependents, *more})))

    return list(map(widened, findings))


def _accepted(
    doubt: UnknownReason, item: InventoryItem, waivers: Sequence[Waiver]
) -> UnknownReason:
    """No waiver stands in for records that were not read."""
    for waiver in waivers if doubt.cause == "identity" and not doubt.waiver else ():
        if _is_for(waiver, [UNKNOWN], item, doubt.name) and not _why_void(waiver, item):
            return replace(doubt, waiver=waiver)
    return doubt


def _waived(advisory: Advisory, item: InventoryItem, waivers: Sequence[Waiver]) -> Advisory:
    for waiver in () if advisory.waiver else waivers:
        if _is_for(waiver, [advisory.id, *advisory.aliases], item, advisory.subject.name):
            if not (remark := _why_void(waiver, item)):
                return replace(advisory, waiver=waiver)
            advisory = replace(advisory, remark=remark)
    return advisory


def _is_for(waiver: Waiver, advisory: Sequence[str], item: InventoryItem, subject: str) -> bool:
    packages = (None, item.part.name, package_key(subject))
    return waiver.advisory.upper() in map(str.upper, advisory) and waiver.package in packages


def _why_void(waiver: Waiver, item: InventoryItem) -> str:
    if waiver.until and waiver.until < date.today():
        return f"its waiver ended on {waiver.until}"
    if waiver.patch and not _has_patch(item, waiver.patch):
        return f"it was built without the patch {waiver.patch}"
    return ""


def _has_patch(item: InventoryItem, patch: str) -> bool:
    """An installation knows its patches by the names that EasyBuild is given."""
    path = PurePosixPath(patch)
    names = {
        f"{name}{end}"
        for name in (patch, path.name, "_".join(path.parts))
        for end in ("", ".patch")
    }
    return patch.lower() in item.patches.values() or not names.isdisjoint(item.patches)


def _in_use(items: Sequence[InventoryItem]) -> set[InventoryItem]:
    """A build tool that the site provides, or that is no longer published, is in no module."""
    used = {item for item in items if item.is_published and not item.is_provided}
    for item in reversed(items):
        for needed, need in item.needs.items() if item in used else ():
            if needed not in used and (
                {"link", "run"} & set(need.types)
                or item.has_built_in(needed)
                or (needed.is_provided and identify(needed.part).names)
                or not (needed.is_provided or needed.prefix)
            ):
                used.add(needed)
    return used


def _built_with(items: Sequence[InventoryItem]) -> dict[InventoryItem, set[tuple[str, str]]]:
    """For each item, the published modules above it, with their partitions."""
    above: dict[InventoryItem, set[tuple[str, str]]] = {item: set() for item in items}
    for item in reversed(items):
        for needed in item.needs:
            above[needed].update(above[item], item.modules if item.is_published else ())
    return above


def _dependents(modules: set[tuple[str, str]], partition: str) -> tuple[str, ...]:
    anywhere = partition in ("", "common")
    return tuple(sorted({module for module, own in modules if anywhere or own == partition}))
