"""All that must be looked up for one installation."""

from dataclasses import replace

from stackgen.audit.identity import PYPI, AuditSubject, identify, name_in
from stackgen.audit.inventory import InventoryItem
from stackgen.audit.releases import release_of


def subjects_of(item: InventoryItem) -> list[AuditSubject]:
    """Itself, its components, its extra sources, and the Python packages among its files."""
    ingredients, own = item.ingredients, identify(item.part)
    is_bare_bundle = ingredients.components and not (item.part.origin or own.names)
    inside = list(map(identify, (*ingredients.components, *ingredients.extra_sources)))
    subjects = inside if is_bare_bundle else [own, *inside]
    if item.is_provided or not item.prefix:
        return subjects
    installed = _python_packages(item.distributions.own)
    subjects = [_as_installed(each, installed) for each in subjects]
    known = {(name, release_of(each.version)) for each in subjects for name in each.packages}
    installed += _python_packages(item.distributions.others)
    return subjects + [e for e in installed if (e.packages[0], release_of(e.version)) not in known]


def _python_packages(found: list[tuple[str, str]]) -> list[AuditSubject]:
    return [AuditSubject(name, version, packages=(name_in(PYPI, name),)) for name, version in found]


def _as_installed(subject: AuditSubject, installed: list[AuditSubject]) -> AuditSubject:
    """The installed metadata settles what a Python package from elsewhere is called on PyPI."""
    if not subject.likely or subject.likely[0][0] != PYPI:
        return subject
    same = [each for each in installed if each.packages[0] in subject.likely]
    same = same or [each for each in installed if each.version == subject.version]
    return replace(subject, packages=same[0].packages, likely=()) if len(same) == 1 else subject
