"""Reads `name = literal`, which is most of any easyconfig, much faster than the evaluator does."""

import ast
from typing import Any

from stackgen.tools.importing.evaluator.limits import MAX_DEPTH


class NotLiteralError(Exception):
    """The expression is for the evaluator."""


def literal_value(node: ast.expr, depth: int = 0) -> Any:
    """The value of text, switches and collections of them. Its size is bounded by the file's."""
    kind = type(node)
    if kind is ast.Constant:
        value = node.value  # type: ignore[attr-defined]
        if value is None or type(value) is bool or (type(value) is str and value.isascii()):
            return value
    elif depth < MAX_DEPTH:
        if isinstance(node, ast.List):
            return [literal_value(each, depth + 1) for each in node.elts]
        if isinstance(node, ast.Tuple):
            return tuple([literal_value(each, depth + 1) for each in node.elts])
        if isinstance(node, ast.Dict):
            keys = [literal_value(key, MAX_DEPTH) for key in node.keys if key]
            if len(keys) == len(node.keys):
                values = [literal_value(each, depth + 1) for each in node.values]
                return dict(zip(keys, values, strict=True))
    raise NotLiteralError
