"""Writes the new site: the old file with its comments where that can be done, else a fresh one."""

from typing import Any

from stackgen.editing import ShapeError, commented_out, rewritten
from stackgen.errors import FieldPath
from stackgen.model import package_key
from stackgen.support.yaml_text import dump_sections
from stackgen.upkeep.release.moves import SiteChanges


def changed(document: dict[str, Any], changes: SiteChanges) -> dict[str, Any]:
    """A site's document after `changes`. Their paths are the model's, which has no shorthands."""
    result: dict[str, Any] = _unshared(document)
    for path, text in changes.values.items():
        _put(result, path, text)
    if changes.dropped:
        builds = result["builds"] if isinstance(result["builds"], list) else [result["builds"]]
        result["builds"] = [b for index, b in enumerate(builds) if index not in changes.dropped]
    return result


def in_place(text: str, document: Any, dropped: dict[int, str]) -> str | None:
    """`text`, changed to say `document`, with the `dropped` builds as comments; if it can be."""
    remarks = {index: f"Could not move: {reason}" for index, reason in dropped.items()}
    try:
        text = rewritten(text, document)
        return commented_out(text, ("builds",), remarks) if dropped else text
    except ShapeError:
        return None


def dumped(document: dict[str, Any], left_out: list[str]) -> str:
    """The document as a fresh file, and a comment for each build that is left out."""
    return dump_sections(document) + "".join(f"# {line}\n" for line in left_out)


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
