"""YAML text with the place of each node, and the means to splice it."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import yaml

from stackgen.errors import FieldPath
from stackgen.loading.document import LOADER

_BREAKS = "\r\n\x85\u2028\u2029"
_BREAK = re.compile(f"\r\n|[{_BREAKS}]")
_REST_OF_LINE = re.compile(f"[^{_BREAKS}]*")
_COMMENT_LINE = re.compile(f"(?:{_BREAK.pattern})( *)#[^{_BREAKS}]*")
_PLAIN = re.compile(r"\w[\w./+:@%=~-]*(?<!:)", re.ASCII)
_COLON = re.compile(r"[ \t]*:")

Splices = list[tuple[int, int, str]]
"""Spans of the text, each with what takes its place."""


class ShapeError(Exception):
    """The place is not spelled out in the text: an alias or a merge key stands for it."""


@dataclass
class YamlNode:
    event: Any
    start: int
    end: int
    children: list["YamlNode"] = field(default_factory=list)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, yaml.MappingStartEvent)

    @property
    def is_list(self) -> bool:
        return isinstance(self.event, yaml.SequenceStartEvent)

    @property
    def is_paragraph(self) -> bool:
        return getattr(self.event, "style", None) in ("|", ">")

    @property
    def is_flow(self) -> bool:
        return bool(getattr(self.event, "flow_style", False))

    @property
    def is_empty(self) -> bool:
        return self.start == self.end

    @property
    def quote(self) -> str:
        style = getattr(self.event, "style", None)
        return style if style in ("'", '"') else ""

    @cached_property
    def keys(self) -> list["YamlNode"]:
        return self.children[::2]

    @cached_property
    def values(self) -> list["YamlNode"]:
        return self.children[1::2]

    @cached_property
    def names(self) -> dict[str, int]:
        """The position of each key."""
        return {getattr(key.event, "value", ""): index for index, key in enumerate(self.keys)}


def spliced(text: str, splices: Splices) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])


def scalar(text: str, quote: str = "") -> str:
    if quote == "'":
        return "'" + text.replace("'", "''") + "'"
    return text if not quote and _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)


class YamlSource:
    """A document's text, with the span of each node."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._lines = [0, *(each.end() for each in _BREAK.finditer(text)), len(text)]
        events = iter(LOADER(text).get_event, None)
        first = next(each for each in events if isinstance(each, yaml.MappingStartEvent))
        self.root = self._node(first, events)

    def _offset(self, mark: Any) -> int:
        return int(self._lines[mark.line] + mark.column)

    def _node(self, event: Any, events: Iterator[Any]) -> YamlNode:
        node = YamlNode(event, self._offset(event.start_mark), self._offset(event.end_mark))
        if isinstance(event, yaml.CollectionStartEvent):
            while not isinstance(last := next(events), yaml.CollectionEndEvent):
                node.children.append(self._node(last, events))
            node.end = self._offset(last.end_mark) if node.is_flow else self._last_end(node, None)
        return node

    def _last_end(self, node: YamlNode, count: int | None) -> int:
        typed = [child for child in node.children[:count] if not child.is_empty]
        return self.end_of(typed[-1]) if typed else node.start

    def end_of(self, node: YamlNode) -> int:
        """Where a node ends, without the line ends that a block of text takes in."""
        return node.start + len(self.text[node.start : node.end].rstrip())

    def find(self, path: FieldPath) -> YamlNode:
        node = self.root
        for step in path:
            if node.is_mapping and step in node.names:
                node = node.values[node.names[str(step)]]
            elif isinstance(step, int) and not node.is_mapping and step < len(node.children):
                node = node.children[step]
            elif not (node.is_mapping and step == 0):  # One entry may stand for a list.
                raise ShapeError
        return node

    @cached_property
    def step(self) -> int:
        """How far the document indents."""
        nested = [each.keys[0] for each in self.root.values if each.keys and not each.is_flow]
        return self.column(nested[0]) - self.column(self.root.keys[0]) if nested else 2

    def column(self, node: YamlNode) -> int:
        return int(node.event.start_mark.column)

    def starts_line(self, node: YamlNode) -> bool:
        return not self.text[node.start - self.column(node) : node.start].strip()

    def line_end(self, position: int) -> int:
        rest = _REST_OF_LINE.match(self.text, position)
        assert rest
        return rest.end()

    def line_start(self, position: int) -> int:
        return self._lines[bisect_right(self._lines, position, hi=len(self._lines) - 1) - 1]

    @cached_property
    def newline(self) -> str:
        return found[0] if (found := _BREAK.search(self.text)) else "\n"

    def entry_span(self, node: YamlNode, index: int) -> tuple[int, int]:
        """From the key or the dash of an entry in a block, to the end of its last line."""
        if node.is_mapping:
            start, count = node.keys[index].start, 2 * index + 2
        else:
            start, count = self.text.rindex("-", 0, node.children[index].start), index + 1
        last = [each for each in node.children[max(count - 2, 0) : count] if not each.is_empty]
        return start, self.line_end(max([start, *map(self.end_of, last)]))

    def comments(self, node: YamlNode, start: int, end: int) -> list[str]:
        """Those between two places of `node`."""
        if "#" not in self.text[start:end]:
            return []
        gaps, pending = [], [node]
        while pending:
            each = pending.pop()
            if each.is_mapping or each.is_list:
                pending += [x for x in each.children[::-1] if x.start < end and x.end > start]
            else:
                # The line that opens a paragraph may have a comment.
                gaps.append(
                    self.text[
                        start : self.line_end(each.start) if each.is_paragraph else each.start
                    ]
                )
                start = each.end
        return re.findall(f"#[^{_BREAKS}]*", "\n".join([*gaps, self.text[start:end]]))

    def replace(self, start: int, end: int, new: str) -> Splices:
        return [(start, end, new)]

    def fill(self, key: YamlNode, value: str) -> Splices:
        """Give a value to a key that has none."""
        colon = _COLON.match(self.text, key.end)
        return self.replace(key.end, colon.end() if colon else key.end, f": {value}")

    def add_lines(self, line_end: int, lines: list[str]) -> Splices:
        found = _BREAK.match(self.text, line_end) or _BREAK.search(self.text)
        newline = found[0] if found else "\n"
        return self.replace(line_end, line_end, "".join(newline + line for line in lines))

    def insert(self, mapping: YamlNode, index: int, lines: list[str]) -> Splices:
        """Make `lines` the entry number `index` of a mapping that has entries."""
        keys, is_last = mapping.keys, index == len(mapping.keys)
        neighbour = keys[-1 if is_last else index]
        indented = [" " * self.column(neighbour) + line for line in lines]
        if not mapping.is_flow:
            if not index:
                return self.add_lines(self.above(keys[0].start), indented)
            end = self.line_end(self._last_end(mapping, 2 * index))
            return self.add_lines(self.below(end, self.column(neighbour)), indented)
        inline = " ".join(map(str.strip, lines))
        if not is_last:
            if self.starts_line(neighbour):
                return self.add_lines(
                    self.above(neighbour.start), [*indented[:-1], f"{indented[-1]},"]
                )
            return self.replace(neighbour.start, neighbour.start, f"{inline}, ")
        end = self._last_end(mapping, None)
        if mapping.values[-1].is_empty and (colon := _COLON.match(self.text, end)):
            end = colon.end() + self.text.startswith(" ", colon.end())
        if not self.starts_line(neighbour) or self.line_end(end) >= mapping.end:
            return self.replace(end, end, f", {inline}")
        comma = "," if self.text[end : mapping.end].lstrip().startswith(",") else ""
        added = self.add_lines(self.line_end(end), [*indented[:-1], indented[-1] + comma])
        return added if comma else [(end, end, ","), *added]

    def below(self, end: int, column: int) -> int:
        """Where an entry ends together with the comments that are indented under it."""
        while (more := _COMMENT_LINE.match(self.text, end)) and len(more[1]) > column:
            end = more.end()
        return end

    def above(self, start: int) -> int:
        """The end of the last line before a nested entry and the comments that introduce it."""
        row = bisect_right(self._lines, start) - 2
        while self.text[self._lines[row] : self._lines[row + 1]].lstrip().startswith("#"):
            row -= 1
        return self.line_end(self._lines[row])
