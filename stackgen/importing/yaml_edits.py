"""Adds entries to a YAML file and drops others, keeping the rest of its text and its comments."""

from collections.abc import Collection, Iterator
from typing import Any

import yaml

from stackgen.loading.document import LOADER
from stackgen.support.yaml_text import dump


def extended(
    text: str, key: str, new: list[Any] | dict[str, Any], dropped: Collection[int] = ()
) -> str:
    """`text` with `new` at the end of the top-level `key`, and without the entries `dropped`."""
    if not (new or dropped):
        return text
    root = next(yaml.compose_all(text, LOADER), None)
    if root is None:
        return text + dump({key: new})
    margin = root.value[0][0].start_mark.column
    lines = text.split("\n")
    pair = next((each for each in root.value if each[0].value == key), None)
    if pair is None:
        builds = (name.start_mark.line for name, _ in root.value if name.value == "builds")
        lines.insert(next(builds, _last_line(root)), dump({key: new}, margin))
        return "\n".join(lines)
    name, node = pair
    spans = list(_entry_spans(node, lines))
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        column = len(lines[spans[0][0]]) - len(lines[spans[0][0]].lstrip())
        lines[spans[-1][1] : spans[-1][1]] = dump(new, column).splitlines()
        for index in sorted(dropped, reverse=True):
            del lines[slice(*spans[index])]
        return "\n".join(lines)
    # What is on one line is kept entry by entry, each on a line of its own.
    sign = "- " if isinstance(new, list) else ""
    kept = [
        " " * (margin + 2) + sign + entry
        for index, entry in enumerate(_flow_entries(node, text))
        if index not in dropped
    ]
    comment = lines[node.end_mark.line][node.end_mark.column :]
    block = [f"{' ' * margin}{key}:{comment}", *kept, *dump(new, margin + 2).splitlines()]
    lines[name.start_mark.line : node.end_mark.line + 1] = block
    return "\n".join(lines)


def entry_texts(content: bytes, key: str) -> Iterator[tuple[int, str]]:
    """For each entry of the top-level list `key`, its line and the text that dropping it takes."""
    root = next(yaml.compose_all(content, LOADER), None)
    lines = content.decode("utf-8-sig", errors="replace").split("\n")
    pairs = root.value if isinstance(root, yaml.MappingNode) else ()
    for node in (node for name, node in pairs if name.value == key):
        if isinstance(node, yaml.SequenceNode) and not node.flow_style:
            for start, end in _entry_spans(node, lines):
                yield start + 1, "\n".join(lines[start:end])
        else:
            entries = node.value if isinstance(node, yaml.SequenceNode) else [node]
            yield from ((entry.start_mark.line + 1, "") for entry in entries)


def _ends(entry: Any) -> tuple[Any, Any]:
    return entry if isinstance(entry, tuple) else (entry, entry)


def _last_line(node: Any) -> int:
    """The line after the last one that `node` has text on."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = _ends(node.value[-1])[1]
    return int(node.end_mark.line) + bool(node.end_mark.column)


def _entry_spans(node: Any, lines: list[str]) -> Iterator[tuple[int, int]]:
    for entry in node.value if isinstance(node, yaml.CollectionNode) else ():
        first, last = _ends(entry)
        start = first.start_mark.line
        yield start - (lines[start - 1].strip() == "-"), _last_line(last)


def _flow_entries(node: Any, text: str) -> Iterator[str]:
    if not node.value:
        return
    entries = node.value if isinstance(node, yaml.CollectionNode) else [node]
    for first, last in map(_ends, entries):
        yield text[first.start_mark.index : last.end_mark.index]
