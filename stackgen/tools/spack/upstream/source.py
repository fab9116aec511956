"""Rewrites a generated `package.py` without stackgen's header and helper methods."""

import ast
import re
import textwrap
from collections.abc import Sequence

from stackgen.support.python_syntax import INDENT, WIDTH, docstring, string

_HEADER = """\
# Copyright Spack Project Developers. See COPYRIGHT file for details.
#
# SPDX-License-Identifier: (Apache-2.0 OR MIT)
"""
_NINJA = re.compile(r'^    depends_on\("ninja", type="build"\)\n', re.MULTILINE)
_FOLDER = re.compile(r'return join_path\(self\.stage\.source_path, "([^"\\]+)"\)')


def restyled(text: str, keeps_url_method: bool) -> str:
    text = _HEADER + text.partition("\n")[2]
    if not keeps_url_method:
        text, _ = _without(text, "url_for_version")
    for step in (_wrapped_docstring, _folder_as_attribute, _arguments_as_targets, _generator):
        text = step(text)
    return re.sub(r"\n\n\n+(?=    )", "\n\n", _wrapped_sums(text)).rstrip() + "\n"


def _package_class(text: str) -> ast.ClassDef:
    return next(each for each in ast.parse(text).body if isinstance(each, ast.ClassDef))


def _replaced(text: str, first: int, last: int, lines: Sequence[str]) -> str:
    rows = text.split("\n")
    rows[first - 1 : last] = lines
    return "\n".join(rows)


def _without(text: str, method: str) -> tuple[str, str]:
    """The text without a method, and that method's body."""
    for node in _package_class(text).body:
        if isinstance(node, ast.FunctionDef) and node.name == method:
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            body = text.split("\n")[node.body[0].lineno - 1 : node.end_lineno]
            return _replaced(text, first, node.end_lineno or first, []), "\n".join(body)
    return text, ""


def _wrapped_docstring(text: str) -> str:
    package = _package_class(text)
    if not (words := ast.get_docstring(package)):
        return text
    width = WIDTH - len(INDENT + '""""""')
    lines = (textwrap.fill(line, width, break_on_hyphens=False) for line in words.split("\n"))
    node = package.body[0]
    block = INDENT + docstring("\n".join(line.strip() for line in lines))
    return _replaced(text, node.lineno, node.end_lineno or node.lineno, [block])


def _wrapped_sums(text: str) -> str:
    """The collection's formatter gives each term of a long argument its own line."""
    sums = (each for each in ast.walk(ast.parse(text)) if isinstance(each, ast.BinOp))
    rows = text.split("\n")
    for node in (each for each in sums if len(rows[each.lineno - 1]) > WIDTH):
        row, margin = rows[node.lineno - 1], " " * node.col_offset
        terms = [str(ast.get_source_segment(text, each)) for each in _terms(node)]
        if row.removesuffix(",") == margin + (whole := " + ".join(terms)):
            rows[node.lineno - 1] = row.replace(whole, f"\n{margin}+ ".join(terms))
    return "\n".join(rows)


def _terms(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return [*_terms(node.left), node.right]
    return [node]


def _folder_as_attribute(text: str) -> str:
    rest, body = _without(text, "source_folder")
    if not (folder := _FOLDER.fullmatch(body.strip())):
        return text
    rest = rest.replace(" = source_folder\n", f" = {string(folder[1])}\n")
    return rest.replace("self.source_folder", f"join_path(self.stage.source_path, {folder[1]!r})")


def _arguments_as_targets(text: str) -> str:
    rest, body = _without(text, "make_args")
    if not body:
        return text
    call = f"{INDENT * 2}return self.make_args()"
    before, _, after = rest.partition(call)
    # Where the first property is just the arguments, the second can start from it.
    again = f"{INDENT * 2}return self.build_targets" if after.startswith("\n") else body
    return before + body + after.replace(call, again)


def _generator(text: str) -> str:
    start = "from spack_repo.builtin.build_systems.cmake import CMakePackage\n"
    if start not in text or not _NINJA.search(text) or "generator(" in text or "bash" in text:
        return text
    text = _NINJA.sub("", text).replace(start, f"{start.rstrip()}, generator\n")
    return text.replace("    depends_on(", '    generator("ninja")\n\n    depends_on(', 1)
