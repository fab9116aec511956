"""The Python that a recipe's `spack:` section carries, and whether EasyBuild can do without it."""

import ast
import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from stackgen.loading.document import MAX_BYTES
from stackgen.model.spec import Spec
from stackgen.tools.importing.drafts import is_inside, read_file
from stackgen.tools.importing.evaluator import changed_names
from stackgen.tools.importing.report import Note
from stackgen.tools.spack.importing.directives import Directive
from stackgen.tools.spack.importing.reading import PackageFile
from stackgen.tools.spack.importing.urls import SHORT_FORMS

MAX_FILES = 1000

_IDLE_MEMBERS = re.compile(
    "|".join(
        (
            *SHORT_FORMS,
            r"git|url|urls|url_for_version|url_version|list_url|list_depth|fetch_\w+|submodules",
            r"tags|executables|libraries|determine_\w+|filter_detected_exes|validate_detected_spec",
            r"libs|headers|home|command|setup_dependent_\w+|import_modules|skip_modules|homepage",
            r"test|test_\w+|check|check_\w+|installcheck|sanity_check_is_\w+|maintainers|_\w+",
            r"skip_version_audit|unresolved_libraries|extendable",
        )
    )
)
_IDLE_DIRECTIVES = ("conflicts", "requires", "provides", "license", "maintainers", "redistribute")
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


def joined(pieces: Iterable[str], gap: str = "\n\n") -> str:
    """Statements one after another, with a gap around each that takes several lines."""
    text = previous = ""
    for piece in pieces:
        text += (gap if "\n" in piece + previous else "\n") * bool(text) + piece
        previous = piece
    return text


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
            content = read_file(path) if fits else None
            size += len(content or b"")
            yield name, content


def member_obstacle(file: PackageFile, statement: ast.stmt, reason: str = "") -> Note | None:
    """Why EasyBuild would build something else without this statement of the class."""
    name = statement.name if isinstance(statement, ast.FunctionDef) else ""
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        name = next(iter(changed_names(statement)), "")
    hooks = map(ast.unparse, getattr(statement, "decorator_list", ()))
    hooked = any(hook.startswith("run_") for hook in hooks)
    if "run_tests=True" in file.script.segment(statement) and hooked:
        return None
    if _IDLE_MEMBERS.fullmatch(name) and not hooked:
        return None
    what = f"{name}()" if isinstance(statement, ast.FunctionDef) else name or "this statement"
    return file.note(statement.lineno, f"only Spack can use {what}" + f": {reason}" * bool(reason))


def directive_obstacle(file: PackageFile, directive: Directive, reason: str) -> Note | None:
    """The same for a directive."""
    if directive.name in _IDLE_DIRECTIVES or not _can_hold_on_linux(directive):
        return None
    name = re.match(r"[\w-]*", directive.first if isinstance(directive.first, str) else "")
    if directive.name == "depends_on" and name and name[0] in ("c", "cxx", "fortran"):
        return None
    return file.note(directive.line, reason)


def _can_hold_on_linux(directive: Directive) -> bool:
    for condition in directive.conditions:
        try:
            if dict(Spec.parse(condition).machine).get("platform", "linux") != "linux":
                return False
        except ValueError:
            continue
    return True
