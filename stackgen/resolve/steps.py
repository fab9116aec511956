"""Decides a recipe's conditions for one build, and fills in the placeholders that are known."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from stackgen.errors import InputError, Problem
from stackgen.model import arguments
from stackgen.model.build import AppliedPatch, Download, Smoke, Steps
from stackgen.model.fields import Conditional
from stackgen.model.gpu import PLATFORM_OF_VARIANT, GpuArch
from stackgen.model.installed import ModuleValue, SanityPath
from stackgen.model.options import OptionCase, ValueCase
from stackgen.model.origin import Origin, origin_of, pinned_origin, subdir_of
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.site import BuildRequest
from stackgen.model.text import Part, Placeholder, Text
from stackgen.model.versions import Version
from stackgen.resolve.conditions import Facts
from stackgen.systems import SYSTEMS, BuildSystem

_C = TypeVar("_C", bound=Conditional)


def with_source(recipe: Recipe, version: Version, request: BuildRequest | None) -> Recipe:
    """`recipe`, with one version's source as a site's build overrides it."""
    if not request or not request.source:
        return recipe
    release, override = recipe.versions[version], request.source
    changes = {name: getattr(override, name) for name in override.model_fields_set}
    if override.is_git or override.sha256 or (override.url and release.is_git):
        # Other bytes: nothing that pinned the old ones still holds.
        stale = dict.fromkeys(("sha256", "content", "tag", "commit", "branch"))
        changes = {**stale, "mirrors": (), **({"url": None} if override.is_git else {}), **changes}
    versions = {**recipe.versions, version: release.model_copy(update=changes)}
    changed = recipe.model_copy(update={"versions": versions})
    if not origin_of(changed, version):
        raise InputError(Problem("this source needs a url, or git", path=("source",)))
    return changed


def plan_steps(package: Package, facts: Facts, request: BuildRequest | None) -> Steps:
    return _Planner(package, facts, request).steps()


class _Planner:
    def __init__(self, package: Package, facts: Facts, request: BuildRequest | None) -> None:
        self.package, self.facts, self.request = package, facts, request
        self.recipe = with_source(package.recipe, facts.version, request)
        self.version = facts.version
        self.stem = f"{self.recipe.name_in('easybuild')}-{self.version}"

    def steps(self) -> Steps:
        recipe, sanity = self.recipe, self.recipe.sanity
        origin = origin_of(recipe, self.version)
        options = {**recipe.build.options, **recipe.system.implied_options(recipe.build)}
        for name, cases in self.request.options.items() if self.request else ():
            options[name] = cases + options.get(name, ())
        return Steps(
            source=Download(origin, origin.file_name(self.stem)) if origin else None,
            subdir=subdir_of(recipe, self.version),
            extra_sources=tuple(self._extra_sources()),
            patches=tuple(self._patches()),
            arguments=self._arguments(recipe.system, options),
            env=self._variables(recipe.build.env),
            copies=tuple(self._active(recipe.build.copies)),
            sanity_files=self._paths(sanity.files),
            sanity_dirs=self._paths(sanity.dirs),
            sanity_commands=tuple(self._text(each.run) for each in self._active(sanity.commands)),
            smoke=tuple(self._smoke()),
            module_env=self._variables(recipe.module.env),
            module_paths={
                name: paths
                for name, entries in recipe.module.paths.items()
                if (paths := tuple(e.path.at(self.version).plain for e in self._active(entries)))
            },
        )

    def _active(self, entries: Iterable[_C]) -> Iterator[_C]:
        return (entry for entry in entries if self.facts.holds(entry.when))

    def _text(self, text: Text) -> Text:
        return text.at(self.version).fill(self._dependency)

    def _dependency(self, placeholder: Placeholder) -> Part:
        if placeholder.kind not in ("root", "release"):
            return placeholder
        link = next((each for each in self.facts.links if each.name == placeholder.name), None)
        pinned = self.request and self.request.easybuild.pins_dependencies
        if link and placeholder.kind == "release" and link.version:
            return str(link.version)
        if link or pinned or self.facts.only_spack:
            return placeholder
        message = f"{placeholder} has no value: this build does not depend on {placeholder.name}"
        raise InputError(Problem(message, remedy="give it the same `when` as the dependency"))

    def _variables(
        self, table: Mapping[str, tuple[ValueCase | ModuleValue, ...]]
    ) -> dict[str, Text]:
        firsts = {name: next(self._active(cases), None) for name, cases in table.items()}
        return {name: self._text(case.value) for name, case in firsts.items() if case}

    def _paths(self, entries: Iterable[SanityPath]) -> tuple[tuple[str, ...], ...]:
        return tuple(
            tuple(path.at(self.version).plain for path in entry.choices)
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
                sha256 = hashlib.sha256(self.package.files[patch.file]).hexdigest()
                name = re.sub(r"[^\w.+-]", "_", patch.file.removeprefix("./"))
            else:
                sha256 = str(patch.sha256)
                name = Origin(sha256=sha256).file_name(self.recipe.name_in("easybuild"))
            if not re.search(r"\.patch(\.(gz|bz2|xz))?$", name):
                name += ".patch"
            yield AppliedPatch(name, sha256, patch.level, patch.subdir, patch.file, patch.url)

    def _smoke(self) -> Iterator[Smoke]:
        for name, test in self.recipe.smoke.items():
            if self.facts.holds(test.when):
                options = self._arguments(SYSTEMS["cmake"], test.options)
                run = self._text(test.run) if test.run else None
                yield Smoke(name, test.cmake, options, run, test.expect, test.device, test.timeout)

    def _arguments(
        self, system: BuildSystem, options: Mapping[Text, tuple[OptionCase, ...]]
    ) -> tuple[Text, ...]:
        spelled: list[Text] = []
        for name, cases in options.items():
            usable = (c for c in cases if c.variant_name in (None, *self.facts.variants))
            if case := next(self._active(usable), None):
                spelled += self._spell(system, name, case)
        return tuple(spelled)

    def _spell(self, system: BuildSystem, name: Text, case: OptionCase) -> Iterator[Text]:
        if case.value is not None:
            yield system.assignment(name.plain, self._text(case.value))
            return
        variant = case.variant_name or ""
        setting = self.facts.variants.get(variant, False)
        if isinstance(setting, bool):
            yield system.switch(name.plain, case, setting)
        elif not case.variant:
            for value, word in arguments.words(self.recipe, variant, self.version):
                if case.each or value in setting:
                    switch_name = arguments.switch_name(name, word)
                    yield system.switch(switch_name, case, value in setting)
        elif setting or variant not in PLATFORM_OF_VARIANT:
            # Spack keeps a variant's values in the order of their text.
            values = [self._word(variant, value) for value in sorted(setting)]
            joined = (system.separator if case.separator is None else case.separator).join(values)
            yield system.assignment(name.plain, Text.of(joined), is_list=True)

    def _word(self, variant: str, value: str) -> str:
        if variant not in PLATFORM_OF_VARIANT:
            return value
        return arguments.architecture_word(self.recipe, GpuArch.parse(value), self.version) or value
