"""The site's own builds: each entry with its choice, and each package as the site adjusts it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from stackgen.errors import FieldPath, InputError, Problem, suggest
from stackgen.model.consistency import check_options, check_placeholders, check_setting
from stackgen.model.fields import Tool
from stackgen.model.machine import check_target, compiler_name, compiler_package
from stackgen.model.origin import origin_of, subdir_of
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.site import BuildRequest, Site
from stackgen.model.spec import Spec, package_key
from stackgen.model.toolchains import with_subtoolchains
from stackgen.model.tools import Toolchain
from stackgen.model.versions import Version, VersionRange
from stackgen.resolve.cells import Cell, Cells, is_compiler
from stackgen.resolve.choice import BuildChoice, InheritedChoices, choose, exact
from stackgen.resolve.conditions import has_setting, meets
from stackgen.resolve.homes import (
    ToolchainOverride,
    check_is_known,
    compiler_of,
    first_compiler,
    home_of,
)
from stackgen.resolve.steps import with_source

Group = tuple[object, ...]
"""What the builds of a package share that could be one build."""
Merges = Mapping[Group, tuple[Spec, ...]]
"""The builds that suit several dependents at once, the one to try first at the front."""


def group_of(name: str, context: InheritedChoices) -> Group:
    cell = context.cell
    return name, cell.partition, cell.toolchain, context.toolchain, context.compiler, context.target


@contextmanager
def blaming(file: str, path: FieldPath, prefix: str = "") -> Iterator[None]:
    """Give problems that have no place yet this one."""
    try:
        yield
    except InputError as error:
        placed = (
            each
            if each.file or not file
            else replace(each, file=file, path=path + each.path, message=prefix + each.message)
            for each in error.problems
        )
        raise InputError(*placed) from None


@dataclass(frozen=True, slots=True)
class WantedBuild:
    """A build to make, known by its value. A dependency that the site omits has no `request`."""

    choice: BuildChoice
    request: BuildRequest | None = field(default=None, hash=False)
    path: FieldPath = field(default=(), compare=False)
    """Where the site file asks for it, for messages."""
    skipped: dict[Tool, str] = field(default_factory=dict, compare=False)
    stated: BuildChoice | None = field(default=None, compare=False)
    """The entry's choice before its dependents added to it, which names its module."""
    suffix: str | None = field(default=None, compare=False)
    """That of the module whose place it takes in a toolchain."""

    def __str__(self) -> str:
        return f"{self.choice.name}@{self.choice.version}"


@dataclass(frozen=True, slots=True)
class SiteEntry:
    """One of the site's builds in one cell. A package that is only named has no `request`."""

    name: str
    cell: Cell
    request: BuildRequest | None = None
    path: FieldPath = ()
    home: ToolchainOverride | None = None

    @property
    def key(self) -> object:
        """What the cells of one entry share, on all partitions."""
        return self.name, self.path


class OtherNames(NamedTuple):
    """Those by which a package can be asked for, besides its own."""

    easybuild: str
    virtuals: frozenset[str]


class Requests:
    """Looks at a package's entries only when the package is first needed."""

    def __init__(
        self,
        cells: Cells,
        packages: Mapping[str, Package],
        site_file: str,
        site: Site,
        merges: Merges,
        known: Mapping[str, OtherNames],
    ) -> None:
        """`known` saves reading the recipes that it has."""
        self.cells, self.packages, self.site_file = cells, packages, site_file
        self.site, self.merges, self._known = site, merges, known
        self.sought: set[str] = set()
        """The packages that were looked at as a compiler, or as a module that a build names."""
        self._chosen: dict[str, list[tuple[SiteEntry, WantedBuild | InputError]]] = {}
        self._compilers: dict[tuple[Spec, Cell], WantedBuild | None] = {}
        self._adjusted: dict[str, Package] = {}

    @cached_property
    def listed(self) -> dict[str, list[tuple[FieldPath, BuildRequest]]]:
        """The site's builds of recipes by package, whichever partitions they are for."""
        listed: dict[str, list[tuple[FieldPath, BuildRequest]]] = {}
        for index, request in enumerate(self.cells.site.builds):
            if not request.tool:
                listed.setdefault(request.spec.name, []).append((("builds", index), request))
        return listed

    def other_names(self, name: str) -> OtherNames:
        if name in self._known:
            return self._known[name]
        recipe = self.packages[name].recipe
        return OtherNames(recipe.name_in("easybuild"), frozenset(x.name for x in recipe.provides))

    def has_recipe(self, name: str) -> bool:
        """Whether `name` stands for a recipe.

        A fallback that is not listed gives way to whatever the site has under its name, even on
        another partition or in another version.
        """
        if name not in self.packages:
            return False
        is_fallback = name not in self.listed and self.packages[name].is_fallback
        return not (is_fallback and name in self.supplied)

    @cached_property
    def supplied(self) -> set[str]:
        """The names of all that the site provides anywhere, or that its builds may provide."""
        site, names = self.site, set[str]()
        tables = [site.provided, *(each.provided for each in site.toolchains.values())]
        for table in (*tables, *(each.provided for each in site.partitions.values())):
            for key, entries in table.items():
                for each in (each for each in entries if not each.replaceable):
                    names |= {key, *each.provides, *([each.spack.name] if each.spack else [])}
        for name in self.listed:
            with suppress(InputError, KeyError):  # Its own builds report that.
                names |= self.other_names(name).virtuals
        return names

    def chosen(self, name: str) -> list[tuple[SiteEntry, WantedBuild | InputError]]:
        """A package's entries in each of their cells, with the build or why there is none."""
        if name not in self._chosen:
            entries = (
                SiteEntry(name, cell, request, path, home)
                for path, request in self.listed.get(name, ())
                for cell, home in self._places(request)
            )
            self._chosen[name] = [(each, self._attempt(each)) for each in entries]
            wanted = self.wanted(name)
            if len(wanted) > 1 or any(each.request and each.request.source for each in wanted):
                self._reconcile(name, wanted)
        return self._chosen[name]

    def _places(self, request: BuildRequest) -> Iterable[tuple[Cell, ToolchainOverride | None]]:
        places: dict[tuple[Cell, ToolchainOverride | None], None] = {}
        for cell in self.cells.of(request):
            home = None
            with suppress(InputError, KeyError):  # The attempt to build it reports that.
                home = home_of(self.packages[request.spec.name], request, cell)
            places[self.cells.shared(cell) if home and home.is_shared else cell, home] = None
        return places

    def own_compiler(self, context: InheritedChoices) -> WantedBuild | None:
        """The site's build of the compiler that `context` has."""
        if not (compiler := context.compiler):
            return None
        if (key := (compiler, context.cell)) not in self._compilers:
            self._compilers[key] = self._find_compiler(compiler, context.cell)
        return self._compilers[key]

    def _find_compiler(self, compiler: Spec, cell: Cell) -> WantedBuild | None:
        if not compiler.versions or cell.whole.provided_compiler(compiler):
            return None
        toolchains = with_subtoolchains(Toolchain.parse(cell.site.easybuild.toolchain))
        names = compiler_package(compiler.name), compiler_name(compiler.name), "gcccore"
        for name in dict.fromkeys([*names, *(package_key(each.name) for each in toolchains)]):
            self.sought.add(name)
            for entry, outcome in self.chosen(name):
                if isinstance(outcome, InputError):
                    raise outcome
                recipe, version = self.packages[name].recipe, outcome.choice.version
                if compiler_of(recipe, version, entry.request, entry.cell) != compiler:
                    continue
                if not cell.sees(entry.cell):
                    remedy = f"give {name} the `partitions` of its users"
                    message = f"needs {compiler}, which the site builds only elsewhere"
                    raise InputError(Problem(message, remedy=remedy))
                return outcome
        return None

    def wanted(self, name: str) -> list[WantedBuild]:
        """The site's builds of one package."""
        return [outcome for _, outcome in self.chosen(name) if isinstance(outcome, WantedBuild)]

    def defaults(self, name: str) -> list[tuple[SiteEntry, WantedBuild | InputError]]:
        """The same as `chosen`, for a package that the site does not list."""
        entries = (SiteEntry(name, cell) for cell in self.cells.usual)
        return [(entry, self._attempt(entry)) for entry in entries]

    def adjusted(self, name: str) -> Package:
        """The package with the sources that the site's builds override, as Spack is to see it."""
        self.chosen(name)
        return self._adjusted.get(name) or self.packages[name]

    def unlisted(
        self,
        name: str,
        specs: Sequence[Spec],
        context: InheritedChoices,
        pinned: Iterable[Version] = (),
    ) -> WantedBuild:
        """A new build that meets `specs`: one that suits other dependents too, if there is one."""
        recipe = self.packages[name].recipe
        for merge in self.merges.get(group_of(name, context), ()) if self.merges else ():
            choice = choose(recipe, [merge], context)
            if all(meets(spec, choice.version, dict(choice.variants)) for spec in specs):
                return WantedBuild(choice)
        return WantedBuild(choose(recipe, specs, context, pinned))

    def _widened(self, request: BuildRequest, choice: BuildChoice) -> BuildChoice:
        """An entry's choice, with what its dependents add where the entry leaves that open."""
        recipe = self.packages[choice.name].recipe
        for merge in self.merges.get(group_of(choice.name, choice.context), ()):
            with suppress(InputError):
                wider = choose(recipe, [exact(request.spec, recipe), merge], choice.context)
                now = dict(wider.variants)
                if wider.version == choice.version and all(
                    not setting or has_setting(now.get(name), setting)
                    for name, setting in choice.variants
                ):
                    return wider
        return choice

    def _attempt(self, entry: SiteEntry) -> WantedBuild | InputError:
        request = entry.request
        try:
            if not request:
                package = self.packages[entry.name]
                with blaming(package.file, ("name",)):
                    return self.unlisted(entry.name, (), InheritedChoices.of(entry.cell))
            with blaming(self.site_file, entry.path):
                choice = self._choose(request, entry.cell, entry.home)
            is_open = self.merges and self.packages[entry.name].is_fallback
            wider = self._widened(request, choice) if is_open else choice
            suffix = entry.home.suffix if entry.home else None
            return WantedBuild(wider, request, entry.path, request.skipped, choice, suffix)
        except InputError as error:
            return error

    def _choose(
        self, request: BuildRequest, cell: Cell, home: ToolchainOverride | None
    ) -> BuildChoice:
        spec = request.spec
        if spec.name not in self.packages:
            remedy = suggest(spec.name, self.packages)
            raise InputError(
                Problem(f'no recipe named "{spec.name}"', culprit=spec.name, remedy=remedy)
            )
        recipe = self.packages[spec.name].recipe
        if problems := list(self._check_overrides(recipe, request)):
            raise InputError(*problems)
        usual = InheritedChoices.of(cell)
        if home:
            usual = replace(usual, toolchain=home.toolchain)
            if home.version:
                spec = replace(spec, versions=VersionRange.exactly(home.version))
        context = InheritedChoices(
            cell,
            Toolchain.parse(request.toolchain) if request.toolchain else usual.toolchain,
            self._compiler(spec, cell),
            self._target(spec, cell),
            usual.gpus,
            tuple(
                exact(pin, self.packages[pin.name].recipe) if self.has_recipe(pin.name) else pin
                for pin in spec.dependencies
            ),
        )
        choice = choose(recipe, [exact(spec, recipe)], context)
        if own := compiler_of(recipe, choice.version, request, cell):
            check_is_known(own)
            if not spec.compiler:
                context = replace(context, compiler=first_compiler(own, cell))
                choice = choose(recipe, [exact(spec, recipe)], context)
        with_source(recipe, choice.version, request)
        return choice

    def _compiler(self, spec: Spec, cell: Cell) -> Spec | None:
        own = cell.site.compiler
        if not spec.compiler or is_compiler(own, spec.compiler):
            return own
        if cell.toolchain:
            message = f"the toolchain {cell.toolchain} has the compiler {own}, not {spec.compiler}"
            raise InputError(Problem(message, remedy="leave the % part out"))
        if spec.compiler.versions and not spec.compiler.versions.single:
            raise InputError(f'"%{spec.compiler}" must name one version')
        return spec.compiler

    def _target(self, spec: Spec, cell: Cell) -> str | None:
        machine = dict(spec.machine)
        target = machine.pop("target", None)
        if machine:
            raise InputError(f"a build cannot choose its {next(iter(machine))}")
        try:
            return check_target(target) if target else cell.site.target
        except ValueError as error:
            raise InputError(str(error)) from None

    def _check_overrides(self, recipe: Recipe, request: BuildRequest) -> Iterator[Problem]:
        if not request.options:
            return
        if "options" not in recipe.build.rules.keys:
            yield Problem(f"{recipe.build.system} builds take no options", path=("options",))
        yield from check_options(recipe, request.options, ("options",))
        names = {each.name for each in (*recipe.dependencies, *self.cells.site.dependencies)}
        for name, cases in request.options.items():
            path = ("options", str(name))
            for case in cases:
                yield from check_placeholders(case.value or name, names, path)
                for variant, setting in case.when.variants:
                    yield from check_setting(recipe, variant, setting, path)

    def _reconcile(self, name: str, chosen: list[WantedBuild]) -> None:
        """Spack has one source a version and one set of options a spec: the first entry's."""
        package = self.packages[name]
        recipe = package.recipe
        sources: dict[object, object] = {}
        options: dict[object, object] = {}
        for wanted in chosen:
            choice, request = wanted.choice, wanted.request
            assert request
            version, reason = choice.version, request.spack.skip
            own = with_source(package.recipe, version, request)
            source = origin_of(own, version), subdir_of(own, version)
            if not reason and version not in sources:
                recipe = with_source(recipe, version, request)
            if not reason and sources.setdefault(version, source) != source:
                reason = "an earlier build takes this version from another source"
            spec = version, choice.variants
            if not reason and options.setdefault(spec, request.options) != request.options:
                reason = "an earlier build has the same spec and other options"
            if reason:
                wanted.skipped["spack"] = reason
        if recipe is not package.recipe:
            self._adjusted[name] = replace(package, recipe=recipe)
