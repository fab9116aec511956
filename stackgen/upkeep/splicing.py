"""Adds to YAML text in the style of what is around it, and leaves every other character alone."""

import json
import re
from collections.abc import Iterator, Mapping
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

_Splices = list[tuple[int, int, str]]
"""Spans of the text, each with what takes its place."""


class ShapeError(Exception):
    """The place is not spelled out in the text: an alias or a merge key stands for it."""


@dataclass
class _Node:
    event: Any
    start: int
    end: int
    children: list["_Node"] = field(default_factory=list)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.event, yaml.MappingStartEvent)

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
    def keys(self) -> list["_Node"]:
        return self.children[::2]

    @cached_property
    def values(self) -> list["_Node"]:
        return self.children[1::2]

    @cached_property
    def names(self) -> dict[str, int]:
        """The position of each key."""
        return {getattr(key.event, "value", ""): index for index, key in enumerate(self.keys)}


def add_entry(text: str, path: FieldPath, key: str, fields: Mapping[str, str], after: str) -> str:
    """Put a mapping of `fields` into the mapping at `path`, after the key `after` or else first."""
    source = _Source(text)
    return _spliced(text, _add_entry(source, path, key, fields, after))


def set_fields(text: str, fields: Mapping[FieldPath, tuple[str, str, str]]) -> str:
    """Set one key of each mapping, given as its name, its value and the key that it follows.

    A new key that has none to follow goes last. The text is parsed once, however many there are.
    """
    source = _Source(text)
    changes = (_set_field(source, path, *field) for path, field in fields.items())
    return _spliced(text, [splice for change in changes for splice in change])


def _spliced(text: str, splices: _Splices) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[0]):
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])


def _add_entry(
    source: "_Source", path: FieldPath, key: str, fields: Mapping[str, str], after: str
) -> _Splices:
    mapping = source.find(path)
    if not mapping.keys or (after and after not in mapping.names):
        raise ShapeError
    index = mapping.names[after] + 1 if after else 0
    near = sorted(range(len(mapping.keys)), key=lambda number: abs(number - index))
    name = _scalar(key, mapping.keys[near[0]].quote)
    models = [number for number in near if mapping.values[number].keys]
    model = mapping.values[models[0]] if models else None
    pairs = [_pair(*item, model) for item in fields.items()]
    step = source.step
    if models and model and source.starts_line(model.keys[0]):
        step = source.column(model.keys[0]) - source.column(mapping.keys[models[0]])
    elif model or mapping.is_flow:
        pad = " " if model and source.text.startswith("{ ", model.start, model.end) else ""
        return source.insert(mapping, index, [f"{name}: {{{pad}{', '.join(pairs)}{pad}}}"])
    inner = [" " * step + pair for pair in pairs]
    if model and model.is_flow:
        lines = [f"{name}: {{", *(f"{line}," for line in inner[:-1]), inner[-1], "}"]
        if not mapping.is_flow:
            lines[-1] = " " * step + "}"
        return source.insert(mapping, index, lines)
    return source.insert(mapping, index, [f"{name}:", *inner])


def _set_field(source: "_Source", path: FieldPath, key: str, value: str, after: str) -> _Splices:
    node = source.find(path)
    if key in node.names:
        old = node.values[node.names[key]]
        old_name = node.keys[node.names[key]]
        if old.is_empty:
            return source.fill(old_name, _scalar(value))
        return source.replace(old.start, source.end_of(old), _scalar(value, old.quote))
    pair = _pair(key, value, node)
    if node.keys:
        index = node.names[after] + 1 if after in node.names else len(node.keys)
        return source.insert(node, index, [pair])
    if node.is_mapping:
        return source.replace(node.end - 1, node.end - 1, pair)
    if isinstance(node.event, yaml.AliasEvent):
        return source.replace(node.start, node.end, f"{{<<: *{node.event.anchor} , {pair}}}")
    if not node.is_empty:
        return source.replace(node.start, node.end, f"{{{pair}}}")
    parent = source.find(path[:-1])
    name = parent.keys[parent.names[str(path[-1])]]
    if parent.is_flow:
        return source.fill(name, f"{{{pair}}}")
    margin = " " * (source.column(name) + source.step)
    return source.add_lines(source.line_end(name.end), [margin + pair])


def _scalar(text: str, quote: str = "") -> str:
    if quote == "'":
        return "'" + text.replace("'", "''") + "'"
    return text if not quote and _PLAIN.fullmatch(text) else json.dumps(text, ensure_ascii=False)


def _pair(key: str, value: str, model: _Node | None) -> str:
    if not model or not model.keys:
        return f"{key}: {_scalar(value)}"
    key_quote = model.keys[0].quote
    like = {name: model.values[index] for name, index in model.names.items()}
    sibling = like.get(key) or like.get("sha256") or like.get("tag")
    return f"{_scalar(key, key_quote)}: {_scalar(value, sibling.quote if sibling else key_quote)}"


class _Source:
    """A document's text, with the span of each node."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._lines = [0, *(each.end() for each in _BREAK.finditer(text)), len(text)]
        events = iter(LOADER(text).get_event, None)
        first = next(each for each in events if isinstance(each, yaml.MappingStartEvent))
        self.root = self._node(first, events)

    def _offset(self, mark: Any) -> int:
        return int(self._lines[mark.line] + mark.column)

    def _node(self, event: Any, events: Iterator[Any]) -> _Node:
        node = _Node(event, self._offset(event.start_mark), self._offset(event.end_mark))
        if isinstance(event, yaml.CollectionStartEvent):
            while not isinstance(last := next(events), yaml.CollectionEndEvent):
                node.children.append(self._node(last, events))
            node.end = self._offset(last.end_mark) if node.is_flow else self._last_end(node, None)
        return node

    def _last_end(self, node: _Node, count: int | None) -> int:
        typed = [child for child in node.children[:count] if not child.is_empty]
        return self.end_of(typed[-1]) if typed else node.start

    def end_of(self, node: _Node) -> int:
        """Where a node ends, without the line ends that a block of text takes in."""
        return node.start + len(self.text[node.start : node.end].rstrip())

    def find(self, path: FieldPath) -> _Node:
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

    def column(self, node: _Node) -> int:
        return int(node.event.start_mark.column)

    def starts_line(self, node: _Node) -> bool:
        return not self.text[node.start - self.column(node) : node.start].strip()

    def line_end(self, position: int) -> int:
        rest = _REST_OF_LINE.match(self.text, position)
        assert rest
        return rest.end()

    def replace(self, start: int, end: int, new: str) -> _Splices:
        return [(start, end, new)]

    def fill(self, key: _Node, value: str) -> _Splices:
        """Give a value to a key that has none."""
        colon = _COLON.match(self.text, key.end)
        return self.replace(key.end, colon.end() if colon else key.end, f": {value}")

    def add_lines(self, line_end: int, lines: list[str]) -> _Splices:
        found = _BREAK.match(self.text, line_end) or _BREAK.search(self.text)
        newline = found[0] if found else "\n"
        return self.replace(line_end, line_end, "".join(newline + line for line in lines))

    def insert(self, mapping: _Node, index: int, lines: list[str]) -> _Splices:
        """Make `lines` the entry number `index` of a mapping that has entries."""
        keys, is_last = mapping.keys, index == len(mapping.keys)
        neighbour = keys[-1 if is_last else index]
        indented = [" " * self.column(neighbour) + line for line in lines]
        if not mapping.is_flow:
            if not index:
                return self.add_lines(self._above(keys[0]), indented)
            end = self.line_end(self._last_end(mapping, 2 * index))
            # Comments that are indented under an entry are part of it.
            while (more := _COMMENT_LINE.match(self.text, end)) and (
                len(more[1]) > self.column(neighbour)
            ):
                end = more.end()
            return self.add_lines(end, indented)
        inline = " ".join(map(str.strip, lines))
        if not is_last:
            if self.starts_line(neighbour):
                return self.add_lines(self._above(neighbour), [*indented[:-1], f"{indented[-1]},"])
            return self.replace(neighbour.start, neighbour.start, f"{inline}, ")
        end = self._last_end(mapping, None)
        if mapping.values[-1].is_empty and (colon := _COLON.match(self.text, end)):
            end = colon.end() + self.text.startswith(" ", colon.end())
        if not self.starts_line(neighbour) or self.line_end(end) >= mapping.end:
            return self.replace(end, end, f", {inline}")
        comma = "," if self.text[end : mapping.end].lstrip().startswith(",") else ""
        added = self.add_lines(self.line_end(end), [*indented[:-1], indented[-1] + comma])
        return added if comma else [(end, end, ","), *added]

    def _above(self, key: _Node) -> int:
        """The end of the last line before a key and the comments that introduce it."""
        row = key.event.start_mark.line - 1
        while self.text[self._lines[row] : self._lines[row + 1]].lstrip().startswith("#"):
            row -= 1
        return self.line_end(self._lines[row])
