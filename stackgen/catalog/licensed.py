"""The packages whose files stay off the web pages."""

from collections.abc import Iterator
from contextlib import suppress

from stackgen.deploy import Tree
from stackgen.errors import InputError
from stackgen.loading import Project
from stackgen.model.build import Stack
from stackgen.model.package import Package
from stackgen.projects import load
from stackgen.store.records import DamagedRecordError


def licensed_packages(project: Project, stack: Stack, tree: Tree | None) -> set[str]:
    """Those with a group in their recipe, in any site of the project, or anywhere in the tree."""
    found = {name for name, package in stack.packages.items() if _names_a_group(package)}
    return {*found, *_of_other_sites(project, stack), *(_of_tree(tree) if tree else ())}


def _names_a_group(package: Package) -> bool:
    own = package.recipe.easybuild
    sections = (own, *own.versions.values()) if own else ()
    return any(each.parameters.get("group") for each in sections)


def _of_other_sites(project: Project, stack: Stack) -> Iterator[str]:
    for file in set(project.site_files.values()) - {project.site_file}:
        try:
            requests = load(project.root, file).site.builds
        except InputError:
            # It may be the only one that says so of a package that is not built here.
            yield from stack.packages.keys() - {build.name for build in stack.builds}
            continue
        for each in requests:
            if each.group or (each.easybuild and each.easybuild.parameters.get("group")):
                yield each.spec.name


def _of_tree(tree: Tree) -> Iterator[str]:
    """Also those that are no longer published."""
    for key in tree.store.licensed_keys():
        with suppress(DamagedRecordError):
            if found := tree.store.record(key):
                yield found.package
