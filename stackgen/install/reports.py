"""Results for people, and for CI systems."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from xml.etree import ElementTree

from stackgen.install.results import Result, Status
from stackgen.install.smoke import SmokeResult, Verdict

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def text_report(results: Sequence[Result], advice: Callable[[Result], str] | None = None) -> str:
    """A line for each build and smoke test, then each failure in full, then the totals.

    `advice` gives a last line for a failure.
    """
    width = max((len(each.module) for each in results), default=0)
    lines = []
    for each in results:
        took = "reused" if each.reused else f"{each.seconds:.0f} s" if each.seconds else ""
        lines.append(f"{each.status:<7}  {each.tool:<9}  {each.module:<{width}}  {took}".rstrip())
        names = max((len(test.name) for test in each.smoke), default=0)
        lines += [f"{'':<9}{test.name:<{names}}  {_verdict(test)}" for test in each.smoke]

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
        modules = ", ".join(each.module for each in sharing)
        lines += ["", f"{modules} with {tool}:", textwrap.indent(text, "    ")]
    for build, found in {each.build: each.differences for each in results}.items():
        if found:
            lines += ["", f"{build.spec} differs between the tools:"]
            lines += [f"    {line}" for line in found]

    counts = Counter(each.status for each in results)
    return "\n".join([*lines, "", ", ".join(f"{counts[status]} {status}" for status in Status)])


def _verdict(test: SmokeResult) -> str:
    note = "" if test.verdict is Verdict.FAILED else test.detail or test.device
    return f"{test.verdict} ({note})" if note else test.verdict


def junit_report(results: Sequence[Result]) -> str:
    """A suite for each build. A smoke test that did not run is a skipped test, never a pass."""
    root = ElementTree.Element("testsuites", name="stackgen")
    for result in results:
        name = f"{result.tool}.{result.module}"
        suite = ElementTree.SubElement(root, "testsuite", name=name)
        # A failed smoke test is counted once, as itself.
        explained = any(test.verdict is Verdict.FAILED for test in result.smoke)
        outcome = {Status.FAILED: "" if explained else "failure", Status.SKIPPED: "skipped"}
        seconds = max(0, result.seconds - sum(test.seconds for test in result.smoke))
        kind = "error" if result.unchecked else outcome.get(result.status, "")
        _case(suite, "install", seconds, kind, result.error)
        for test in result.smoke:
            ran = test.verdict in (Verdict.RAN_ON_GPU, Verdict.RAN_ON_CPU)
            kind = "" if ran else "failure" if test.verdict is Verdict.FAILED else "skipped"
            text = f"{test.verdict}: {test.detail or test.device}"
            case = _case(suite, f"smoke {test.name}", test.seconds, kind, text)
            ElementTree.SubElement(case, "system-out").text = _NOT_IN_XML.sub("?", text)
        if result.differences:
            _case(suite, "same in both tools", 0, "failure", "\n".join(result.differences))
    for element in (root, *root):
        tags = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        for attribute, tag in tags.items():
            element.set(attribute, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"


def _case(
    suite: ElementTree.Element, name: str, seconds: float, kind: str, text: str
) -> ElementTree.Element:
    case = ElementTree.SubElement(
        suite, "testcase", classname=suite.attrib["name"], name=name, time=f"{seconds:.2f}"
    )
    if kind:
        text = _NOT_IN_XML.sub("?", text)
        ElementTree.SubElement(case, kind, message=text.partition("\n")[0]).text = text
    return case
