"""Imports easyconfigs and Spack packages into a project."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from stackgen.editing import FileEdit
from stackgen.errors import InputError, Problem
from stackgen.importing.discovery import find_files
from stackgen.importing.record import KEPT, RECORD_FILE
from stackgen.importing.target import TargetProject
from stackgen.loading import Project
from stackgen.support.locks import locked
from stackgen.tools import BACKENDS
from stackgen.tools.importing.evaluator import NO_VARIABLES
from stackgen.tools.importing.report import FileReport, tool_of
from stackgen.tools.importing.run import ImportRun
from stackgen.tools.importing.selection import ImportFilter

NAMES_FILE = "names.yaml"


@dataclass(frozen=True)
class ImportOutcome:
    """What an import did."""

    reports: list[FileReport]
    """One for each file, in the order in which they were found; then those that `robot` added."""
    site: Path
    missing: Mapping[Path, Sequence[str]] = field(default_factory=dict)
    """For each rebased file that cannot be built yet, the dependencies that nothing supplies."""
    edits: Sequence[FileEdit] = ()
    """In a dry run, the changes to recipes and the site."""


def import_paths(
    paths: Iterable[Path],
    out: Path,
    *,
    site: str | None = None,
    variables: Mapping[str, str] = NO_VARIABLES,
    names: Iterable[Path] = (),
    overwrite: bool = False,
    rebase: bool = False,
    robot: bool = False,
    exclude: Sequence[str] = (),
    selection: ImportFilter | None = None,
    dry_run: bool = False,
) -> ImportOutcome:
    """Write a recipe under `out` for each package at or under `paths`, and its builds to a site.

    `variables` is all that the files see of the environment, with `UNSET` for one that is not set.
    `names` extend the table of names. A file that cannot be imported has the error in its report.
    `InputError` means that nothing is written.
    """
    files = find_files(paths, exclude)
    # Another import into this project would read the site now, and write over these builds later.
    with nullcontext() if dry_run else locked(out / "recipes"):
        tables = [*filter(Path.exists, [out / NAMES_FILE]), *names]
        target = TargetProject(out, site, tables, overwrite, variables, dry_run)
        run, importers = target.run, {tool.name: tool.importer() for tool in BACKENDS}
        run.rebase, run.robot, run.selection = rebase, robot, selection or ImportFilter()
        for name, importer in importers.items():
            importer.read([file for file in files if tool_of(file) == name], run)
        try:
            # Easyconfigs come last, since they can depend on the recipes of Spack's packages.
            for importer in reversed(importers.values()):
                importer.write(run)
        finally:
            target.finish()
    for file in target.kept - set(files):
        if file in run.reports and not run.reports[file].error:
            del run.reports[file]
        run.needs.pop(file, None)
    if not run.reports:
        remedy = "check --version, --toolchain and --easystack"
        raise InputError(Problem("the selection leaves no file to import", remedy=remedy))
    order = dict.fromkeys([*files, *sorted(run.reports.keys() - set(files))])
    reports = [run.reports[file] for file in order if file in run.reports]
    edits = [each for each in target.pending if {KEPT, RECORD_FILE}.isdisjoint(each.file.parts)]
    return ImportOutcome(reports, target.site.path, _missing(run, target.project), edits)


def _missing(run: ImportRun, project: Project) -> dict[Path, list[str]]:
    there = {*run.builds, *run.provided, *project.fallbacks}
    lacking = {
        file: sorted({name for name in names if not (name in there or run.supply.has(name))})
        for file, names in run.needs.items()
    }
    return {file: names for file, names in lacking.items() if names}
