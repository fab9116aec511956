"""Which recipes a command may edit, and which of them are released in step."""

import shlex
from collections.abc import Iterable

from stackgen.errors import InputError, Problem
from stackgen.loading import Project
from stackgen.model.package import Package
from stackgen.paths import shipped


def editable(project: Project, names: Iterable[str]) -> list[Package]:
    """The named packages, provided that they are the project's own. Raises `InputError`."""
    keys = project.names(names)
    own = () if project.root == shipped() else project.own
    target = shlex.quote(f"{project.root / 'recipes'}/" if own else "recipes/")
    problems = [
        Problem(
            f'"{key}" is a recipe that stackgen ships, and is not edited in place',
            remedy=f"take a copy: cp -r {shlex.quote(str(project.folders[key]))} {target}",
        )
        for key in keys
        if key not in own
    ]
    if problems:
        raise InputError(*problems)
    return project.select(keys)


def in_step_with(project: Project, names: Iterable[str]) -> list[str]:
    """`names`, and the project's own recipes that dependencies on `@{version}` tie to them."""
    ties: dict[str, list[str]] = {name: [] for name in project.own}
    for package in project.select():
        for dependency in package.recipe.dependencies:
            if dependency.in_step and dependency.name in ties:
                ties[package.name].append(dependency.name)
                ties[dependency.name].append(package.name)
    group = project.names(names)
    for name in group:
        group += [other for other in dict.fromkeys(ties.get(name, ())) if other not in group]
    return group
