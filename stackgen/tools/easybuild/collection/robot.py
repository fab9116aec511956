"""Where EasyBuild's robot looks for easyconfigs on one site, and which dependencies it skips."""

import fnmatch
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from stackgen.errors import InputError, Problem
from stackgen.model.site import Site
from stackgen.support.files import list_folder
from stackgen.tools.easybuild.configuration import settings_of
from stackgen.tools.easybuild.importing.lookup import letter_of
from stackgen.tools.easybuild.importing.tables import tables

_DEFAULT_PATHS = ("", "%(DEFAULT_ROBOT_PATHS)s")
_NEAREST = 3


@dataclass(frozen=True)
class RobotPath:
    own_paths: tuple[Path, ...]
    """The site's `robot_paths`."""
    settings: Mapping[str, str]

    @classmethod
    def of(cls, site: Site, root: Path) -> "RobotPath":
        variables = dict(os.environ) if site.deploy.tool_config else {}
        settings = settings_of(site.deploy.easybuild_options, variables, site.deploy.tool_config)
        paths = tuple(Path(os.path.abspath(root / each)) for each in site.easybuild.robot_paths)
        if missing := [each for each in paths if not each.is_dir()]:
            raise InputError(f"{missing[0]}, one of the site's `robot_paths`, is not a folder")
        return cls(paths, settings)

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        first = (each for each in self.settings.get("robot", "").split(":") if "/" in each)
        found = [*self.own_paths, *map(Path, first)]
        for each in self.settings.get("robot-paths", "").split(":"):
            found += tables().collections if each.strip() in _DEFAULT_PATHS else [Path(each)]
        return tuple(dict.fromkeys(found))

    def is_on(self, option: str) -> bool:
        return self.settings.get(option, "0").lower() in ("", "1", "true", "yes", "on")

    def listed(self, option: str) -> list[str]:
        return [each.strip() for each in self.settings.get(option, "").split(",") if each.strip()]

    def is_filtered(self, name: str, version: str) -> bool:
        for each in self.listed("filter-deps"):
            own, _, versions = each.partition("=")
            if own == name and ":" in versions:
                remedy = "name the versions one by one"
                raise InputError(Problem(f"filter-deps has a range, {each}", remedy=remedy))
            if own == name and versions in ("", version):
                return True
        return False

    def folders(self, software: str) -> Iterator[Path]:
        for top in self.paths:
            yield from (top / software, top / letter_of(software) / software, top)

    def file_of(self, module: str) -> Path | None:
        software, _, version = module.partition("/")
        files = (each / f"{software}-{version}.eb" for each in self.folders(software))
        return next(filter(os.path.isfile, files), None) if version else None

    def completed(self, module: str) -> str:
        """A template that only an external module fills, as the one file that fits has it."""
        if "%(" not in module:
            return module
        software, _, version = module.partition("/")
        pattern = re.sub(r"%\(\w+\)s", "*", f"{software}-{version}.eb")
        fitting = fnmatch.filter((each.name for each in self.files_of(software)), pattern)
        if len(fitting) != 1:
            return module
        return f"{software}/{fitting[0].removeprefix(f'{software}-').removesuffix('.eb')}"

    def file_named(self, name: str) -> Path | None:
        """As for a name on eb's command line, which may lie anywhere below the path."""
        for top in self.paths:
            usual = (f / name for s in _possible_names(name) for f in _below(top, s))
            anywhere = () if top in tables().collections else self._files_below(top).get(name, ())
            if found := next(filter(os.path.isfile, (*usual, *anywhere)), None):
                return found
        return None

    def files_of(self, software: str) -> list[Path]:
        """One for each file name."""
        found: dict[str, Path] = {}
        for folder in filter(os.path.isdir, self.folders(software)):
            for name in list_folder(folder):
                if name.startswith(f"{software}-") and name.endswith(".eb"):
                    found.setdefault(name, folder / name)
        return list(found.values())

    def nearest(self, name: str) -> list[str]:
        folders = (top / letter_of(name) for top in self.paths)
        known = {
            each.lower(): each for f in filter(os.path.isdir, folders) for each in list_folder(f)
        }
        guesses = [each.lower() for each in (*_possible_names(name), name.removesuffix(".eb"))]
        close = {known[each] for guess in guesses for each in get_close_matches(guess, known, 2)}
        names = {
            file.name for each in (*close, *_possible_names(name)) for file in self.files_of(each)
        }
        lower = {each.lower(): each for each in names}
        return [lower[each] for each in get_close_matches(name.lower(), lower, _NEAREST, 0.3)]

    def _files_below(self, top: Path) -> dict[str, list[Path]]:
        if top not in self._indexes:
            self._indexes[top] = {}
            for file in sorted(top.rglob("*.eb")):
                if "__archive__" not in file.parts:
                    self._indexes[top].setdefault(file.name, []).append(file)
        return self._indexes[top]

    @cached_property
    def _indexes(self) -> dict[Path, dict[str, list[Path]]]:
        return {}


def _possible_names(file: str) -> list[str]:
    """The software's name may hold dashes too."""
    words = file.split("-")
    return ["-".join(words[:count]) for count in range(1, len(words))]


def _below(top: Path, software: str) -> tuple[Path, ...]:
    return top / software, top / letter_of(software) / software, top
