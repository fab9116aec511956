"""Each installation's standing against the records, after the site's waivers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePosixPath
from typing import Literal

from stackgen.audit.identity import FUZZ, Name, Subject, identify
from stackgen.audit.inventory import Item
from stackgen.audit.matching import Verdict, judge
from stackgen.audit.records import Records
from stackgen.audit.releases import release_of
from stackgen.errors import Exit
from stackgen.model.advisories import Waiver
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
    subject: Subject
    """What has the flaw: the package, a component of it, or what it has linked statically."""
    waiver: Waiver | None = None
    remark: str = ""
    """Why a waiver that names it does not hold."""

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
class Finding:
    """One row of an audit."""

    item: Item
    module: str
    partition: str
    advisories: tuple[Advisory, ...]
    doubts: tuple[str, ...]
    """Why it, or something in it, could not be looked up."""
    dependents: tuple[str, ...]
    """The published modules that were built with it, directly or not."""

    @property
    def status(self) -> Status:
        found = {each.status for each in self.advisories} | ({"unknown"} if self.doubts else set())
        order: tuple[Status, ...] = ("affected", "unknown", "waived")
        return next((status for status in order if status in found), "clear")

    def exit_code(self, strict: bool = False) -> Exit:
        fails = self.status == "affected" or (strict and self.status == "unknown")
        return Exit.FAILED if fails else Exit.OK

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
            "detail": "; ".join(self.doubts) or None,
            "tool": item.tool or None,
            "partition": self.partition or None,
            "toolchain": item.ingredients.toolchain or None,
            "provided": item.is_provided,
            "published": item.is_published and not item.is_provided,
        }


def subjects_of(item: Item) -> list[Subject]:
    """What must be looked up for an item: itself, its components and what it has vendored."""
    ingredients, own = item.ingredients, identify(item.part)
    is_bare_bundle = ingredients.components and not (item.part.origin or own.names)
    subjects = [*([] if is_bare_bundle else [own]), *map(identify, ingredients.components)]
    # An extra source may be plain data. It counts where its address names a revision.
    vendored = map(identify, ingredients.extra_sources)
    return subjects + [replace(s, version=s.tag or s.commit) for s in vendored if s.tag or s.commit]


def names_wanted(subjects: Iterable[Subject]) -> set[Name]:
    return {name for each in subjects for name in (*each.names, (FUZZ, each.name))}


def advisories_for(subject: Subject, records: Records) -> list[Advisory]:
    """What applies or cannot be decided. Records that are aliases of each other become one."""
    merged: list[Advisory] = []
    for record in records.about((*subject.names, (FUZZ, subject.name)), subject.commit):
        verdict = judge(record, subject)
        if record.id in records.by_commit.get(subject.commit, ()):
            verdict = Verdict(fixed=verdict.fixed if verdict else "")
        if not verdict:
            continue
        names, summary = {record.id, *(record.aliases or ())}, record.summary or ""
        own = Advisory(record.id, (), verdict.fixed, summary, verdict.doubt, subject)
        twins = [each for each in merged if not names.isdisjoint((each.id, *each.aliases))]
        names.update(name for each in twins for name in (each.id, *each.aliases))
        best = min([*twins, own], key=lambda e: (bool(e.doubt), not e.fixed, len(e.fixed) >= 40))
        merged = [each for each in merged if each not in twins] if twins else merged
        merged.append(replace(best, aliases=tuple(sorted(names - {best.id}))))
    return merged


def find(items: Sequence[Item], records: Records, waivers: Sequence[Waiver] = ()) -> list[Finding]:
    """A row for each module, and for whatever else a module runs or has linked.

    `items` come after those that they need.
    """
    looked_up: dict[Subject, list[Advisory]] = {}
    standing: dict[Item, tuple[tuple[Advisory, ...], tuple[str, ...]]] = {}
    for item in items:
        advisories, doubts = [], []
        for subject in subjects_of(item):
            if subject not in looked_up:
                looked_up[subject] = advisories_for(subject, records)
            advisories += looked_up[subject]
            if doubt := _why_unknown(subject, records):
                doubts.append(f"{subject.name} {doubt}")
        for needed in item.needs:
            if any(standing[needed]) and item.has_built_in(needed):
                advisories += standing[needed][0]
                doubts += standing[needed][1]
        distinct = {(each.id, each.subject, each.waiver): each for each in advisories}.values()
        waived = (_waived(each, item, waivers) for each in distinct)
        standing[item] = tuple(waived), tuple(dict.fromkeys(doubts))
    above, in_use = _built_with(items), _in_use(items)
    findings = [
        Finding(item, module, partition, *standing[item], _dependents(above[item], partition))
        for item in items
        if item in in_use
        for module, partition in item.modules
    ]
    return sorted(findings, key=lambda each: (each.item.part.name, each.module, each.partition))


def _why_unknown(subject: Subject, records: Records) -> str:
    if not subject.names:
        return "has no known repository or PyPI name"
    if subject.branch:
        return f"was built from the branch {subject.branch}, which is no release"
    if not (subject.commit or release_of(subject.version) or release_of(subject.tag)):
        return "has no version that a record could name"
    ecosystems = {ecosystem for ecosystem, _ in subject.packages or subject.names}
    if ecosystems.isdisjoint(records.ecosystems):
        return f"needs records for {' or '.join(sorted(ecosystems))}, and the dump has none"
    return ""


def _waived(advisory: Advisory, item: Item, waivers: Sequence[Waiver]) -> Advisory:
    names = {name.upper() for name in (advisory.id, *advisory.aliases)}
    packages = (None, item.part.name, package_key(advisory.subject.name))
    for waiver in () if advisory.waiver else waivers:
        if waiver.advisory.upper() not in names or waiver.package not in packages:
            continue
        if waiver.until and waiver.until < date.today():
            advisory = replace(advisory, remark=f"its waiver ended on {waiver.until}")
        elif waiver.patch and not _has_patch(item, waiver.patch):
            advisory = replace(advisory, remark=f"it was built without the patch {waiver.patch}")
        else:
            return replace(advisory, waiver=waiver)
    return advisory


def _has_patch(item: Item, patch: str) -> bool:
    """An installation knows its patches by the names that EasyBuild is given."""
    path = PurePosixPath(patch)
    names = {
        f"{name}{end}"
        for name in (patch, path.name, "_".join(path.parts))
        for end in ("", ".patch")
    }
    return patch.lower() in item.patches.values() or not names.isdisjoint(item.patches)


def _in_use(items: Sequence[Item]) -> set[Item]:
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


def _built_with(items: Sequence[Item]) -> dict[Item, set[tuple[str, str]]]:
    """For each item, the published modules above it, with their partitions."""
    above: dict[Item, set[tuple[str, str]]] = {item: set() for item in items}
    for item in reversed(items):
        for needed in item.needs:
            above[needed].update(above[item], item.modules if item.is_published else ())
    return above


def _dependents(modules: set[tuple[str, str]], partition: str) -> tuple[str, ...]:
    anywhere = partition in ("", "common")
    return tuple(sorted({module for module, own in modules if anywhere or own == partition}))
