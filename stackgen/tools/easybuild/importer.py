"""Imports easyconfigs: all files of one name become one recipe."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stackgen.errors import InputError
from stackgen.model import Spec, package_key
from stackgen.resolve.conditions import meets
from stackgen.store import module_file
from stackgen.tools.easybuild.importing.builds import module_of
from stackgen.tools.easybuild.importing.collection import drafts_of
from stackgen.tools.easybuild.importing.dependencies import toolchain_name
from stackgen.tools.easybuild.importing.downloads import listed_sources
from stackgen.tools.easybuild.importing.known import KnownSoftware
from stackgen.tools.easybuild.importing.lookup import public_file
from stackgen.tools.easybuild.importing.naming import versions_of
from stackgen.tools.easybuild.importing.projection import EasyconfigProjection
from stackgen.tools.easybuild.importing.reading import Easyconfig, read_easyconfig
from stackgen.tools.easybuild.importing.robot import needed_files, wrapped_file
from stackgen.tools.easybuild.importing.selecting import EasyconfigSelector, listed_files
from stackgen.tools.importing.drafts import ImportDraft
from stackgen.tools.importing.report import FileReport, ImportNote, ListedSource, failure
from stackgen.tools.importing.run import Importer, ImportRun


class EasyconfigImporter(Importer):
    urls_are_guesses = True

    def list_sources(
        self, file: Path, variables: Mapping[str, str]
    ) -> Iterator[ListedSource | ImportNote]:
        config = read_easyconfig(file, variables)
        yield from config.left_behind
        yield from listed_sources(config)

    def read(self, files: Sequence[Path], run: ImportRun) -> None:
        select = EasyconfigSelector(run.selection)
        if run.selection.easystacks:
            files = listed_files(run.selection.easystacks, files)
        found: dict[str, list[Easyconfig]] = defaultdict(list)
        for config in filter(None, (_read(file, run) for file in files)):
            found[config.name].append(config)
        self._groups = {name: kept for name, configs in found.items() if (kept := select(configs))}
        if run.robot:
            self._add_dependencies(run)
        if run.robot and not run.rebase:
            self._add_toolchains(run)
        for name in list(self._groups):
            self._add_earlier(name, run)
        run.reserved.update(map(package_key, self._groups))

    def _add_earlier(self, name: str, run: ImportRun) -> None:
        """A recipe is made from all its files at once. A new file replaces that of its module."""
        configs = self._groups[name]
        modules = {module_of(each) for each in configs}
        for file in run.earlier(package_key(name)):
            try:
                config = read_easyconfig(file, run.variables)
            except InputError as error:
                first = error.problems[0]
                why = InputError(replace(first, message=f"{file}: {first.message}", line=0))
                run.reports |= {each.path: failure(each.path, why) for each in configs}
                del self._groups[name]
                return
            if config.name == name and module_of(config) not in modules:
                configs.append(config)

    def _add_dependencies(self, run: ImportRun) -> None:
        known = KnownSoftware(run.names, run.supply, run.rebase)
        pending = [config for configs in self._groups.values() for config in configs]
        seen = {config.path.name for config in pending}
        for config in pending:
            for software, pin, file in needed_files(config, known):
                # Rebased builds share one version of each dependency.
                if (run.rebase and software in self._groups) or (file and file.name in seen):
                    continue
                if file:
                    seen.add(file.name)
                    needed = _read(file, run)
                    if needed and run.rebase:
                        needed = _to_rebase(needed, known, run)
                    if needed:
                        self._groups.setdefault(needed.name, []).append(needed)
                        pending.append(needed)
                elif not run.rebase:
                    run.needs.setdefault(config.path, []).append(pin)

    def _add_toolchains(self, run: ImportRun) -> None:
        """As collection entries, so that a plan has all that EasyBuild would build."""
        configs = [config for own in self._groups.values() for config in own]
        there = {f"{each.name}/{each.version}" for each in configs}
        there |= {each.module or "" for each in run.supply.provided.values()}
        there |= {each.adopted.module for each in run.site.builds if each.adopted}
        folders = os.environ.get("MODULEPATH", "").split(":")
        listed = {each.collection for each in run.site.builds}
        for name in sorted(
            {str(toolchain_name(each.get("toolchain"))) for each in configs} - there
        ):
            file = f"{name.replace('/', '-')}.eb"
            is_loadable = any(module_file(Path(each), name) for each in folders if each)
            if file not in listed and public_file(file) and not is_loadable:
                run.entries.append({"collection": file})

    def write(self, run: ImportRun) -> None:
        known = KnownSoftware(run.names, run.supply, run.rebase)
        for outcome in drafts_of(self._groups, known, run.spack_recipes):
            if isinstance(outcome, FileReport):
                run.reports[outcome.path] = outcome
            elif not run.write(outcome):
                continue
            elif run.rebase:
                run.needs |= _needs(outcome)
            else:
                for dependency in (
                    *outcome.package.recipe.dependencies,
                    *outcome.package.recipe.toolkits,
                ):
                    if dependency.name not in run.supply.provided:
                        run.provided.setdefault(dependency.name, {})


def _to_rebase(config: Easyconfig, known: KnownSoftware, run: ImportRun) -> Easyconfig | None:
    """The file that a dependency is imported from; nothing where a shipped recipe serves better."""
    if config.get("easyblock") == "ModuleRC" and (target := wrapped_file(config)):
        return _read(target, run)
    paired = known.names.packages.get(config.name, ())
    if len(paired) == 1 and run.supply.is_shipped(paired[0]):
        version = versions_of([config.version])[config.version]
        with suppress(InputError):
            if EasyconfigProjection(config, version, known, [config.path.parent], True).is_portable:
                return config
        return None
    return config


def _needs(draft: ImportDraft) -> dict[Path, list[str]]:
    """The dependencies of each file's build."""
    found = {}
    for report, build in zip(draft.reports, draft.builds, strict=True):
        spec = Spec.parse(build if isinstance(build, str) else build["spec"])
        assert spec.versions and spec.versions.single
        recipe, variants = draft.package.recipe, {"cuda": False, **dict(spec.variants)}
        found[report.path] = [
            each.name
            for each in (*recipe.dependencies, *recipe.toolkits)
            if meets(each.when, spec.versions.single, variants)
        ]
    return found


def _read(file: Path, run: ImportRun) -> Easyconfig | None:
    try:
        return read_easyconfig(file, run.variables)
    except InputError as error:
        run.reports[file] = failure(file, error)
        return None
