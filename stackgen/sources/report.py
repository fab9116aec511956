"""Results as text for people, and in the forms that CI systems read."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from stackgen.errors import Exit
from stackgen.sources.changes import repository_of
from stackgen.sources.results import MismatchExplanation, SourceResult, SourceStatus
from stackgen.sources.urls import redact
from stackgen.support.junit import JUnitCase, junit_xml

_MOST_FILES = 20
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def describe(result: SourceResult) -> str:
    """One line for a good source. For any other, the evidence as well."""
    first = f"{result.status:<14} {_title(result)}  {result.url}".rstrip()
    return "\n    ".join(map(printable, (first, *_evidence(result))))


def summary(results: Sequence[SourceResult]) -> str:
    """How many sources came to each verdict."""
    counts = Counter(result.status for result in results)
    total = "1 source" if len(results) == 1 else f"{len(results)} sources"
    return f"{total}: {', '.join(f'{counts[s]} {s}' for s in SourceStatus if counts[s])}".rstrip(
        ": "
    )


def junit(results: Sequence[SourceResult], strict: bool = False) -> str:
    """JUnit XML: a failed check is a failure, one not made an error, and no pin a skip."""
    outcomes = {Exit.FAILED: "failure", Exit.COULD_NOT_CHECK: "error", Exit.OK: "skipped"}

    def case(result: SourceResult) -> JUnitCase:
        ref, status = result.ref, result.status
        return JUnitCase(
            printable(ref.package),
            printable(f"{_title(result)} {ref.url}"),
            "" if status is SourceStatus.OK else outcomes[result.exit_code(strict)],
            describe(result),
            _verdict(result),
            attributes={"file": printable(_relative(ref.file))} if ref.file else {},
        )

    return junit_xml([("stackgen verify", map(case, results))])


def github_annotations(results: Iterable[SourceResult], strict: bool = False) -> Iterator[str]:
    """Workflow commands that put each finding on the line of the pin."""
    for result in results:
        if result.is_clean or result.status is SourceStatus.RETIRED:
            continue
        level = "error" if result.exit_code(strict) else "warning"
        title = f"{_title(result)}: {_verdict(result)}"
        yield github_annotation(level, result.ref.file, result.ref.line, title, describe(result))


def github_annotation(level: str, file: str, line: int | None, title: str, text: str) -> str:
    """The workflow command that puts `text` on one line of a file."""
    fields = {"file": file and _in_repository(file), "line": line, "title": title}
    stated = (f"{key}={_escape(printable(str(x)), ':,')}" for key, x in fields.items() if x)
    return f"::{level} {','.join(stated)}::{_escape(text)}"


def _in_repository(file: str) -> str:
    """GitHub knows a file by its path from the top of the repository."""
    top = repository_of(Path(os.path.abspath(file)).parent)
    return _relative(file, str(top) if top else os.environ.get("GITHUB_WORKSPACE"))


def _evidence(result: SourceResult) -> Iterator[str]:
    ref, status = result.ref, result.status
    if len(result.attempts) > 1:
        for attempt in result.attempts:
            yield ": ".join(filter(None, (f"tried {attempt.url}", attempt.status, attempt.detail)))
    if status in (SourceStatus.OK, SourceStatus.RETIRED):
        return
    if result.replaced:
        yield f"this change replaces the pin {result.replaced}"
    if result.final_url:
        yield f"redirected to {result.final_url}"
    if result.actual:
        if ref.pin and status is not SourceStatus.REPLACED:
            yield f"expected {ref.pin}"
        yield f"actual   {result.actual}"
    if result.detail and (len(result.attempts) < 2 or not ref.pin):
        yield result.detail
    if result.explanation:
        yield from _explanation(result.explanation)
    if ref.file:
        yield f"in {_relative(ref.file)}" + (f":{ref.line}" if ref.line else "")


def _explanation(why: MismatchExplanation) -> Iterator[str]:
    yield f"{why.cause}: {why.detail}"
    for verb, paths in (("changed", why.changed), ("added", why.added), ("removed", why.removed)):
        yield from (f"  {verb:<7} {path}" for path in paths[:_MOST_FILES])
        if len(paths) > _MOST_FILES:
            yield f"  and {len(paths) - _MOST_FILES} more {verb}; --format json lists them all"
    if why.likely_reason:
        yield f"likely reason: {why.likely_reason}"


def _title(result: SourceResult) -> str:
    ref = result.ref
    name = "@".join(filter(None, (ref.package, ref.version)))
    return name if ref.role == "source" else f"{name} ({ref.role})"


def _verdict(result: SourceResult) -> str:
    return f"{result.status} ({result.cause})" if result.cause else str(result.status)


def _relative(file: str, start: str | None = None) -> str:
    relative = os.path.relpath(file, start or None)
    return file if relative.startswith("..") else relative


def printable(text: str) -> str:
    """A line with no secrets, in which a server's words cannot steer a terminal or a CI runner."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], redact(text))


def _escape(text: str, more: str = "") -> str:
    return re.sub(f"[%\r\n{more}]", lambda match: f"%{ord(match[0]):02X}", text)
