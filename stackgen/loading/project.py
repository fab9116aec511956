"""A project: a folder with its own `recipes/` and `site/`, over those that stackgen ships."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from stackgen.errors import InputError, Problem, suggest
from stackgen.loading.contents import is_dead_link, is_yaml, names_in, yaml_files
from stackgen.loading.document import parse_document, read_bytes
from stackgen.loading.folder import RECIPE_FILE, load_package
from stackgen.loading.layers import SiteLayers
from stackgen.loading.locate import locate
from stackgen.loading.validation import parse_site
from stackgen.model.build import Build, Stack
from stackgen.model.fields import Tool
from stackgen.model.package import Package
from stackgen.model.site import BuildRequest, Site
from stackgen.model.spec import Spec, package_key
from stackgen.paths import shipped
from stackgen.resolve import Matrix, resolve_matrix
from stackgen.resolve.collections import Collection, Packages
from stackgen.resolve.matrix import PartlyResolvedError, choose_partitions
from stackgen.resolve.resolver import Resolver

_LIKE_A_PROJECTS_OWN = frozenset(
    ("cccl", "clblast", "cudpp", "hipcub", "kokkos", "rocprim", "rocrand", "rocthrust")
)
"""Projects rely on these shipped recipes being chosen as their own are. All others are fallbacks,
so that shipping one more changes no project."""


OpenCollection = Callable[[Tool, Path], Collection]
"""It takes a tool and a project's folder."""


class Project(Packages):
    """Every package that can be named, by name. Each file is read when it is first needed."""

    def __init__(
        self, root: Path, site: str | Path | None = None, opener: OpenCollection | None = None
    ) -> None:
        self._opener, self._collections = opener, dict[Tool, Collection]()
        self.root = root
        """The project's folder; outside a project, the folder that stackgen ships."""
        self._site = site
        own = self._own = _recipe_folders(root)
        self.own = tuple(own)
        """The names of the project's own recipes, which commands take where none is named."""
        self.folders = {**_recipe_folders(shipped()), **own}
        """Each recipe's folder, by name."""
        is_shipped = bool(own) and root.samefile(shipped())
        self.fallbacks = self.folders.keys() - _LIKE_A_PROJECTS_OWN - {*(() if is_shipped else own)}
        """The shipped recipes that serve only where they are asked for, or nothing else can."""
        self.loaded: dict[str, Package] = {}
        """The packages that have been read so far."""
        self._files_of_builds: dict[str, set[str]] = {}

    def __getitem__(self, name: str) -> Package:
        if name not in self.loaded:
            package = load_package(self.folders[name], sorted(self._files_of_builds.get(name, ())))
            if (is_fallback := name in self.fallbacks) or name not in self._own:
                package = replace(package, is_fallback=is_fallback, is_shipped=True)
            self.loaded[name] = package
        return self.loaded[name]

    def __contains__(self, name: object) -> bool:
        return name in self.folders

    def __iter__(self) -> Iterator[str]:
        return iter(self.folders)

    def __len__(self) -> int:
        return len(self.folders)

    def collection(self, tool: Tool) -> Collection:
        if not self._opener:
            raise InputError(
                "a site with `collection` entries needs a project from `stackgen.load`"
            )
        if tool not in self._collections:
            self._collections[tool] = self._opener(tool, self.root)
        return self._collections[tool]

    @cached_property
    def collected(self) -> set[str]:
        """The names of the site's collection entries and adopted software, and what they need."""
        if not self.site_file or not any(each.tool for each in self.site.builds):
            return set()
        own = (Resolver(self.site, name, self, "").members for name in self.partitions())
        names = {taken.collected.package.name for each in own for taken in each.all}
        return names | {each.spec.name for each in self.site.builds if each.tool}

    @cached_property
    def site_files(self) -> dict[str, Path]:
        """The project's own sites, by name."""
        return _site_files(self.root)

    @cached_property
    def site_file(self) -> Path | None:
        """The chosen site's file; nothing for a project that has recipes alone."""
        sites = self.site_files
        if self._site is None:
            if "default" in sites or len(sites) < 2:
                return sites.get("default") or next(iter(sites.values()), None)
            remedy = f"pick one with --site: {', '.join(sites)}"
            raise InputError(Problem("there are several sites and no default.yaml", remedy=remedy))
        sites = {**_site_files(shipped()), **sites}
        if isinstance(self._site, str) and self._site in sites:
            return sites[self._site]
        for file in (Path(self._site), self.root / self._site, self.root / "site" / self._site):
            if file.is_file():
                return file
        remedy = suggest(str(self._site), sites)
        raise InputError(Problem(f'no site or file named "{self._site}"', remedy=remedy))

    @cached_property
    def site(self) -> Site:
        """The chosen site. With none, the shipped default asked to build the project's recipes."""
        file = self.site_file or shipped() / "site" / "default.yaml"
        site = parse_site(read_bytes(file), str(file))
        if site.modules.layout.endswith(".py"):
            modules = site.modules.with_scheme(self._naming_scheme(site.modules.layout, file))
            site = site.model_copy(update={"modules": modules})
        if self.site_file:
            return site
        return Site.model_validate({**dict(site), "builds": self.own})

    @cached_property
    def site_layers(self) -> list[Path]:
        """The chosen site's file, after the files that it extends and includes."""
        if not (file := self.site_file):
            return []
        if not (self.site.extends or self.site.include):
            return [file]
        document = parse_document(read_bytes(file), str(file))
        return [Path(layer.file) for layer in SiteLayers(document, str(file)).files]

    def names(self, names: Iterable[str] = ()) -> list[str]:
        """The recipes that `names` mean, whatever their case; the project's own for no names.

        A recipe's folder or file stands for its name, as a shell completes it.
        """
        keys = {package_key(_recipe_folder(name) or name): name for name in names}
        problems = [_no_recipe(name, key, self) for key, name in keys.items() if key not in self]
        if problems:
            raise InputError(*problems)
        return list(keys or self.own)

    def build_names(self, names: Iterable[str]) -> list[str]:
        """As `names`, where a name may also be that of a collection entry or adopted software."""
        keys = {name: package_key(_recipe_folder(name) or name) for name in names}
        if any(key not in self.folders for key in keys.values()):
            files = {each.collection: each.spec.name for each in self.site.builds}
            keys = {name: files.get(name, key) for name, key in keys.items()}
            known = {*self.folders, *self.collected}
            if unknown := {name: key for name, key in keys.items() if key not in known}:
                raise InputError(*(_no_recipe(*each, known) for each in unknown.items()))
        return list(dict.fromkeys(keys.values()))

    def is_foreign_path(self, argument: str) -> bool:
        """Whether a command's argument is a path to something that is not a recipe."""
        if _recipe_folder(argument) or (argument in self.own and self.root != shipped()):
            return False
        return Path(argument).exists() or "/" in argument or argument.endswith((".eb", ".py"))

    def select(self, names: Iterable[str] = ()) -> list[Package]:
        """The packages of `names()`, with no site. The problems of all are reported at once."""
        chosen = self.names(names)
        problems: list[Problem] = []
        for name in chosen:
            try:
                self[name]
            except InputError as error:
                problems += error.problems
        if problems:
            raise InputError(*problems)
        return [self[name] for name in chosen]

    def partitions(self, names: Iterable[str] = ()) -> list[str]:
        """The partitions that `names` pick, or all. A site without any has one with no name."""
        return choose_partitions(self.site, names)

    def resolve(
        self, names: Iterable[str] = (), *, also: Iterable[str] = (), partition: str = ""
    ) -> Stack:
        """The site's builds, or those of `names`, with all that they need.

        A named recipe that the site does not list gets its default build. Those in `also` are
        taken with only the builds that the site lists. Where the site has several partitions and
        none is named, this is an overview with each module once; install from `matrix()`.
        """
        return self.matrix(names, also=also, partitions=[partition]).overview

    def matrix(
        self, names: Iterable[str] = (), *, also: Iterable[str] = (), partitions: Iterable[str] = ()
    ) -> Matrix:
        """As `resolve()`, with one stack for each of `partitions`, or for all of the site's."""
        named = self.build_names(names) or None
        chosen = [name for name in named if name in self] if named else list(self.own)
        chosen += self.names(also) if named and (also := list(also)) else ()
        problems: list[Problem] = []
        for read in (lambda: self.site, lambda: chosen and self.select(chosen)):
            try:
                read()
            except InputError as error:
                problems += error.problems
        if problems:
            raise InputError(*problems)
        self.use_site(self.site)
        site_file = str(self.site_file or "")
        try:
            return resolve_matrix(
                self.site, self, named, partitions=partitions, also=chosen, site_file=site_file
            )
        except PartlyResolvedError as error:
            raise PartlyResolvedError(error.rest, *locate(error.problems)) from None
        except InputError as error:
            raise InputError(*locate(error.problems)) from None

    def builds(self, spec: str) -> list[Build]:
        """The site's builds of a package; for a spec that says more, the build it would be."""
        name, matrix = self.matrix_of(spec)
        return [build for build in matrix.builds if build.name == name]

    def matrix_of(self, spec: str, partitions: Iterable[str] = ()) -> tuple[str, Matrix]:
        """The package that `spec` names, and a matrix that holds what `builds()` gives."""
        if spec.endswith(".eb"):
            [spec] = self.build_names([spec])
        try:
            parsed = Spec.parse(spec)
        except ValueError as error:
            raise InputError(str(error)) from None
        if not parsed.name:
            raise InputError("a spec starts with a package's name, as in zlib@1.3")
        [name] = self.build_names([parsed.name])
        if parsed == Spec(name):
            return name, self.matrix([name], partitions=partitions)
        self.names([name])
        others = [request for request in self.site.builds if request.spec.name != name]
        site = self.site.model_copy(update={"builds": (*others, BuildRequest(spec=parsed))})
        try:
            return name, resolve_matrix(site, self, [name], partitions=partitions)
        except InputError as error:
            raise InputError(*locate(error.problems)) from None

    def use_site(self, site: Site) -> None:
        """Take `site` as the chosen one. The files that its builds name join their packages."""
        self.site = site
        for request in site.builds:
            if request.easybuild.files:
                self._files_of_builds.setdefault(request.spec.name, set()).update(
                    request.easybuild.files
                )
        for name, files in self._files_of_builds.items():
            if name in self.loaded and not files <= self.loaded[name].files.keys():
                del self.loaded[name]
                self[name]

    def with_packages(self, packages: Mapping[str, Package]) -> "Project":
        """The same project, with these in place of what its folders have."""
        other = copy(self)
        other.loaded = {**self.loaded, **packages}
        return other

    def _naming_scheme(self, name: str, site_file: Path) -> str:
        try:
            return read_bytes(self.root / name).decode()
        except (InputError, UnicodeDecodeError) as error:
            reason = error.problems[0].message if isinstance(error, InputError) else "is not UTF-8"
            remedy = "give the path of a Python file, from the project's folder"
            problem = Problem(f'"{name}": {reason}', str(site_file), ("modules", "layout"), remedy)
            raise InputError(*locate([problem])) from None


def project_root(project: str | Path | None) -> Path:
    """`project`, else the current folder if it is one, else what stackgen ships."""
    root = Path(project or ".")
    if not any(part.is_dir() or is_dead_link(part) for part in (root / "recipes", root / "site")):
        if project is not None:
            remedy = "a project is a folder with recipes/ or site/; `stackgen init` starts one"
            raise InputError(Problem(f'"{root}" is not a project', remedy=remedy))
        root = shipped()
    return root


def _no_recipe(name: str, key: str, known: Iterable[str]) -> Problem:
    return Problem(f'no recipe named "{name}"', remedy=suggest(key, known))


def _recipe_folder(argument: str) -> str:
    """The folder's name, where `argument` is the path of a recipe or of its folder."""
    if "/" not in argument:
        return ""
    folder = Path(argument.removesuffix(RECIPE_FILE))
    return folder.resolve().name if (folder / RECIPE_FILE).is_file() else ""


def _recipe_folders(root: Path) -> dict[str, Path]:
    recipes = root / "recipes"
    folders: dict[str, Path] = {}
    problems = []
    for name in names_in(recipes):
        path = recipes / name
        if os.path.lexists(f"{path}/{RECIPE_FILE}"):
            if (twin := folders.setdefault(package_key(name), path)) != path:
                problems.append(Problem(f'names the same package as "{twin}"', str(path)))
        elif strays := [path] if is_yaml(name) else yaml_files(path):
            if path / RECIPE_FILE in strays:  # The folder can be listed, but not entered.
                read_bytes(path / RECIPE_FILE)
            remedy = f"a recipe is recipes/NAME/{RECIPE_FILE}; move or rename it"
            problems.append(Problem("this file is not read", str(strays[0]), line=1, remedy=remedy))
    if problems:
        raise InputError(*problems)
    return folders


def _site_files(root: Path) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for file in yaml_files(root / "site"):
        if (twin := files.setdefault(file.stem, file)) != file:
            remedy = "keep one of the two"
            raise InputError(Problem(f'names the same site as "{twin}"', str(file), remedy=remedy))
    return files
