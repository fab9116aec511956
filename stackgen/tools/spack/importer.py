"""Imports Spack packages: each becomes one recipe, with its default build."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from stackgen.errors import InputError
from stackgen.model.package import Package
from stackgen.model.site import SpackSite
from stackgen.model.spec import Spec
from stackgen.tools.easybuild.importing.naming import unique
from stackgen.tools.easybuild.importing.selecting import NEWEST, version_spec
from stackgen.tools.importing.drafts import Draft
from stackgen.tools.importing.report import ListedSource, Note, failure
from stackgen.tools.importing.run import Importer, ImportRun
from stackgen.tools.importing.selection import Selection
from stackgen.tools.importing.versioning import without_empty
from stackgen.tools.spack.importing.builds import place
from stackgen.tools.spack.importing.downloads import listed_sources
from stackgen.tools.spack.importing.needs import Need
from stackgen.tools.spack.importing.reading import read_package
from stackgen.tools.spack.importing.rebasing import Rebase
from stackgen.tools.spack.importing.recipe import Wish, draft_of
from stackgen.tools.spack.importing.repository import Finder, imported_packages


class PackageImporter(Importer):
    def list_sources(
        self, file: Path, variables: Mapping[str, str]
    ) -> Iterator[ListedSource | Note]:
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
        for draft in filter(run.write, self._drafts(run, rebase)):
            imported[draft.package.name] = draft.package
            drafts.append(draft)
        if not drafts:
            return
        if run.rebase:
            for draft in drafts:
                _rebase(draft, rebase, run)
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

    def _drafts(self, run: ImportRun, rebase: Rebase) -> Iterator[Draft]:
        first: dict[str, Path] = {}
        imported, finder = imported_packages(self._files), Finder()
        queue: deque[tuple[Path, Need | None]] = deque((file, None) for file in self._files)
        while queue:
            file, need = queue.popleft()
            if need and need.name in first:
                continue
            try:
                package = read_package(file, run.variables)
                if (earlier := first.setdefault(package.name, file)) != file:
                    raise InputError(f"{package.name} is imported from {earlier} already")
                name, clash = package.name, ""
                if name in run.reserved:
                    name = unique(f"{name}-spack", run.reserved)
                    clash = "its easyconfigs are imported as a recipe of their own"
                specs = need.specs if need else _selected(package.name, run.selection)
                versions = tuple(spec.versions for spec in specs if spec.versions)
                wish = Wish(name, run.names, clash, package.name in imported, versions)
                draft = draft_of(package, wish)
            except InputError as error:
                run.reports[file] = failure(file, error)
                continue
            if not draft:
                continue
            run.spack_recipes[package.name] = name
            yield draft
            for entry in draft.builds if run.robot else ():
                for each in rebase.needs(draft.package, Spec.parse(entry)):
                    if not run.supply.has(each.name) and (found := finder.find(each.name, file)):
                        queue.append((found, each))


def _selected(name: str, selection: Selection) -> list[Spec]:
    """The last of the ranges for this package; one with its name wins over those with none."""
    specs = [version_spec(text) for text in selection.versions if text != NEWEST]
    return ([s for s in specs if s.name == name] or [s for s in specs if not s.name])[-1:]


def _rebase(draft: Draft, rebase: Rebase, run: ImportRun) -> None:
    [report] = draft.reports
    for spec in map(Spec.parse, draft.builds):
        run.needs[report.path] = [need.name for need in rebase.needs(draft.package, spec)]
        if report.portable and (reason := rebase.obstacle(draft.package, [spec])):
            run.reports[report.path] = replace(report, obstacles=(Note(0, reason),))
