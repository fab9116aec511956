"""The sources that `verify`'s arguments stand for: recipes, sites, and the two tools' own files."""

import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stackgen.errors import InputError, Problem
from stackgen.loading import RECIPE_FILE, Project, load_package
from stackgen.loading.document import parse_document, read_bytes
from stackgen.model.package import Package
from stackgen.paths import shipped
from stackgen.sources import (
    SourceRef,
    changed_since,
    refs_of_build,
    refs_of_overrides,
    refs_of_package,
)
from stackgen.sources.changes import MergeBase
from stackgen.sources.recipes import names_downloads
from stackgen.sources.replaced import changed_pins

if TYPE_CHECKING:
    from stackgen.tools.importing.report import ListedSource


_Reader = Callable[..., None]
"""It takes a `VerifySelection` to add to, and paths."""


@dataclass
class VerifySelection:
    """What to verify. With a git `revision`, only the pins that have changed since count."""

    revision: str | None = None
    variables: dict[str, str] = field(default_factory=dict)
    """All that easyconfigs and Spack packages see of the environment."""
    refs: list[SourceRef] = field(default_factory=list)
    packages: dict[SourceRef, Package] = field(default_factory=dict)
    """The package of each source that a recipe or a site names."""
    replaces: dict[SourceRef, SourceRef | None] = field(default_factory=dict)
    """With a `revision`: for each source, the one whose pin it replaces."""
    unreadable: list[Problem] = field(default_factory=list)
    """Easyconfigs and Spack packages, where one of thousands does not stop the rest."""
    unread: list[Problem] = field(default_factory=list)
    """The places that have, or may have, a download which is not among `refs`."""
    _read: list[tuple[_Reader, tuple[Path, ...]]] = field(default_factory=list)
    """What was read and from which paths, so that it can be read as it was before."""

    def add(self, targets: Sequence[str], project: Project, every_site: bool) -> None:
        """Add names and paths; with none, the project's own recipes."""
        paths = [target for target in targets if _is_path(target, project)]
        names = [target for target in targets if target not in paths]
        named = project.build_names(names)
        if (names or not targets) and self.revision is None:
            self._add_collected(project, named)
        names = [each for each in named if each in project] if targets else list(project.own)
        self._add_recipes((project.folders[name] / RECIPE_FILE for name in names), project)
        if names:
            self._add_overrides(project, names, every_site)
        others: list[Path] = []
        for path in map(Path, paths):
            recipes = _recipes_at(path)
            self._add_recipes(recipes, project)
            is_project = any((path / part).is_dir() for part in ("recipes", "site"))
            if is_project:
                is_chosen = project.root.samefile(path)
                own = project if is_chosen else Project(path)
                self._add_overrides(own, own, every_site or not is_chosen)
            others += _tool_files_in(path) if recipes or is_project else [path]
        if others:
            self._add_tool_files(others)
        self.refs = list(dict.fromkeys([*self.packages, *self.refs]))
        if self.revision is not None and self.refs:
            with tempfile.TemporaryDirectory(prefix="stackgen-") as scratch:
                before = self._before(MergeBase(self.revision, Path(scratch)))
            self.replaces = changed_pins(self.refs, before)
            self.refs = list(self.replaces)

    def _add_collected(self, project: Project, names: Sequence[str]) -> None:
        """The sources of the site's collection entries, and of all that they need."""
        try:
            if not project.site_file or not any(each.collection for each in project.site.builds):
                return
        except InputError:
            return  # Where that matters, reading the site's own sources reports it.
        wanted = [each for each in names if each in project.collected]
        for build in project.matrix(wanted).builds if wanted or not names else ():
            if build.collected and not build.collected.is_solved:
                message = f'"{build.module}" cannot be read without {build.collected.tool}'
                self.unread.append(Problem(message, str(project.site_file)))
            elif build.collected and not build.adopted:
                self.refs += refs_of_build(build).values()

    def _before(self, base: MergeBase) -> list[SourceRef]:
        """The sources that the changed files had, and those that are gone."""
        old = VerifySelection(variables=self.variables)
        for reader, paths in self._read:
            if all(earlier := [base.of(path) for path in paths]):
                try:
                    reader(old, *earlier)
                    is_read = not old.unreadable
                except InputError:
                    is_read = False
                old.unreadable.clear()
                if not is_read:
                    message = f"it cannot be read as of {self.revision}, so it may replace a pin"
                    self.unread.append(Problem(message, str(paths[0])))
        for file in base.deleted():
            with suppress(InputError):
                if file.name == RECIPE_FILE:
                    old._read_recipe(file)
                elif file.suffix == ".eb" or file.name == "package.py":
                    old._read_tool_file(file)
        return [*old.packages, *old.refs]

    def _take(self, reader: _Reader, *paths: Path) -> None:
        reader(self, *paths)
        self._read.append((reader, paths))

    def _changed(self, files: Iterable[Path]) -> list[Path]:
        return list(files) if self.revision is None else changed_since(files, self.revision)

    def _add_recipes(self, files: Iterable[Path], project: Project) -> None:
        problems: list[Problem] = []
        # A bare `recipe.yaml` does not show the name of its folder, which also has its patches.
        for folder in self._changed(f.parent if f.parent.name else Path.cwd() for f in files):
            try:
                self._take(
                    partial(VerifySelection._read_recipe, project=project), folder / RECIPE_FILE
                )
            except InputError as error:
                problems += error.problems
        if problems:
            raise InputError(*problems)

    def _read_recipe(self, file: Path, project: Project | None = None) -> None:
        package = load_package(file.parent)
        self.packages |= dict.fromkeys(refs_of_package(package), package)
        if names_downloads(package):
            if not (project and project.folders.get(package.name) == file.parent):
                project = Project(file.absolute().parents[2])
            self._read_sections(project, package)

    def _read_sections(self, project: Project, package: Package) -> None:
        if package.name not in project or not project.folders[package.name].samefile(
            Path(package.file).parent
        ):
            message = "what its tool's section names can be checked only inside a project"
            self.unread.append(Problem(message, package.file))
            return
        from stackgen.importing.tool_sections import list_sections

        overrides: list[SourceRef] = []
        with suppress(InputError):  # Then the listing says what is wrong.
            overrides = refs_of_overrides(project, [package.name])
        known = set(map(_as_rendered, (*refs_of_package(package), *overrides)))
        listing = list_sections(project, package.name)
        self.unread += listing.unread
        self.refs += [ref for ref in map(_ref, listing.sources) if _as_rendered(ref) not in known]

    def _add_overrides(self, project: Project, names: Collection[str], every_site: bool) -> None:
        sites = project.site_files.values() if every_site else [project.site_file]
        for site in filter(None, sites):
            # Most sites override nothing, and then need be no more than YAML.
            text = repr(parse_document(read_bytes(site), str(site)))
            if not re.search("source|extends|include|parameters", text):
                continue
            own = Project(project.root, site)
            chosen = list(names)
            if not self._changed(own.site_layers):
                # An override takes from the recipe whatever it does not say itself.
                folders = {own.folders[name]: name for name in own.own if name in names}
                chosen = [folders[folder] for folder in self._changed(folders)]
            if chosen:
                self._take(partial(VerifySelection._read_site, names=chosen), site, project.root)

    def _read_site(self, site: Path, root: Path, names: Collection[str]) -> None:
        own = Project(root, site)
        self.packages |= {ref: own[ref.package] for ref in refs_of_overrides(own, names)}
        builds = [each for each in own.site.builds if names_downloads(None, [each])]
        for name in sorted({each.spec.name for each in builds}.intersection(names)):
            self._read_sections(own, own[name])

    def _add_tool_files(self, paths: Iterable[Path]) -> None:
        from stackgen.importing import find_files

        for file in self._changed(find_files(paths)):
            self._take(VerifySelection._read_tool_file, file)

    def _read_tool_file(self, file: Path) -> None:
        from stackgen.importing import list_sources

        listing = list_sources([file], self.variables)
        self.unreadable += listing.errors
        self.unread += listing.unread
        self.refs += map(_ref, listing.sources)


def _as_rendered(ref: SourceRef) -> tuple[str, str]:
    """What is the same for a recipe's source and for that source in either tool's file."""
    url = ref.url.partition("#")[0].rstrip("/").removesuffix(".git")
    return url, "" if ref.pin.startswith("origin/") else ref.pin


def _ref(source: "ListedSource") -> SourceRef:
    return replace(
        SourceRef.of(source.origin, source.package, source.version),
        alternatives=tuple(each for each in source.checksums if each[1] != source.origin.sha256),
        role="extra" if source.kind in ("extension", "resource") else source.kind,
        file=str(source.file),
        line=source.line,
    )


def _is_path(target: str, project: Project) -> bool:
    """A name of the project's own wins over a path, and a path over a shipped recipe."""
    if target in project.own and project.root != shipped():
        return False
    looks_like_one = "/" in target or target.endswith((".eb", ".py", ".yaml"))
    return Path(target).exists() or (looks_like_one and target not in project)


def _tool_files_in(folder: Path) -> list[Path]:
    """The easyconfigs and Spack packages beside some recipes, but none that a program put there."""
    from stackgen.importing import find_files
    from stackgen.render.output import MANIFEST

    def is_generated(file: Path) -> bool:
        markers = (MANIFEST, "pyvenv.cfg", "stackgen-tree.json")
        inside = (each for each in file.parents if folder in each.parents)
        return any((each / marker).exists() for each in inside for marker in markers)

    if not any(next(folder.rglob(pattern), None) for pattern in ("*.eb", "package.py")):
        return []
    try:
        return [file for file in find_files([folder]) if not is_generated(file)]
    except InputError as error:
        if error.problems[0].file == str(folder):  # All that it has are in hidden folders.
            return []
        raise


def _recipes_at(path: Path) -> list[Path]:
    """The recipes that a path stands for, as a recipe, its folder, `recipes/` or a project."""
    if path.name == RECIPE_FILE:
        return [path]
    for pattern in (RECIPE_FILE, f"*/{RECIPE_FILE}", f"recipes/*/{RECIPE_FILE}"):
        if found := sorted(path.glob(pattern)):
            return found
    return []
