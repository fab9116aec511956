"""Decides a recipe's conditions for one build, and fills in the placeholders that are known."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from stackgen.errors import InputError, Problem
from stackgen.model.build import ResolvedDependency
from stackgen.model.components import Component, component_folder
from stackgen.model.consistency import map_texts
from stackgen.model.fields import Conditional
from stackgen.model.gpu import PLATFORM_OF_VARIANT
from stackgen.model.installed import ModuleValue, SanityPath
from stackgen.model.options import OptionCase, ValueCase
from stackgen.model.origin import Origin, component_origin, origin_of, pinned_origin, subdir_of
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.resolved_steps import AppliedPatch, Download, ResolvedSmokeTest, Steps
from stackgen.model.site import BuildRequest
from stackgen.model.spec import package_key
from stackgen.model.text import Part, Placeholder, Text
from stackgen.model.tools import EasyBuildDependency
from stackgen.model.versions import Version
from stackgen.resolve.conditions import BuildFacts
from stackgen.support.digests import sha256
from stackgen.systems import SYSTEMS, BuildSystem, system_of
from stackgen.systems.options import spell
from stackgen.systems.python import import_check

_T = TypeVar("_T")
_C = TypeVar("_C", bound=Conditional)


def with_source(recipe: Recipe, version: Version, request: BuildRequest | None) -> Recipe:
    """`recipe`, with one version's source as a site's build overrides it."""
    if not request or not request.source:
        return recipe
    release, override = recipe.versions[version], request.source
    changes = {name: getattr(override, name) for name in override.model_fields_set}
    if override.is_git or override.sha256 or (override.url and release.is_git):
        # Other bytes: nothing that pinned the old ones still holds.
        stale = dict.fromkeys(("sha256", "content", "type", "shape", "tag", "commit", "branch"))
        changes = {**stale, "mirrors": (), **({"url": None} if override.is_git else {}), **changes}
    versions = {**recipe.versions, version: release.model_copy(update=changes)}
    changed = recipe.model_copy(update={"versions": versions})
    if not origin_of(changed, version):
        raise InputError(Problem("this source needs a url, or git", path=("source",)))
    return changed


def plan_steps(package: Package, facts: BuildFacts, request: BuildRequest | None) -> Steps:
    return _StepResolver(package, facts, request).steps()


class _StepResolver:
    def __init__(self, package: Package, facts: BuildFacts, request: BuildRequest | None) -> None:
        self.package, self.facts, self.request = package, facts, request
        self.recipe = with_source(package.recipe, facts.version, request)
        self.version = facts.version
        self.stem = f"{self.recipe.name_in('easybuild')}-{self.version}"

    def steps(self) -> Steps:
        recipe, sanity = self.recipe, self.recipe.sanity
        origin = origin_of(recipe, self.version)
        options = {**recipe.build.options, **system_of(recipe.build).implied_options(recipe.build)}
        for name, cases in self.request.options.items() if self.request else ():
            options[name] = cases + options.get(name, ())
        components = dict(self._components())
        settings = None
        if not recipe.build.is_plain:
            settings = self._decided(recipe.build.model_copy(update={"options": options}))
        parts = [*filter(None, [settings]), *components.values()]
        named = [each.file for part in parts for each in part.files]
        named += [str(patch.file) for each in components.values() for patch in each.patches]
        checks = [each.run for each in self._active(sanity.commands)]
        checks += [import_check(each.value) for part in parts for each in part.imports]
        return Steps(
            source=Download(origin, origin.file_name(self.stem)) if origin else None,
            subdir=subdir_of(recipe, self.version),
            extra_sources=tuple(self._extra_sources()),
            patches=tuple(self._patches()),
            arguments=self._arguments(system_of(recipe.build), options),
            env=self._variables(recipe.build.env),
            copies=settings.copies if settings else tuple(self._active(recipe.build.copies)),
            sanity_files=self._paths(recipe.expected_files),
            sanity_dirs=self._paths(sanity.dirs),
            sanity_commands=tuple(map(self._text, checks)),
            smoke=tuple(self._smoke()),
            module_env=self._variables(recipe.module.env),
            module_paths={
                name: paths
                for name, entries in recipe.module.paths.items()
                if (paths := tuple(self._text(e.path).plain for e in self._active(entries)))
            },
            module_prepend=self._variables(recipe.module.prepend),
            settings=settings,
            components=components,
            component_sources=tuple(_download(*each) for each in components.items()),
            files={name: sha256(self.package.files[name]) for name in named},
            libraries=tuple(self._active(recipe.libraries)),
        )

    def _components(self) -> Iterator[tuple[str, Component]]:
        for name, cases in self.recipe.components.items():
            if component := next(self._active(cases), None):
                yield name, self._decided(component, component.version)

    def _decided(self, value: _T, version: object = None) -> _T:
        """`value` without the entries that do not apply, and with what is known filled in."""
        return map_texts(
            value, lambda t: self._text(t.at(version or self.version)), self.facts.holds
        )

    def _active(self, entries: Iterable[_C]) -> Iterator[_C]:
        return (entry for entry in entries if self.facts.holds(entry.when))

    def _text(self, text: Text) -> Text:
        return text.at(self.version).fill(self._dependency) if text.placeholders else text

    def _variant(self, placeholder: Placeholder) -> str:
        """Several values are in the order of their text, as Spack keeps them."""
        if not isinstance(values := self.facts.variants.get(placeholder.name), tuple):
            message = f"{placeholder} has no value: this build has no such variant with values"
            raise InputError(Problem(message, remedy="give it the same `when` as the variant"))
        return ",".join(sorted(values)) or "none"

    def _architectures(self, placeholder: Placeholder) -> Part:
        listed = placeholder.architectures
        if values := self.facts.variants.get(listed.variant):
            assert isinstance(values, tuple)
            return listed.spell(values)
        platform = PLATFORM_OF_VARIANT[listed.variant]
        remedy = "give it the same `when` as the recipe's gpus"
        if (support := self.recipe.gpus.get(platform)) and self.facts.holds(support.when):
            if self.recipe.tool_with_own_gpus(platform):
                return placeholder
            remedy = f"list one under the site's `gpus`, or add {listed.variant}=... to the build"
        message = f"{placeholder} has no value: this build has no {platform} architecture"
        raise InputError(Problem(message, remedy=remedy))

    def _dependency(self, placeholder: Placeholder) -> Part | Text:
        if placeholder.kind == "gpus":
            return self._architectures(placeholder)
        if placeholder.kind == "variant":
            return self._variant(placeholder)
        if not (name := placeholder.dependency):
            return placeholder
        link = next((each for each in self.facts.links if each.name == name), None)
        pinned = self.request and self.request.easybuild.pins_dependencies
        if not (link or pinned or self.facts.only_spack or placeholder.kind == "python"):
            message = f"{placeholder} has no value: this build does not depend on {name}"
            raise InputError(Problem(message, remedy="give it the same `when` as the dependency"))
        if placeholder.kind == "release" and link and link.version:
            return str(link.version)
        if placeholder.kind == "libs" and link and link.build and link.build.steps.libraries:
            virtual = None if name == link.build.name else name
            names = (each.value for each in link.build.steps.libraries if each.serves(virtual))
            flags = "".join(f" -l{each}" for each in dict.fromkeys(names))
            return Text.of("-L", Placeholder("root", name), "/lib", flags)
        if placeholder.kind not in ("python", "short_release", "site_packages"):
            return placeholder
        if placeholder.kind == "python":
            return interpreter(link, self.request)
        version = dependency_version(name, link, self.request)
        if not version:
            # An imported build that pins no such dependency has parameters in place of this text.
            is_imported = pinned and self.recipe.easybuild and not self.recipe.easybuild.defaults
            if self.facts.only_spack or is_imported:
                return placeholder
            remedy = f"give the version of {name} under the site's `provided`"
            raise InputError(Problem(f"{placeholder} has no value", remedy=remedy))
        short = ".".join(version.split(".")[:2])
        return short if placeholder.kind == "short_release" else f"lib/python{short}/site-packages"

    def _variables(
        self, table: Mapping[str, tuple[ValueCase | ModuleValue, ...]]
    ) -> dict[str, Text]:
        firsts = {name: next(self._active(cases), None) for name, cases in table.items()}
        return {name: self._text(case.value) for name, case in firsts.items() if case}

    def _paths(self, entries: Iterable[SanityPath]) -> tuple[tuple[str, ...], ...]:
        return tuple(
            tuple(self._text(path).plain for path in entry.choices)
            for entry in self._active(entries)
        )

    def _extra_sources(self) -> Iterator[Download]:
        for name, extra in self.recipe.extra_sources.items():
            if self.facts.holds(extra.when) and (origin := pinned_origin(extra, self.version)):
                file_name = origin.file_name(f"{self.stem}-{name}")
                yield Download(origin, file_name, name, posixpath.normpath(extra.path))

    def _patches(self) -> Iterator[AppliedPatch]:
        for patch in self._active(self.recipe.patches):
            if patch.file:
                digest = sha256(self.package.files[patch.file])
                name = re.sub(r"[^\w.+-]", "_", patch.file.removeprefix("./"))
            else:
                digest = str(patch.sha256)
                name = Origin(sha256=digest).file_name(self.recipe.name_in("easybuild"))
            if not re.search(r"\.patch(\.(gz|bz2|xz))?$", name):
                name += ".patch"
            yield AppliedPatch(
                name, digest, patch.level, patch.subdir, patch.file, patch.url, patch.guess_level
            )

    def _smoke(self) -> Iterator[ResolvedSmokeTest]:
        for name, test in self.recipe.smoke.items():
            if self.facts.holds(test.when):
                options = self._arguments(SYSTEMS["cmake"], test.options)
                run = self._text(test.run) if test.run else None
                yield ResolvedSmokeTest(
                    name,
                    test.cmake,
                    options,
                    run,
                    test.expect,
                    test.device,
                    test.timeout,
                    test.ranks,
                )

    def _arguments(
        self, system: BuildSystem, options: Mapping[Text, tuple[OptionCase, ...]]
    ) -> tuple[Text, ...]:
        decided = {}
        for name, cases in options.items():
            usable = (c for c in cases if c.variant_name in (None, *self.facts.variants))
            if case := next(self._active(usable), None):
                if case.value and case.value.placeholders:
                    case = case.model_copy(update={"value": self._text(case.value)})
                decided[name] = (case,)
        return tuple(spell(system, decided, self.recipe, self.version, self.facts.variants))


def dependency_version(
    name: str, link: ResolvedDependency | None, request: BuildRequest | None
) -> str:
    """A dependency's version, which EasyBuild's pins may be alone in knowing."""
    pins: list[EasyBuildDependency] = []
    if request:
        section = request.easybuild
        pins += (*(section.dependencies or ()), *(section.build_dependencies or ()))
    versions = [pin.version for pin in pins if package_key(pin.name or "") == name]
    if link:
        own = link.provided and link.provided.easybuild
        versions += [str(link.version or ""), own.version if own else None]
    return next(filter(None, versions), "")


def interpreter(link: ResolvedDependency | None, request: BuildRequest | None) -> str:
    """What `{python}` stands for: a path where the site gives one, else a name on the `PATH`."""
    program = "python2" if dependency_version("python", link, request)[:2] == "2." else "python3"
    if link and (known := link.provided) and known.prefix and not known.easybuild:
        return posixpath.join(known.prefix, "bin", program)
    return program


def _download(name: str, component: Component) -> Download:
    origin = component_origin(component)
    stem = f"{name}-{component.version}"
    return Download(origin, origin.file_name(stem), name, component_folder(name, component))
