"""Adds keys to YAML text in the style of the entries around them."""

from collections.abc import Mapping

import yaml

from stackgen.editing.text import ShapeError, Splices, YamlNode, YamlSource, scalar, spliced
from stackgen.errors import FieldPath


def add_entry(text: str, path: FieldPath, key: str, fields: Mapping[str, str], after: str) -> str:
    """Put a mapping of `fields` into the mapping at `path`, after the key `after` or else first."""
    source = YamlSource(text)
    return spliced(text, _add_entry(source, path, key, fields, after))


def set_fields(text: str, fields: Mapping[FieldPath, tuple[str, str, str]]) -> str:
    """Set one key of each mapping, given as its name, its value and the key that it follows.

    A new key that has none to follow goes last. The text is parsed once, however many there are.
    """
    source = YamlSource(text)
    changes = (_set_field(source, path, *field) for path, field in fields.items())
    return spliced(text, [splice for change in changes for splice in change])


def _add_entry(
    source: YamlSource, path: FieldPath, key: str, fields: Mapping[str, str], after: str
) -> Splices:
    mapping = source.find(path)
    if not mapping.keys or (after and after not in mapping.names):
        raise ShapeError
    index = mapping.names[after] + 1 if after else 0
    near = sorted(range(len(mapping.keys)), key=lambda number: abs(number - index))
    name = scalar(key, mapping.keys[near[0]].quote)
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


def _set_field(source: YamlSource, path: FieldPath, key: str, value: str, after: str) -> Splices:
    node = source.find(path)
    if key in node.names:
        old = node.values[node.names[key]]
        old_name = node.keys[node.names[key]]
        if old.is_empty:
            return source.fill(old_name, scalar(value))
        return source.replace(old.start, source.end_of(old), scalar(value, old.quote))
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


def _pair(key: str, value: str, model: YamlNode | None) -> str:
    if not model or not model.keys:
        return f"{key}: {scalar(value)}"
    key_quote = model.keys[0].quote
    like = {name: model.values[index] for name, index in model.names.items()}
    sibling = like.get(key) or like.get("sha256") or like.get("tag")
    return f"{scalar(key, key_quote)}: {scalar(value, sibling.quote if sibling else key_quote)}"
