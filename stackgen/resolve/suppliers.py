"""Finds what meets a dependency.

In order: one of the site's builds, what the site provides, a new build of the recipe, and a site's
build that provides it as a virtual package. Then comes what EasyBuild's toolchain loads, and last a
fallback recipe or a default provider.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from stackgen.errors import InputError, Problem, suggest
from stackgen.model.fields import Tool
from stackgen.model.gpu import PARTS_OF_HIP
from stackgen.model.providers import DEFAULT_PROVIDERS, KNOWN_PROVIDERS
from stackgen.model.recipe import Recipe
from stackgen.model.site import ProvidedSoftware
from stackgen.model.spec import Spec
from stackgen.model.toolchains import parts_of, subtoolchains
from stackgen.model.tools import Toolchain
from stackgen.model.versions import Version
from stackgen.resolve.cells import Cell
from stackgen.resolve.choice import BuildChoice, InheritedChoices, preference
from stackgen.resolve.conditions import meets, provided_meets
from stackgen.resolve.requests import Requests, WantedBuild
from stackgen.resolve.toolchains import FromToolchain, from_toolchain

_OLDEST = Version.parse("A")
_USERS_SHOWN = 4
_ALIKE = 0.75
"""How alike two names are where one is probably a slip for the other."""


@dataclass(frozen=True, slots=True)
class FromSite:
    key: str
    provided: ProvidedSoftware


Supplier = WantedBuild | FromSite | FromToolchain


def provided_by(recipe: Recipe, choice: BuildChoice) -> tuple[Spec, ...]:
    """The virtual packages that a build stands in for."""
    if not recipe.provides:
        return ()
    facts = choice.facts(recipe.skipped)
    return tuple(each.at(choice.version) for each in recipe.provides if facts.holds(each.when))


@dataclass(frozen=True)
class UnmetDependency(Problem):
    """A dependency that is neither a recipe nor provided."""

    needed_by: str = ""
    guess: str = ""


def join_unsupplied(problems: Sequence[Problem]) -> list[Problem]:
    """The problems, with one for all the dependencies that nothing supplies."""
    missing = [each for each in problems if isinstance(each, UnmetDependency)]
    users: dict[str, dict[str, None]] = {}
    for each in missing:
        users.setdefault(each.culprit, {})[each.needed_by] = None
    if sum(map(len, users.values())) < 2:
        return list(problems)
    guesses = {each.culprit: f'; did you mean "{each.guess}"?' for each in missing if each.guess}
    lines = [
        f"{name} (for {_some(list(users[name]))}){guesses.get(name, '')}" for name in sorted(users)
    ]
    message = "\n      ".join(["these are neither recipes nor provided by the site:", *lines])
    remedy = (
        "add each under the site's `provided`, write its recipe, or bring it in with "
        "`stackgen import --robot`"
    )
    first = missing[0]
    joined = Problem(message, first.file, first.path, remedy)
    return [*(each for each in problems if not isinstance(each, UnmetDependency)), joined]


def _some(names: list[str]) -> str:
    rest = len(names) - _USERS_SHOWN
    return ", ".join(names[:_USERS_SHOWN]) + (f" and {rest} more" if rest > 0 else "")


class Suppliers:
    """What the builds of one cell can depend on."""

    def __init__(self, requests: Requests, cell: Cell) -> None:
        self.requests, self.cell, self.packages = requests, cell, requests.packages
        self._provided: dict[str, list[FromSite]] = {}
        for key, entries in cell.site.provided.items():
            for provided in entries:
                aliases = [provided.spack.name] if provided.spack else []
                for name in dict.fromkeys([key, *aliases, *provided.provides]):
                    self._provided.setdefault(name, []).append(FromSite(key, provided))
        if hips := [x.provided for x in self._provided.get("hip", ()) if x.provided.is_external]:
            for name in PARTS_OF_HIP:
                self._provided.setdefault(name, [FromSite(name, each.as_part) for each in hips])

    def is_provided(self, name: str) -> bool:
        return name in self._provided

    def find(self, name: str, specs: Sequence[Spec], dependent: BuildChoice) -> Supplier:
        """What meets all `specs` for `dependent`."""
        context = dependent.context
        if inherited := [pin for spec in specs for pin in spec.dependencies]:
            context = replace(context, pins=(*context.pins, *inherited))
        chosen = self.requests.chosen(name) if name in self.packages else []
        outcomes = [outcome for entry, outcome in chosen if self.cell.sees(entry.cell)]
        own = [each for each in outcomes if isinstance(each, WantedBuild)]
        if fitting := [each for each in own if self._fits(each, specs, context)]:
            return self._best(fitting, context)
        provided, loaded = self._from_site(name, specs, context), self._loaded(name, context)
        if provided and not (loaded and provided.provided.replaceable):
            return provided
        # Another build in place of the one that the site asks for would be a surprise.
        if refused := [
            p for each in outcomes if isinstance(each, InputError) for p in each.problems
        ]:
            raise InputError(*refused)
        if not self.requests.has_recipe(name):
            if providers := self._providers(name, specs, context):
                return self._best(providers, context)
            if loaded and (provided or name not in self._provided):
                return _if_it_fits(loaded, specs, context)
            if provider := self._default_provider(name, context, dependent.name):
                return self._as_provider(provider, name, specs, replace(dependent, context=context))
            # Whoever asks for a fallback asks for those that it stands on.
            if not (name in self.packages and self.packages[dependent.name].is_fallback):
                raise InputError(self._missing(name, specs, dependent.name))
        if loaded and self.packages[name].is_fallback:
            return _if_it_fits(loaded, specs, context)
        pinned = (each.choice.version for each in own)
        return self.requests.unlisted(name, specs, context, pinned)

    def provided_for(
        self, tool: Tool, name: str, specs: Sequence[Spec], context: InheritedChoices
    ) -> FromSite | None:
        """What the site has a tool take from its own collection."""
        found = self._from_site(name, specs, context)
        if not found or found.provided.is_external:
            return None
        own = found.provided
        return (
            None
            if (own.unknown_to_spack if tool == "spack" else own.unknown_to_easybuild)
            else found
        )

    def _loaded(self, name: str, context: InheritedChoices) -> FromToolchain | None:
        if context.toolchain.is_system:
            return None
        title = self.packages[name].recipe.name_in("easybuild") if name in self.packages else name
        return from_toolchain(name, title, context)

    def _fits(self, wanted: WantedBuild, specs: Sequence[Spec], context: InheritedChoices) -> bool:
        choice, package = wanted.choice, self.packages[wanted.choice.name]
        variants, lower = dict(choice.variants), choice.context
        platforms = {architecture.platform for architecture in choice.gpus}
        if not (
            all(meets(spec, choice.version, variants) for spec in specs)
            and all(each in choice.gpus for each in context.gpus if each.platform in platforms)
        ):
            return False
        # What the site's compiler needs cannot be built with it.
        is_first = context.compiler != context.cell.site.compiler and not context.cell.toolchain
        if is_first and lower.compiler != context.compiler and self.requests.own_compiler(lower):
            return False
        recipe = package.recipe
        if part := parts_of(context.toolchain).get(recipe.name_in("easybuild")):
            version = recipe.version_in("easybuild", choice.version)
            is_part = (version, lower.toolchain) == (part.version, part.toolchain)
            if is_part or package.is_fallback:
                return is_part  # No module can load the toolchain's and another of that name.
        return _is_below(lower.toolchain, context, package.is_fallback)

    def _default_provider(
        self, virtual: str, context: InheritedChoices, dependent: str
    ) -> str | None:
        """The package to take for a virtual one that nothing on the site supplies."""
        if virtual in self._provided:
            return None
        for name in self.requests.listed:
            self._raise_if_listed(name, virtual)
        for name in (pin.name for pin in context.pins if pin.name in self.packages):
            if any(each.name == virtual for each in self.packages[name].recipe.provides):
                return name
        if chosen := self.cell.site.providers.get(virtual):
            return chosen.name
        for name in KNOWN_PROVIDERS.get(virtual, ()):
            if any(not each.provided.replaceable for each in self._provided.get(name, ())):
                return name
        if virtual in self.requests.supplied and not self.packages[dependent].is_fallback:
            return None  # The site has it elsewhere, and so has decided where this can be built.
        default = DEFAULT_PROVIDERS.get(virtual)
        return default if default in self.packages else None

    def _raise_if_listed(self, name: str, virtual: str) -> None:
        """Another provider in place of the one that the site lists would be a surprise."""
        if name not in self.packages or virtual not in self.requests.other_names(name).virtuals:
            return
        for entry, outcome in self.requests.chosen(name):
            if self.cell.sees(entry.cell) and isinstance(outcome, InputError):
                raise outcome
        for wanted, offered in self._virtuals.get(virtual, ()):
            choice = wanted.choice
            message = (
                f"the site's {choice.name}@{choice.version}, which provides {offered} on the "
                f"toolchain {choice.context.toolchain}, does not fit"
            )
            raise InputError(Problem(message, remedy=f"list a provider of {virtual} that does"))

    def _as_provider(
        self, name: str, virtual: str, specs: Sequence[Spec], dependent: BuildChoice
    ) -> Supplier:
        if name not in self.packages and name not in self._provided:
            remedy = suggest(name, [*self._provided, *self.packages])
            message = f'the provider of {virtual}, "{name}", is neither a recipe nor provided'
            raise InputError(
                Problem(message, self.requests.site_file, ("providers", virtual), remedy)
            )
        own = (*dependent.context.pins, *self.cell.site.providers.values())
        found = self.find(name, [each for each in own if each.name == name], dependent)
        if not isinstance(found, WantedBuild):
            return found
        offered = provided_by(self.packages[name].recipe, found.choice)
        remedy = f"list a build that provides {virtual}, or name one under the site's `providers`"
        if not any(e.name == virtual and all(_overlap(e, s) for s in specs) for e in offered):
            wanted = " and ".join(dict.fromkeys(map(str, specs)))
            message = f"needs {wanted}, which {name}@{found.choice.version} does not provide here"
            raise InputError(Problem(message, remedy=remedy))
        for other in (each.name for each in offered):
            if rivals := self._suppliers_of(other) - {name}:
                message = (
                    f"needs {virtual}; {name} would provide it, but would be a second {other} "
                    f"beside {', '.join(sorted(rivals))}"
                )
                raise InputError(Problem(message, remedy=remedy))
        return found

    def _suppliers_of(self, virtual: str) -> set[str]:
        """The packages that the site itself has for a virtual one."""
        chosen = self.cell.site.providers.get(virtual)
        return {
            *(each.key for each in self._provided.get(virtual, ())),
            *(wanted.choice.name for wanted, _ in self._virtuals.get(virtual, ())),
            *([chosen.name] if chosen else []),
        }

    def _best(self, candidates: list[WantedBuild], context: InheritedChoices) -> WantedBuild:
        def rank(wanted: WantedBuild) -> tuple[object, ...]:
            choice = wanted.choice
            recipe = self.packages[choice.name].recipe
            defaults = sum(
                setting == recipe.variants[name].normal(recipe.variants[name].default)
                for name, setting in choice.variants
                if name in recipe.variants
            )
            same_toolchain = choice.context.toolchain == context.toolchain
            same_cell = choice.context.cell is self.cell
            return same_toolchain, same_cell, preference(recipe, choice.version), defaults

        best = max(candidates, key=rank) if len(candidates) > 1 else candidates[0]
        if best.choice.gpus or set(context.gpus) <= set(best.choice.context.gpus):
            return best
        # It has no architectures of its own, but must hand the dependent's on.
        handed = replace(best.choice.context, gpus=context.gpus)
        return replace(best, choice=replace(best.choice, context=handed))

    def _from_site(
        self, name: str, specs: Sequence[Spec], context: InheritedChoices
    ) -> FromSite | None:
        # Of what the site does not describe, such as variants, it is trusted to have what is asked.
        def fits(each: FromSite) -> bool:
            answers = {provided_meets(spec, each.key, each.provided) for spec in specs}
            is_trusted = not (each.provided.replaceable and self.requests.has_recipe(name))
            return False not in answers and (is_trusted or None not in answers)

        fitting = list(filter(fits, self._provided.get(name, ())))
        pinned = {pin.name for pin in context.pins}

        def rank(each: FromSite) -> tuple[bool, Version]:
            names = {each.key, each.provided.spack.name if each.provided.spack else each.key}
            return not pinned.isdisjoint(names - {name}), each.provided.version or _OLDEST

        return max(fitting, key=rank, default=None)

    def _providers(
        self, name: str, specs: Sequence[Spec], context: InheritedChoices
    ) -> list[WantedBuild]:
        fitting = [
            wanted
            for wanted, virtual in self._virtuals.get(name, ())
            if self._fits(wanted, (), context) and all(_overlap(virtual, s) for s in specs)
        ]
        pinned = {pin.name for pin in context.pins}
        chosen = self.cell.site.providers.get(name)
        for preferred in (pinned, {chosen.name if chosen else DEFAULT_PROVIDERS.get(name)}):
            fitting = [each for each in fitting if each.choice.name in preferred] or fitting
        if len(names := sorted({each.choice.name for each in fitting})) > 1:
            remedy = "pick one in the build: " + " or ".join(f"^{each}" for each in names)
            remedy += "; or for all builds, under the site's `providers`"
            raise InputError(Problem(f'several builds provide "{name}"', remedy=remedy))
        return fitting

    @cached_property
    def _virtuals(self) -> dict[str, list[tuple[WantedBuild, Spec]]]:
        found: dict[str, list[tuple[WantedBuild, Spec]]] = {}
        for name in self.requests.listed:
            if name in self.packages and self.requests.other_names(name).virtuals:
                recipe = self.packages[name].recipe
                for wanted in self.requests.wanted(name):
                    if self.cell.sees(wanted.choice.context.cell):
                        for virtual in provided_by(recipe, wanted.choice):
                            found.setdefault(virtual.name, []).append((wanted, virtual))
        return found

    def _missing(self, name: str, specs: Sequence[Spec], dependent: str) -> Problem:
        wanted = " and ".join(dict.fromkeys(map(str, specs)))
        if name in self._provided:
            there = ", ".join(
                str(each.provided.spack or f"{each.key}@{each.provided.version}")
                for each in self._provided[name]
            )
            remedy = "provide one that fits, or build another version"
            if name in self.packages:
                remedy = f"provide one that fits, or add {name} to the site's builds"
            return Problem(f"needs {wanted}, but the site provides {there}", remedy=remedy)
        if name in self.packages:
            remedy = f"provide it here too, or add {name} to the site's builds"
            return Problem(f"needs {wanted}, which the site has only elsewhere", remedy=remedy)
        [guess] = get_close_matches(name, [*self._provided, *self.packages], 1, _ALIKE) or [""]
        remedy = "add it under the site's `provided`, or write its recipe"
        return UnmetDependency(
            f"needs {wanted}, which is neither a recipe nor provided by the site",
            culprit=name,
            remedy=f'did you mean "{guess}"? If not, {remedy}' if guess else remedy,
            needed_by=dependent,
            guess=guess,
        )


def _if_it_fits(
    loaded: FromToolchain, specs: Sequence[Spec], context: InheritedChoices
) -> FromToolchain:
    for spec in specs:
        if provided_meets(spec, loaded.key, loaded.provided) is False:
            there = f"{loaded.key}@{loaded.provided.version}"
            message = f"needs {spec}, but the toolchain {context.toolchain} loads {there}"
            raise InputError(Problem(message, remedy="build it with another `toolchain`"))
    return loaded


def _is_below(lower: Toolchain, context: InheritedChoices, is_fallback: bool) -> bool:
    """Whether a build can use one on `lower`."""
    upper = context.toolchain
    # Sites without `toolchains` keep the modules that they have: there, foss does not reach GCC.
    reaches = is_fallback or bool(context.cell.whole.toolchains) or upper.name == "GCC"
    return lower == upper or lower.is_system or (reaches and lower in subtoolchains(upper))


def _overlap(offered: Spec, wanted: Spec) -> bool:
    if not offered.versions or not wanted.versions:
        return True
    lows = [each.low or _OLDEST for each in offered.versions.intervals + wanted.versions.intervals]
    return any(low in offered.versions and low in wanted.versions for low in lows)
