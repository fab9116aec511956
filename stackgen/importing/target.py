"""Puts drafts into a project: as new recipes, in place of those that are there, or merged."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackgen.editing import FileEdit, write_edits
from stackgen.errors import InputError, Problem
from stackgen.importing.listed_builds import (
    ListedBuild,
    build_digest,
    build_identity,
    request_identity,
)
from stackgen.importing.merging import merged_builds, merged_files
from stackgen.importing.record import BASE_FILE, KEPT, RECORD_FILE, ImportRecord, read_record
from stackgen.importing.site_file import SiteFile
from stackgen.importing.writing import (
    changed_files,
    completed,
    file_edits,
    key_digests,
    recipe_files,
)
from stackgen.loading import RECIPE_FILE, Project
from stackgen.loading.document import read_bytes
from stackgen.model.site import Site
from stackgen.model.spec import entry_name, package_key
from stackgen.projects import open_project
from stackgen.resolve import resolve_matrix
from stackgen.support.digests import digest
from stackgen.tools.importing.drafts import ImportDraft, read_if_fits
from stackgen.tools.importing.names import load_names
from stackgen.tools.importing.report import failure
from stackgen.tools.importing.run import ImportRun
from stackgen.tools.importing.supply import AvailableSoftware

FILES_AT_ONCE = 500
"""A larger import is written in parts, each of whole packages."""

_KEEP_EDITS = (
    "nothing of this package was changed. Without --force, the import is merged with the edits; "
    "to give them up, delete the recipe's folder and its builds first"
)


def _unused_fallbacks(project: Project, site: Site) -> set[str]:
    """The shipped recipes that the site neither lists nor builds for those that it lists."""
    used = project.fallbacks & {request.spec.name for request in site.builds if not request.tool}
    if used:
        with suppress(InputError):
            used |= {build.name for build in resolve_matrix(site, project, sorted(used)).builds}
    return project.fallbacks - used


class TargetProject:
    def __init__(
        self,
        out: Path,
        site: str | None,
        names: list[Path],
        overwrite: bool,
        variables: Mapping[str, str],
        dry_run: bool,
    ) -> None:
        self.out, self.overwrite, self.dry_run = out, overwrite, dry_run
        table = load_names(names)
        self.site = SiteFile(out, site)
        project = self.project = open_project(out, solves=False)
        self.folders = {name: project.folders[name] for name in project.own}
        self.pending: list[FileEdit] = []
        """What is still to be written; in a dry run, all."""
        self.kept: set[Path] = set()
        """The files of earlier imports that were read again."""
        self._records: dict[str, ImportRecord] = {}
        """For each recipe that has been written; the builds are still those of earlier imports."""
        self._changed: list[tuple[ListedBuild, Any]] = []
        self._of_kept: dict[str, list[Any]] = {}
        """Their entries, which the site has unless someone took them out."""
        known, is_new = self.site.site, not self.site.exists
        supply = AvailableSoftware(known, project, _unused_fallbacks(project, known))
        self.run = ImportRun(known, is_new, table, variables, self._write, supply, self._earlier)

    def _folder(self, name: str) -> Path:
        return self.folders.get(name) or self.out / "recipes" / name

    def _earlier(self, name: str) -> list[Path]:
        if self.overwrite or name not in self.folders:
            return []
        folder = self.folders[name]
        originals = read_record(folder).originals if (folder / BASE_FILE).exists() else []
        files = [folder / KEPT / Path(each).name for each in originals]
        self.kept.update(files)
        return files

    def _write(self, draft: ImportDraft) -> bool:
        draft = completed(draft, self.run.rebase)
        name, files = draft.package.name, recipe_files(draft)
        folder = self._folder(name)
        record = read_record(folder)
        try:
            self.site.check_can_list(name)
            changes = self._changes(draft, files, record)
            originals = _originals(draft)
        except InputError as error:
            self.run.reports |= {each.path: failure(each.path, error) for each in draft.reports}
            return False
        kept = {**draft.package.files, **originals} if originals else {}
        changes |= {f"{KEPT}/{file}": content for file, content in kept.items()}
        changes[BASE_FILE] = files[RECIPE_FILE]
        record.files |= {file: digest(content) for file, content in files.items()}
        record.keys, record.originals = key_digests(draft.document), sorted(originals)
        record.tool, record.rebased = draft.reports[0].tool, self.run.rebase
        if len(self.pending) > FILES_AT_ONCE:
            self._flush()
        self.pending += [FileEdit.to(folder / file, new) for file, new in changes.items()]
        self._records[name] = record
        self.run.reports |= {report.path: report for report in draft.reports}
        self.run.builds[name] = draft.builds
        pairs = zip(draft.reports, draft.builds, strict=False)
        self._of_kept[name] = [entry for report, entry in pairs if report.path in self.kept]
        return True

    def _changes(
        self, draft: ImportDraft, files: dict[str, bytes], record: ImportRecord
    ) -> dict[str, bytes]:
        """The files to write. Nothing that was typed is written over."""
        name = draft.package.name
        folder = self._folder(name)
        changed = changed_files(files, folder)
        taken = [file for file in changed[::-1] if os.path.lexists(folder / file)]
        if self.overwrite:
            self._check_unedited(draft, record, taken)
        elif name in self.folders and (base := read_if_fits(folder / BASE_FILE)) and record.tool:
            return self._merged(draft, files, record, base)
        elif taken:
            remedy = "import all of the package's files with --force to replace it"
            raise InputError(Problem(f"{folder / taken[0]} exists already", remedy=remedy))
        return {file: files[file] for file in changed}

    def _merged(
        self, draft: ImportDraft, files: dict[str, bytes], record: ImportRecord, base: bytes
    ) -> dict[str, bytes]:
        name, site = draft.package.name, self.site.path.stem
        folder = self._folder(name)
        if (record.tool, record.rebased) != (draft.reports[0].tool, self.run.rebase) and (
            files[RECIPE_FILE] != base
        ):
            how = f"from {record.tool}, {'with' if record.rebased else 'without'} --rebase"
            remedy = "import it in the same way, or replace it with --force"
            raise InputError(Problem(f"{folder} exists already, imported {how}", remedy=remedy))
        new = {build_identity(each): each for each in draft.builds}
        for other, entries in record.entries.items() if record.originals else ():
            if other != site and any(new.get(build_identity(x), x) != x for x in entries):
                remedy = "import into another folder, and copy over what is new"
                raise InputError(Problem(f"the site {other} has builds that change", remedy=remedy))
        merged = merged_files(folder, files, base, record)
        if record.originals:
            listed, entries = self.site.listed.get(name, ()), record.entries.get(site, [])
            self._changed += list(merged_builds(entries, listed, draft.builds, self.site.pins))
        return merged

    def _check_unedited(self, draft: ImportDraft, record: ImportRecord, taken: list[str]) -> None:
        name = draft.package.name
        folder = self._folder(name)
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

    def _flush(self) -> None:
        self.pending = [each for each in self.pending if each.creates or each.old != each.new]
        if not self.dry_run:
            write_edits(self.pending)
            self.pending.clear()

    def finish(self) -> None:
        """The records come last: until the site is written, the old ones describe its builds."""
        if not self._records:
            return
        self.pending += self._site_edits()
        site = self.site.path.stem
        for name, record in self._records.items():
            entries = self.run.builds[name]
            written = {build_digest(entry, self.site.pins) for entry in entries}
            earlier = () if self.overwrite else record.builds.get(site, ())
            record.builds[site], record.entries[site] = sorted(written.union(earlier)), entries
            if len(self.pending) > FILES_AT_ONCE:
                self._flush()
            self.pending.append(FileEdit.to(self._folder(name) / RECORD_FILE, record.content))
        self._flush()

    def _site_edits(self) -> list[FileEdit]:
        """Add the builds that the site lacks; with `overwrite`, in place of the imported ones."""
        dropped = [
            build
            for name, record in (self._records.items() if self.overwrite else ())
            for build in self._outdated(name, self.run.builds[name])
            if self._is_imported(name, build, record)
        ]
        kept = Counter(request_identity(each) for each in self.site.site.builds if not each.tool)
        kept -= Counter(build_identity(each.entry) for each in dropped)
        listed = {name for name, *_ in kept}

        def is_new(name: str, entry: Any) -> bool:
            if entry in self._of_kept.get(name, ()):
                return False
            if name not in listed:
                return True
            # A bare name asks for any build of the package.
            return entry != name and build_identity(entry) not in kept

        builds = {
            name: [entry for entry in self.run.builds[name] if is_new(name, entry)]
            for name in sorted(self.run.builds)
        }
        for entry in self.run.entries:
            builds.setdefault(package_key(entry_name(entry["collection"])), []).append(entry)
        provided = dict(sorted(self.run.provided.items()))
        changed = [*self._changed, *((each, None) for each in dropped)]
        return self.site.edits(self.run.settings, provided, builds, changed)


def _originals(draft: ImportDraft) -> dict[str, bytes]:
    """A draft's easyconfigs, under names that differ. A Spack package is always imported whole."""
    found: dict[str, bytes] = {}
    for path in (each.path for each in draft.reports if not draft.spack):
        names = (path.name, *(f"{path.stem}-{number}.eb" for number in range(2, len(found) + 2)))
        found[next(name for name in names if name not in found)] = read_bytes(path)
    return found
