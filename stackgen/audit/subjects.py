"""All that must be looked up for one installation."""

import re
from dataclasses import replace
from pathlib import Path

from stackgen.audit.identity import PYPI, Subject, identify, name_in
from stackgen.audit.inventory import Item

_DISTRIBUTION = re.compile(r"([\w.]+)-([^-]+)(?:-py.+)?\.(?:dist-info|egg-info|egg)")


def subjects_of(item: Item) -> list[Subject]:
    """Itself, its components, its extra sources, and the Python packages among its files."""
    ingredients, own = item.ingredients, identify(item.part)
    is_bare_bundle = ingredients.components and not (item.part.origin or own.names)
    inside = list(map(identify, (*ingredients.components, *ingredients.extra_sources)))
    subjects = inside if is_bare_bundle else [own, *inside]
    if item.is_provided or not item.prefix:
        return subjects
    installed = _python_packages(item.prefix)
    subjects = [_as_installed(each, installed) for each in subjects]
    named = {name for each in subjects for name in each.packages}
    return subjects + [each for each in installed if named.isdisjoint(each.packages)]


def _python_packages(prefix: Path) -> list[Subject]:
    folders = (file.name for file in prefix.glob("lib*/python*/*-packages/*-*"))
    found = filter(None, map(_DISTRIBUTION.fullmatch, sorted(set(folders))))
    return [Subject(each[1], each[2], packages=(name_in(PYPI, each[1]),)) for each in found]


def _as_installed(subject: Subject, installed: list[Subject]) -> Subject:
    """The installed metadata settles what a Python package from elsewhere is called on PyPI."""
    if not subject.likely or subject.likely[0][0] != PYPI:
        return subject
    same = [each for each in installed if each.packages[0] in subject.likely]
    same = same or [each for each in installed if each.version == subject.version]
    return replace(subject, packages=same[0].packages, likely=()) if len(same) == 1 else subject
