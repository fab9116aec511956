"""Spack's conditions, as far as a recipe can hold them."""

import re
from collections.abc import Iterable

from stackgen.model.spec import Spec
from stackgen.tools.importing.evaluator import UnknownError


def conjunction(conditions: Iterable[str]) -> str:
    """One condition that holds where all do. Raises `UnknownError` if there is no such spelling."""
    conditions = dict.fromkeys(conditions)
    if any(re.search(r"[%^][a-z0-9-]*[A-Z_]", condition) for condition in conditions):
        raise UnknownError("a recipe would respell a name in this condition")
    try:
        specs = [Spec.parse(condition) for condition in conditions]
    except ValueError as error:
        raise UnknownError(str(error)) from None
    versions = [spec.versions for spec in specs if spec.versions]
    compilers = [spec.compiler for spec in specs if spec.compiler]
    if len(versions) > 1 or len(compilers) > 1 or any(spec.name for spec in specs):
        raise UnknownError("a recipe cannot join these conditions")
    return str(
        Spec(
            versions=next(iter(versions), None),
            variants=tuple(dict.fromkeys(each for spec in specs for each in spec.variants)),
            machine=tuple(dict.fromkeys(each for spec in specs for each in spec.machine)),
            compiler=next(iter(compilers), None),
            dependencies=tuple(each for spec in specs for each in spec.dependencies),
        )
    )


def flag_of(condition: str) -> tuple[str, bool] | None:
    """The variant and its state, if `condition` is no more than `+name` or `~name`."""
    try:
        spec = Spec.parse(condition)
    except ValueError:
        return None
    match spec.variants:
        case ((name, bool(state)),) if spec == Spec(variants=spec.variants):
            return name, state
    return None
