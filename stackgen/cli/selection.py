"""The sources that `verify`'s arguments stand for: recipes, sites, and the two tools' own files."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from stackgen.errors import InputError, Problem
from stackgen.loading import RECIPE_FILE, Project, load_package
from stackgen.model.package import Package
from stackgen.paths import shipped
from stackgen.sources import SourceRef, changed_since, refs_of_overrides, refs_of_package


@dataclass
class Selection:
    """What to verify. With a git `revision`, only files that have changed since count."""

    revision: str | None = None
    refs: list[SourceRef] = field(default_factory=list)
    packages: dict[SourceRef, Package] = field(default_factory=dict)
    """The package of each source that a recipe or a site names."""
    unreadable: list[Problem] = field(default_factory=list)
    """Easyconfigs and Spack packages, where one of thousands does not stop the rest."""
    warnings: list[Problem] = field(default_factory=list)

    def add(self, targets: Sequence[str], project: Project, every_site: bool) -> None:
        """Add names and paths; with none, the project's own recipes."""
        paths = [target for target in targets if _is_path(target, project)]
        names = [target for target in targets if target not in paths]
        names = project.names(names) if names or not targets else []
        self._add_recipes(project.folders[name] / RECIPE_FILE for name in names)
        if names:
            self._add_overrides(project, names, every_site)
        others: list[Path] = []
        for path in map(Path, paths):
            recipes = _recipes_at(path)
            self._add_recipes(recipes)
            is_project = any((path / part).is_dir() for part in ("recipes", "site"))
            if is_project:
                is_chosen = project.root.samefile(path)
                own = project if is_chosen else Project(path)
                self._add_overrides(own, own, every_site or not is_chosen)
            others += _tool_files_in(path) if recipes or is_project else [path]
        if others:
            self._add_tool_files(others)
        self.refs = list(dict.fromkeys([*self.packages, *self.refs]))

    def _changed(self, files: Iterable[Path]) -> list[Path]:
        return list(files) if self.revision is None else changed_since(files, self.revision)

    def _add_recipes(self, files: Iterable[Path]) -> None:
        problems: list[Problem] = []
        # A bare `recipe.yaml` does not show the name of its folder, which also has its patches.
        for folder in self._changed(f.parent if f.parent.name else Path.cwd() for f in files):
            try:
                package = load_package(folder)
            except InputError as error:
                problems += error.problems
                continue
            self.packages |= dict.fromkeys(refs_of_package(package), package)
        if problems:
            raise InputError(*problems)

    def _add_overrides(self, project: Project, names: Collection[str], every_site: bool) -> None:
        sites = project.site_files.values() if every_site else [project.site_file]
        for site in filter(None, sites):
            # Most sites override nothing, and then need not even be valid. UTF-16 has NULs.
            if not re.search(rb"source|extends|include", site.read_bytes().replace(b"\0", b"")):
                continue
            own = Project(project.root, site)
            site_has_changed = self._changed(own.site_layers)
            for ref in refs_of_overrides(own, names):
                # An override takes from the recipe whatever it does not say itself.
                folder = own.folders[ref.package]
                if site_has_changed or (ref.package in own.own and self._changed([folder])):
                    self.packages[ref] = own[ref.package]

    def _add_tool_files(self, paths: Iterable[Path]) -> None:
        from stackgen.importing import find_files, list_sources

        listing = list_sources(self._changed(find_files(paths)))
        self.unreadable += listing.errors
        self.warnings += listing.warnings
        self.refs += [
            replace(
                SourceRef.of(each.origin, each.package, each.version),
                alternatives=tuple(c for c in each.checksums if c[1] != each.origin.sha256),
                role="extra" if each.kind in ("extension", "resource") else each.kind,
                file=str(each.file),
                line=each.line,
            )
            for each in listing.sources
        ]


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
