"""The recipe's entries for one attribute or method. `UnknownError` means that it stays Python."""

import ast
from typing import Any

from stackgen.model.text import escape
from stackgen.systems import BuildSystem
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.spack.importing.entries import APPEND, Entries
from stackgen.tools.spack.importing.methods import environment_of, options_of
from stackgen.tools.spack.importing.reading import PackageFile

_LISTS = {
    "maintainers": ("maintainers",),
    "sanity_check_is_file": ("sanity", "files"),
    "sanity_check_is_dir": ("sanity", "dirs"),
}


def entries_of_member(
    file: PackageFile, statement: ast.stmt, name: str, system: BuildSystem, variants: dict[str, Any]
) -> Entries:
    if isinstance(statement, ast.FunctionDef):
        return _method(file, statement, system, variants)
    value, text = file.attribute(name), file.text(name)
    if name == "homepage" and text.strip():
        return [(("homepage",), text)]
    if name == "git" and text:
        return [(("source", "git"), text)]
    if name == system.spack_folder and text:
        return [(("source", "subdir"), escape(text))]
    if name in _LISTS and file.is_data(name) and isinstance(value, list | tuple):
        spell = str if name == "maintainers" else escape
        return [((*_LISTS[name], APPEND), spell(str(each))) for each in value]
    raise UnknownError("")


def _method(
    file: PackageFile, node: ast.FunctionDef, system: BuildSystem, variants: dict[str, Any]
) -> Entries:
    if any(f".{node.name}(" in line for line in file.script.lines):
        raise UnknownError("other code calls it")
    if node.name == system.spack_arguments:
        options = options_of(file, node, system, variants)
        return [(("build", "options", name), cases) for name, cases in options.items()]
    if node.name == "setup_run_environment":
        variables, paths = environment_of(file, node)
        return [
            *((("module", "env", name), cases) for name, cases in variables.items()),
            *((("module", "paths", name), folders[::-1]) for name, folders in paths.items()),
        ]
    if node.name == "setup_build_environment" and not system.is_native:
        variables, paths = environment_of(file, node)
        if not paths:
            return [(("build", "env", name), cases) for name, cases in variables.items()]
    raise UnknownError("")
