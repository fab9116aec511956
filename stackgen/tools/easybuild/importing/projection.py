"""What one easyconfig says in the recipe's terms, and what keeps Spack from building it."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from stackgen.model.gpu import EASYBUILD_PARAMETER, TOOLKIT
from stackgen.model.origin import Origin
from stackgen.model.versions import Version
from stackgen.systems import SYSTEMS
from stackgen.systems.script import MOST_COMPONENTS
from stackgen.tools.easybuild.importing import components, dependencies, installed
from stackgen.tools.easybuild.importing.components import BUNDLES, ImportedComponent
from stackgen.tools.easybuild.importing.conditions import BuildKind
from stackgen.tools.easybuild.importing.downloads import (
    DOWNLOADS,
    RECORDED_CHECKSUMS,
    Extension,
    as_list,
    extensions_of,
    own_entries,
)
from stackgen.tools.easybuild.importing.easyblocks import system_for_easyblock
from stackgen.tools.easybuild.importing.flags import flags_of
from stackgen.tools.easybuild.importing.known import KnownSoftware
from stackgen.tools.easybuild.importing.needs import DependencyCollector
from stackgen.tools.easybuild.importing.parameters import (
    OF_ANY_EASYBLOCK,
    ParameterError,
    PendingParameters,
    about,
)
from stackgen.tools.easybuild.importing.parts import ConvertedPart, convert_part
from stackgen.tools.easybuild.importing.patches import SiblingFiles
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.importing.steps import STEP_PARAMETERS, Section, StepWriter
from stackgen.tools.easybuild.importing.texts import FolderLayout, TextConverter
from stackgen.tools.importing.drafts import read_if_fits
from stackgen.tools.importing.report import ImportNote

_FORTRAN = re.compile(r"(?i:fortran)|\b(FC|F77|F90|FC?FLAGS|MPIF\w+)\b|\.mod\b")
_OF_INTEL = re.compile(r"\b(?:mpi)?(?:ifort|ifx|icc|icpc|icp?x)\b|(?i:mkl)|-xHost|-qopenmp")
_NO_TRACE = ("test_suite", "parallel", "imports")
_ONLY_WARNINGS = re.compile(r"\['( ?(-W[\w=-]+|-std=(gnu|c)\d\d))+'\]")
_NOT_SETTINGS = (*DOWNLOADS, "homepage", "exts_list", "sanity_check_paths", "toolchain")


class EasyconfigProjection:
    """Each attribute holds a part of the recipe as this one file would have it."""

    def __init__(
        self,
        config: Easyconfig,
        version: Version,
        known: KnownSoftware,
        folders: Sequence[Path],
        has_source: bool,
    ) -> None:
        """`folders` are those of the package's other easyconfigs.

        If the recipe `has_source`, the last part of a bundle is that source.
        """
        self.config, self.version, self._has_source = config, version, has_source
        self.kind = BuildKind(version)
        self.entries = own_entries(config)
        self.system_name = "native"
        self.main = ConvertedPart(None)
        self.components: list[ImportedComponent] = []
        self.comes_first = is_bundle(config)
        """Whether the components are built before the recipe's own source."""
        self.module: dict[str, Any] = {}
        self._faults: list[ParameterError] = []
        self._needs, self._files = DependencyCollector(config, known), SiblingFiles(config, folders)
        self._texts = TextConverter(config.templates, self._needs, str(version) == config.version)
        extensions = list(extensions_of(config))
        self._keep_files(extensions)
        given = PendingParameters(config.parameters)
        given.drop(*dependencies.KEYS, *EASYBUILD_PARAMETER.values())
        if self.comes_first and extensions:
            self._convert_bundle(given, extensions, has_source)
        else:
            self._convert_software(given, extensions)
        self._convert_the_rest(given)
        self.sanity = installed.sanity_of(given, self._texts)
        self.dependencies = self._needs.entries()
        self.platforms = self._needs.spelled | {
            platform for platform, toolkit in TOOLKIT.items() if self._needs.has(toolkit)
        }
        self.files = self._files.contents
        self.left_behind = [*config.left_behind, *self._files.missing]
        self.is_neutral = all(each.parameter in OF_ANY_EASYBLOCK for each in self._faults)
        """Whether the recipe's own keys say all that the build does."""
        self.obstacles = [*map(self._note, self._faults), *self._needs.obstacles]

    @property
    def origin(self) -> Origin | None:
        return self.main.origin

    @property
    def source_tree(self) -> object:
        """What all builds of one version of a recipe share."""
        return self.origin and (self.origin.sha256 or self.origin), self.main.subdir

    @property
    def has_download(self) -> bool:
        """Whether a recipe has something to build: a source, or for a pure bundle a component."""
        if self._has_source:
            return bool(self.origin)
        return any(each.has_source for each in self.components)

    @property
    def is_portable(self) -> bool:
        return not (self.obstacles or self.left_behind)

    @cached_property
    def for_spack(self) -> object:
        """All that decides what Spack installs."""
        parts = [self.main, *(each.part for each in self.components)]
        built = [
            (
                part.origin and (part.origin.sha256 or part.origin),
                part.subdir,
                part.patches,
                _traces(part.build or {}),
            )
            for part in parts
        ]
        return built, self.module, self.runtime_dependencies

    @property
    def runtime_dependencies(self) -> list[str]:
        """Tools that only the build runs, such as pkgconf for pkg-config, leave no trace."""
        return self._needs.at_run_time()

    @property
    def wants_pic(self) -> bool:
        return "pic" in (self.main.build or {}).get("flags", ())

    @property
    def needs_fortran(self) -> bool:
        """Packages with Fortran in them say so, or are built above the core compilers."""
        is_above_core = self._needs.toolchain not in ("system", "GCCcore")
        compiles = SYSTEMS[self.system_name].rules.compiles
        return (compiles and is_above_core) or bool(_FORTRAN.search(self._settings))

    def give_up(self, reason: str) -> None:
        """Leave all to the file's own parameters, since its keys make no valid recipe."""
        self.main, self.components, self.module, self.sanity = (
            ConvertedPart(self.origin),
            [],
            {},
            {},
        )
        self.is_neutral = False
        self.obstacles.append(ImportNote(0, reason))

    def forget_unknown_dependencies(self) -> None:
        """Drop what would name, in a package for Spack, something that Spack does not have."""
        if not (unknown := self._needs.unknown):
            return
        names = [each if isinstance(each, str) else each["spec"] for each in self.dependencies]
        entries = zip(names, self.dependencies, strict=True)
        self.dependencies = [entry for name, entry in entries if name not in unknown]

        def names_one(section: object) -> bool:
            return any(f"{{{name}." in repr(section) for name in unknown)

        for part in (self.main, *(each.part for each in self.components)):
            part.build = None if names_one(part.build) else part.build
        self.module, self.sanity = ({} if names_one(s) else s for s in (self.module, self.sanity))

    @cached_property
    def _settings(self) -> str:
        """All that the file says of the software and its build, to search for words."""
        parameters = self.config.parameters
        own = [value for name, value in parameters.items() if name not in _NOT_SETTINGS]
        return repr([own, [each.part.build for each in self.components]])

    def _note(self, fault: ParameterError) -> ImportNote:
        if fault.parameter in ("easyblock", "sources", "checksums", "patches"):
            place = fault.parameter if fault.parameter in self.config.places else "name"
            return self.config.note(place, fault.reason)
        return self.config.note(fault.parameter, str(fault))

    def _keep_files(self, extensions: list[Extension]) -> None:
        config, files = self.config, self._files
        groups = [("patches", self.entries[1]), *((e.parameter, e.entries[1]) for e in extensions)]
        for parameter, entries in groups:
            for entry in entries:
                # What is to be copied, and has a checksum, may be one of the downloads.
                downloaded = "copy" in entry.details and entry.origin.url and entry.checksums
                needed_by = "" if downloaded else parameter
                files.keep(entry.name, needed_by, entry.details, entry.origin.sha256)
        if "checksums" not in config.parameters and self.entries[0]:
            content = read_if_fits(config.path.with_name(RECORDED_CHECKSUMS))
            files.contents |= {RECORDED_CHECKSUMS: content} if content else {}
        for name in as_list(config.get("tests")):
            if isinstance(name, str):
                files.keep(name, "tests", {}, None)

    def _convert_software(self, given: PendingParameters, extensions: list[Extension]) -> None:
        easyblock = self.config.parameters.get("easyblock")
        self.system_name = system_for_easyblock(easyblock, given) or "native"
        self.comes_first = False
        self.main = convert_part(easyblock, given, self.entries, self._texts, self._files)
        if self.main.build:
            self._convert_components(given, extensions, source_is_last=False)
        self._faults += self.main.faults

    def _convert_bundle(
        self, given: PendingParameters, listed: list[Extension], has_source: bool
    ) -> None:
        self._convert_components(given, listed, has_source)
        given.drop(*DOWNLOADS, *STEP_PARAMETERS)
        is_python = self.config.parameters["easyblock"] == "PythonBundle"
        usual: Section = {"system": "python" if is_python else "copy"}
        self.main = self.components.pop().part if has_source else ConvertedPart(None, usual)
        self.system_name = (self.main.build or usual)["system"]
        if self.entries[0] or self.entries[1]:
            self._faults.append(ParameterError("sources", "a bundle has sources of its own"))
        # These commands start in no folder that a recipe has.
        self._texts.layout = FolderLayout(is_known=False)
        try:
            section = self.main.build or {}
            StepWriter(section, SYSTEMS["copy"], self._texts).add_post_install(given, anywhere=True)
        except ParameterError as error:
            self._faults.append(error)

    def _convert_components(
        self, given: PendingParameters, listed: list[Extension], source_is_last: bool
    ) -> None:
        given.drop(*components.PARAMETERS)
        found = components.components_of(
            self.config, listed, self._needs, self._files, source_is_last
        )
        self.components = list(found)
        if len(self.components) > MOST_COMPONENTS:
            reason = f"a recipe builds {MOST_COMPONENTS} components at most"
            self._faults.append(ParameterError(listed[-1].parameter, reason))
        self._faults += [fault for each in self.components for fault in each.part.faults]

    def _convert_the_rest(self, given: PendingParameters) -> None:
        build = self.main.build
        parts = (self.main, *(each.part for each in self.components))
        builds = [part.build for part in parts if part.build]
        names = {each["system"] for each in builds}
        self._needs.check_what_r_and_perl_hold(names)
        try:
            if names & {"r", "perl"}:
                installed.drop_library_paths(given, builds)
            self.module = installed.module_of(given, self._texts)
            self._add_usual_paths()
            with about("toolchainopts"):
                flags = flags_of(given.take("toolchainopts") or {}, self._texts)
            if build and flags:
                build["flags"] = flags
        except ParameterError as error:
            self._faults.append(error)
        if not build:
            return
        if self._needs.add_from_the_os(given.peek("osdependencies")):
            given.drop("osdependencies")
        given.drop("group")  # It stays a parameter, which holds for both tools.
        if not self._faults:
            self._faults += [ParameterError(n, "only EasyBuild has it") for n in given.untaken()]
        systems = [SYSTEMS[name] for name in names]
        if any(each.rules.compiles for each in systems):
            self._needs.add_toolchain_libraries(self._settings, any(s.configures for s in systems))
        if self._needs.toolchain.startswith("i") and (word := _OF_INTEL.search(repr(builds))):
            self._faults.append(ParameterError("toolchain", f"{word[0]} is for Intel's alone"))

    def _add_usual_paths(self) -> None:
        """What the easyblock puts in the module, and a recipe's build system does not."""
        easyblock, usual = self.config.parameters.get("easyblock"), {}
        if easyblock in ("Binary", "PackedBinary"):
            usual["PATH"] = "."
        if easyblock == "CMakePythonPackage" and self._needs.has("python"):
            usual["PYTHONPATH"] = "{python.site_packages}"
        for name, path in usual.items():
            if path not in (paths := self.module.setdefault("paths", {}).setdefault(name, [])):
                paths.append(path)


def _traces(build: Section) -> Section:
    """What of a build shows in the installation. Flags that only please a newer compiler do not."""
    flags = {
        name: value
        for name, value in build.get("flags", {}).items()
        if name not in ("pic", "c_standard") and not _ONLY_WARNINGS.fullmatch(str(value))
    }
    return {key: value for key, value in build.items() if key not in _NO_TRACE} | {"flags": flags}


def is_bundle(config: Easyconfig) -> bool:
    easyblock = config.parameters.get("easyblock")
    return isinstance(easyblock, str) and easyblock in BUNDLES
