"""The Python that a recipe's `spack:` section carries."""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from stackgen.loading.document import MAX_BYTES
from stackgen.support.yaml_text import python_value
from stackgen.tools.importing.drafts import is_inside, read_if_fits
from stackgen.tools.importing.evaluator import changed_names
from stackgen.tools.importing.spack_code import joined
from stackgen.tools.spack.importing.directives import Directive
from stackgen.tools.spack.importing.reading import PackageFile

MAX_FILES = 1000

_SPACK_ITSELF = ("spack", "spack.package")


def source_of(file: PackageFile, statement: ast.stmt) -> str:
    """A statement with the comment lines above it, moved to the left margin."""
    text = file.script.segment(statement)
    lines, first = file.script.lines, (statement.end_lineno or 1) - text.count("\n") - 1
    while first and lines[first - 1].lstrip().startswith("#"):
        text, first = f"{lines[first - 1]}\n{text}", first - 1
    moved = textwrap.dedent(text)
    # Moving lines changes a string that spans several; the syntax tree then has the exact one.
    code = ast.unparse(statement)
    try:
        if ast.unparse(ast.parse(moved)) == code or _only_docstrings_span_lines(statement, moved):
            return moved
    except SyntaxError:
        pass
    return code


def _only_docstrings_span_lines(statement: ast.stmt, moved: str) -> bool:
    docstrings = {each.value for each in ast.walk(statement) if isinstance(each, ast.Expr)}
    return len(ast.parse(moved).body) == 1 and not any(
        isinstance(each, ast.Constant | ast.JoinedStr) and each.lineno != each.end_lineno
        for each in ast.walk(statement)
        if each not in docstrings
    )


def class_code(
    file: PackageFile, carried: Iterable[Directive | ast.stmt], is_imported: bool
) -> tuple[str, dict[str, Any]]:
    """The carried pieces: as code in their own order, and as attributes where they are data."""
    pieces: dict[Directive | ast.stmt, str] = {}
    data: dict[str, Any] = {}
    for piece in carried:
        if isinstance(piece, Directive):
            pieces[piece] = piece.code
            continue
        names = changed_names(piece) if not isinstance(piece, ast.FunctionDef) else []
        known = piece not in file.unknown and all(map(file.is_data, names))
        # Attributes come before the code, where one would hide the directive of its name.
        known = known and not any(map(file.called, set(names) - {"maintainers"}))
        if names and known and not isinstance(piece, ast.ClassDef):
            data |= {name: file.attribute(name) for name in names}
        else:
            pieces[piece] = source_of(file, piece)
    # Carried code may read any other attribute, and the table that a loop ran over is one.
    around = module_code(file, "", is_imported)[1:]
    readers = [code for piece, code in pieces.items() if not isinstance(piece, Directive)]
    words = set(re.findall(r"\w+", "\n".join((*readers, *around))))
    if not is_imported:
        data = {name: value for name, value in data.items() if name in words or name[0] != "_"}
    for name in words.intersection(file.scope.maps[0]).difference(data):
        if file.is_data(name) and name not in ("homepage", "git") and not file.called(name):
            data[name] = file.attribute(name)
    ordered = sorted(pieces, key=lambda p: p.line if isinstance(p, Directive) else p.lineno)
    attributes = {name: python_value(data[name]) for name in file.scope.maps[0] if name in data}
    return joined(pieces[piece] for piece in ordered), attributes


def module_code(file: PackageFile, used: str, whole: bool) -> tuple[list[str], str, str]:
    """The imports, and the statements before and after the class, that the code `used` needs.

    With `whole`, all of them: other packages may import any name.
    """
    body = file.script.tree.body
    position = body.index(file.node)
    kept: dict[ast.stmt, str] = {}
    for statement in (*body[position + 1 :], *reversed(body[:position])):
        imports = isinstance(statement, ast.Import | ast.ImportFrom)
        if isinstance(statement, ast.Import | ast.ImportFrom):
            names = [each.asname or each.name.partition(".")[0] for each in statement.names]
            if names == ["*"] and getattr(statement, "module", "") in _SPACK_ITSELF:
                continue
        else:
            names = changed_names(statement)
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
            continue
        optional = not whole and (imports or isinstance(statement, ast.Assign | ast.FunctionDef))
        words = set(re.findall(r"\w+", used))
        if statement.lineno > file.node.lineno or not optional or {"*", *words} & set(names):
            kept[statement] = ast.unparse(statement) if imports else source_of(file, statement)
            used += "\n" + kept[statement]
    ordered = [each for each in body if each in kept]
    # An import that follows other code may need it, as with a change to `sys.path`.
    first = list(takewhile(lambda each: isinstance(each, ast.Import | ast.ImportFrom), ordered))
    plain = ordered[len(first) :]
    return (
        [kept[each] for each in first],
        joined((kept[each] for each in plain if each.lineno < file.node.lineno), "\n\n\n"),
        joined((kept[each] for each in plain if each.lineno > file.node.lineno), "\n\n\n"),
    )


def files_beside(file: PackageFile) -> Iterator[tuple[str, bytes | None]]:
    """The other files of a package's own folder, which carried code may read."""
    if file.path.name != "package.py" or not file.has_own_folder:
        return
    size = 0
    for count, path in enumerate(sorted(filter(Path.is_file, file.path.parent.rglob("*")))):
        name = path.relative_to(file.path.parent).as_posix()
        if name != "package.py" and not re.search(r"(^|/)(\.|__pycache__/)|~$|\.pyc$", name):
            fits = is_inside(name) and count < MAX_FILES and size + path.stat().st_size < MAX_BYTES
            content = read_if_fits(path) if fits else None
            size += len(content or b"")
            yield name, content
