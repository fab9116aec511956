"""Links a recipe's build to whatever meets each of its dependencies."""

from collections.abc import Generator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cache, partial

from stackgen.errors import InputError, Problem, truncate_list
from stackgen.model.build import Build, ResolvedDependency
from stackgen.model.fields import TOOLS, Tool
from stackgen.model.package import Package
from stackgen.model.recipe import Dependency
from stackgen.model.spec import Spec
from stackgen.model.system_rules import DependencyType
from stackgen.resolve.choice import BuildChoice, exact
from stackgen.resolve.collected import CollectedEntries, CollectedRequest, Linking
from stackgen.resolve.collected_suppliers import CollectedSuppliers
from stackgen.resolve.conditions import BuildFacts
from stackgen.resolve.requests import Requests, WantedBuild, blaming
from stackgen.resolve.suppliers import FromSite, Supplier, Suppliers
from stackgen.resolve.toolchains import (
    FromToolchain,
)

_Types = frozenset[DependencyType]


class DependencyResolver:
    def __init__(self, requests: Requests, members: CollectedEntries) -> None:
        self.requests, self.packages = requests, requests.packages
        self.site, self.site_file = requests.cells.site, requests.site_file
        self.suppliers = cache(partial(Suppliers, requests))
        self.collected = CollectedSuppliers(members, requests)
        self.common: dict[object, WantedBuild] | None = None
        """What common builds need, by `module_key`; nothing until those have been made."""

    def links(self, package: Package, choice: BuildChoice, facts: BuildFacts) -> Linking:
        recipe = package.recipe
        listed = [each for each in recipe.dependencies if each.type != ("test",)]
        if not recipe.is_native:
            listed += recipe.toolkits
            tools = recipe.tool_dependencies
            suppliers = self.suppliers(choice.context.cell)
            listed[:0] = [each for each in tools if suppliers.is_provided(each.name)]
            listed += [each for each in self.site.dependencies if each.name != recipe.key]
        active = [e for e in listed if not e.when.dependencies and self._holds(package, e, facts)]
        # A condition with ^ waits for the dependencies so far, and may add to them.
        while True:
            by_name: dict[str, list[Dependency]] = {}
            for dependency in active:
                by_name.setdefault(dependency.name, []).append(dependency)
            links: list[ResolvedDependency] = []
            problems: list[Problem] = []
            for entries in by_name.values():
                try:
                    links += yield from self._link(package, choice, entries, facts)
                except InputError as error:
                    problems += error.problems
            if problems:
                raise InputError(*problems)
            _skip_with_dependencies(links, facts.skipped)
            # Spack decides conditions for itself.
            deciding = "spack" if facts.only_spack else "easybuild"
            facts.links = tuple(each for each in links if each.only in (None, deciding))
            late = [each for each in listed if each.when.dependencies and each not in active]
            if not (more := [each for each in late if self._holds(package, each, facts)]):
                return tuple(links)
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
        if dependency in package.recipe.toolkits:
            return blaming(package.file, ("gpus",), prefix)
        return nullcontext()

    def _holds(self, package: Package, dependency: Dependency, facts: BuildFacts) -> bool:
        try:
            return facts.holds(dependency.when)
        except InputError:
            with self._at(package, dependency):
                raise

    def _link(
        self, package: Package, choice: BuildChoice, entries: list[Dependency], facts: BuildFacts
    ) -> Linking:
        """One link, or one for each tool that has a supplier of its own."""
        name = entries[0].name
        specs = [pin for pin in choice.context.pins if pin.name == name]
        for entry in entries:
            spec = entry.at(choice.version)
            in_step = entry.in_step and self.requests.has_recipe(name)
            specs.append(exact(spec, self.packages[name].recipe) if in_step else spec)
        types = frozenset(kind for entry in entries for kind in entry.type)
        try:
            return (yield from self._supply(name, specs, types, choice, facts))
        except InputError:
            with self._at(package, entries[-1], f"{choice.name}@{choice.version}: "):
                raise

    def _supply(
        self,
        name: str,
        specs: Sequence[Spec],
        types: _Types,
        choice: BuildChoice,
        facts: BuildFacts,
    ) -> Linking:
        context, suppliers = choice.context, self.suppliers(choice.context.cell)
        usual: Supplier | InputError
        try:
            usual = suppliers.find(name, specs, choice)
        except InputError as error:
            usual = error
        own: dict[Tool, Supplier | CollectedRequest] = dict(
            self.collected.in_place_of(usual, name, specs, context, types != {"build"})
        )
        links: dict[Tool, ResolvedDependency] = {}
        try:
            if isinstance(usual, InputError):
                raise usual if own else _with_misfits(usual, self.collected.misfits(name))
            if len(own) < len(TOOLS):
                links = dict.fromkeys(TOOLS, link := (yield from self._link_to(usual, name, types)))
                # A tool that cannot build the recipe takes the package from its own collection.
                for tool in link.build.skipped.keys() - own.keys() if link.build else ():
                    taken = self.collected.best(tool, name, specs, context, is_trusted=True)
                    if other := taken or suppliers.provided_for(tool, name, specs, context):
                        own[tool] = other
                if not own:
                    return (link,)
        except InputError as error:
            if not own:
                raise
            for tool in (each for each in TOOLS if each not in own):
                facts.skipped.setdefault(tool, f"it lacks {name}: {error.problems[0].message}")
        for tool, supplier in own.items():
            links[tool] = yield from self._link_to(supplier, name, types)
        return tuple(replace(links[tool], only=tool) for tool in TOOLS if tool in links)

    def _link_to(
        self, found: Supplier | CollectedRequest, name: str, types: _Types
    ) -> Generator[WantedBuild | CollectedRequest, Build, ResolvedDependency]:
        if isinstance(found, FromSite):
            return ResolvedDependency(name, types, provided=found.provided, provided_as=found.key)
        if isinstance(found, FromToolchain):
            return ResolvedDependency(
                name, types, None, found.provided, found.key, implied=found.is_loaded
            )
        if isinstance(found, WantedBuild) and self.common and not found.request:
            found = self.common.get(module_key(found.choice), found)
        return ResolvedDependency(name, types, build=(yield found))


def module_key(choice: BuildChoice) -> object:
    """What would give a common build and a partition's own the same module."""
    context = choice.context
    return choice.name, choice.version, choice.variants, context.cell.toolchain, context.toolchain


def _with_misfits(error: InputError, modules: Sequence[str]) -> InputError:
    if not modules:
        return error
    why = "in another version, or for another toolchain or target"
    remedy = f"the site has {truncate_list(modules)}, {why}"
    first = error.problems[0]
    return InputError(Problem(first.message, first.file, first.path, remedy), *error.problems[1:])


def _skip_with_dependencies(links: list[ResolvedDependency], skipped: dict[Tool, str]) -> None:
    for link in links:
        for tool in link.build.skipped if link.build else ():
            if link.only in (None, tool):
                skipped.setdefault(tool, f"it needs {link.name}, which is skipped")
        if link.provided and link.provided.unknown_to_easybuild and link.only != "spack":
            reason = f"the site gives {link.provided_as} no prefix, module or easybuild"
            skipped.setdefault("easybuild", reason)
