"""Bills of materials, and which installations security advisories apply to."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from stackgen.audit.dumps import read_dump
from stackgen.audit.findings import Advisory, AuditFinding, find
from stackgen.audit.inventory import InventoryItem, items_of_builds, items_of_tree
from stackgen.audit.privacy import public_subjects
from stackgen.audit.records import OsvRecords
from stackgen.audit.service import SERVICE, ask_service
from stackgen.audit.subjects import subjects_of
from stackgen.deploy.tree import Tree
from stackgen.model import Package
from stackgen.model.advisories import Waiver
from stackgen.sources.urls import host_of

__all__ = [
    "Advisory",
    "AuditFinding",
    "affected_modules",
    "audit",
    "items_of_builds",
    "items_of_tree",
]


def audit(
    items: Sequence[InventoryItem],
    dumps: Sequence[Path],
    waivers: Sequence[Waiver] = (),
    service: str = SERVICE,
    public: Collection[str] = (),
) -> tuple[list[AuditFinding], OsvRecords]:
    """Match `items` against the records in `dumps`; with no dump, against those of the `service`.

    OSV's own service is told only of what is known to be public, and of the packages in `public`.
    Raises `InputError` for a dump that cannot be read, and `UnavailableError` for no records.
    """
    subjects = {item: subjects_of(item) for item in items}
    every = {subject for found in subjects.values() for subject in found}
    if dumps:
        records = read_dump(dumps, {name for each in every for name in each.every_name})
    elif host_of(service).rstrip(".") != host_of(SERVICE):
        records = ask_service(every, service)
    else:
        told = public_subjects(subjects, public)
        records = ask_service(told.values(), service)
        records.withheld = every - told.keys()
    return find(subjects, records, waivers), records


def affected_modules(
    tree: Tree,
    dumps: Sequence[Path],
    waivers: Sequence[Waiver] = (),
    recipes: Mapping[str, Package] | None = None,
) -> list[AuditFinding]:
    """The published modules that an advisory applies to. One that is left out may be `unknown`.

    `recipes` may say what a package is, where its installation does not.
    """
    findings, _ = audit(items_of_tree(tree, tree.entries(), recipes or {}), dumps, waivers)
    published = (each for each in findings if each.item.is_published and not each.item.is_provided)
    return [each for each in published if each.status == "affected"]
