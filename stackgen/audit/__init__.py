"""Bills of materials, and which installations security advisories apply to."""

from collections.abc import Sequence
from pathlib import Path

from stackgen.audit.findings import Advisory, Finding, find, names_wanted, subjects_of
from stackgen.audit.inventory import Item, items_of_builds, items_of_tree
from stackgen.audit.records import Records, read_dump
from stackgen.audit.service import SERVICE, ask_service
from stackgen.deploy.tree import Tree
from stackgen.model.advisories import Waiver

__all__ = ["Advisory", "Finding", "affected_modules", "audit", "items_of_builds", "items_of_tree"]


def audit(
    items: Sequence[Item],
    dumps: Sequence[Path],
    waivers: Sequence[Waiver] = (),
    service: str = SERVICE,
) -> tuple[list[Finding], Records]:
    """Match `items` against the records in `dumps`; with no dump, against those of the `service`.

    Raises `InputError` for a dump that cannot be read, and `UnavailableError` for no records.
    """
    subjects = [subject for item in items for subject in subjects_of(item)]
    records = read_dump(dumps, names_wanted(subjects)) if dumps else ask_service(subjects, service)
    return find(items, records, waivers), records


def affected_modules(
    tree: Tree, dumps: Sequence[Path], waivers: Sequence[Waiver] = ()
) -> list[Finding]:
    """The published modules that an advisory applies to. One that is left out may be `unknown`."""
    findings, _ = audit(items_of_tree(tree, tree.entries(), {}), dumps, waivers)
    published = (each for each in findings if each.item.is_published and not each.item.is_provided)
    return [each for each in published if each.status == "affected"]
