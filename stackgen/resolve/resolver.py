"""Walks from the builds that are asked for to all that they need.

Each build is made by a generator that yields the dependencies it waits for, so a chain of any
depth needs no recursion.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from stackgen.errors import FieldPath, InputError, Problem
from stackgen.model.build import Build, ResolvedDependency, Stack, with_dependencies
from stackgen.model.fields import TOOLS
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.site import COMMON, BuildRequest, Site
from stackgen.model.spec import Spec
from stackgen.resolve.cells import Cells
from stackgen.resolve.checks import shared_modules, split_dependencies
from stackgen.resolve.choice import BuildChoice, is_only_spacks
from stackgen.resolve.collected import CollectedEntries, CollectedRequest, Linking, Making
from stackgen.resolve.conditions import (
    BuildFacts,
    link_meets,
    link_names,
    meets,
    reachable,
    refusals,
)
from stackgen.resolve.linking import DependencyResolver, module_key
from stackgen.resolve.pins import EasyconfigPins, pins_as_links
from stackgen.resolve.requests import (
    Group,
    Merges,
    OtherNames,
    Requests,
    SiteEntry,
    WantedBuild,
    blaming,
)
from stackgen.resolve.steps import plan_steps
from stackgen.resolve.suffix import version_suffix
from stackgen.resolve.suppliers import provided_by
from stackgen.resolve.toolchains import (
    compiler_links,
    is_for_compiler,
    toolchain_links,
)
from stackgen.resolve.toolkits import beyond_the_toolkit, lacking_architectures


class ResolvedBuilds(NamedTuple):
    """What came of the builds that were asked for."""

    builds: list[Build]
    """Those that can be made."""
    clashes: dict[Build, Problem]
    """A problem for each that clashes with another."""
    failures: list[tuple[SiteEntry, InputError]]
    """The entries that could not be made."""


class Resolver:
    """Resolves the builds of one partition, with all toolchains."""

    def __init__(
        self,
        site: Site,
        partition: str,
        packages: Mapping[str, Package],
        site_file: str,
        merges: Merges | None = None,
        stated: Site | None = None,
        known: Mapping[str, OtherNames] | None = None,
    ) -> None:
        """`stated` is the site before its builds replaced any of its `provided`."""
        self._stated = stated or site
        self.cells = Cells(site, partition)
        self.site, self.packages, self.site_file = self.cells.site, packages, site_file
        self.requests = Requests(self.cells, packages, site_file, site, merges or {}, known or {})
        self.pins = EasyconfigPins(self.requests)
        self.members = CollectedEntries(self.pins, self._stated)
        self._linker = DependencyResolver(self.requests, self.members)
        self.wanted: dict[Build, WantedBuild] = {}
        self.places: dict[Build, tuple[str, FieldPath]] = {}
        self._resolved: dict[object, ResolvedBuilds] = {}
        self._outcomes: dict[WantedBuild | CollectedRequest, Build | InputError] = {}
        self._distinct: dict[object, Build] = {}

    def with_merge(self, group: Group, spec: Spec) -> "Resolver":
        """A resolver that prefers `spec` for the builds of `group`."""
        site, merges = self.requests.site, self.requests.merges
        merges = {**merges, group: (spec, *merges.get(group, ()))}
        return Resolver(
            site, self.cells.partition, self.packages, self.site_file, merges, self._stated
        )

    def stack(self, names: Sequence[str] | None, also: Sequence[str]) -> Stack:
        """The builds that can be made. Raises `InputError` where they do not fit together."""
        builds, clashes, _ = self.resolved(names, also)
        if clashes:
            raise InputError(*clashes.values())
        others = [name for name in also if not self.packages[name].is_fallback]
        packages = self._packages_of(
            [*others, *(each.name for each in builds if not each.collected)]
        )
        return Stack(self.site, packages, tuple(builds), partition=self.cells.partition)

    def resolved(self, names: Sequence[str] | None, also: Sequence[str] = ()) -> ResolvedBuilds:
        """The builds of `names`, or else all of the site's, and those listed for `also`."""
        key = None if names is None else (tuple(names), tuple(also))
        if key not in self._resolved:
            self._resolved[key] = self._resolve(names, also)
        return self._resolved[key]

    def _resolve(self, names: Sequence[str] | None, also: Sequence[str]) -> ResolvedBuilds:
        failures = []
        roots: dict[Build, None] = {}
        named = dict.fromkeys(names or ())
        chosen = self.requests.listed if names is None else named | dict.fromkeys(also)
        entries = [each for name in chosen for each in self._entries(name, name in named)]
        entries += self.members.entries if names is None else ()
        entries += (each for name in named for each in self.members.named(name))
        for entry, wanted in entries:
            if isinstance(outcome := self._outcome(wanted), InputError):
                failures.append((entry, outcome))
                continue
            if outcome in roots and not outcome.collected:
                # An entry that is typed twice is refused like any two with one module.
                outcome = replace(outcome)
                self.places[outcome] = self._place(entry.name, entry.path)
            roots[outcome] = None
        builds = with_dependencies(roots)
        faults = [*shared_modules(builds), *split_dependencies(builds)]
        clashes = {
            b: Problem(text, *self.places[b], remedy, culprit=name)
            for b, text, remedy, name in faults
        }
        return ResolvedBuilds(builds, clashes, failures)

    def can_make(self, entry: SiteEntry, toolchain: str | None) -> bool:
        """Whether another cell's entry has a build on this partition: with `toolchain`, or any."""
        return any(
            isinstance(self._outcome(wanted), Build)
            for own, wanted in (*self._entries(entry.name, True), *self.members.named(entry.name))
            if own.key == entry.key and toolchain in (None, own.cell.toolchain)
        )

    def _entries(
        self, name: str, build_unlisted: bool
    ) -> Sequence[tuple[SiteEntry, WantedBuild | CollectedRequest | InputError]]:
        """Those of a recipe."""
        is_collected = self.members.named(name) or name not in self.packages
        if name in self.requests.listed or not build_unlisted or is_collected:
            return self.requests.chosen(name)
        return self.requests.defaults(name)

    def _outcome(self, wanted: WantedBuild | CollectedRequest | InputError) -> Build | InputError:
        if self._linker.common is None:
            # What common builds need is common too, and the partition's own builds share it.
            self._linker.common = {}
            for request in self.site.builds if self.cells.partition else ():
                for each in self.requests.wanted(request.spec.name) if request.is_common else ():
                    if each.choice.context.cell.partition == COMMON:
                        self._make(each)
        return wanted if isinstance(wanted, InputError) else self._make(wanted)

    def _packages_of(self, names: list[str]) -> dict[str, Package]:
        """`names` and every recipe that Spack could need for them, under any condition.

        A shipped one is not among those, since it would take the place of Spack's own package.
        """
        found: dict[str, Package] = {}
        suppliers = [self._linker.suppliers(cell) for cell in self.cells.usual]
        while names:
            if (name := names.pop()) not in found:
                package = found[name] = self.requests.adjusted(name)
                names += [
                    needed.name
                    for needed in package.recipe.dependencies
                    if needed.name in self.packages
                    and not all(each.is_provided(needed.name) for each in suppliers)
                    and (
                        needed.name in self.requests.listed
                        or not self.packages[needed.name].is_shipped
                    )
                ]
        return dict(sorted(found.items()))

    def _make(self, root: WantedBuild | CollectedRequest) -> Build | InputError:
        running: dict[WantedBuild | CollectedRequest, Making] = {}
        next_up: WantedBuild | CollectedRequest | None = root
        outcome: Build | InputError | None = None
        while next_up or running:
            if next_up in self._outcomes:
                outcome = self._outcomes[next_up]
            elif next_up in running:
                chain = list(running)[list(running).index(next_up) :]
                names = " -> ".join(map(str, (*chain, next_up)))
                outcome = InputError(Problem(f"a cycle: {names}", remedy="drop one dependency"))
            elif isinstance(next_up, CollectedRequest):
                running[next_up], outcome = self.members.build(next_up), None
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
        assert outcome is not None
        return outcome

    def _build(self, wanted: WantedBuild) -> Making:
        choice, request = wanted.choice, wanted.request
        adjusted = self.requests.adjusted(choice.name)
        package = self.packages[choice.name] if request else adjusted
        facts = choice.facts({**wanted.skipped, **package.recipe.skipped})
        for name in (name for name, _ in choice.variants if is_only_spacks(package.recipe, name)):
            facts.skipped.setdefault("easybuild", f'only Spack knows the variant "{name}"')
        facts.skipped = lacking_architectures(package.recipe, choice, facts) | facts.skipped
        for each in package.recipe.unsettled:
            if meets(each.when, choice.version, facts.variants):
                facts.skipped = dict.fromkeys(TOOLS, f"unsettled: {each.line}") | facts.skipped
        place = self._place(choice.name, wanted.path)
        with blaming(*place, f"{choice.name}@{choice.version} "):
            recipe = package.recipe.decided(choice.version, facts.holds)
            package = package if recipe is package.recipe else replace(package, recipe=recipe)
            if request and request.easybuild.pins_dependencies:
                links = yield from self._pinned(wanted)
                facts.links = pins_as_links(request)
            else:
                links = yield from self._linker.links(package, choice, facts)
            below = yield from toolchain_links(self.pins, wanted, links)
            below += yield from compiler_links(self.requests, wanted, recipe, facts)
            below += yield from self._linker.collected.below(wanted, (*links, *below))
        with blaming(*place, f"{choice.name}@{choice.version}: "):
            self._check(
                recipe,
                choice,
                facts,
                None if request and request.easybuild.pins_dependencies else request,
            )
            if recipe.easybuild and not facts.holds(only := recipe.easybuild.when):
                facts.skipped.setdefault("easybuild", f"the recipe has it build only {only}")
            steps = plan_steps(package, facts, request)
            provides = provided_by(recipe, choice)
        context = choice.context
        suffix = wanted.suffix if not request or request.suffix is None else request.suffix
        if suffix is None:
            suffix = version_suffix(recipe, wanted.stated or choice, links)
            suffix += (
                "-bootstrap" if not request and is_for_compiler(self.requests, context) else ""
            )
        links += below
        build = Build(
            adjusted,
            choice.version,
            facts.variants,
            choice.gpus,
            context.toolchain,
            context.compiler,
            context.target,
            context.cell.label + suffix,
            links,
            provides,
            steps,
            facts.skipped,
            request,
            partition=context.cell.partition,
            toolchain_name=context.cell.toolchain,
            decided=adjusted.recipe.decided(choice.version, facts.holds),
        )
        # Pins and architectures that were handed down but changed nothing make no second build.
        settled = choice
        if context.gpus or context.pins:
            settled = replace(choice, context=replace(context, gpus=(), pins=()))
        suppliers = tuple(link.build or id(link.provided) for link in links)
        build = self._distinct.setdefault((WantedBuild(settled, request), suppliers), build)
        self.places[build], self.wanted[build] = place, wanted
        if context.cell.partition == COMMON and not request and self._linker.common is not None:
            self._linker.common.setdefault(module_key(choice), wanted)
        return build

    def _place(self, name: str, path: FieldPath) -> tuple[str, FieldPath]:
        if path and self.site_file:
            return self.site_file, path
        return self.packages[name].file, ("name",)

    def _pinned(self, wanted: WantedBuild) -> Linking:
        """Links to those of a build's exact EasyBuild dependencies that the site builds."""
        links = []
        for pin, types, candidates in self.pins.candidates(wanted):
            for candidate in candidates:
                build = yield candidate
                if build.suffix == pin.suffix and "easybuild" not in build.skipped:
                    links.append(ResolvedDependency(build.name, types, build=build, pinned=True))
                    break
        return tuple(links)

    def _check(
        self, recipe: Recipe, choice: BuildChoice, facts: BuildFacts, request: BuildRequest | None
    ) -> None:
        problems = [*refusals(recipe, facts), *beyond_the_toolkit(choice, facts)]
        for pin in choice.context.pins if request else ():
            found = [link for link in reachable(facts.links) if pin.name in link_names(link)]
            if not found:
                problems.append(Problem(f"it does not depend on {pin.name}", culprit=pin.name))
            elif any(link_meets(link, pin) is False for link in found):
                remedy = f"give the builds that it depends on the same ^{pin}"
                problems.append(Problem(f"a dependency does not meet ^{pin}", remedy=remedy))
        if problems:
            raise InputError(*problems)
