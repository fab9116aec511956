"""What OSV's public service may be told: only names that are already published.

An address does not show whether a repository is private, so nothing is inferred from one.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from stackgen.audit import tables
from stackgen.audit.identity import AuditSubject, Name, identify
from stackgen.audit.inventory import InventoryItem
from stackgen.model.spec import package_key


def public_subjects(
    subjects: Mapping[InventoryItem, Sequence[AuditSubject]], allowed: Collection[str]
) -> dict[AuditSubject, AuditSubject]:
    """Those that may be asked about, each with as much of it as may be sent.

    `allowed` has the packages that the site calls public. What is inside a licensed or a private
    package says something about that package, so it stays unsent too.
    """
    told = {}
    for item, found in subjects.items():
        is_open = not item.group and _is_open(item)
        for subject in found:
            if item.part.name in allowed or (is_open and package_key(subject.name) in allowed):
                told[subject] = subject
            elif is_open and _is_published(subject):
                told.setdefault(subject, _public_share(subject))
    return told


def _is_open(item: InventoryItem) -> bool:
    own = identify(item.part)
    return _is_published(own) or not (own.names or item.part.origin)


def _is_published(subject: AuditSubject) -> bool:
    return bool(subject.names) and all(map(_is_listed, subject.names))


def _is_listed(name: Name) -> bool:
    return bool(tables.public_spellings(*name))


def _public_share(subject: AuditSubject) -> AuditSubject:
    """A public collection may name a repository that only its members can read."""
    source = subject.commit_from
    is_anonymous = source.startswith(("https://", "http://", "git://")) and not {*"@?"} & {*source}
    return replace(
        subject,
        commit=subject.commit if is_anonymous else "",
        likely=tuple(filter(_is_listed, subject.likely)),
    )
