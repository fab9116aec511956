"""The easyconfigs that a site's `collection` entries name."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from stackgen.errors import InputError, Problem, UnavailableError
from stackgen.model.collected import CollectedBuild, unsolved
from stackgen.model.site import Site
from stackgen.model.toolchains import with_subtoolchains
from stackgen.model.tools import Toolchain
from stackgen.resolve.collections import Collection
from stackgen.tools.easybuild.collection.reading import described, module_of, read, toolchain_of
from stackgen.tools.easybuild.collection.robot import RobotPath
from stackgen.tools.easybuild.importing.naming import versions_of
from stackgen.tools.easybuild.importing.tables import tables


class Easyconfigs(Collection):
    """Each file is read once, and none is run."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._robots: dict[object, RobotPath] = {}
        self._read: dict[tuple[object, Path], CollectedBuild] = {}

    def entries(
        self, texts: Sequence[str], site: Site
    ) -> Mapping[str, CollectedBuild | InputError]:
        if not _is_installed():
            return {text: unsolved("easybuild", text) for text in texts}
        found: dict[str, CollectedBuild | InputError] = {}
        for text in texts:
            try:
                found[text] = self._entry(text, site)
            except InputError as error:
                found[text] = error
        return found

    def find(self, address: str, site: Site) -> CollectedBuild | None:
        if not (_is_installed() and (file := self._robot(site).file_of(address))):
            return None
        found = self._described(file, site)
        if found.address != address:
            message = f"it has the file name of {address}, and makes {found.address}"
            raise InputError(Problem(message, str(file), remedy="rename it"))
        return found

    def successor(
        self, module: str, toolchain: Toolchain, old: Toolchain, site: Site
    ) -> str | None:
        software, _, rest = module.partition("/")
        wanted = _kind(rest.partition(old.label)[2]) if old.label else ""
        files = self._robot(site).files_of(software)
        for each in with_subtoolchains(toolchain):
            configs = (
                read(f, site.pass_env) for f in files if f"-{each.name}-{each.version}" in f.name
            )
            fitting = {
                config.version: config.path.name
                for config in configs
                if (config.name, toolchain_of(config)) == (software, each)
                and _kind(config.get("versionsuffix", "")) == wanted
                and self._robot(site).file_of(module_of(config))
            }
            if fitting:
                return fitting[max(fitting, key=versions_of(fitting).__getitem__)]
        return None

    def _entry(self, text: str, site: Site) -> CollectedBuild:
        robot = self._robot(site)
        if file := robot.file_named(text):
            return self._described(file, site)
        nearest = robot.nearest(text)
        remedy = "add its folder to the site's `easybuild.robot_paths`"
        remedy = f"the nearest are {', '.join(nearest)}" if nearest else remedy
        message = f'EasyBuild\'s collection has no "{text}"'
        raise InputError(Problem(message, remedy=remedy, culprit=text))

    def _described(self, file: Path, site: Site) -> CollectedBuild:
        if (key := (_settings(site), file)) not in self._read:
            self._read[key] = described(read(file, site.pass_env), self._robot(site))
        return self._read[key]

    def _robot(self, site: Site) -> RobotPath:
        if (key := _settings(site)) not in self._robots:
            self._robots[key] = RobotPath.of(site, self._root)
        return self._robots[key]


def _settings(site: Site) -> object:
    deploy = site.deploy
    return site.easybuild.robot_paths, deploy.easybuild_options, deploy.tool_config, site.pass_env


def _kind(suffix: str) -> str:
    """A suffix without the versions in it, as `-CUDA` is of `-CUDA-12.9.1`."""
    return re.sub(r"-\d[^-]*", "", suffix)


def _is_installed() -> bool:
    try:
        return bool(tables())
    except UnavailableError:
        return False
