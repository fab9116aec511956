"""Imports Spack packages: each becomes one recipe, with its default build."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stackgen.errors import InputError
from stackgen.model.package import Package
from stackgen.model.site import ProvidedSoftware, SpackSite
from stackgen.model.spec import Spec
from stackgen.tools.easybuild.importing.naming import unique
from stackgen.tools.easybuild.importing.selecting import NEWEST, version_spec
from stackgen.tools.importing.drafts import ImportDraft
from stackgen.tools.importing.report import ImportNote, ListedSource, failure
from stackgen.tools.importing.run import Importer, ImportRun
from stackgen.tools.importing.selection import ImportFilter
from stackgen.tools.importing.versioning import without_empty
from stackgen.tools.spack.importing.builds import place
from stackgen.tools.spack.importing.downloads import listed_sources
from stackgen.tools.spack.importing.gpu_builds import entries_for
from stackgen.tools.spack.importing.needs import SpackDependency
from stackgen.tools.spack.importing.reading import read_package
from stackgen.tools.spack.importing.rebasing import Rebase
from stackgen.tools.spack.importing.recipe import ConversionRequest, draft_of
from stackgen.tools.spack.importing.repository import PackageFileFinder, imported_packages
from stackgen.tools.spack.importing.robot import DependencyClosure, DependencyRobot


class PackageImporter(Importer):
    def list_sources(
        self, file: Path, variables: Mapping[str, str]
    ) -> Iterator[ListedSource | ImportNote]:
        package = read_package(file, variables)
        yield from listed_sources(package)
        for statement, reason in package.unknown.items():
            text = package.script.segment(statement)
            if "version(" in text:
                yield package.note(statement.lineno, f"these versions are not known: {reason}")
            elif "resource(" in text or ("patch(" in text and "sha256" in text):
                yield package.note(statement.lineno, f"these downloads are not known: {reason}")

    def read(self, files: Sequence[Path], run: ImportRun) -> None:
        """Each file is read when its turn comes, since a whole repository's would fill memory."""
        self._files = list(files)

    def write(self, run: ImportRun) -> None:
        imported: dict[str, Package] = {}
        rebase = Rebase(run.site, run.supply, imported)
        drafts = []
        reader = _PackageReader(run, self._files)
        closure = reader.closure() if run.rebase and run.robot else None
        for draft in filter(
            run.write, closure.drafts.values() if closure else reader.drafts(rebase)
        ):
            imported[draft.package.name] = draft.package
            drafts.append(draft)
        if not drafts:
            return
        if closure:
            _add(closure, drafts, run)
        if run.rebase:
            for draft in drafts:
                _rebase(draft, rebase, run, closure)
        else:
            placement = place(drafts, run.site, run.names, run.is_new_site)
            run.reports |= {report.path: report for report in placement.reports}
            run.provided |= placement.provided
            run.settings |= placement.settings
            for name in imported:
                run.builds[name] = [placement.builds[name]] if name in placement.builds else []
        repositories = [draft.spack for draft in drafts if draft.spack]
        namespaces = {each.namespace for each in repositories} - {SpackSite().namespace}
        spack = {
            "version": all(each.is_legacy for each in repositories) and "0.23",
            "namespace": len(namespaces) == 1 and namespaces.pop(),
        }
        run.settings |= without_empty({"spack": without_empty(spack)})


class _PackageReader:
    """Makes the drafts of some files, and of the packages that they need."""

    def __init__(self, run: ImportRun, files: Sequence[Path]) -> None:
        self._run, self._files, self._finder = run, files, PackageFileFinder()
        self._imported = imported_packages(files)
        self._first: dict[str, Path] = {}

    def drafts(self, rebase: Rebase | None) -> Iterator[ImportDraft]:
        """With `rebase` and the run's `robot`, every dependency that the site lacks follows."""
        run = self._run
        queue: deque[tuple[Path, SpackDependency | None]] = deque(
            (file, None) for file in self._files
        )
        while queue:
            file, need = queue.popleft()
            if need and need.name in self._first:
                continue
            try:
                draft = self._draft(file, need.specs if need else None)
            except InputError as error:
                run.reports[file] = failure(file, error)
                continue
            if not draft:
                continue
            run.spack_recipes[draft.package.recipe.name_in("spack")] = draft.package.name
            yield draft
            for entry in draft.builds if run.robot and rebase else ():
                assert rebase
                for each in rebase.needs(draft.package, Spec.parse(entry)):
                    found = not run.supply.has(each.name) and self._finder.find(each.name, file)
                    queue += [(found, each)] if found else []

    def closure(self) -> DependencyClosure:
        def draft_of_name(name: str) -> ImportDraft | None:
            folders = {each.parent.parent: each for each in self._files}
            files = (self._finder.find(name, near) for near in folders.values())
            with suppress(InputError):
                return self._draft(file, ()) if (file := next(filter(None, files), None)) else None
            return None

        return DependencyRobot(self._run.supply, list(self.drafts(None)), draft_of_name).close()

    def _draft(self, file: Path, specs: Sequence[Spec] | None) -> ImportDraft | None:
        run = self._run
        package = read_package(file, run.variables)
        if (earlier := self._first.setdefault(package.name, file)) != file:
            raise InputError(f"{package.name} is imported from {earlier} already")
        name, clash = package.name, ""
        if name in run.reserved:
            name = unique(f"{name}-spack", run.reserved)
            clash = "its easyconfigs are imported as a recipe of their own"
        specs = _selected(package.name, run.selection) if specs is None else specs
        versions = tuple(spec.versions for spec in specs if spec.versions)
        hip = run.supply.provided.get("hip") if run.rebase else None
        is_imported, release = package.name in self._imported, hip.version if hip else None
        draft = draft_of(
            package, ConversionRequest(name, run.names, clash, is_imported, versions, release)
        )
        if not (draft and run.rebase):
            return draft
        recipe = draft.package.recipe
        return replace(
            draft, builds=[x for e in draft.builds for x in entries_for(e, recipe, run.site)]
        )


def _add(closure: DependencyClosure, written: Sequence[ImportDraft], run: ImportRun) -> None:
    """A dependency is not listed, so that it gets the version and variants that its users need."""
    run.builds |= {each.package.name: [] for each in written}
    run.builds |= {
        name: own
        for name, own in closure.builds.items()
        if name in run.builds or name not in closure.drafts
    }
    run.provided |= {name: {} for name in closure.left_to_spack}
    run.supply.provided |= dict.fromkeys(closure.left_to_spack, ProvidedSoftware())


def _selected(name: str, selection: ImportFilter) -> list[Spec]:
    """The last of the ranges for this package; one with its name wins over those with none."""
    specs = [version_spec(text) for text in selection.versions if text != NEWEST]
    return ([s for s in specs if s.name == name] or [s for s in specs if not s.name])[-1:]


def _rebase(
    draft: ImportDraft, rebase: Rebase, run: ImportRun, closure: DependencyClosure | None
) -> None:
    [report], name = draft.reports, draft.package.name
    for spec in map(Spec.parse, run.builds[name] or draft.builds):
        needs = (need.name for need in rebase.needs(draft.package, spec))
        run.needs[report.path] = closure.unmet.get(name, []) if closure else list(needs)
        if report.portable and (reason := rebase.obstacle(draft.package, [spec])):
            run.reports[report.path] = replace(report, obstacles=(ImportNote(0, reason),))
