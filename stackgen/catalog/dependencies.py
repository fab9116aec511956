"""What each package needs: all that its recipe names, and what each of the site's builds uses."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from stackgen.catalog.content import BuildDependencyRow, DependencyConstraint, DependencyRow
from stackgen.model import Build, Package, Placeholder, Stack, package_key
from stackgen.model import recipe as model

_TYPES = ("build", "link", "run", "test")
_OWN_VERSION = "(its own version)"


def uses_of(build: Build, stack: Stack) -> list[BuildDependencyRow]:
    """One for each thing that the build was given, however many lines of the recipe ask for it."""
    found: dict[str, BuildDependencyRow] = {}
    for use in _uses(build, stack):
        earlier = found.get(use.name, use)
        found[use.name] = replace(earlier, types=_in_order([*earlier.types, *use.types]))
    return sorted(found.values(), key=lambda use: use.name)


def dependencies_of(package: Package, stack: Stack) -> list[DependencyRow]:
    named: dict[str, list[model.Dependency]] = {}
    for each in package.recipe.dependencies:
        named.setdefault(each.name, []).append(each)
    used: dict[str, list[BuildDependencyRow]] = {}
    builds = sorted(stack.builds_of(package.name), key=lambda each: each.version)
    for build in builds:
        for use in uses_of(build, stack):
            used.setdefault(use.name, []).append(use)
    # Exact dependencies replace the recipe's, and may know the same software by another name.
    only_exact = builds and all(map(_has_exact_dependencies, builds))
    return [
        dependency
        for name in sorted(used if only_exact else named | used)
        for dependency in _of_one_name(name, named.get(name, []), used.get(name, []), stack)
    ]


def _has_exact_dependencies(build: Build) -> bool:
    return bool(build.request and build.request.easybuild.pins_dependencies)


def _in_order(types: Iterable[str]) -> list[str]:
    return sorted(set(types), key=_TYPES.index)


def _uses(build: Build, stack: Stack) -> Iterator[BuildDependencyRow]:
    linked = set()
    for link in build.links:
        package = link.build.name if link.build and link.build.name in stack.packages else None
        if link.build:
            linked.add(package_key(link.build.module.partition("/")[0]))
        yield BuildDependencyRow(link.name, package, str(link.version or ""), _in_order(link.types))
    if build.request:
        section = build.request.easybuild
        for kind, pins in (("link", section.dependencies), ("build", section.build_dependencies)):
            for pin in pins or ():
                name = pin.module or package_key(pin.name or "")
                if name not in linked:
                    package = name if name in stack.packages else None
                    yield BuildDependencyRow(name, package, pin.version or "", [kind])


def _constraint(dependency: model.Dependency) -> DependencyConstraint:
    def spell(placeholder: Placeholder) -> str:
        return _OWN_VERSION if placeholder.kind == "version" else str(placeholder)

    return DependencyConstraint(dependency.spec.fill(spell).plain, str(dependency.when))


def _of_one_name(
    name: str, entries: list[model.Dependency], uses: list[BuildDependencyRow], stack: Stack
) -> list[DependencyRow]:
    """One for each supplier: builds may take a virtual package from different ones."""
    suppliers: dict[str | None, list[BuildDependencyRow]] = {}
    for use in uses:
        suppliers.setdefault(use.package, []).append(use)
    if not uses:
        suppliers[name if name in stack.packages else None] = []
    types = [kind for each in entries for kind in each.type]
    return [
        DependencyRow(
            name=name,
            package=package,
            provided=not package and (bool(uses) or name in stack.site.provided),
            types=_in_order([*types, *(kind for use in uses for kind in use.types)]),
            constraints=list(dict.fromkeys(map(_constraint, entries))),
            optional=not uses and all(each.when for each in entries),
            versions=list(dict.fromkeys(use.version for use in supplied if use.version)),
            used=bool(uses),
        )
        for package, supplied in suppliers.items()
    ]
