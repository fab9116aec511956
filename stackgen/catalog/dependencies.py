"""What each package needs: all that its recipe names, and what the site's builds add to that."""

from collections.abc import Iterator, Set
from dataclasses import dataclass

from stackgen.catalog.content import Constraint, Dependency
from stackgen.model import Build, Package, Stack, package_key
from stackgen.model import recipe as model

_TYPES = ("build", "link", "run", "test")


@dataclass(frozen=True)
class _Use:
    """One dependency of one build."""

    name: str
    package: str | None
    types: Set[str]
    version: str


def dependencies_of(package: Package, stack: Stack) -> list[Dependency]:
    named: dict[str, list[model.Dependency]] = {}
    for each in package.recipe.dependencies:
        named.setdefault(each.name, []).append(each)
    used: dict[str, list[_Use]] = {}
    for build in sorted(stack.builds_of(package.name), key=lambda each: each.version):
        for use in _uses(build, stack):
            used.setdefault(use.name, []).append(use)
    return [
        dependency
        for name in sorted(named | used)
        for dependency in _of_one_name(name, named.get(name, []), used.get(name, []), stack)
    ]


def _uses(build: Build, stack: Stack) -> Iterator[_Use]:
    for link in build.links:
        package = link.build.name if link.build else None
        yield _Use(link.name, package, link.types, str(link.version or ""))
    if build.request:
        # An imported build names exact easyconfigs, which may well be of packages here.
        section = build.request.easybuild
        for kind, pins in (("link", section.dependencies), ("build", section.build_dependencies)):
            for pin in pins or ():
                name = pin.module or package_key(pin.name or "")
                package = name if name in stack.packages else None
                yield _Use(name, package, {kind}, pin.version or "")


def _of_one_name(
    name: str, entries: list[model.Dependency], uses: list[_Use], stack: Stack
) -> list[Dependency]:
    """One for each supplier: builds may take a virtual package from different ones."""
    suppliers: dict[str | None, list[_Use]] = {}
    for use in uses:
        suppliers.setdefault(use.package, []).append(use)
    if not uses:
        suppliers[name if name in stack.packages else None] = []
    types: set[str] = {kind for each in entries for kind in each.type}
    types |= {kind for use in uses for kind in use.types}
    constraints = [Constraint(each.spec.plain, str(each.when)) for each in entries]
    return [
        Dependency(
            name=name,
            package=package,
            provided=not package and (bool(uses) or name in stack.site.provided),
            types=[kind for kind in _TYPES if kind in types],
            constraints=constraints,
            optional=not uses and all(each.when for each in entries),
            versions=list(dict.fromkeys(use.version for use in supplied if use.version)),
        )
        for package, supplied in suppliers.items()
    ]
