"""What one easyconfig depends on: what it lists, and what it takes for granted."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from stackgen.model.gpu import Platform
from stackgen.model.spec import package_key
from stackgen.tools.easybuild.importing import dependencies
from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.known import KnownSoftware
from stackgen.tools.easybuild.importing.lookup import public_files
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.render.parameters import CUDA_PLUGINS
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.report import ImportNote

_SIGNS = {
    "mpi": re.compile(r"MPI(?!L)|(?<![a-z])mpi(?!l)"),
    "blas": re.compile(r"BLAS(?!T)|(?<![a-z])c?blas(?!t)|LAPACK|lapack"),
    "lapack": re.compile("LAPACK|lapack"),
    "scalapack": re.compile("(?i)scalapack|blacs"),
    "fftw-api": re.compile("(?i)fftw|LIBFFT"),
}
"""How a file shows that it uses one of its toolchain's libraries."""
_OF_TOOLCHAINS = {"OPENMPI": "mpi", "MPICH": "mpi", "SCALAPACK": "scalapack", "FFTW": "fftw-api"}
_OF_THE_OS = {
    "ibverbs": "rdma-core",
    "openssl-dev": "openssl",
    "libssl-dev": "openssl",
    "ncurses-dev": "ncurses",
    "libevent-dev": "libevent",
    "pam-dev": "linux-pam",
    "zlib-dev": "zlib",
}
_WITH_PYTHON = ("py-wheel", "py-packaging", "py-flit-core", "py-setuptools-scm")
"""The build back ends in EasyBuild's module of Python."""
_BELOW_THOSE = (*_WITH_PYTHON, "py-setuptools", "py-pip", "py-tomli", "py-typing-extensions")


class DependencyCollector:
    """The dependencies grow as the file's commands are found to use more."""

    def __init__(self, config: Easyconfig, known: KnownSoftware) -> None:
        self._config, self._known = config, known
        self._own = {package_key(config.name), *known.names.packages.get(config.name, ())[:1]}
        self._build_only: dict[str, bool] = {}
        self._roots: dict[str, str] = {}
        self._with_cuda: set[str] = set()
        self.unknown: set[str] = set()
        """The names that Spack has no package for."""
        self.implied: set[str] = set()
        """The names that the file may use, though it does not say so."""
        self.spelled: set[Platform] = set()
        """The platforms whose architectures the file's commands use."""
        self._has_python_packages = False
        self.obstacles: list[ImportNote] = []
        self.toolchain: str = config.parameters["toolchain"]["name"]
        self._libraries = known.names.toolchains.get(self.toolchain, ())
        if self.toolchain not in known.names.toolchains:
            reason = f"what {self.toolchain} brings is not known; add it with --names"
            self._block("toolchain", reason)
        for key, software in dependencies.named(config):
            if software is None or not package_key(software):
                self._block(key, f"{key}: one is an external module, or differs by architecture")
            elif not dependencies.comes_with_compiler(key, software):
                self._add_listed(key, software)
        if config.templates.get("pymajver") == "2":
            self._block("dependencies", "it needs Python 2, which Spack no longer has")

    def _block(self, parameter: str, reason: str) -> None:
        self.obstacles.append(self._config.note(parameter, reason))

    def _add_listed(self, key: str, software: str) -> None:
        counterpart = self._known.counterpart(software)
        if counterpart.obstacle:
            self.unknown.update(counterpart.names)
            self._block(key, counterpart.obstacle)
        if len(counterpart.names) == 1:
            if counterpart.names[0] in self._own:
                self._block(key, "it depends on another version of itself")
                return
            self._roots[dependencies.environment_name(software)] = counterpart.names[0]
        if software in CUDA_PLUGINS:
            # A recipe of the plugin itself has no such variant.
            self._with_cuda.update(set(counterpart.names) - {package_key(software)})
        for name in counterpart.names:
            self._add(name, key == "builddependencies")

    def _add(self, name: str, build_only: bool = False) -> None:
        if name not in self._own:
            self._build_only[name] = build_only and self._build_only.get(name, True)

    def _add_if_supplied(self, name: str, build_only: bool = False) -> None:
        """A guess must not keep a rebased build from a site that can do without."""
        if not self._known.rebase or self._known.supply.has(name):
            self._add(name, build_only)

    def has(self, name: str) -> bool:
        return name in self._build_only

    def library(self, name: str) -> str:
        """`name`, which the toolchain must bring."""
        if name not in self._libraries and not self.has(name):
            raise UnknownError(f"it uses {name}, which the toolchain {self.toolchain} lacks")
        self._add(name)
        return name

    def brings(self, name: str) -> bool:
        return name in self._libraries

    def root(self, ending: str) -> str:
        """The dependency whose prefix is in `$EBROOT` + `ending`. It may be an indirect one."""
        if ending in self._roots:
            return self._roots[ending]
        if _OF_TOOLCHAINS.get(ending) in self._libraries:
            return self.library(_OF_TOOLCHAINS[ending])
        software = self._known.software_of(ending)
        names = self._known.counterpart(software).names if software else ()
        is_compiler = ending in ("GCC", "GCCCORE", "BINUTILS")
        if len(names) != 1 or names[0] in self._own or is_compiler:
            raise UnknownError(f"only EasyBuild knows $EBROOT{ending}")
        self._add_listed("dependencies", software)
        return names[0]

    def add_from_the_os(self, listed: Any) -> bool:
        """Add the libraries behind `osdependencies`. False if one of them is not known."""
        found = [
            next((name for word, name in _OF_THE_OS.items() if word in str(entry)), "")
            for entry in as_list(listed)
        ]
        for name in found if all(found) else ():
            self._add(name)
        return all(found)

    def add_what_python_holds(self) -> None:
        """Add the packages in EasyBuild's module of Python, which no easyconfig lists."""
        own = {*self._own, f"py-{package_key(self._config.name)}"}
        if self._has_python_packages or not own.isdisjoint(_BELOW_THOSE):
            return
        self._has_python_packages = True
        bundle = self._known.names.packages.get("Python-bundle-PyPI", ())
        # Until 3.11 the module also held what then became that bundle.
        if self._is_older("py", (3, 11)) and own.isdisjoint(bundle):
            for name in (name for name in (*bundle, "py-cython") if not self.has(name)):
                self.implied.add(name)
                self._add_if_supplied(name)
        for name in _WITH_PYTHON:
            self._add_if_supplied(name, build_only=True)

    def check_what_r_and_perl_hold(self, systems: Collection[str]) -> None:
        """Their modules hold up to a thousand packages, of which Spack has only some."""
        for title, is_affected in (
            ("R", "r" in systems),
            ("Perl", "perl" in systems and self._is_older("perl", (5, 36, 1))),
        ):
            if is_affected:
                reason = (
                    f"it may need packages that EasyBuild's {title} holds, and does not list them"
                )
                self._block("dependencies", reason)

    def _is_older(self, template: str, limit: tuple[int, ...]) -> bool:
        numbers = re.findall(r"\d{1,9}", self._config.templates.get(f"{template}ver", ""))
        return bool(numbers) and tuple(map(int, numbers)) < limit

    def add_toolchain_libraries(self, settings: str, searches: bool) -> None:
        """Add those that `settings` speak of.

        A build that `searches` for libraries may also find one unasked. It is taken to, where
        all of EasyBuild's own easyconfigs of this software have a toolchain with that library.
        """
        if not self._libraries:
            return
        if "flexiblas" in settings and self.brings("blas"):
            self._add_listed("dependencies", "FlexiBLAS")
        usual = _public_toolchains(self._config.name) if searches else frozenset()
        brought = [self._known.names.toolchains.get(each, ()) for each in usual]
        for name in self._libraries:
            if name not in _SIGNS or _SIGNS[name].search(settings):
                self._add(name)
            elif brought and all(name in libraries for libraries in brought):
                self._add_if_supplied(name)

    def at_run_time(self) -> list[str]:
        """What the file is known to need once it is installed."""
        needed = (name for name, build_only in self._build_only.items() if not build_only)
        return sorted(set(needed) - self.implied)

    def entries(self) -> list[Any]:
        """For the recipe's `dependencies`."""
        return [
            dependencies.recipe_entry(f"{name} +cuda" if name in self._with_cuda else name, only)
            for name, only in self._build_only.items()
        ]


@lru_cache(maxsize=8)
def _public_toolchains(software: str) -> frozenset[str]:
    """The toolchains in the names of EasyBuild's own files: `foss` in `zlib-1.3-foss-2025b.eb`."""
    names = (file.stem.removeprefix(f"{software}-") for file in public_files(software))
    found = (re.search(r"-([A-Za-z]+(?:-compilers)?)-\d", name) for name in names)
    return frozenset(each[1] if each else "system" for each in found)
