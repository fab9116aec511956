"""Imports easyconfigs and Spack packages into a project."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stackgen.errors import InputError
from stackgen.importing.discovery import find_files
from stackgen.importing.site_file import SiteFile
from stackgen.importing.writing import replace_file, write_recipe
from stackgen.loading import Project
from stackgen.model.site import BuildRequest, SpackSite
from stackgen.model.spec import package_key
from stackgen.tools.easybuild.importing.collection import drafts_of
from stackgen.tools.easybuild.importing.naming import unique
from stackgen.tools.easybuild.importing.reading import Easyconfig, read_easyconfig
from stackgen.tools.importing.drafts import Draft
from stackgen.tools.importing.names import load_names
from stackgen.tools.importing.report import FileReport, failure, tool_of
from stackgen.tools.importing.versioning import without_empty
from stackgen.tools.spack.importing.builds import place
from stackgen.tools.spack.importing.reading import read_package
from stackgen.tools.spack.importing.recipe import draft_of
from stackgen.tools.spack.importing.repository import imported_packages

NAMES_FILE = "names.yaml"


@dataclass(frozen=True)
class Outcome:
    """What an import did."""

    reports: list[FileReport]
    """One for each file, in the order in which they were found."""
    site: Path


def import_paths(
    paths: Iterable[Path],
    out: Path,
    *,
    site: str | None = None,
    variables: Mapping[str, str] = os.environ,
    names: Iterable[Path] = (),
    overwrite: bool = False,
) -> Outcome:
    """Write a recipe under `out` for each package at or under `paths`, and its builds to a site.

    `variables` is the environment that the files see, and `names` extend the table of names. A file
    that cannot be imported has the error in its report. `InputError` means that nothing is written.
    """
    files = find_files(paths)
    run = _Import(out, site, [*filter(Path.exists, [out / NAMES_FILE]), *names], overwrite)
    groups: dict[str, list[Easyconfig]] = defaultdict(list)
    for file in files:
        try:
            if tool_of(file) == "easybuild":
                config = read_easyconfig(file, variables)
                groups[config.name].append(config)
        except InputError as error:
            run.reports[file] = failure(file, error)
    try:
        run.add_packages([file for file in files if tool_of(file) == "spack"], variables, groups)
        run.add_easyconfigs(groups)
    finally:
        run.write_site()
    return Outcome([run.reports[file] for file in files], run.site.path)


class _Import:
    def __init__(self, out: Path, site: str | None, names: list[Path], overwrite: bool) -> None:
        self.out, self.overwrite = out, overwrite
        self.names = load_names(names)
        self.site = SiteFile(out, site)
        project = Project(out)
        self.folders = {name: project.folders[name] for name in project.own}
        self.reports: dict[Path, FileReport] = {}
        self.settings: dict[str, Any] = {}
        self.provided: dict[str, Any] = {}
        self.builds: dict[str, list[Any]] = {}
        self.spack_recipes: dict[str, str] = {}
        """The recipe of each imported Spack package, by Spack's name."""

    def add_packages(
        self, files: list[Path], variables: Mapping[str, str], easyconfigs: Iterable[str]
    ) -> None:
        drafts = list(filter(self._write, self._package_drafts(files, variables, easyconfigs)))
        if not drafts:
            return
        placement = place(drafts, self.site.site, self.names, own_toolchain=not self.site.exists)
        self.reports |= {report.path: report for report in placement.reports}
        self.provided |= placement.provided
        for name in self.builds:
            self.builds[name] = [placement.builds[name]] if name in placement.builds else []
        if placement.toolchain != "system":
            self.settings["easybuild"] = {"toolchain": placement.toolchain}
        repositories = [draft.spack for draft in drafts if draft.spack]
        namespaces = {each.namespace for each in repositories} - {SpackSite().namespace}
        spack = {
            "version": all(each.is_legacy for each in repositories) and "0.23",
            "namespace": len(namespaces) == 1 and namespaces.pop(),
        }
        self.settings |= without_empty({"spack": without_empty(spack)})

    def _package_drafts(
        self, files: list[Path], variables: Mapping[str, str], easyconfigs: Iterable[str]
    ) -> Iterator[Draft]:
        keys = {package_key(name) for name in easyconfigs}
        first: dict[str, Path] = {}
        imported = imported_packages(files)
        for file in files:
            try:
                package = read_package(file, variables)
                if (earlier := first.setdefault(package.name, file)) != file:
                    raise InputError(f"{package.name} is imported from {earlier} already")
                name, clash = package.name, ""
                if name in keys:
                    name = unique(f"{name}-spack", keys)
                    clash = "its easyconfigs are imported as a recipe of their own"
                paired = self.names.in_easybuild(package.name)
                draft = draft_of(package, name, paired, clash, package.name in imported)
            except InputError as error:
                self.reports[file] = failure(file, error)
            else:
                self.spack_recipes[package.name] = name
                yield draft

    def add_easyconfigs(self, groups: dict[str, list[Easyconfig]]) -> None:
        for outcome in drafts_of(groups, self.site.site, self.names, self.spack_recipes):
            if isinstance(outcome, FileReport):
                self.reports[outcome.path] = outcome
            elif self._write(outcome):
                for dependency in outcome.package.recipe.dependencies:
                    if dependency.name not in self.site.site.provided:
                        self.provided.setdefault(dependency.name, {})

    def _write(self, draft: Draft) -> bool:
        name = draft.package.name
        folder = self.folders.get(name, self.out / "recipes" / name)
        try:
            write_recipe(draft, folder, self.overwrite)
        except InputError as error:
            self.reports |= {each.path: failure(each.path, error) for each in draft.reports}
            return False
        self.reports |= {report.path: report for report in draft.reports}
        self.builds[name] = draft.builds
        return True

    def write_site(self) -> None:
        """Add the builds that the site lacks; with `overwrite`, in place of the old ones."""
        old = self.site.site.builds
        replaced = {
            index
            for index, each in enumerate(old)
            if self.overwrite and each.spec.name in self.builds
        }
        kept = {_identity(each) for index, each in enumerate(old) if index not in replaced}
        listed = {name for name, *_ in kept}
        builds = [
            entry
            for name in sorted(self.builds)
            for entry in self.builds[name]
            if name not in listed
            or not (isinstance(entry, str) or _identity(BuildRequest.model_validate(entry)) in kept)
        ]
        provided = {name: self.provided[name] for name in sorted(self.provided)}
        if builds or replaced or provided or (self.builds and not self.site.exists):
            text = self.site.text(self.settings, provided, builds, replaced)
            replace_file(self.site.path.resolve(), text.encode())


def _identity(request: BuildRequest) -> tuple[str, object, object, object]:
    versions = request.spec.versions
    return request.spec.name, versions and versions.single, request.toolchain, request.suffix
