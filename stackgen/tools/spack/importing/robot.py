"""Closes the graph of rebased packages, for `import --rebase --robot`.

The site is resolved with the drafts, each failure is mended, and that is repeated. A dependency is
imported only where EasyBuild can then build it too, or where the site's copy is too old. Spack
takes every other from its own collection.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from stackgen.errors import Problem
from stackgen.model.build import Build
from stackgen.model.package import Package
from stackgen.model.site import BuildRequest, ProvidedSoftware
from stackgen.model.spec import Spec, spell_variant
from stackgen.resolve.settling import settle
from stackgen.resolve.suppliers import UnmetDependency
from stackgen.tools.importing.drafts import ImportDraft
from stackgen.tools.importing.names import collections
from stackgen.tools.importing.supply import AvailableSoftware

_DEFAULT_PROVIDERS = {
    "awk": "gawk",
    "elf": "elfutils",
    "iconv": "libiconv",
    "java": "openjdk",
    "jpeg": "libjpeg-turbo",
    "lua-lang": "lua",
    "pil": "py-pillow",
    "pkgconfig": "pkgconf",
    "rpc": "libtirpc",
    "szip": "libaec",
    "tbb": "intel-tbb",
    "unwind": "libunwind",
    "uuid": "util-linux-uuid",
    "yacc": "bison",
}
"""Spack's own choices, for the virtual packages that the resolver has no default for."""
_SITE = "site"
_MOST_ROUNDS = 200


@dataclass
class DependencyClosure:
    """What an import adds for the packages that it was given."""

    drafts: dict[str, ImportDraft]
    """Those packages, and their dependencies."""
    builds: dict[str, list[str]]
    left_to_spack: list[str] = field(default_factory=list)
    unmet: dict[str, list[str]] = field(default_factory=dict)
    """By package, the dependencies that nothing can supply."""


class DependencyRobot:
    def __init__(
        self,
        supply: AvailableSoftware,
        roots: Sequence[ImportDraft],
        draft_of: Callable[[str], ImportDraft | None],
    ) -> None:
        self._supply, self._draft_of = supply, draft_of
        self._roots = {each.package.name for each in roots}
        drafts = {each.package.name: each for each in roots}
        self._closure = DependencyClosure(
            drafts, {name: list(each.builds) for name, each in drafts.items()}
        )
        self._tried: set[str] = set(self._roots)

    def close(self) -> DependencyClosure:
        closure = self._closure
        for _ in range(_MOST_ROUNDS):
            builds, problems = self._resolve()
            mended = [
                *map(self._mend, problems),
                *map(self._leave_to_spack, _named_in_code(builds)),
            ]
            if not any(mended):
                break
        for each in problems:
            if isinstance(each, UnmetDependency):
                closure.unmet.setdefault(each.needed_by, []).append(each.culprit)
        if not problems:
            used = {build.name for build in builds} | self._roots
            linked = {link.provided_as for build in builds for link in build.links}
            closure.drafts = {name: each for name, each in closure.drafts.items() if name in used}
            closure.left_to_spack = [each for each in closure.left_to_spack if each in linked]
        return closure

    def _resolve(self) -> tuple[list[Build], list[Problem]]:
        closure, site = self._closure, self._supply.site
        entries = (BuildRequest(spec=x) for own in closure.builds.values() for x in own)
        kept = (each for each in site.builds if each.spec.name not in closure.builds or each.tool)
        provided = site.provided | dict.fromkeys(closure.left_to_spack, (ProvidedSoftware(),))
        site = site.model_copy(update={"builds": (*kept, *entries), "provided": provided})
        own = {name: replace(each.package, file=name) for name, each in closure.drafts.items()}
        packages = self._supply.with_recipes(own)
        names = [name for name, listed in closure.builds.items() if listed]
        builds, problems = [], []
        for resolver in settle(site, packages, _SITE, (), names)[1].values():
            found = resolver.resolved(names)
            builds += found.builds
            problems += [each for _, error in found.failures for each in error.problems]
            problems += (_as_dependency(b, each) for b, each in found.clashes.items())
        placed = (_by_package(each, site.builds) for each in problems)
        return builds, list(dict.fromkeys(placed))

    def _mend(self, problem: Problem) -> bool:
        """Whether something was changed."""
        if not (package := self._package_in(problem.file)):
            return False
        if problem.path[:1] == ("dependencies",) and isinstance(index := problem.path[1], int):
            name = package.recipe.dependencies[index].name
            return self._supply_with(name, package)
        if isinstance(problem, UnmetDependency):
            return self._supply_with(problem.culprit, package)
        if package.name in self._roots:
            named = re.findall(r"\^([\w-]+)", problem.remedy)
            return any(map(self._leave_to_spack, named)) or self._change_default(package, problem)
        return self._leave_to_spack(package.name)

    def _supply_with(self, name: str, dependent: Package) -> bool:
        is_shared = "easybuild" not in dependent.recipe.skipped
        is_too_old = name in self._supply.site.provided
        provider = _DEFAULT_PROVIDERS.get(name, name)
        if name not in self._tried and (is_shared or is_too_old):
            self._tried.add(name)
            if provider != name and self._supply.is_shipped(provider):
                self._closure.builds[provider] = [provider]
                return True
            is_new = provider not in self._closure.drafts and not self._supply.package(provider)
            draft = self._draft_of(provider) if is_new else None
            if draft and (is_too_old or draft.reports[0].portable):
                self._closure.drafts[provider] = draft
                if provider != name:
                    self._closure.builds[provider] = list(draft.builds)
                return True
        return self._leave_to_spack(name) or self._leave_to_spack(dependent.name)

    def _leave_to_spack(self, name: str) -> bool:
        closure, known = self._closure, collections()
        is_settled = name in self._supply.site.provided or name in closure.left_to_spack
        is_spacks = name in known.spack or name in known.virtuals
        if is_settled or name in self._roots or not is_spacks:
            return False
        if self._supply.package(name) and not self._supply.is_shipped(name):
            return False
        closure.drafts.pop(name, None)
        closure.builds.pop(name, None)
        closure.left_to_spack.append(name)
        return True

    def _change_default(self, package: Package, problem: Problem) -> bool:
        """Spack would change a variant whose default meets a conflict, and so does this."""
        builds = self._closure.builds
        if (
            len(builds[package.name]) != 1
            or (key := f"{package.name} {problem.remedy}") in self._tried
        ):
            return False
        self._tried.add(key)
        [entry] = builds[package.name]
        left = {}
        for change in _changes(package, Spec.parse(entry), problem):
            builds[package.name] = [f"{entry} {change}"]
            own = [x for x in self._resolve()[1] if x.file == package.name and not x.path]
            if all(each.remedy != problem.remedy for each in own):
                left[f"{entry} {change}"] = len(own)
        builds[package.name] = [min(left, key=left.__getitem__, default=entry)]
        return bool(left)

    def _package_in(self, file: str) -> Package | None:
        if file in self._closure.drafts:
            return self._closure.drafts[file].package
        return self._supply.package_in(file)


def _named_in_code(builds: Sequence[Build]) -> Iterator[str]:
    """Dependencies of which code that only Spack runs may ask what the resolver cannot see."""
    for build in builds:
        if (own := build.recipe.spack) and "easybuild" in build.skipped:
            named = re.findall(
                r"""(?:requires\([^)]*?\^|depends_on\(\s*f?["'])([\w-]+)""", own.code + own.before
            )
            yield from (each.name for each in build.dependencies if each.name in named)


def _changes(package: Package, spec: Spec, problem: Problem) -> Iterator[str]:
    """Of the variants that the problem names, or that bring a dependency which it names."""
    recipe, names = package.recipe, set(re.findall(r"[\w-]+", problem.remedy))
    bringing = (each.when for each in recipe.dependencies if each.name in names)
    names = (names | {name for when in bringing for name, _ in when.variants}) - dict(
        spec.variants
    ).keys()
    for name, variant in recipe.variants.items():
        if name in names and isinstance(variant.default, bool):
            yield spell_variant(name, not variant.default)
        elif name in names:
            yield from (spell_variant(name, (each,)) for each in variant.values or ())


def _by_package(problem: Problem, entries: Sequence[BuildRequest]) -> Problem:
    """One at a site's entry is that package's own."""
    index = problem.path[1] if problem.file == _SITE and problem.path[:1] == ("builds",) else None
    if not isinstance(index, int):
        return problem
    return replace(problem, file=entries[index].spec.name, path=())


def _as_dependency(build: Build, problem: Problem) -> Problem:
    """Where a build would load two of one package, that package is at fault."""
    return replace(problem, file=problem.culprit or build.name, path=())
