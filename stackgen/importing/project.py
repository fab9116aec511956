"""Imports easyconfigs and Spack packages into a project."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stackgen.errors import InputError, Problem
from stackgen.importing.discovery import find_files
from stackgen.importing.listed_builds import ListedBuild, build_digest
from stackgen.importing.record import ImportRecord, read_record, write_record
from stackgen.importing.site_file import SiteFile
from stackgen.importing.writing import changed_files, file_edits, key_digests, recipe_files
from stackgen.loading import Project
from stackgen.model.site import BuildRequest, Site
from stackgen.model.spec import entry_name, package_key
from stackgen.projects import open_project
from stackgen.resolve import resolve_matrix
from stackgen.support.digests import digest
from stackgen.support.files import replace_file
from stackgen.support.locks import locked
from stackgen.tools import BACKENDS
from stackgen.tools.importing.drafts import Draft
from stackgen.tools.importing.evaluator import NO_VARIABLES
from stackgen.tools.importing.names import load_names
from stackgen.tools.importing.report import FileReport, failure, tool_of
from stackgen.tools.importing.run import ImportRun
from stackgen.tools.importing.selection import Selection
from stackgen.tools.importing.supply import Supply

NAMES_FILE = "names.yaml"

_KEEP_EDITS = (
    "nothing of this package was changed. Import into another folder and copy over what is new; "
    "or, to give up the edits, delete the recipe's folder and its builds first"
)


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
    variables: Mapping[str, str] = NO_VARIABLES,
    names: Iterable[Path] = (),
    overwrite: bool = False,
    rebase: bool = False,
    robot: bool = False,
    exclude: Sequence[str] = (),
    selection: Selection | None = None,
) -> Outcome:
    """Write a recipe under `out` for each package at or under `paths`, and its builds to a site.

    `variables` is all that the files see of the environment, with `UNSET` for one that is not set.
    `names` extend the table of names. A file that cannot be imported has the error in its report.
    `InputError` means that nothing is written.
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
            target.finish()
    if not run.reports:
        remedy = "check --version, --toolchain and --easystack"
        raise InputError(Problem("the selection leaves no file to import", remedy=remedy))
    order = dict.fromkeys([*files, *sorted(run.reports.keys() - set(files))])
    reports = [run.reports[file] for file in order if file in run.reports]
    return Outcome(reports, target.site.path, _missing(run, target.project))


def _missing(run: ImportRun, project: Project) -> dict[Path, list[str]]:
    there = {*run.builds, *run.provided, *project.fallbacks}
    lacking = {
        file: sorted({name for name in names if not (name in there or run.supply.has(name))})
        for file, names in run.needs.items()
    }
    return {file: names for file, names in lacking.items() if names}


def _unused_fallbacks(project: Project, site: Site) -> set[str]:
    """The shipped recipes that the site neither lists nor builds for those that it lists."""
    used = project.fallbacks & {request.spec.name for request in site.builds if not request.tool}
    if used:
        with suppress(InputError):
            used |= {build.name for build in resolve_matrix(site, project, sorted(used)).builds}
    return project.fallbacks - used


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
        project = self.project = open_project(out, solves=False)
        self.folders = {name: project.folders[name] for name in project.own}
        self.records: dict[str, ImportRecord] = {}
        """For each recipe that has been written; the builds are still those of earlier imports."""
        known, is_new = self.site.site, not self.site.exists
        supply = Supply(known, project, _unused_fallbacks(project, known))
        self.run = ImportRun(known, is_new, table, variables, self._write, supply)

    def _folder(self, name: str) -> Path:
        return self.folders.get(name) or self.out / "recipes" / name

    def _write(self, draft: Draft) -> bool:
        name, files = draft.package.name, recipe_files(draft)
        folder = self._folder(name)
        record, changed = read_record(folder), changed_files(files, folder)
        try:
            self._check(draft, record, [f for f in changed[::-1] if os.path.lexists(folder / f)])
        except InputError as error:
            self.run.reports |= {each.path: failure(each.path, error) for each in draft.reports}
            return False
        for file in changed:
            replace_file(folder / file, files[file])
        record.files |= {file: digest(content) for file, content in files.items()}
        record.keys = key_digests(draft.document)
        self.records[name] = record
        self.run.reports |= {report.path: report for report in draft.reports}
        self.run.builds[name] = draft.builds
        return True

    def _check(self, draft: Draft, record: ImportRecord, taken: list[str]) -> None:
        """Refuse to write over the files `taken` unasked, or over anything that was typed."""
        name = draft.package.name
        folder = self._folder(name)
        self.site.check_can_list(name)
        if not self.overwrite:
            if taken:
                remedy = "import all of the package's files with --force to replace it"
                raise InputError(Problem(f"{folder / taken[0]} exists already", remedy=remedy))
            return
        edits = [edit for file in taken if (edit := file_edits(folder / file, file, record))]
        edits += [
            f"the build at {build.file}:{build.line} is not as an import recorded it"
            for build in self._outdated(name, draft.builds)
            # A bare name asks for any build of the package, so it can stay.
            if build.entry != name and not self._is_imported(name, build, record)
        ]
        if edits:
            raise InputError(
                Problem(f"--force would lose edits: {'; '.join(edits)}", remedy=_KEEP_EDITS)
            )

    def _outdated(self, name: str, entries: Iterable[Any]) -> list[ListedBuild]:
        """The package's builds in the site that are not among `entries`."""
        if not (listed := self.site.listed.get(name)):
            return []
        wanted = {build_digest(entry, self.site.pins) for entry in entries}
        return [each for each in listed if build_digest(each.entry, self.site.pins) not in wanted]

    def _is_imported(self, name: str, build: ListedBuild, record: ImportRecord) -> bool:
        written = record.builds.get(self.site.path.stem, ())
        is_in_place = build.file in self.site.files_of(name) and not build.has_comment
        return is_in_place and build_digest(build.entry, self.site.pins) in written

    def finish(self) -> None:
        """The records come last: until the site is written, the old ones describe its builds."""
        if not self.records:
            return
        self._write_site()
        site = self.site.path.stem
        for name, record in self.records.items():
            written = {build_digest(entry, self.site.pins) for entry in self.run.builds[name]}
            earlier = () if self.overwrite else record.builds.get(site, ())
            record.builds[site] = sorted(written.union(earlier))
            write_record(self._folder(name), record)

    def _write_site(self) -> None:
        """Add the builds that the site lacks; with `overwrite`, in place of the imported ones."""
        dropped = [
            build
            for name, record in (self.records.items() if self.overwrite else ())
            for build in self._outdated(name, self.run.builds[name])
            if self._is_imported(name, build, record)
        ]
        kept = Counter(_identity(each) for each in self.site.site.builds if not each.tool)
        kept -= Counter(_identity_of(each.entry) for each in dropped)
        listed = {name for name, *_ in kept}

        def is_new(name: str, entry: Any) -> bool:
            if name not in listed:
                return True
            # A bare name asks for any build of the package.
            return entry != name and _identity_of(entry) not in kept

        builds = {
            name: [entry for entry in self.run.builds[name] if is_new(name, entry)]
            for name in sorted(self.run.builds)
        }
        for entry in self.run.entries:
            builds.setdefault(package_key(entry_name(entry["collection"])), []).append(entry)
        provided = dict(sorted(self.run.provided.items()))
        self.site.add(self.run.settings, provided, builds, dropped)


def _identity(request: BuildRequest) -> tuple[str, object, object, object]:
    versions = request.spec.versions
    return request.spec.name, versions and versions.single, request.toolchain, request.suffix


def _identity_of(entry: Any) -> tuple[str, object, object, object]:
    """An entry's other keys may make sense only beside the site's pins."""
    if isinstance(entry, dict):
        entry = {key: entry[key] for key in ("spec", "toolchain", "suffix") if key in entry}
    return _identity(BuildRequest.model_validate(entry))
