"""What each package needs: all that its recipe names, and what the site's builds add to that."""

from stackgen.catalog.content import Constraint, Dependency
from stackgen.model import Link, Package, Stack
from stackgen.model import recipe as model

_TYPES = ("build", "link", "run", "test")


def dependencies_of(package: Package, stack: Stack) -> list[Dependency]:
    named: dict[str, list[model.Dependency]] = {}
    for each in package.recipe.dependencies:
        named.setdefault(each.name, []).append(each)
    linked: dict[str, list[Link]] = {}
    for build in stack.builds_of(package.name):
        for link in build.links:
            linked.setdefault(link.name, []).append(link)
    return [
        dependency
        for name in sorted(named | linked)
        for dependency in _of_one_name(name, named.get(name, []), linked.get(name, []), stack)
    ]


def _of_one_name(
    name: str, entries: list[model.Dependency], links: list[Link], stack: Stack
) -> list[Dependency]:
    """One for each supplier: builds may take a virtual package from different ones."""
    suppliers: dict[str | None, list[Link]] = {}
    for link in links:
        suppliers.setdefault(link.build.name if link.build else None, []).append(link)
    if not links:
        suppliers[name if name in stack.packages else None] = []
    types = {kind for each in entries for kind in each.type}
    types |= {kind for link in links for kind in link.types}
    constraints = [Constraint(each.spec.plain, str(each.when)) for each in entries]
    return [
        Dependency(
            name=name,
            package=package,
            provided=not package and (bool(used) or name in stack.site.provided),
            types=[kind for kind in _TYPES if kind in types],
            constraints=constraints,
            optional=not links and all(each.when for each in entries),
            versions=list(map(str, sorted({link.version for link in used if link.version}))),
        )
        for package, used in suppliers.items()
    ]
