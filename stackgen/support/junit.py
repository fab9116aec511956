"""JUnit XML, as CI systems read it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from xml.etree import ElementTree

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


@dataclass(frozen=True)
class JUnitCase:
    """One test case."""

    classname: str
    name: str
    outcome: str = ""
    """`failure`, `error` or `skipped`; empty for a pass."""
    text: str = ""
    message: str = ""
    """By default, the first line of `text`."""
    output: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)


def junit_xml(suites: Iterable[tuple[str, Iterable[JUnitCase]]]) -> str:
    """A document with one suite for each name. It is ASCII, so any locale can print it."""
    root = ElementTree.Element("testsuites", name="stackgen")
    for name, cases in suites:
        suite = _add(root, "testsuite", name=name)
        for case in cases:
            names = {"classname": case.classname, "name": case.name, **case.attributes}
            element = _add(suite, "testcase", **names)
            if case.outcome:
                message = case.message or case.text.partition("\n")[0]
                _add(element, case.outcome, case.text, message=message)
            if case.output:
                _add(element, "system-out", case.output)
    for element in (root, *root):
        for attribute, tag in _TOTALS.items():
            element.set(attribute, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, "us-ascii", xml_declaration=True)
    return document.decode() + "\n"


def _add(
    parent: ElementTree.Element, tag: str, text: str = "", /, **attributes: str
) -> ElementTree.Element:
    legal = {name: _NOT_IN_XML.sub("?", value) for name, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, legal)
    element.text = _NOT_IN_XML.sub("?", text)
    return element
