"""Decides conditions with Spack's meaning, and refuses those that the site leaves open."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from stackgen.errors import InputError, Problem
from stackgen.model.build import ResolvedDependency
from stackgen.model.fields import Tool
from stackgen.model.gpu import PLATFORM_OF_VARIANT
from stackgen.model.machine import compiler_name, target_in
from stackgen.model.recipe import Recipe
from stackgen.model.site import ProvidedSoftware, Site
from stackgen.model.spec import ALWAYS, Setting, Spec, spell_variant
from stackgen.model.versions import Version


class UndecidedError(InputError):
    """A condition asks about something that the site does not state."""

    def __init__(self, question: str, remedy: str) -> None:
        super().__init__(Problem(f'cannot decide "{question}"', remedy=remedy))


def has_setting(actual: Setting | None, wanted: Setting) -> bool:
    """A variant with several values meets any part of them. One that is absent meets nothing."""
    if isinstance(actual, tuple) and isinstance(wanted, tuple):
        return set(wanted) <= set(actual or ("none",))
    return actual == wanted


def meets(spec: Spec, version: Version, variants: Mapping[str, Setting]) -> bool:
    """Whether a version and variants meet the same parts of `spec`."""
    if spec.versions and version not in spec.versions:
        return False
    return all(has_setting(variants.get(name), wanted) for name, wanted in spec.variants)


def provided_meets(spec: Spec, key: str, provided: ProvidedSoftware) -> bool | None:
    """The same for provided software; nothing where the site does not say."""
    described = provided.spack or ALWAYS
    version = provided.version if spec.name in (key, described.name) else None
    if spec.name == described.name != key and described.versions:
        version = described.versions.single
    known = dict(described.variants)
    answers = [has_setting(known[n], wanted) if n in known else None for n, wanted in spec.variants]
    if spec.versions:
        answers.append(version in spec.versions if version else None)
    return False if False in answers else None if None in answers else True


def link_names(link: ResolvedDependency) -> set[str]:
    """Every name that `^` can call a dependency by: its own, and the virtual ones."""
    if link.build:
        return {link.name, link.build.name, *(spec.name for spec in link.build.provides)}
    assert link.provided
    alias = link.provided.spack or ALWAYS
    return {link.name, link.provided_as, alias.name, *link.provided.provides}


def link_meets(link: ResolvedDependency, spec: Spec) -> bool | None:
    if link.provided:
        return provided_meets(spec, link.provided_as, link.provided)
    assert link.build
    if spec.name == link.build.name:
        return meets(spec, link.build.version, link.build.variants)
    return None if spec.versions or spec.variants else True


def reachable(links: tuple[ResolvedDependency, ...]) -> Iterator[ResolvedDependency]:
    """What `^` looks at: the direct dependencies, and all that those need at run time."""
    seen = set()
    pending = list(links)
    while pending:
        link = pending.pop()
        yield link
        if link.build and link.at_run_time and link.build not in seen:
            seen.add(link.build)
            pending += [each for each in link.build.links if each.at_run_time]


@dataclass(slots=True)
class BuildFacts:
    """What is settled about one build."""

    site: Site
    version: Version
    compiler: Spec | None
    target: str | None
    variants: Mapping[str, Setting] = field(default_factory=dict)
    links: tuple[ResolvedDependency, ...] = ()
    skipped: dict[Tool, str] = field(default_factory=dict)

    @property
    def only_spack(self) -> bool:
        """Spack decides conditions for itself, so one that is open here does no harm."""
        return "easybuild" in self.skipped

    def may_hold(self, condition: Spec) -> bool:
        """As `holds`, but true of a condition that is left to Spack."""
        return self.holds(condition, if_open=True)

    def holds(self, condition: Spec, if_open: bool = False) -> bool:
        if condition is ALWAYS:
            return True
        if not meets(condition, self.version, self.variants):
            return False
        undecided = None
        for answer in self._answers(condition):
            if answer is False:
                return False
            undecided = undecided or (None if answer is True else answer)
        if undecided and not self.only_spack:
            raise undecided
        return if_open or not undecided

    def _answers(self, condition: Spec) -> Iterator[bool | UndecidedError]:
        for key, wanted in condition.machine:
            actual = {"platform": "linux", "os": self.site.os, "target": self.target}[key]
            if actual is None:
                yield UndecidedError(f"{key}={wanted}", f"give the site its `{key}`")
            else:
                yield target_in(actual, wanted) if key == "target" else actual == wanted
        if condition.compiler:
            yield self._compiler(condition.compiler)
        for dependency in condition.dependencies:
            yield self._dependency(dependency)
            yield from self._answers(dependency)

    def _compiler(self, wanted: Spec) -> bool | UndecidedError:
        remedy = "give the site its `compiler`, as in gcc@14.3.0"
        if not self.compiler:
            return UndecidedError(f"%{wanted}", remedy)
        if compiler_name(wanted.name) != compiler_name(self.compiler.name):
            return False
        if not wanted.versions:
            return True
        version = self.compiler.versions.single if self.compiler.versions else None
        return version in wanted.versions if version else UndecidedError(f"%{wanted}", remedy)

    def _dependency(self, wanted: Spec) -> bool | UndecidedError:
        names = {wanted.name, *wanted.virtuals}
        found = (link for link in reachable(self.links) if names <= link_names(link))
        answers = {link_meets(link, wanted) for link in found}
        if True in answers or None not in answers:
            return True in answers
        variants = "".join(f" {spell_variant(*variant)}" for variant in wanted.variants)
        hint = f"`spack: {wanted.name}{variants}` or its opposite" if variants else "its version"
        return UndecidedError(f"^{wanted}", f"under provided, give {wanted.name} {hint}")


def refusals(recipe: Recipe, facts: BuildFacts) -> Iterator[Problem]:
    """The conflicts that a build meets, and the requirements that it does not."""
    for conflict in recipe.conflicts:
        if facts.holds(conflict.when):
            remedy = _way_around(conflict.when, recipe, facts)
            yield Problem(conflict.message or "this build cannot work", remedy=remedy)
    for required in recipe.requires:
        if facts.holds(required.when) and not any(facts.may_hold(each) for each in required.spec):
            wanted = " or ".join(f'"{each}"' for each in required.spec)
            subject = f'"{required.when}"' if required.when else "it"
            remedy = f"change the build so that it meets {wanted}"
            yield Problem(required.message or f"{subject} requires {wanted}", remedy=remedy)


def _way_around(conflict: Spec, recipe: Recipe, facts: BuildFacts) -> str:
    remedy = f'change the build so that it does not meet "{conflict}"'
    for name, _ in conflict.variants:
        if name in PLATFORM_OF_VARIANT:
            remedy += f"; {name} is the site's `gpus`, unless the build sets it"
    if conflict.versions and (release := _fitting_release(conflict, recipe, facts)):
        remedy += f"; {recipe.key}@{release} fits, so list that in the site's `builds`"
    return remedy


def _fitting_release(conflict: Spec, recipe: Recipe, facts: BuildFacts) -> Version | None:
    """The newest that meets no conflict, unless one is in step with the dependency at fault."""
    fitting = []
    for version in filter(recipe.is_release, recipe.versions):
        other = replace(facts, version=version)
        with suppress(UndecidedError):
            if not any(other.may_hold(each.when) for each in recipe.conflicts):
                fitting.append(version)
    named = {each.name for each in conflict.dependencies}
    in_step = {link.version for link in facts.links if link.name in named}
    return max(fitting, key=lambda each: (each in in_step, each), default=None)
