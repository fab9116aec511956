"""The sources that `verify`'s arguments stand for: recipes, sites, and the two tools' own files."""

from collections.abc import Iterable, Sequence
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
        recipes = [project.folders[name] / RECIPE_FILE for name in names]
        others = []
        for path in map(Path, paths):
            if found := _recipes_at(path):
                recipes += found
            else:
                others.append(path)
        self._add_recipes(recipes)
        if names:
            sites = project.site_files.values() if every_site else [project.site_file]
            self._add_overrides(project, filter(None, sites), set(names))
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

    def _add_overrides(self, project: Project, sites: Iterable[Path], names: set[str]) -> None:
        # Most sites override nothing, and then need not even be valid.
        for site in self._changed(site for site in sites if b"source" in site.read_bytes()):
            for ref in refs_of_overrides(Project(project.root, site), names):
                self.packages[ref] = project[ref.package]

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


def _recipes_at(path: Path) -> list[Path]:
    """The recipes that a path stands for, as a recipe, its folder, `recipes/` or a project."""
    if path.name == RECIPE_FILE:
        return [path]
    for pattern in (RECIPE_FILE, f"*/{RECIPE_FILE}", f"recipes/*/{RECIPE_FILE}"):
        if found := sorted(path.glob(pattern)):
            return found
    return []
