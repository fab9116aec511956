"""The health of a published module: that of its installation, its files and its last test."""

from pathlib import Path
from stat import S_IFREG

from stackgen.deploy.tree import Tree
from stackgen.generations.preamble import without_preamble
from stackgen.generations.records import PublishedModule
from stackgen.store.health import Health, HealthChecker, HealthCondition, worst_of
from stackgen.support.digests import digest
from stackgen.support.files import file_type, read_file


def health_of(judge: HealthChecker, tree: Tree, entry: PublishedModule, folder: Path) -> Health:
    """`folder` has its module files."""
    return with_module(judge.health(entry.key, entry.installation), tree, entry, folder)


def with_module(installed: Health, tree: Tree, entry: PublishedModule, folder: Path) -> Health:
    """The same, where the judge has spoken already."""
    if installed.is_damaged:
        return installed
    if fault := _module_fault(tree, entry, folder):
        return Health(HealthCondition.DAMAGED, fault)
    if (retest := tree.last_test(entry)) and retest.error:
        return worst_of([Health(HealthCondition.FAILING, retest.complaint), installed])
    return installed


def _module_fault(tree: Tree, entry: PublishedModule, folder: Path) -> str:
    if lost := [name for name in entry.files if file_type(f"{folder}/{name}") != S_IFREG]:
        return f"the module file {lost[0]} is gone"
    if digest(without_preamble(read_file(f"{folder}/{entry.placement.file}"))) != entry.checksum:
        return "its module file was edited"
    return "" if tree.tests_file(entry).exists() else "its smoke tests are gone"
