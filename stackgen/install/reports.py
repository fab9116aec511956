"""Results for people, and for CI systems."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from stackgen.building.smoke import SmokeResult, SmokeVerdict
from stackgen.install.results import Result, Status
from stackgen.support.junit import JUnitCase, junit_xml


def text_report(
    results: Sequence[Result[Any]], advice: Callable[[Result], str] | None = None
) -> str:
    """A line for each build and smoke test, then each failure in full, then the totals.

    `advice` gives a last line for a failure.
    """
    width = max((len(each.module) for each in results), default=0)
    places = max((len(each.partition) for each in results), default=0)
    lines = []
    for each in results:
        took = "reused" if each.reused else f"{each.seconds:.0f} s" if each.seconds else ""
        where = f"{each.partition:<{places}}  {each.tool:<9}" if places else f"{each.tool:<9}"
        lines.append(f"{each.status:<7}  {where}  {each.module:<{width}}  {took}".rstrip())
        names = max((len(test.name) for test in each.smoke), default=0)
        lines += [f"{'':<9}{test.name:<{names}}  {_verdict(test)}" for test in each.smoke]
    return "\n".join([*lines, summary(results, advice)])


def summary(results: Sequence[Result[Any]], advice: Callable[[Result], str] | None = None) -> str:
    """Each failure in full, then the totals."""
    lines = []
    # One cause, such as a missing tool, is told once.
    causes: dict[tuple[str, str], list[Result]] = defaultdict(list)
    for each in results:
        if each.error:
            causes[each.tool, each.error].append(each)
    for (tool, error), sharing in causes.items():
        first = sharing[0]
        more = [f"log: {first.log}"] if first.log else []
        if advice and first.status is Status.FAILED:
            more.append(advice(first))
        text = "\n".join([error, *filter(None, more)])
        modules = ", ".join(dict.fromkeys(each.module for each in sharing))
        partitions = ", ".join(dict.fromkeys(each.partition for each in sharing))
        where = f" on {partitions}" if partitions else ""
        lines += ["", f"{modules} with {tool}{where}:", textwrap.indent(text, "    ")]
    differing = {each.build: each.differences for each in results if each.differences}
    for build, found in differing.items():
        lines += ["", f"{build.spec} differs between the tools:", *(f"    {x}" for x in found)]

    counts = Counter(each.status for each in results)
    shown = (each for each in Status if counts[each] or each is not Status.NOT_TESTED)
    totals = (f"{counts[status]} {status.replace('-', ' ')}" for status in shown)
    return "\n".join([*lines, "", ", ".join(totals)])


def _verdict(test: SmokeResult) -> str:
    note = "" if test.verdict is SmokeVerdict.FAILED else test.detail or test.device
    return f"{test.verdict} ({note})" if note else test.verdict


def junit_report(results: Sequence[Result[Any]]) -> str:
    """A suite for each build. A smoke test that did not run is a skipped test, never a pass."""
    return junit_xml((_suite(each), _cases(each)) for each in results)


def _suite(result: Result) -> str:
    return ".".join(filter(None, [result.partition, result.tool, result.module]))


def _cases(result: Result) -> Iterator[JUnitCase]:
    case = partial(_case, _suite(result))
    # A failed smoke test is counted once, as itself.
    explained = any(test.verdict is SmokeVerdict.FAILED for test in result.smoke)
    outcomes = {Status.FAILED: "" if explained else "failure", Status.SKIPPED: "skipped"}
    seconds = max(0, result.seconds - sum(test.seconds for test in result.smoke))
    outcome = "error" if result.unchecked else outcomes.get(result.status, "")
    yield case("install", seconds, outcome, result.error)
    for test in result.smoke:
        ran = test.verdict in (SmokeVerdict.RAN_ON_GPU, SmokeVerdict.RAN_ON_CPU)
        outcome = "" if ran else "failure" if test.verdict is SmokeVerdict.FAILED else "skipped"
        text = f"{test.verdict}: {test.detail or test.device}"
        yield case(f"smoke {test.name}", test.seconds, outcome, text, text)
    if result.differences:
        yield case("same in both tools", 0, "failure", "\n".join(result.differences))


def _case(
    suite: str, name: str, seconds: float, outcome: str, text: str, output: str = ""
) -> JUnitCase:
    return JUnitCase(
        suite, name, outcome, text, output=output, attributes={"time": f"{seconds:.2f}"}
    )
