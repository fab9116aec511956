"""Plans the checksums, content digests and commits that existing versions lack or have lost."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from stackgen.editing import FileEdit, start_edit
from stackgen.errors import Exit, FieldPath, InputError, Problem, suggest
from stackgen.loading import Project
from stackgen.model.components import Component
from stackgen.model.package import Package
from stackgen.model.versions import Version
from stackgen.sources import (
    Cache,
    Downloader,
    SourceRef,
    SourceResult,
    SourcesError,
    SourceStatus,
    by_host,
    describe,
    fetch_pinned,
    printable,
    refs_of_package,
    verify,
)
from stackgen.sources.archive import DamagedArchiveError
from stackgen.sources.recipes import with_lines
from stackgen.sources.shapes import facts_to_detect
from stackgen.upkeep.edits import with_fields
from stackgen.upkeep.fingerprints import DigestedFile, fetch_afresh, fingerprint_of
from stackgen.upkeep.groups import editable


@dataclass(frozen=True)
class SourcePinning:
    """What becomes of one source."""

    result: SourceResult
    """The verdict on the source as it was pinned before."""
    status: Literal["complete", "filled", "replaced", "changed", "failed"]
    """`changed` no longer matches upstream, and is kept."""
    fields: dict[str, str] = field(default_factory=dict)
    """The keys to write."""
    detail: str = ""

    @property
    def exit_code(self) -> Exit:
        if self.status not in ("changed", "failed"):
            return Exit.OK
        return self.result.status.exit_code() or Exit.FAILED

    def describe(self) -> str:
        """What is done, after `verify`'s explanation where something is wrong."""
        ref = self.result.ref
        name = f"{ref.package}@{ref.version}" + ("" if ref.role == "source" else f" ({ref.role})")
        done = printable(f"{self.status:<14} {name}  {', '.join(self.fields)}".rstrip())
        lines = [describe(self.result)] if self.result.status.exit_code() else []
        lines += [done] if self.fields or not lines else []
        return "\n".join([*lines, f"    {printable(self.detail)}"] if self.detail else lines)

    def to_json(self) -> dict[str, object]:
        """The row that `--format json` prints."""
        ref = self.result.ref
        return {
            "package": ref.package,
            "version": ref.version,
            "role": ref.role,
            "status": self.status,
            "fields": self.fields,
            "detail": self.detail or None,
            "verify": self.result.to_json(),
        }


@dataclass(frozen=True)
class PinPlan:
    """The outcome for each source, and the edits to write."""

    pinnings: tuple[SourcePinning, ...]
    edits: tuple[FileEdit, ...]


def plan_pins(
    project: Project,
    specs: Iterable[str],
    net: Downloader,
    cache: Cache,
    *,
    replace: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> PinPlan:
    """Check the sources of each `NAME` or `NAME@VERSION`, and complete their pins.

    With `replace`, a pin that upstream no longer matches gives way. Raises `InputError`.
    """
    refs, varying = _chosen(project, specs)
    pinner = _Pinner(project, net, cache, replace)
    groups: dict[object, list[SourceRef]] = defaultdict(list)
    for ref in refs:
        pin = (ref.urls, ref.sha256, ref.content, ref.git, ref.origin, ref.role)
        groups[pin, facts_to_detect(project[ref.package].recipe), ref in varying].append(ref)
    done: dict[SourceRef, SourcePinning] = {}
    for group, pinning in by_host(
        groups.values(), lambda group: group[0].url, lambda g: pinner.pin(g[0]), net.connections
    ):
        done |= {ref: _about(ref, pinning, ref in varying) for ref in group}
        on_progress(len(done), len(refs))
    pins: dict[str, dict[FieldPath, dict[str, str]]] = defaultdict(dict)
    for ref in refs:
        if fields := done[ref].fields:
            pins[ref.file][ref.path] = fields
    edits = (with_fields(start_edit(file), fields) for file, fields in pins.items())
    return PinPlan(_located([done[ref] for ref in refs]), tuple(edits))


def _located(pinnings: list[SourcePinning]) -> tuple[SourcePinning, ...]:
    results = with_lines([each.result for each in pinnings])
    return tuple(replace(each, result=new) for each, new in zip(pinnings, results, strict=True))


def _about(ref: SourceRef, pinning: SourcePinning, varies: bool) -> SourcePinning:
    pinning = replace(pinning, result=replace(pinning.result, ref=ref))
    if ref.path[0] == "components":
        fields = {
            key: value for key, value in pinning.fields.items() if key in Component.model_fields
        }
        has_nothing = pinning.status == "filled" and not fields
        pinning = replace(
            pinning, fields=fields, status="complete" if has_nothing else pinning.status
        )
    if varies and pinning.fields:
        detail = "its URL changes with the version, and it has one pin: give each version an entry"
        return SourcePinning(pinning.result, "failed", detail=detail)
    return pinning


def _chosen(project: Project, specs: Iterable[str]) -> tuple[list[SourceRef], set[SourceRef]]:
    """One source for each pin, and those of them whose pin stands for several URLs."""
    refs: dict[object, SourceRef] = {}
    varying = set()
    for spec in specs:
        name, _, version = (spec, "", "") if "/" in spec else spec.partition("@")
        [package] = editable(project, [name])
        every = refs_of_package(package)
        urls = defaultdict(set)
        for ref in every:
            urls[ref.path].add(ref.url)
        wanted = _spelled(package, version) if version else None
        for ref in every:
            moves = ref.git and not (ref.git.tag or ref.git.commit)
            if not moves and (ref.version == wanted if wanted else not ref.retired):
                refs.setdefault((ref.file, ref.path, ref.url), ref)
                varying |= {ref} if len(urls[ref.path]) > 1 else set()
    return list(refs.values()), varying


def _spelled(package: Package, text: str) -> str:
    versions = {each: str(each) for each in package.recipe.versions}
    with suppress(ValueError, KeyError):
        return versions[Version.parse(text)]
    remedy = f"`stackgen bump` adds one; {suggest('', versions.values())}"
    raise InputError(Problem(f'{package.name} has no version "{text}"', remedy=remedy))


@dataclass(frozen=True)
class _Pinner:
    project: Project
    net: Downloader
    cache: Cache
    replacing: bool

    def pin(self, ref: SourceRef) -> SourcePinning:
        try:
            if not ref.git and not ref.sha256:
                return self._first_pin(ref)
            [result] = verify([ref], self.net, self.cache)
            if result.status is SourceStatus.MISMATCH:
                return (
                    self._replacement(result)
                    if self.replacing
                    else SourcePinning(result, "changed")
                )
            if result.status.exit_code():
                return SourcePinning(result, "failed")
            return self._completion(result)
        except SourcesError as error:
            return SourcePinning(error.results[0], "failed")

    def _first_pin(self, ref: SourceRef) -> SourcePinning:
        got = fetch_afresh(ref, self.net, self.cache, archive=bool(ref.content))
        result = SourceResult(ref, SourceStatus.UNPINNED, ref.url, got.sha256)
        if ref.content and not got.has_content(ref.content) and not self.replacing:
            return SourcePinning(
                result, "changed", detail="the files do not have the content digest"
            )
        return SourcePinning(result, "filled", got.fields | self._facts(ref, got), got.remark)

    def _completion(self, result: SourceResult) -> SourcePinning:
        ref = result.ref
        if ref.git and not ref.git.commit:
            return SourcePinning(result, "filled", {"commit": result.actual})
        if ref.git or ref.role == "patch":
            return SourcePinning(result, "complete")
        try:
            got = fingerprint_of(fetch_pinned(self.net, self.cache, ref), ref.sha256)
        except DamagedArchiveError as error:
            return SourcePinning(result, "failed", detail=f"the checksum holds, but {error}")
        fields = self._facts(ref, got)
        if got.contents and not got.has_content(ref.content):
            fields = {"content": got.contents.digest} | fields
        return SourcePinning(result, "filled" if fields else "complete", fields, got.remark)

    def _facts(self, ref: SourceRef, got: DigestedFile) -> dict[str, str]:
        return got.facts(ref, self.project[ref.package].recipe)

    def _replacement(self, result: SourceResult) -> SourcePinning:
        ref = result.ref
        if ref.git:
            moved = replace(ref, git=replace(ref.git, commit=result.actual))
            [check] = verify([moved], self.net, self.cache)
            if check.status is not SourceStatus.OK:
                return SourcePinning(check, "failed")
            return SourcePinning(result, "replaced", {"commit": result.actual})
        got = fetch_afresh(ref, self.net, self.cache, archive=bool(ref.content))
        if got.sha256 != result.actual:
            detail = "the server sends other bytes each time, so no checksum can hold"
            return SourcePinning(result, "failed", detail=detail)
        no_digest = ref.role == "patch" or got.has_content(ref.content)
        fields = {"sha256": got.sha256} if no_digest else got.fields
        return SourcePinning(result, "replaced", fields | self._facts(ref, got), got.remark)
