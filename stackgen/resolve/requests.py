"""The site's own builds: each entry with its choice, and each package as the site adjusts it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from stackgen.errors import FieldPath, InputError, Problem, suggest
from stackgen.model.consistency import check_options, check_placeholders, check_setting
from stackgen.model.fields import Tool
from stackgen.model.machine import check_target
from stackgen.model.origin import origin_of, subdir_of
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.site import BuildRequest, Site
from stackgen.model.spec import Spec
from stackgen.model.tools import Toolchain
from stackgen.resolve.choice import Choice, Context, choose, exact
from stackgen.resolve.steps import with_source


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
class Wanted:
    """A build to make, known by its value. A dependency that the site omits has no `request`."""

    choice: Choice
    request: BuildRequest | None = field(default=None, hash=False)
    path: FieldPath = field(default=(), compare=False)
    """Where the site file asks for it, for messages."""
    skipped: dict[Tool, str] = field(default_factory=dict, compare=False)


class Requests:
    """Looks at a package's entries only when the package is first needed."""

    def __init__(self, site: Site, packages: Mapping[str, Package], site_file: str) -> None:
        self.site, self.packages, self.site_file = site, packages, site_file
        toolchain = Toolchain.parse(site.easybuild.toolchain)
        self.context = Context(toolchain, site.compiler, site.target, tuple(sorted(set(site.gpus))))
        self.entries: dict[str, list[tuple[FieldPath, BuildRequest]]] = {}
        for index, request in enumerate(site.builds):
            self.entries.setdefault(request.spec.name, []).append((("builds", index), request))
        self._wanted: dict[str, list[Wanted]] = {}
        self._adjusted: dict[str, Package] = {}

    def wanted(self, name: str) -> list[Wanted]:
        """The site's builds of one package."""
        if name not in self._wanted:
            chosen: list[Wanted] = []
            problems: list[Problem] = []
            for path, request in self.entries.get(name, ()):
                try:
                    with blaming(self.site_file, path):
                        chosen.append(Wanted(self._choose(request), request, path, request.skipped))
                except InputError as error:
                    problems += error.problems
            if problems:
                raise InputError(*problems)
            if len(chosen) > 1 or any(each.request and each.request.source for each in chosen):
                self._reconcile(name, chosen)
            self._wanted[name] = chosen
        return self._wanted[name]

    def adjusted(self, name: str) -> Package:
        """The package with the sources that the site's builds override, as Spack is to see it."""
        self.wanted(name)
        return self._adjusted.get(name) or self.packages[name]

    def _choose(self, request: BuildRequest) -> Choice:
        spec = request.spec
        if spec.name not in self.packages:
            remedy = suggest(spec.name, self.packages)
            raise InputError(
                Problem(f'no recipe named "{spec.name}"', culprit=spec.name, remedy=remedy)
            )
        recipe = self.packages[spec.name].recipe
        if problems := list(self._check_overrides(recipe, request)):
            raise InputError(*problems)
        context = replace(
            self.context,
            compiler=self._compiler(spec),
            target=self._target(spec),
            pins=tuple(
                exact(pin, self.packages[pin.name].recipe) if pin.name in self.packages else pin
                for pin in spec.dependencies
            ),
        )
        if request.toolchain:
            context = replace(context, toolchain=Toolchain.parse(request.toolchain))
        choice = choose(recipe, self.site, [exact(spec, recipe)], context)
        with_source(recipe, choice.version, request)
        return choice

    def _compiler(self, spec: Spec) -> Spec | None:
        site = self.site.compiler
        if not spec.compiler or (site and spec.compiler == Spec(site.name)):
            return site
        if spec.compiler.versions and not spec.compiler.versions.single:
            raise InputError(f'"%{spec.compiler}" must name one version')
        return spec.compiler

    def _target(self, spec: Spec) -> str | None:
        machine = dict(spec.machine)
        target = machine.pop("target", None)
        if machine:
            raise InputError(f"a build cannot choose its {next(iter(machine))}")
        try:
            return check_target(target) if target else self.site.target
        except ValueError as error:
            raise InputError(str(error)) from None

    def _check_overrides(self, recipe: Recipe, request: BuildRequest) -> Iterator[Problem]:
        if not request.options:
            return
        if recipe.build.system in ("copy", "native"):
            yield Problem(f"{recipe.build.system} builds take no options", path=("options",))
        yield from check_options(recipe, request.options, ("options",))
        names = {each.name for each in (*recipe.dependencies, *self.site.dependencies)}
        for name, cases in request.options.items():
            path = ("options", str(name))
            for case in cases:
                yield from check_placeholders(case.value or name, names, path)
                for variant, setting in case.when.variants:
                    yield from check_setting(recipe, variant, setting, path)

    def _reconcile(self, name: str, chosen: list[Wanted]) -> None:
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
