"""The user's own Spack, and what a container needs of it."""

import getpass
import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from stackgen.errors import UnavailableError
from stackgen.runtimes.command import Mount
from stackgen.runtimes.environment import variables
from stackgen.support.processes import ask
from stackgen.tools.spack import inquiry
from stackgen.tools.spack.render.shadowing import BUILTIN, ShadowedRepository
from stackgen.tools.spack.render.spelling import folder_name

INQUIRY = Path(inquiry.__file__)
# Not `opt`, with the user's installations, nor the rest of `etc`, which describes this machine.
_PROGRAM = ("bin", "lib", "share", "var/spack/repos", "etc/spack/defaults")
_LONGEST_SECONDS = 3600
_CONFIGURATION = re.compile(r"SPACK_(?!ENV|LOADED_)\w+")
_DECIDING = ("packages", "compilers", "toolchains", "concretizer", "config", "repos", "include")
_SOLVING = ("packages", "compilers", "concretizer", "upstreams")
# Spack 1 adds a mark and the API's version to a line of `repo list`, which has JSON only from 1.2.
_REPOSITORY = re.compile(r"^(?:\[\+\] )?([\w.]+) +(?:v[\d.]+ +)?(/.*)$", re.MULTILINE)
_VARIABLE = re.compile(r"\$\w+|\$\{\w+\}")
_ARCH_FLAGS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("architecture", "arch"), ()),
    **dict.fromkeys(("operating_system", "os"), ("--operating-system",)),
    "platform": ("--platform",),
    "target": ("--target",),
    "target_family": ("--target", "--family"),
}


@dataclass(frozen=True)
class SpackInstallation:
    """A Spack on this machine."""

    root: Path
    version: str

    @property
    def program(self) -> Path:
        return self.root / "bin" / "spack"

    @property
    def is_legacy(self) -> bool:
        return self.version.startswith("0.")

    def mounts(self) -> list[Mount]:
        return [Mount(self.root / part) for part in _PROGRAM if (self.root / part).exists()]

    def config_mounts(self) -> list[Mount]:
        folders = (self.root / "etc", Path("/etc/spack"), user_config())
        return [Mount(folder) for folder in folders if folder.is_dir()]

    def describe(self, *, local_config: bool = True) -> "SpackSetup":
        """Ask it. Spack 1.x clones its package repository now, if it never has.

        Without `local_config`, the user's and the system's files count only for the repositories.
        """
        found = answer(self.ask("python", str(INQUIRY), "itself"))
        repos = self.repositories()
        sections = _plain_keys(
            yaml.safe_load(self.ask("config", "get", local_config=local_config))
        )["spack"]
        tree = sections["config"].get("install_tree", {})
        root = tree if isinstance(tree, str) else tree.get("root", "$spack/opt/spack")
        return SpackSetup(
            repos,
            indexes=self._path(sections["config"].get("misc_cache", "$user_cache_path/cache")),
            install_tree=below_padding(self._path(root)),
            config=json.dumps([sections.get(name) for name in _SOLVING], default=str),
            python=found["python"],
            readers={
                name: readers
                for name, settings in sections["packages"].items()
                if (readers := settings.get("permissions", {}).get("read"))
            },
        )

    def repositories(self) -> dict[str, Path]:
        """By namespace."""
        repos = {name: Path(root) for name, root in _REPOSITORY.findall(self.ask("repo", "list"))}
        if BUILTIN not in repos:
            raise UnavailableError("Spack has no `builtin` repository; see `spack repo list`")
        return repos

    def as_repos(self, repos: Mapping[str, Path]) -> list[str] | dict[str, str]:
        """The section of its configuration that names them."""
        roots = {name: str(root) for name, root in repos.items()}
        return list(roots.values()) if self.is_legacy else roots

    def roots(self, specs: Sequence[str], plan: str) -> list[str]:
        """The hash that each spec has in a solved environment."""
        hashes: list[str] = answer(self.ask("python", str(INQUIRY), "roots", plan, *specs))
        return hashes

    def ask(self, *arguments: str, plan: str = "", local_config: bool = True) -> str:
        """Run it on this machine, in the environment `plan` or in none."""
        argv = (str(self.program), "--color=never", f"--env-dir={plan}" if plan else "--no-env")
        env = None if local_config else {**os.environ, "SPACK_DISABLE_LOCAL_CONFIG": "1"}
        works, output = ask(*argv, *arguments, timeout=_LONGEST_SECONDS, env=env)
        if not works:
            raise UnavailableError(f"{self.program} does not work:\n{output}")
        return output

    def _path(self, text: str) -> Path:
        """The folder that a path in Spack's configuration names. No command of Spack's tells."""
        values = {
            "spack": str(self.root),
            "spack_short_version": ".".join(self.version.split(".")[:2]),
            "tempdir": tempfile.gettempdir(),
            "user": getpass.getuser(),
            "user_cache_path": os.environ.get("SPACK_USER_CACHE_PATH") or "~/.spack",
        }

        def value(variable: re.Match[str]) -> str:
            name = variable[0].strip("${}").lower()
            if name in _ARCH_FLAGS:
                return self.ask("arch", *_ARCH_FLAGS[name])
            return values.get(name, variable[0])

        path = os.path.expanduser(os.path.expandvars(_VARIABLE.sub(value, text)))
        # A relative one starts at the folder of the file that has it.
        scopes = (self.root / "etc/spack", user_config(), Path("/etc/spack"))
        paths = [Path(os.path.normpath(scope / path)) for scope in scopes]
        return next(filter(os.path.isdir, paths), paths[0])


def _plain_keys(data: Any) -> Any:
    """Spack prints a key that overrides other scopes with its colon."""
    if not isinstance(data, dict):
        return data
    return {str(key).removesuffix(":"): _plain_keys(value) for key, value in data.items()}


def below_padding(tree: Path) -> Path:
    """With `padded_length`, the tree is at the end of a chain of placeholder folders."""
    while not os.path.isdir(tree / ".spack-db") and (padding := next(tree.glob("_*"), None)):
        tree = padding
    return tree


@dataclass(frozen=True)
class SpackSetup:
    """How a Spack is configured on this machine."""

    repos: dict[str, Path]
    indexes: Path
    install_tree: Path
    config: str
    python: str
    """The one that it runs on, whatever a build has on its PATH."""
    readers: dict[str, str]
    """Who may read each package, or `all`, where `permissions` say."""

    def having(self, package: str) -> list[ShadowedRepository]:
        """The repositories besides `builtin` that have a package of this name."""
        found = []
        for namespace, root in self.repos.items():
            is_legacy = "spack_repo" not in root.parts
            file = root / "packages" / folder_name(package, is_legacy) / "package.py"
            if namespace != BUILTIN and file.is_file():
                found.append(ShadowedRepository(namespace, is_legacy))
        return found

    def restricts(self, package: str) -> bool:
        return self.readers.get(package, self.readers.get("all", "world")) != "world"


def find_spack() -> SpackInstallation:
    """The Spack at `SPACK_ROOT`, or else the one on PATH."""
    if named := os.environ.get("SPACK_ROOT"):
        root = Path(named).resolve()
    elif program := shutil.which("spack"):
        root = Path(program).resolve().parent.parent
    else:
        raise UnavailableError("there is no Spack: put spack on PATH, or set SPACK_ROOT")
    file = root / "lib" / "spack" / "spack" / "__init__.py"
    text = file.read_text(encoding="utf-8") if file.is_file() else ""
    if not (version := re.search(r'^__version__ = "(.+)"', text, re.MULTILINE)):
        raise UnavailableError(f"{root} is not a Spack checkout; set SPACK_ROOT to one")
    return SpackInstallation(root, version[1])


def configuration() -> dict[str, str]:
    """The admin's variables that configure Spack, without what it has activated or loaded."""
    return variables(_CONFIGURATION)


def configuration_files() -> list[str]:
    """Those that decide what is built, and how."""
    scopes = [Path(os.environ.get("SPACK_SYSTEM_CONFIG_PATH") or "/etc/spack"), user_config()]
    with suppress(UnavailableError):
        own = find_spack().root / "etc" / "spack"
        scopes += [own, own / "site"]
    folders = (each for scope in scopes for each in (scope, scope / "linux"))
    paths = (os.path.abspath(each / f"{name}.yaml") for each in folders for name in _DECIDING)
    return list(filter(os.path.exists, paths))


def user_config() -> Path:
    named = os.environ.get("SPACK_USER_CONFIG_PATH")
    return Path(named or os.path.expanduser("~/.spack")).absolute()


def answer(output: str) -> Any:
    """What `inquiry.py` said."""
    return json.loads(output.rpartition(inquiry.MARKER)[2].partition("\n")[0])
