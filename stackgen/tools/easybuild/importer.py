"""Imports easyconfigs: all files of one name become one recipe."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from stackgen.errors import InputError
from stackgen.model import package_key
from stackgen.tools.easybuild.importing.collection import drafts_of
from stackgen.tools.easybuild.importing.downloads import listed_sources
from stackgen.tools.easybuild.importing.reading import Easyconfig, read_easyconfig
from stackgen.tools.importing.report import FileReport, ListedSource, Note, failure
from stackgen.tools.importing.run import Importer, ImportRun


class EasyconfigImporter(Importer):
    urls_are_guesses = True

    def list_sources(
        self, file: Path, variables: Mapping[str, str]
    ) -> Iterator[ListedSource | Note]:
        config = read_easyconfig(file, variables)
        yield from config.left_behind
        yield from listed_sources(config)

    def read(self, files: Sequence[Path], run: ImportRun) -> None:
        self._groups: dict[str, list[Easyconfig]] = defaultdict(list)
        for file in files:
            try:
                config = read_easyconfig(file, run.variables)
                self._groups[config.name].append(config)
            except InputError as error:
                run.reports[file] = failure(file, error)
        run.reserved.update(map(package_key, self._groups))

    def write(self, run: ImportRun) -> None:
        for outcome in drafts_of(self._groups, run.site, run.names, run.spack_recipes):
            if isinstance(outcome, FileReport):
                run.reports[outcome.path] = outcome
            elif run.write(outcome):
                for dependency in outcome.package.recipe.dependencies:
                    if dependency.name not in run.site.provided:
                        run.provided.setdefault(dependency.name, {})
