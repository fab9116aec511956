"""The members of a package's class, and the recipe's entries for those outside the build."""

import ast
import re
from collections.abc import Sequence

from stackgen.model.text import escape
from stackgen.tools.importing.evaluator import UnknownError, changed_names
from stackgen.tools.spack.importing.entries import APPEND, Entries
from stackgen.tools.spack.importing.reading import PackageFile

_LISTS = {
    "maintainers": ("maintainers",),
    "sanity_check_is_file": ("sanity", "files"),
    "sanity_check_is_dir": ("sanity", "dirs"),
}
_WRITTEN_ALIKE = ("_args", "_directory", "_dir", "_environment", "parallel")
"""The endings of members that a rendered package has too, with the same values."""
_STACKGENS_METHODS = re.compile(r"def (before_\w+|after_install|make_args|source_folder)\(")


def member_name(file: PackageFile, statement: ast.stmt) -> str:
    """What a statement of the class defines; empty for one that is there for its directives."""
    defines = ast.FunctionDef | ast.ClassDef | ast.Assign | ast.AnnAssign | ast.AugAssign
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return statement.name
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return statement.names[0].name
    if isinstance(statement, ast.Delete) and ast.Subscript not in map(type, statement.targets):
        return ""
    if isinstance(statement, defines):
        return next(iter(changed_names(statement)), "")
    # A block or a call that calls no directive is there to set or change attributes.
    lines = range(statement.lineno, (statement.end_lineno or 0) + 1)
    if any(directive.line in lines for directive in file.directives):
        return ""
    return next(iter(changed_names(statement)), "")


def defined_names(statement: ast.stmt) -> list[str]:
    return [statement.name] if isinstance(statement, ast.FunctionDef) else changed_names(statement)


def is_used_elsewhere(file: PackageFile, statements: Sequence[ast.stmt], is_imported: bool) -> bool:
    """Whether other code would miss these members, or be in the way of what replaces them."""
    defined = (name for statement in statements for name in defined_names(statement))
    if not (names := {name for name in defined if not name.endswith(_WRITTEN_ALIKE)}):
        return False
    if is_imported or any(each in file.unknown for each in statements):
        return True
    text = "\n".join(file.script.segment(each) for each in file.node.body if each not in statements)
    return bool(
        names.intersection(re.findall(r"self\.(\w+)", text)) or _STACKGENS_METHODS.search(text)
    )


def entries_of_member(file: PackageFile, name: str) -> Entries:
    """Raises `UnknownError` for a member that stays Python."""
    value, text = file.attribute(name), file.text(name)
    if name == "homepage" and text.strip():
        return [(("homepage",), text)]
    if name == "git" and text:
        return [(("source", "git"), text)]
    if name in _LISTS and file.is_data(name) and isinstance(value, list | tuple):
        spell = str if name == "maintainers" else escape
        return [((*_LISTS[name], APPEND), spell(str(each))) for each in value]
    raise UnknownError("")
