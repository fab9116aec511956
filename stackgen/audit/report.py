"""An audit as text for people, and as JUnit XML."""

from collections import Counter
from collections.abc import Iterator, Sequence

from stackgen.audit.findings import Advisory, AuditFinding
from stackgen.audit.records import OsvRecords
from stackgen.errors import Exit
from stackgen.sources import printable
from stackgen.support.junit import JUnitCase, junit_xml

STALE_AFTER_DAYS = 14
_MOST_LISTED = 12
_OUTCOMES = {Exit.FAILED: "failure", Exit.COULD_NOT_CHECK: "error"}


def describe(finding: AuditFinding) -> str:
    """A row's status, and below it the reasons."""
    lines = [f"{finding.status:<9} {_title(finding)}"]
    for advisory in finding.advisories:
        lines += _advisory(advisory, finding)
    doubts = finding.doubts
    lines += map(str, doubts[:_MOST_LISTED])
    if len(doubts) > _MOST_LISTED:
        lines.append(f"and {len(doubts) - _MOST_LISTED} more, which --format json lists")
    if finding.advisories and finding.dependents:
        more = len(finding.dependents) - _MOST_LISTED
        named = ", ".join(finding.dependents[:_MOST_LISTED])
        lines.append(f"needed by {named}" + (f" and {more} more" if more > 0 else ""))
    return "\n    ".join(map(printable, lines))


def summary(findings: Sequence[AuditFinding], records: OsvRecords) -> str:
    """How many rows came to each status, and how old the records are."""
    counts = Counter(each.status for each in findings)
    statuses = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    if records.is_live and not records.coverage:
        return f"{statuses}. Nothing was asked of {records.source}, so nothing was checked."
    if records.is_live:
        return f"{statuses}, by what {records.source} answered just now."
    total = records.total
    count = "1 record" if total.count == 1 else f"{total.count:,} records"
    if (days := total.age_in_days) is None:
        return f"{statuses}, by {count} of unknown age."
    age = "1 day" if days == 1 else f"{days:,} days"
    return f"{statuses}, by {count}. The newest is from {total.newest:%Y-%m-%d}, {age} old."


def junit(findings: Sequence[AuditFinding], strict: bool = False) -> str:
    """An affected row is a failure, as is an unknown one if `strict`. Unchecked is an error."""

    def case(finding: AuditFinding) -> JUnitCase:
        skipped = "" if finding.status == "clear" else "skipped"
        outcome = _OUTCOMES.get(finding.exit_code(strict), skipped)
        names = ", ".join(each.id for each in finding.advisories)
        message = f"{finding.status}: {names or finding.detail}"
        return JUnitCase(
            finding.item.part.name, _title(finding), outcome, describe(finding), message
        )

    return junit_xml([("stackgen audit", map(case, findings))])


def _title(finding: AuditFinding) -> str:
    item = finding.item
    name = finding.module or "@".join(filter(None, (item.part.name, item.part.version)))
    state = "provided" if item.is_provided else "" if item.is_published else "no longer published"
    place = ", ".join(filter(None, (item.tool, finding.partition, state)))
    return f"{name} ({place})" if place else name


def _advisory(advisory: Advisory, finding: AuditFinding) -> Iterator[str]:
    subject, part = advisory.subject, finding.item.part
    name = f"{advisory.id} ({', '.join(advisory.aliases)})" if advisory.aliases else advisory.id
    if (subject.name, subject.version) != (part.name, part.version):
        name += f" in its {subject.name} {subject.version}"
    if advisory.waiver:
        yield f"{name} is waived: {advisory.waiver.reason}"
    elif advisory.doubt:
        yield f"{name} cannot be decided: {advisory.doubt}"
    else:
        yield f"{name}, " + (
            f"fixed in {advisory.fixed}" if advisory.fixed else "with no known fix"
        )
        yield from (f"  {line}" for line in (advisory.summary[:200], advisory.remark) if line)
