"""Takes out of a rendered `package.py` what the next `render` would write by itself."""

import ast

from stackgen.tools.importing.evaluator import read_names
from stackgen.tools.spack.render.shadowing import NEVER


def drop_shadowing(module: ast.Module, package: ast.ClassDef) -> None:
    """Remove the variants that stand in for a shadowed package's, and its import."""
    for attempt in [each for each in module.body if isinstance(each, ast.Try)]:
        match attempt.body:
            case [ast.ImportFrom(names=[ast.alias(name=package.name, asname=str(alias))])]:
                package.body = [each for each in package.body if not _stands_in(each, alias)]
                others = (each for each in module.body if each is not attempt)
                if not any(alias in read_names(each) for each in others):
                    module.body.remove(attempt)


def _stands_in(statement: ast.stmt, alias: str) -> bool:
    return (
        isinstance(statement, ast.For | ast.If)
        and alias in read_names(statement)
        and f"when={NEVER!r}" in ast.unparse(statement)
    )
