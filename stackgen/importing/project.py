"""Imports easyconfigs and Spack packages into a project."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.importing.discovery import find_files
from stackgen.importing.site_file import SiteFile
from stackgen.importing.writing import write_recipe
from stackgen.loading import Project
from stackgen.model.site import BuildRequest
from stackgen.support.locks import locked
from stackgen.tools import BACKENDS
from stackgen.tools.importing.drafts import Draft
from stackgen.tools.importing.names import load_names
from stackgen.tools.importing.report import FileReport, failure, tool_of
from stackgen.tools.importing.run import ImportRun
from stackgen.tools.importing.selection import Selection
from stackgen.tools.importing.supply import Supply

NAMES_FILE = "names.yaml"


@dataclass(frozen=True)
class Outcome:
    """What an import did."""

    reports: list[FileReport]
    """One for each file, in the order in which they were found; then those that `robot` added."""
    site: Path
    missing: Mapping[Path, Sequence[str]] = field(default_factory=dict)
    """For each rebased file that cannot be built yet, the dependencies that nothing supplies."""


def import_paths(
    paths: Iterable[Path],
    out: Path,
    *,
    site: str | None = None,
    variables: Mapping[str, str] = os.environ,
    names: Iterable[Path] = (),
    overwrite: bool = False,
    rebase: bool = False,
    robot: bool = False,
    exclude: Sequence[str] = (),
    selection: Selection | None = None,
) -> Outcome:
    """Write a recipe under `out` for each package at or under `paths`, and its builds to a site.

    `variables` is the environment that the files see, and `names` extend the table of names. A file
    that cannot be imported has the error in its report. `InputError` means that nothing is written.
    """
    files = find_files(paths, exclude)
    # Another import into this project would read the site now, and write over these builds later.
    with locked(out / "recipes"):
        tables = [*filter(Path.exists, [out / NAMES_FILE]), *names]
        target = _Import(out, site, tables, overwrite, variables)
        run, importers = target.run, {tool.name: tool.importer() for tool in BACKENDS}
        run.rebase, run.robot, run.selection = rebase, robot, selection or Selection()
        for name, importer in importers.items():
            importer.read([file for file in files if tool_of(file) == name], run)
        try:
            # Easyconfigs come last, since they can depend on the recipes of Spack's packages.
            for importer in reversed(importers.values()):
                importer.write(run)
        finally:
            target.write_site()
    if not run.reports:
        remedy = "check --version, --toolchain and --easystack"
        raise InputError(Problem("the selection leaves no file to import", remedy=remedy))
    order = dict.fromkeys([*files, *sorted(run.reports.keys() - set(files))])
    reports = [run.reports[file] for file in order if file in run.reports]
    return Outcome(reports, target.site.path, _missing(run))


def _missing(run: ImportRun) -> dict[Path, list[str]]:
    lacking = {
        file: sorted({name for name in names if not (name in run.builds or run.supply.has(name))})
        for file, names in run.needs.items()
    }
    return {file: names for file, names in lacking.items() if names}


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
        known, is_new = self.site.site, not self.site.exists
        self.run = ImportRun(known, is_new, table, variables, self._write, Supply(known, project))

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
        replaced = self.run.builds.keys() if self.overwrite else set()
        kept = {_identity(each) for each in self.site.site.builds if each.spec.name not in replaced}
        listed = {name for name, *_ in kept}

        def is_new(name: str, entry: Any) -> bool:
            if name not in listed:
                return True
            # A bare name asks for any build of the package.
            return entry != name and _identity(BuildRequest.model_validate(entry)) not in kept

        builds = {
            name: [entry for entry in self.run.builds[name] if is_new(name, entry)]
            for name in sorted(self.run.builds)
        }
        if builds:
            provided = dict(sorted(self.run.provided.items()))
            self.site.add(self.run.settings, provided, builds, replaced)


def _identity(request: BuildRequest) -> tuple[str, object, object, object]:
    versions = request.spec.versions
    return request.spec.name, versions and versions.single, request.toolchain, request.suffix
