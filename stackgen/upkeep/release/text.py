"""Writes the new site: the old file with its comments where that can be done, else a fresh one."""

import json
import re
from typing import Any

import yaml

from stackgen.errors import FieldPath, InputError
from stackgen.loading.document import LOADER, parse_document
from stackgen.model import package_key
from stackgen.model.fields import Unquoted
from stackgen.upkeep.release.moves import Changes

_PLAIN = re.compile(r"[\w/][\w./@+~^%= -]*(?<! )", re.ASCII)


def changed(document: dict[str, Any], changes: Changes) -> dict[str, Any]:
    """A site's document after `changes`. Their paths are the model's, which has no shorthands."""
    result: dict[str, Any] = _unshared(document)
    for path, text in changes.values.items():
        _put(result, path, text)
    if changes.dropped:
        builds = result["builds"] if isinstance(result["builds"], list) else [result["builds"]]
        result["builds"] = [b for index, b in enumerate(builds) if index not in changes.dropped]
    return result


def spliced(text: str, before: Any, after: Any, dropped: dict[int, str]) -> str | None:
    """`text` with the scalars of `after`, and the `dropped` builds as comments, if that works.

    `after` still has those builds.
    """
    root = next(yaml.compose_all(text, LOADER))
    starts = [
        0,
        *(each.end() for each in re.finditer(r"\r\n|[\r\n\x85\u2028\u2029]", text)),
        len(text),
    ]
    splices: list[tuple[int, int, str]] = []

    def visit(node: Any, old: Any, new: Any) -> None:
        if old == new:
            return
        if isinstance(node, yaml.ScalarNode) and isinstance(new, str):
            start, end = (starts[m.line] + m.column for m in (node.start_mark, node.end_mark))
            splices.append((start, end, new if _PLAIN.fullmatch(new) else json.dumps(new)))
        elif isinstance(node, yaml.SequenceNode) and isinstance(new, list):
            for parts in zip(node.value, old, new, strict=False):
                visit(*parts)
        elif isinstance(node, yaml.MappingNode) and isinstance(new, dict):
            for key, value in node.value:
                visit(value, old.get(key.value), new.get(key.value))

    visit(root, before, after)
    for start, end, new in sorted(splices, reverse=True):
        text = text[:start] + new + text[end:]
    try:
        text = _commented_out(text, dropped) if dropped else text
        result, expected = parse_document(text.encode()), changed(after, Changes(dropped=dropped))
    except (InputError, yaml.YAMLError):
        return None
    return text if result == expected | {"builds": expected["builds"] or result["builds"]} else None


def dumped(document: dict[str, Any], left_out: list[str]) -> str:
    """The document as a fresh file, and a comment for each build that is left out."""
    text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
    return text + "".join(f"# {line}\n" for line in left_out)


class _Dumper(yaml.SafeDumper):
    """Keeps the quotes that tell `true` from `"true"` in a tool's parameters."""

    def represent_unquoted(self, text: Unquoted) -> yaml.ScalarNode:
        tag = self.resolve(yaml.ScalarNode, str(text), (True, False))  # type: ignore[no-untyped-call]
        return self.represent_scalar(tag, str(text))

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(Unquoted, _Dumper.represent_unquoted)


def _commented_out(text: str, dropped: dict[int, str]) -> str:
    root = next(yaml.compose_all(text, LOADER))
    builds = next((value for key, value in root.value if key.value == "builds"), None)
    if not isinstance(builds, yaml.SequenceNode) or builds.flow_style:
        return text
    lines = text.splitlines(keepends=True)
    for index in sorted(dropped.keys() & range(len(builds.value)), reverse=True):
        first, last = builds.value[index].start_mark.line, _last_line(builds.value[index])
        margin = lines[first][: -len(lines[first].lstrip())]
        entry = [f"{margin}# {line.removeprefix(margin)}" for line in lines[first : last + 1]]
        lines[first : last + 1] = [f"{margin}# Could not move: {dropped[index]}\n", *entry]
    return "".join(lines)


def _last_line(node: Any) -> int:
    """A block's own end is where the next thing starts, so its last scalar is asked."""
    while not (isinstance(node, yaml.ScalarNode) or node.flow_style):
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.line - (0 if node.end_mark.column else 1))


def _unshared(value: Any) -> Any:
    """A copy in which what an alias shared stands twice."""
    if isinstance(value, dict):
        return {key: _unshared(item) for key, item in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value


def _put(node: Any, path: FieldPath, text: str) -> Any:
    """`node` with `text` at `path`."""
    if not path:
        return text
    step, rest = path[0], path[1:]
    if isinstance(step, int):
        if not isinstance(node, list):  # One entry may stand for a list.
            return _put(node, rest, text)
        node[step] = _put(node[step], rest, text)
        return node
    if isinstance(node, str) and node:  # A shorthand.
        if step == "spec":
            return text
        if step == "version" and "/" in node:
            return f"{node.partition('/')[0]}/{text}"
        node = {"spec": node}
    node = node or {}
    if step == "spec" and "spec" not in node:  # YAML reads the spec `cmake@3:` as a key.
        return text
    key = step if step in node else next((k for k in node if package_key(k) == step), step)
    node[key] = _put(node.get(key), rest, text)
    return node
