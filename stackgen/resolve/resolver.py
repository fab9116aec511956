"""Walks from the builds that are asked for to all that they need.

Each build is made by a generator that yields the dependencies it waits for, so a chain of any
depth needs no recursion.
"""

from collections.abc import Generator, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace

from stackgen.errors import FieldPath, InputError, Problem
from stackgen.model.build import Build, Link, Stack, with_dependencies
from stackgen.model.fields import Tool
from stackgen.model.package import Package
from stackgen.model.recipe import Dependency, Recipe
from stackgen.model.site import BuildRequest, Provided, Site
from stackgen.model.spec import package_key
from stackgen.model.versions import Version
from stackgen.resolve.checks import shared_modules, split_dependencies
from stackgen.resolve.choice import Choice, choose, exact
from stackgen.resolve.conditions import Facts, link_meets, link_names, reachable
from stackgen.resolve.requests import Requests, Wanted, blaming
from stackgen.resolve.steps import plan_steps
from stackgen.resolve.suffix import version_suffix
from stackgen.resolve.suppliers import FromSite, Suppliers, provided_by

_BUILD_TOOLS = {
    "cmake": [Dependency(spec="cmake", type="build")],
    "meson": [Dependency(spec="meson", type="build"), Dependency(spec="ninja", type="build")],
    "make": [Dependency(spec="gmake", type="build")],
    "autotools": [Dependency(spec="gmake", type="build")],
    "python": [Dependency(spec="python", type=("build", "run"))],
}

_Making = Generator[Wanted, Build, Build]


def resolve(
    site: Site,
    packages: Mapping[str, Package],
    names: Iterable[str] | None = None,
    *,
    also: Iterable[str] = (),
    site_file: str = "",
) -> Stack:
    """The builds of `site`, or only those of the packages in `names`, with their dependencies.

    A package in `names` that the site does not list gets its default build; one in `also` joins
    the stack without. Raises `InputError` with the problems of every build.
    """
    resolver = _Resolver(site, packages, site_file)
    roots: dict[Build, None] = {}
    problems: list[Problem] = []
    also, named = list(also), dict.fromkeys(names or ())
    for name in resolver.requests.entries if names is None else named | dict.fromkeys(also):
        try:
            for wanted in resolver.roots(name, build_unlisted=name in named):
                try:
                    if (build := resolver.make(wanted)) in roots:
                        # An entry that is typed twice is refused like any two with one module.
                        resolver.places[build := replace(build)] = resolver.place(wanted)
                    roots[build] = None
                except InputError as error:
                    problems += error.problems
        except InputError as error:
            problems += error.problems
    builds = with_dependencies(roots)
    for build, message, remedy in (*shared_modules(builds), *split_dependencies(builds)):
        problems.append(Problem(message, *resolver.places[build], remedy=remedy))
    if problems:
        raise InputError(*problems)
    return Stack(site, resolver.packages_of([*also, *(b.name for b in builds)]), tuple(builds))


class _Resolver:
    def __init__(self, site: Site, packages: Mapping[str, Package], site_file: str) -> None:
        self.site, self.packages, self.site_file = site, packages, site_file
        self.requests = Requests(site, packages, site_file)
        self.suppliers = Suppliers(self.requests)
        self.places: dict[Build, tuple[str, FieldPath]] = {}
        self._outcomes: dict[Wanted, Build | InputError] = {}
        self._distinct: dict[object, Build] = {}

    def roots(self, name: str, build_unlisted: bool) -> list[Wanted]:
        if (listed := self.requests.wanted(name)) or not build_unlisted:
            return listed
        package = self.packages[name]
        with blaming(package.file, ("name",)):
            return [Wanted(choose(package.recipe, self.site, (), self.requests.context))]

    def packages_of(self, names: list[str]) -> dict[str, Package]:
        """`names` and every recipe that Spack could need for them, under any condition."""
        found: dict[str, Package] = {}
        while names:
            if (name := names.pop()) not in found:
                package = found[name] = self.requests.adjusted(name)
                names += [
                    each.name
                    for each in package.recipe.dependencies
                    if each.name in self.packages and not self.suppliers.is_provided(each.name)
                ]
        return dict(sorted(found.items()))

    def make(self, root: Wanted) -> Build:
        running: dict[Wanted, _Making] = {}
        next_up: Wanted | None = root
        outcome: Build | InputError | None = None
        while next_up or running:
            if next_up in self._outcomes:
                outcome = self._outcomes[next_up]
            elif next_up in running:
                chain = [each.choice for each in running][list(running).index(next_up) :]
                names = " -> ".join(f"{c.name}@{c.version}" for c in (*chain, next_up.choice))
                outcome = InputError(Problem(f"a cycle: {names}", remedy="drop one dependency"))
            elif next_up:
                running[next_up], outcome = self._build(next_up), None
            if not running:
                break
            current = next(reversed(running))
            try:
                making = running[current]
                if isinstance(outcome, InputError):
                    next_up = making.throw(outcome)
                else:
                    next_up = making.send(outcome) if outcome else next(making)
            except (StopIteration, InputError) as end:
                outcome = end.value if isinstance(end, StopIteration) else end
                assert outcome is not None
                self._outcomes[current], next_up = outcome, None
                running.popitem()
        if isinstance(outcome, InputError):
            raise outcome
        assert outcome is not None
        return outcome

    def _build(self, wanted: Wanted) -> _Making:
        choice, request = wanted.choice, wanted.request
        adjusted = self.requests.adjusted(choice.name)
        package = self.packages[choice.name] if request else adjusted
        recipe = package.recipe
        facts = choice.facts(self.site, {**wanted.skipped, **recipe.skipped})
        place = self.place(wanted)
        if request and request.easybuild.pins_dependencies:
            links: tuple[Link, ...] = ()
            facts.links = _pinned_links(request)
        else:
            with blaming(*place, f"{choice.name}@{choice.version} "):
                links = yield from self._links(package, choice, facts)
        with blaming(*place, f"{choice.name}@{choice.version}: "):
            self._check(recipe, choice, facts, request if links is facts.links else None)
            steps = plan_steps(package, facts, request)
            provides = provided_by(recipe, choice, self.site)
        suffix = request.suffix if request else None
        context = choice.context
        build = Build(
            adjusted,
            choice.version,
            facts.variants,
            choice.gpus,
            context.toolchain,
            context.compiler,
            context.target,
            version_suffix(recipe, self.site, choice, links) if suffix is None else suffix,
            links,
            provides,
            steps,
            facts.skipped,
            request,
        )
        # Pins and architectures that were handed down but changed nothing make no second build.
        settled = replace(choice, context=replace(context, gpus=(), pins=()))
        suppliers = tuple(link.build or id(link.provided) for link in links)
        build = self._distinct.setdefault((Wanted(settled, request), suppliers), build)
        self.places[build] = place
        return build

    def place(self, wanted: Wanted) -> tuple[str, FieldPath]:
        if wanted.path and self.site_file:
            return self.site_file, wanted.path
        return self.packages[wanted.choice.name].file, ("name",)

    def _links(
        self, package: Package, choice: Choice, facts: Facts
    ) -> Generator[Wanted, Build, tuple[Link, ...]]:
        recipe = package.recipe
        listed = [each for each in recipe.dependencies if each.type != ("test",)]
        if not recipe.is_native:
            tools = _BUILD_TOOLS.get(recipe.build.system, [])
            listed[:0] = [each for each in tools if self.suppliers.is_provided(each.name)]
            listed += [each for each in self.site.dependencies if each.name != recipe.key]
        active = [e for e in listed if not e.when.dependencies and self._holds(package, e, facts)]
        # A condition with ^ waits for the dependencies so far, and may add to them.
        while True:
            by_name: dict[str, list[Dependency]] = {}
            for dependency in active:
                by_name.setdefault(dependency.name, []).append(dependency)
            links: list[Link] = []
            problems: list[Problem] = []
            for entries in by_name.values():
                try:
                    links.append((yield from self._link(package, choice, entries)))
                except InputError as error:
                    problems += error.problems
            if problems:
                raise InputError(*problems)
            facts.links = tuple(links)
            _skip_with_dependencies(links, facts.skipped)
            late = [each for each in listed if each.when.dependencies and each not in active]
            if not (more := [each for each in late if self._holds(package, each, facts)]):
                return facts.links
            active += more

    def _at(
        self, package: Package, dependency: Dependency, prefix: str = ""
    ) -> AbstractContextManager[None]:
        for file, entries in (
            (package.file, package.recipe.dependencies),
            (self.site_file, self.site.dependencies),
        ):
            for index, entry in enumerate(entries):
                if entry is dependency:
                    return blaming(file, ("dependencies", index), prefix)
        return nullcontext()

    def _holds(self, package: Package, dependency: Dependency, facts: Facts) -> bool:
        try:
            return facts.holds(dependency.when)
        except InputError:
            with self._at(package, dependency):
                raise

    def _link(
        self, package: Package, choice: Choice, entries: list[Dependency]
    ) -> Generator[Wanted, Build, Link]:
        name = entries[0].name
        specs = [pin for pin in choice.context.pins if pin.name == name]
        for entry in entries:
            spec = entry.at(choice.version)
            in_step = entry.in_step and name in self.packages
            specs.append(exact(spec, self.packages[name].recipe) if in_step else spec)
        types = frozenset(kind for entry in entries for kind in entry.type)
        context = choice.context
        if inherited := [pin for spec in specs for pin in spec.dependencies]:
            context = replace(context, pins=(*context.pins, *inherited))
        try:
            found = self.suppliers.find(name, specs, context)
            if isinstance(found, FromSite):
                return Link(name, types, provided=found.provided, provided_as=found.key)
            return Link(name, types, build=(yield found))
        except InputError:
            with self._at(package, entries[-1], f"{choice.name}@{choice.version}: "):
                raise

    def _check(
        self, recipe: Recipe, choice: Choice, facts: Facts, request: BuildRequest | None
    ) -> None:
        problems = [
            Problem(
                conflict.message or "this build cannot work",
                remedy=f'change the build so that it does not meet "{conflict.when}"',
            )
            for conflict in recipe.conflicts
            if facts.holds(conflict.when)
        ]
        for pin in choice.context.pins if request else ():
            found = [link for link in reachable(facts.links) if pin.name in link_names(link)]
            if not found:
                problems.append(Problem(f"it does not depend on {pin.name}", culprit=pin.name))
            elif any(link_meets(link, pin) is False for link in found):
                remedy = f"give the builds that it depends on the same ^{pin}"
                problems.append(Problem(f"a dependency does not meet ^{pin}", remedy=remedy))
        if problems:
            raise InputError(*problems)


def _skip_with_dependencies(links: list[Link], skipped: dict[Tool, str]) -> None:
    for link in links:
        for tool in link.build.skipped if link.build else ():
            skipped.setdefault(tool, f"it needs {link.name}, which is skipped")
        if link.provided and link.provided.unknown_to_easybuild:
            reason = f"the site gives {link.provided_as} no prefix, module or easybuild"
            skipped.setdefault("easybuild", reason)


def _pinned_links(request: BuildRequest) -> tuple[Link, ...]:
    """A build's exact EasyBuild dependencies, as far as conditions can ask about them."""
    section = request.easybuild
    links = []
    for pin in (*(section.dependencies or ()), *(section.build_dependencies or ())):
        name, version = package_key(pin.name or ""), None
        with suppress(ValueError):
            version = Version.parse(pin.version or "")
        provided = Provided(version=version, easybuild=pin)
        links.append(Link(name, frozenset(["link"]), provided=provided, provided_as=name))
    return tuple(links)
