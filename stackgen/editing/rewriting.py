"""Makes YAML text say another document, and leaves alone all that stays the same."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

import yaml

from stackgen.editing.text import ShapeError, Splices, YamlNode, YamlSource, scalar, spliced
from stackgen.editing.writer import FileEdit
from stackgen.errors import FieldPath, InputError
from stackgen.loading.document import parse_document
from stackgen.support.yaml_text import Unquoted, dump, dump_inline

_Entry = tuple[Any, Any]
"""A key with its value, or in a list nothing with an item."""


def as_parsed(value: Any) -> Any:
    """`value` as it comes back from YAML, where every scalar is text."""
    if isinstance(value, Mapping):
        return {as_parsed(key): as_parsed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_parsed(item) for item in value]
    return value if isinstance(value, str) else Unquoted(json.dumps(value))


def rewritten(text: str, document: Mapping[str, Any]) -> str:
    """`text`, changed to say `document`. Every comment stays, also that of an entry which goes.

    Raises `ShapeError` where an anchor would carry a change elsewhere.
    """
    old, new = parse_document(text.encode()), as_parsed(document)
    if not old:
        return text + dump(new)
    try:
        source = YamlSource(text)
        result = spliced(text, _Rewriter(source).changes(source.root, old, new) or [])
        if parse_document(result.encode()) == new:
            return result
    except (yaml.YAMLError, InputError):
        pass
    raise ShapeError


def edited(edit: FileEdit, document: Mapping[str, Any]) -> FileEdit:
    """The same for a file, which keeps its byte-order mark. One that is not UTF-8 is refused."""
    try:
        text = edit.new.decode()
    except UnicodeDecodeError:
        raise ShapeError from None
    body = text.removeprefix("\ufeff")
    ending = "\n" if body.strip() and not body.endswith("\n") else ""
    new = text.removesuffix(body) + rewritten(body + ending, document)
    return edit if new == text + ending else replace(edit, new=new.encode())


def entry_lines(text: str, key: str) -> Iterator[tuple[int, bool]]:
    """For each entry of the top-level list `key`, its line and whether it has a comment."""
    source = YamlSource(text)
    if key in source.root.names:
        node = source.find((key,))
        for index, item in enumerate(node.children if node.is_list else [node]):
            is_block = node.is_list and not node.is_flow
            comments = is_block and source.comments(item, *source.entry_span(node, index))
            yield item.event.start_mark.line + 1, bool(comments)


def commented_out(text: str, path: FieldPath, remarks: Mapping[int, str]) -> str:
    """`text` with some entries of a list as comments, each below its remark."""
    source = YamlSource(text)
    node = source.find(path)
    if not node.is_list or node.is_flow:
        raise ShapeError
    splices: Splices = []
    for index, remark in remarks.items():
        start, end = source.entry_span(node, index)
        margin = " " * (start - source.line_start(start))
        lines = [remark, *(line.removeprefix(margin) for line in text[start:end].splitlines())]
        splices.append((start, end, f"{source.newline}{margin}".join(f"# {x}" for x in lines)))
    return spliced(text, splices)


class _Rewriter:
    def __init__(self, source: YamlSource) -> None:
        self.source = source

    def changes(self, node: YamlNode, old: Any, new: Any) -> Splices | None:
        """What turns `node` into `new`; nothing where its entry must be written anew."""
        if old == new:
            return []
        if isinstance(old, str) and isinstance(new, str):
            if node.is_empty or node.is_paragraph or "\n" in new:
                return None
            return [
                (node.start, node.end, scalar(new, node.quote) if node.quote else dump_inline(new))
            ]
        if not (new and type(old) is type(new) and (node.is_mapping or node.is_list)):
            return None
        if node.is_list:
            pairs, gone, added = _aligned(old, new)
        else:
            pairs, gone, added = _by_key(node, old, new)
        splices: Splices = []
        for index, key, was, wanted in pairs:
            own = self.changes(
                node.values[index] if node.is_mapping else node.children[index], was, wanted
            )
            splices += self._anew(node, index, (key, wanted)) if own is None else own
        if not (gone or added):
            return splices
        if node.is_flow or (not self._starts_line(node) and (0 in gone or -1 in added)):
            return None
        for after, entries in added.items():
            splices += self._inserted(node, after, entries)
        return splices + [each for index in gone for each in self._removed(node, index)]

    def _starts_line(self, node: YamlNode) -> bool:
        start = self.source.entry_span(node, 0)[0]
        return not self.source.text[self.source.line_start(start) : start].strip()

    def _column(self, node: YamlNode) -> int:
        start = self.source.entry_span(node, 0)[0]
        return start - self.source.line_start(start)

    def _lines(self, node: YamlNode, entries: list[_Entry]) -> list[str]:
        match entries:
            case [(key, [_, *_] as items)] if node is self.source.root:
                # Such a list grows, and each entry may get a comment.
                margin = self._column(node)
                return [f"{' ' * margin}{dump_inline(key)}:", *dump(items, margin + 2).splitlines()]
        whole = dict(entries) if node.is_mapping else [item for _, item in entries]
        return dump(whole, self._column(node)).removesuffix("\n").split("\n")

    def _anew(self, node: YamlNode, index: int, entry: _Entry) -> Splices:
        source = self.source
        if node.is_flow:
            value = node.values[index] if node.is_mapping else node.children[index]
            if value.is_empty and node.is_mapping:
                return source.fill(node.keys[index], dump_inline(entry[1]))
            return [(value.start, source.end_of(value), dump_inline(entry[1]))]
        start, end = source.entry_span(node, index)
        first, *rest = self._lines(node, [entry])
        comments = source.comments(node, start, end)
        margin = " " * self._column(node)
        lines = [f"{first.lstrip()}  {comments.pop(0)}" if comments else first.lstrip(), *rest]
        return [(start, end, source.newline.join([*lines, *(margin + x for x in comments)]))]

    def _inserted(self, node: YamlNode, after: int, entries: list[_Entry]) -> Splices:
        source, lines = self.source, self._lines(node, entries)
        if node is source.root and len(lines) > len(entries):
            lines.insert(0, "")
        if after >= 0:
            end = source.entry_span(node, after)[1]
            return source.add_lines(source.below(end, self._column(node)), lines)
        if node is not source.root:
            return source.add_lines(source.above(source.entry_span(node, 0)[0]), lines)
        # The comments at the top are about the whole file.
        start = source.line_start(source.entry_span(node, 0)[0])
        return [(start, start, "".join(line + source.newline for line in lines))]

    def _removed(self, node: YamlNode, index: int) -> Splices:
        source = self.source
        start, end = source.entry_span(node, index)
        margin = " " * self._column(node)
        kept = "".join(source.newline + margin + x for x in source.comments(node, start, end))
        if line := source.line_start(start):
            return [(line - len(source.newline), end, kept)]
        return [(0, end + len(source.newline), kept and kept.lstrip() + source.newline)]


_Plan = tuple[list[tuple[int, Any, Any, Any]], list[int], dict[int, list[_Entry]]]
"""The entries that stay, with their place, key and both values; the places of those that go; and
the new ones, by the place that they follow."""


def _by_key(node: YamlNode, old: dict[str, Any], new: dict[str, Any]) -> _Plan:
    names = node.names
    pairs = [(index, key, old[key], new[key]) for key, index in names.items() if key in new]
    added: dict[int, list[_Entry]] = {}
    after = -1
    for key, value in new.items():
        if key in names:
            after = names[key]
        elif old.get(key, names) != value:  # Otherwise a merge key brings it.
            added.setdefault(after, []).append((key, value))
    return pairs, [index for key, index in names.items() if key in old and key not in new], added


def _aligned(old: list[Any], new: list[Any]) -> _Plan:
    pairs, gone, added = plan = [], [], {}  # type: _Plan
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    for kind, start, end, new_start, new_end in matcher.get_opcodes():
        both = min(end - start, new_end - new_start)
        if kind == "replace":
            pairs += [(start + n, None, old[start + n], new[new_start + n]) for n in range(both)]
        gone += range(start + both, end)
        if rest := new[new_start + both : new_end]:
            added[start + both - 1] = [(None, item) for item in rest]
    return plan
