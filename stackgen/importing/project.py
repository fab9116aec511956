"""Imports easyconfigs and Spack packages into a project."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from stackgen.errors import InputError
from stackgen.importing.discovery import find_files
from stackgen.importing.site_file import SiteFile
from stackgen.importing.writing import write_recipe
from stackgen.loading import Project
from stackgen.model.site import BuildRequest
from stackgen.support.files import replace_file
from stackgen.tools import BACKENDS
from stackgen.tools.importing.drafts import Draft
from stackgen.tools.importing.names import load_names
from stackgen.tools.importing.report import FileReport, failure, tool_of
from stackgen.tools.importing.run import ImportRun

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
    target = _Import(
        out, site, [*filter(Path.exists, [out / NAMES_FILE]), *names], overwrite, variables
    )
    run, importers = target.run, {tool.name: tool.importer() for tool in BACKENDS}
    for name, importer in importers.items():
        importer.read([file for file in files if tool_of(file) == name], run)
    try:
        # Easyconfigs come last, since they can depend on the recipes that Spack's packages gave.
        for importer in reversed(importers.values()):
            importer.write(run)
    finally:
        target.write_site()
    return Outcome([run.reports[file] for file in files], target.site.path)


class _Import:
    def __init__(
        self,
        out: Path,
        site: str | None,
        names: list[Path],
        overwrite: bool,
        variables: Mapping[str, str],
    ) -> None:
        self.out, self.overwrite = out, overwrite
        table = load_names(names)
        self.site = SiteFile(out, site)
        project = Project(out)
        self.folders = {name: project.folders[name] for name in project.own}
        self.run = ImportRun(self.site.site, not self.site.exists, table, variables, self._write)

    def _write(self, draft: Draft) -> bool:
        name = draft.package.name
        folder = self.folders.get(name, self.out / "recipes" / name)
        try:
            write_recipe(draft, folder, self.overwrite)
        except InputError as error:
            self.run.reports |= {each.path: failure(each.path, error) for each in draft.reports}
            return False
        self.run.reports |= {report.path: report for report in draft.reports}
        self.run.builds[name] = draft.builds
        return True

    def write_site(self) -> None:
        """Add the builds that the site lacks; with `overwrite`, in place of the old ones."""
        old = self.site.site.builds
        replaced = {
            index
            for index, each in enumerate(old)
            if self.overwrite and each.spec.name in self.run.builds
        }
        kept = {_identity(each) for index, each in enumerate(old) if index not in replaced}
        listed = {name for name, *_ in kept}
        builds = [
            entry
            for name in sorted(self.run.builds)
            for entry in self.run.builds[name]
            if name not in listed
            or not (isinstance(entry, str) or _identity(BuildRequest.model_validate(entry)) in kept)
        ]
        provided = {name: self.run.provided[name] for name in sorted(self.run.provided)}
        if builds or replaced or provided or (self.run.builds and not self.site.exists):
            text = self.site.text(self.run.settings, provided, builds, replaced)
            replace_file(self.site.path.resolve(), text.encode())


def _identity(request: BuildRequest) -> tuple[str, object, object, object]:
    versions = request.spec.versions
    return request.spec.name, versions and versions.single, request.toolchain, request.suffix
