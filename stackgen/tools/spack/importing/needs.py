"""What one build of a recipe depends on, told without resolving its dependencies."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from stackgen.errors import InputError
from stackgen.model.build import ResolvedDependency
from stackgen.model.package import Package
from stackgen.model.recipe import Dependency, Recipe
from stackgen.model.site import ProvidedSoftware, Site
from stackgen.model.spec import Spec
from stackgen.resolve.cells import Cells
from stackgen.resolve.choice import BuildChoice, InheritedChoices, choose, exact
from stackgen.resolve.conditions import BuildFacts, provided_meets
from stackgen.resolve.steps import plan_steps

MAX_DEPTH = 100
"""The longest chain of dependencies that is followed."""


@dataclass(frozen=True)
class SpackDependency:
    name: str
    specs: tuple[Spec, ...]
    at_run_time: bool

    def __str__(self) -> str:
        return (
            " and ".join(dict.fromkeys(str(s) for s in self.specs if str(s) != self.name))
            or self.name
        )


class ConditionDecider:
    """Decides a recipe's conditions for a site."""

    def __init__(self, site: Site) -> None:
        self._context = InheritedChoices.of(Cells(site, next(iter(site.partitions), "")).usual[0])

    def choose(self, recipe: Recipe, specs: Sequence[Spec]) -> BuildChoice:
        return choose(recipe, [exact(spec, recipe) for spec in specs], self._context)

    def needs(
        self,
        package: Package,
        choice: BuildChoice,
        describe: Callable[[str], ProvidedSoftware],
        *,
        for_easybuild: bool = True,
        with_steps: bool = False,
    ) -> list[SpackDependency]:
        """`describe` tells what is known of a dependency. Raises `InputError` for a build that
        EasyBuild is not to make, or whose conditions the site leaves open."""
        recipe = package.recipe
        facts = choice.facts(dict(recipe.skipped) if for_easybuild else {"easybuild": "not asked"})
        listed = [
            *(each for each in recipe.tool_dependencies if each.name != "gmake"),
            *(each for each in recipe.dependencies if each.type != ("test",)),
            *(() if recipe.is_native else recipe.toolkits),
        ]
        active = [each for each in listed if not each.when.dependencies and facts.holds(each.when)]
        late = [each for each in listed if each.when.dependencies]
        while True:
            facts.links = tuple(_link(each, describe(each.name)) for each in active)
            if not (more := [each for each in late if facts.holds(each.when)]):
                break
            active, late = active + more, [each for each in late if each not in more]
        _check(recipe, facts)
        if with_steps:
            plan_steps(package, facts, None)
        by_name: dict[str, list[Dependency]] = {}
        for each in active:
            by_name.setdefault(each.name, []).append(each)
        return [
            SpackDependency(
                name,
                tuple(each.at(choice.version) for each in entries),
                any(kind in ("link", "run") for each in entries for kind in each.type),
            )
            for name, entries in by_name.items()
        ]

    def refuses(self, recipe: Recipe, spec: Spec) -> bool:
        """Whether the build is ruled out, whatever its dependencies are."""
        try:
            facts = self.choose(recipe, [spec]).facts({})
        except InputError:
            return True
        needed = [*(x.spec for x in recipe.requires if _holds(facts, x.when))]
        return any(_holds(facts, each.when) for each in recipe.conflicts) or any(
            all(_holds(facts, each) is False for each in choices) for choices in needed
        )

    def misfit(self, need: SpackDependency, provided: ProvidedSoftware) -> str:
        """Why what the site provides does not meet `need`; empty if it does."""
        entries = self._context.cell.site.provided.get(need.name) or (provided,)
        for each in entries:
            answers = [provided_meets(spec, need.name, each) for spec in need.specs]
            if False not in answers and not each.unknown_to_easybuild:
                return ""
        if provided.unknown_to_easybuild:
            return f"the site gives {need.name} no prefix, module or easybuild"
        return f"it needs {need}, and the site provides {provided.version or provided.spack}"


def _holds(facts: BuildFacts, condition: Spec) -> bool | None:
    with suppress(InputError):
        return None if condition.dependencies else facts.holds(condition)
    return None


def _link(dependency: Dependency, provided: ProvidedSoftware) -> ResolvedDependency:
    name = dependency.name
    return ResolvedDependency(name, frozenset(dependency.type), provided=provided, provided_as=name)


def _check(recipe: Recipe, facts: BuildFacts) -> None:
    if facts.only_spack:
        return
    if recipe.easybuild and not facts.holds(recipe.easybuild.when):
        raise InputError(f"EasyBuild can build {recipe.key} only as {recipe.easybuild.when}")
    for conflict in recipe.conflicts:
        if facts.holds(conflict.when):
            raise InputError(f"{recipe.key} has a conflict with {conflict.when}")
