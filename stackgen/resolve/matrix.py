"""Resolves a site for each of its partitions, and says what cannot exist on some of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from stackgen.errors import InputError, Problem, suggest
from stackgen.model.build import Build, Stack, with_dependencies
from stackgen.model.package import Package
from stackgen.model.site import Site
from stackgen.resolve.requests import SiteEntry
from stackgen.resolve.resolver import Resolver
from stackgen.resolve.settling import Settlement, settle
from stackgen.resolve.suppliers import join_unsupplied


@dataclass(frozen=True)
class AbsentBuild:
    """One of the site's builds, and the places where it cannot exist for one reason."""

    package: str
    spec: str
    places: tuple[tuple[str, str], ...]
    """Each partition with a toolchain's name. Either is empty where the site has none."""
    problem: Problem

    @property
    def reason(self) -> str:
        return self.problem.message

    @property
    def where(self) -> str:
        """The places in words, as in `on login, cpu with llvm`."""
        toolchains: dict[str, list[str]] = {}
        for partition, toolchain in self.places:
            toolchains.setdefault(partition, []).append(toolchain)
        partitions: dict[str, list[str]] = {}
        for partition, names in toolchains.items():
            partitions.setdefault(", ".join(filter(None, names)), []).append(partition)
        phrases = (
            (f"on {', '.join(on)}" if any(on) else "", f"with {names}" if names else "")
            for names, on in partitions.items()
        )
        return "; ".join(" ".join(filter(None, words)) for words in phrases)

    def __str__(self) -> str:
        return f"{self.spec} is not built {self.where}: {self.reason}"


@dataclass(frozen=True)
class Matrix:
    """A site's builds on each partition."""

    site: Site
    stacks: Mapping[str, Stack]
    """By the partition's name, which is empty for a site without partitions."""
    absent: tuple[AbsentBuild, ...] = ()
    resolvers: Mapping[str, Resolver] = field(default_factory=dict, compare=False, repr=False)

    @property
    def builds(self) -> list[Build]:
        return [build for stack in self.stacks.values() for build in stack.builds]

    @cached_property
    def overview(self) -> Stack:
        """All that the site offers, with each module taken from the first partition that has it."""
        if len(self.stacks) == 1:
            return next(iter(self.stacks.values()))
        firsts: dict[object, Build] = {}
        for build in self.builds:
            firsts.setdefault((build.module, build.collected and build.collected.tool), build)
        packages = {n: p for stack in self.stacks.values() for n, p in stack.packages.items()}
        builds = tuple(with_dependencies(firsts.values()))
        return Stack(self.site, dict(sorted(packages.items())), builds)


class PartlyResolvedError(InputError):
    """Some of the site's builds cannot be made. `rest` has the others."""

    def __init__(self, rest: Matrix, *problems: Problem) -> None:
        super().__init__(*problems)
        self.rest = rest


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
    the stack without. Raises `InputError` with the problems of every build. For a site with
    partitions this is `Matrix.overview`; install from the stacks of `resolve_matrix`.
    """
    return resolve_matrix(site, packages, names, also=also, site_file=site_file).overview


def resolve_matrix(
    site: Site,
    packages: Mapping[str, Package],
    names: Iterable[str] | None = None,
    *,
    partitions: Iterable[str] = (),
    also: Iterable[str] = (),
    site_file: str = "",
    settlement: Settlement | None = None,
) -> Matrix:
    """As `resolve`, with one stack for each of `partitions`, or for all of the site's.

    A build that fails in some places is absent from them. It is an error if it fails everywhere,
    or in a place that its entry names.
    """
    chosen = choose_partitions(site, partitions)
    names, also = None if names is None else list(names), list(also)
    if settlement:
        site, resolvers = settlement.site, settlement.resolvers(site, packages, site_file)
    else:
        site, resolvers = settle(site, packages, site_file, chosen, names, also)
    stacks: dict[str, Stack] = {}
    problems: list[Problem] = []
    failures: dict[object, list[tuple[str, SiteEntry, InputError]]] = {}
    for name in chosen:
        try:
            stacks[name] = resolvers[name].stack(names, also)
        except InputError as error:
            problems += error.problems
        for entry, failure in resolvers[name].resolved(names, also).failures:
            failures.setdefault(entry.key, []).append((name, entry, failure))
    absent: list[AbsentBuild] = []
    faults: list[Problem] = []
    for failed in failures.values():
        fatal = [each for each in failed if _is_fatal(*each, resolvers)]
        faults += _faults(fatal)
        absent += () if fatal else _absences(failed)
    if problems:
        raise InputError(*join_unsupplied([*faults, *problems]))
    if faults:
        raise PartlyResolvedError(Matrix(site, stacks, tuple(absent)), *join_unsupplied(faults))
    return Matrix(site, stacks, tuple(absent), resolvers)


def choose_partitions(site: Site, names: Iterable[str] = ()) -> list[str]:
    """`names` in the site's order, or all partitions. A site without any has one with no name."""
    wanted = dict.fromkeys(name for name in names if name)
    if unknown := [name for name in wanted if name not in site.partitions]:
        remedies = (suggest(name, site.partitions) or "this site has none" for name in unknown)
        messages = (f'no partition named "{name}"' for name in unknown)
        raise InputError(*(Problem(m, remedy=r) for m, r in zip(messages, remedies, strict=True)))
    return [name for name in site.partitions if name in wanted or not wanted] or [""]


def _is_fatal(
    partition: str, entry: SiteEntry, error: InputError, resolvers: Mapping[str, Resolver]
) -> bool:
    """Whether the entry exists nowhere, or nowhere on a partition or toolchain that it names."""
    if any(problem.line for problem in error.problems):
        return True  # A file could not be read.
    request = entry.request
    on = [resolvers[partition]] if request and request.partitions else resolvers.values()
    toolchain = entry.cell.toolchain if request and request.toolchains else None
    return not any(resolver.can_make(entry, toolchain) for resolver in on)


def _absences(failed: Sequence[tuple[str, SiteEntry, InputError]]) -> list[AbsentBuild]:
    places: dict[Problem, list[tuple[str, str]]] = {}
    for partition, entry, error in failed:
        places.setdefault(error.problems[0], []).append((partition, entry.cell.toolchain))
    entry = failed[0][1]
    spec = (entry.request.collection or str(entry.request.spec)) if entry.request else entry.name
    return [
        AbsentBuild(entry.name, spec, tuple(where), problem) for problem, where in places.items()
    ]


def _faults(failed: Sequence[tuple[str, SiteEntry, InputError]]) -> list[Problem]:
    """The problems, each once. One that does not hold everywhere says where it does."""
    places: dict[Problem, list[tuple[str, str]]] = {}
    for partition, entry, error in failed:
        for problem in error.problems:
            places.setdefault(problem, []).append((partition, entry.cell.toolchain))
    faults = []
    for problem, where in places.items():
        entry = failed[0][1]
        narrowed = entry.request and (entry.request.partitions or entry.request.toolchains)
        words = AbsentBuild("", "", tuple(where), problem).where
        is_local = words and (narrowed or len(where) < len(failed))
        faults.append(
            replace(problem, message=f"{problem.message} ({words})") if is_local else problem
        )
    return faults
