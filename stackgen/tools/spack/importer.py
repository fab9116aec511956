"""Imports Spack packages: each becomes one recipe, with its default build."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from stackgen.errors import InputError
from stackgen.model.site import SpackSite
from stackgen.tools.easybuild.importing.naming import unique
from stackgen.tools.importing.drafts import Draft
from stackgen.tools.importing.report import ListedSource, Note, failure
from stackgen.tools.importing.run import Importer, ImportRun
from stackgen.tools.importing.versioning import without_empty
from stackgen.tools.spack.importing.builds import place
from stackgen.tools.spack.importing.downloads import listed_sources
from stackgen.tools.spack.importing.reading import read_package
from stackgen.tools.spack.importing.recipe import draft_of
from stackgen.tools.spack.importing.repository import imported_packages


class PackageImporter(Importer):
    def list_sources(
        self, file: Path, variables: Mapping[str, str]
    ) -> Iterator[ListedSource | Note]:
        package = read_package(file, variables)
        yield from listed_sources(package)
        for statement, reason in package.unknown.items():
            if "version(" in package.script.segment(statement):
                yield package.note(statement.lineno, f"these versions are not known: {reason}")

    def read(self, files: Sequence[Path], run: ImportRun) -> None:
        """Each file is read when its turn comes, since a whole repository's would fill memory."""
        self._files = list(files)

    def write(self, run: ImportRun) -> None:
        if not (drafts := list(filter(run.write, self._drafts(run)))):
            return
        placement = place(drafts, run.site, run.names, own_toolchain=run.is_new_site)
        run.reports |= {report.path: report for report in placement.reports}
        run.provided |= placement.provided
        for name in run.builds:
            run.builds[name] = [placement.builds[name]] if name in placement.builds else []
        if placement.toolchain != "system":
            run.settings["easybuild"] = {"toolchain": placement.toolchain}
        repositories = [draft.spack for draft in drafts if draft.spack]
        namespaces = {each.namespace for each in repositories} - {SpackSite().namespace}
        spack = {
            "version": all(each.is_legacy for each in repositories) and "0.23",
            "namespace": len(namespaces) == 1 and namespaces.pop(),
        }
        run.settings |= without_empty({"spack": without_empty(spack)})

    def _drafts(self, run: ImportRun) -> Iterator[Draft]:
        first: dict[str, Path] = {}
        imported = imported_packages(self._files)
        for file in self._files:
            try:
                package = read_package(file, run.variables)
                if (earlier := first.setdefault(package.name, file)) != file:
                    raise InputError(f"{package.name} is imported from {earlier} already")
                name, clash = package.name, ""
                if name in run.reserved:
                    name = unique(f"{name}-spack", run.reserved)
                    clash = "its easyconfigs are imported as a recipe of their own"
                paired = run.names.in_easybuild(package.name)
                draft = draft_of(package, name, paired, clash, package.name in imported)
            except InputError as error:
                run.reports[file] = failure(file, error)
            else:
                run.spack_recipes[package.name] = name
                yield draft
