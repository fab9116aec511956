"""What each of EasyBuild's generic easyblocks does, as a recipe's `build:` section."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from stackgen.model.options import System
from stackgen.model.origin import ARCHIVE_ENDING
from stackgen.model.steps import PHASES
from stackgen.systems import SYSTEMS
from stackgen.tools.easybuild.importing.copying import copies_of
from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.parameters import ParameterError, PendingParameters, about
from stackgen.tools.easybuild.importing.steps import (
    STEP_PARAMETERS,
    EasyblockStep,
    Section,
    StepWriter,
)
from stackgen.tools.easybuild.importing.texts import FolderLayout, TextConverter
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.steps import phases_of

_NOT_PART_OF_THE_BUILD = ("test", "sanitycheck", "testcases")
_GENERATOR = re.compile(r"""(?<!\S)-G ?(Ninja|["']Unix Makefiles["']|["']Ninja["'])""")
_MESON_OPTION = re.compile(r"(?<!\S)--(buildtype|libdir|default-library|wrap-mode)[= ]")
_MESON_DEFAULT = re.compile(r"(?<!\S)-D(buildtype=release|libdir=(%\(installdir\)s/)?lib)(?!\S)")
_ONLY_CD = re.compile(r"\s*cd +([\w./-]+) *&&\s*")
_COMPILE_ONE_FILE = [(".*", "$CC $CFLAGS %(source)s -o %(target)s")]
_PASS_KEYS = ("options", "env", "arguments", "steps")


@dataclass(frozen=True, slots=True)
class MainDownload:
    """The download that a build starts from."""

    file_name: str
    """EasyBuild's name for it."""
    is_archive: bool
    is_in_builddir: bool = False
    """Whether EasyBuild unpacks it with no top folder."""


class _EasyblockRound:
    """One round of an easyblock's steps. Each method is one family of easyblocks."""

    def __init__(
        self, system: System, given: PendingParameters, texts: TextConverter, source: MainDownload
    ) -> None:
        self.system, self.given, self.texts, self.source = SYSTEMS[system], given, texts, source
        self.section: Section = {"system": system}
        self.steps = StepWriter(self.section, self.system, texts)
        self.skipped: list[str] = []

    def step(self, step: EasyblockStep) -> None:
        if step.phase in self.skipped:
            self.steps.skip(step.phase, self.given)
        else:
            self.steps.add(step, self.given)

    def configure_make(self) -> None:
        given = self.given
        start, command = given.take_text("configure_cmd_prefix"), given.take_text("configure_cmd")
        option = given.take_text("prefix_opt") or "--prefix="
        prefix = "" if given.take("configure_without_installdir") else f"{option}%(installdir)s"
        own = f"{start}{command or './configure'} {prefix}".strip()
        own = "" if own == "./configure --prefix=%(installdir)s" else own
        if "configure" not in self.system.commands:
            self.skipped.append("configure")
        self.step(EasyblockStep("configure", "./configure --prefix={prefix}", own, "configure_cmd"))
        self.make("make", "-j %(parallel)s")

    def make(self, program: str, jobs: str) -> None:
        given = self.given
        command, targets = given.take_text("build_cmd"), as_list(given.take("build_cmd_targets"))
        if len(targets) > 1 or not all(isinstance(each, str) for each in targets):
            if given.peek("prebuildopts") or given.peek("buildopts") or command:
                raise ParameterError("build_cmd_targets", "each target has options")
            command = " && ".join(f"make {each} {jobs}" for each in targets)
        elif command and command != program:
            command = " ".join((command, *targets, jobs))
        else:
            command = ""
            given.put("buildopts", " ".join((*targets, given.take_text("buildopts"))))
        self.step(EasyblockStep("build", self.system.commands["build"], command, "build_cmd"))
        command = given.take_text("install_cmd")
        command = "" if command in (f"{program} install", "ninja install") else command
        self.step(EasyblockStep("install", f"{program} install", command, "install_cmd"))

    def cmake(self) -> None:
        given = self.given
        options = _GENERATOR.sub("", given.take_text("configopts"))
        if (shared := given.take("build_shared_libs")) is not None:
            stated = "-DBUILD_SHARED_LIBS" in options
            options += "" if stated else f" -DBUILD_SHARED_LIBS={'ON' if shared else 'OFF'}"
        if (kind := given.take_text("build_type")) not in ("", "Release"):
            options += "" if "-DCMAKE_BUILD_TYPE" in options else f" -DCMAKE_BUILD_TYPE={kind}"
        given.put("configopts", options)
        given.drop("generator")
        usual = self.system.commands["configure"].replace("-S .", "-S {source}")
        self.step(EasyblockStep("configure", f"{usual} -DCMAKE_INSTALL_LIBDIR=lib"))
        self.make("make", "-j %(parallel)s")
        if "ninja" in repr(self.section.get("steps")):
            raise ParameterError("easyblock", "its commands run Ninja, and a recipe's CMake make")

    def meson(self) -> None:
        # Meson refuses an option that comes in both of its spellings.
        options = _MESON_OPTION.sub(
            lambda match: f"-D{match[1].replace('-', '_')}=", self.given.take_text("configopts")
        )
        self.given.put("configopts", _MESON_DEFAULT.sub("", options))
        self.step(
            EasyblockStep("configure", self.system.commands["configure"], ending="%(start_dir)s")
        )
        self.make("ninja", "-j %(parallel)s")

    def make_and_copy(self) -> None:
        self.skipped.append("install")
        self.given.drop("with_configure")
        self.configure_make()
        self.copy("{source}")

    def cmake_and_copy(self) -> None:
        self.skipped.append("install")
        self.cmake()
        self.copy("{build}")

    def command_and_copy(self) -> None:
        name, listed = self.source.file_name, self.given.take("cmds_map", _COMPILE_ONE_FILE)
        self.given.drop(*STEP_PARAMETERS)
        with about("cmds_map"):
            command = _command_for(name, listed, self.texts)
            if "%(source)s" in command and self.source.is_archive:
                raise UnknownError("it reads the archive itself")
        command = re.sub(r"%+\(source\)s", lambda _: name, command)
        command = re.sub(r"%+\(target\)s", lambda _: posixpath.splitext(name)[0], command)
        self.step(EasyblockStep("build", "", command, "cmds_map"))
        self.steps.skip("install", self.given)
        self.copy("{source}")

    def copy(self, first: str) -> None:
        with about("files_to_copy"):
            entries, commands = copies_of(self.given.take("files_to_copy", ()), self.texts, first)
        if entries:
            self.section["copy"] = entries
        self.steps.append("after_install", commands)

    def tarball(self) -> None:
        self.given.drop("preconfigopts", "configopts", "prebuildopts", "buildopts", "installopts")
        for name in ("preinstallopts", "preinstall_cmd"):
            if code := self.given.take_text(name).strip().removesuffix("&&"):
                with about(name):
                    self.steps.append("before_install", [self.steps.command(code)])
        if "install" in self.skipped:
            raise ParameterError("skipsteps", "it copies nothing")

    def binary(self) -> None:
        self.given.drop("extract_sources")
        listed = as_list(self.given.take("install_cmds") or self.given.take("install_cmd"))
        if not listed:
            self.given.drop(*STEP_PARAMETERS)
        elif len(listed) > 1 and any(map(self.given.peek, STEP_PARAMETERS)):
            raise ParameterError("install_cmds", "each command has options")
        else:
            command = " && ".join(f"({each})" for each in listed) if listed[1:] else str(listed[0])
            self.step(EasyblockStep("install", "", command, "install_cmd"))

    def packed_binary(self) -> None:
        listed = as_list(self.given.peek("install_cmds") or self.given.peek("install_cmd"))
        if not all(str(each).startswith("cd %(") for each in listed):
            raise ParameterError("install_cmd", "it starts in EasyBuild's own build folder")
        self.binary()

    def python(self) -> None:
        # With pip, EasyBuild has no other step than this.
        self.given.drop("preconfigopts", "configopts", "prebuildopts", "buildopts")
        if not self.source.is_archive:
            self.given.drop("unpack_sources")
        self.step(
            EasyblockStep("install", self.system.command("install", not self.source.is_archive))
        )
        self.texts.needs.add_what_python_holds()

    def scripted(self) -> None:
        """R and Perl, whose easyblocks take options as the system's own commands do."""
        for phase in phases_of(self.system):
            self.step(EasyblockStep(phase, self.system.commands[phase]))


def _command_for(name: str, listed: Any, texts: TextConverter) -> str:
    for entry in as_list(listed):
        match entry:
            # A pattern of another's may take very long to match, so only the plain ones are tried.
            case (str(pattern), str(command)) if texts.literal(pattern) in (".*", name):
                return command
    raise UnknownError("only EasyBuild can tell which command applies")


_EASYBLOCKS: dict[str, tuple[System, Callable[[_EasyblockRound], None]]] = {
    "Binary": ("copy", _EasyblockRound.binary),
    "CMakeMake": ("cmake", _EasyblockRound.cmake),
    "CMakeMakeCp": ("cmake", _EasyblockRound.cmake_and_copy),
    "CMakeNinja": ("cmake", _EasyblockRound.cmake),
    "CMakePythonPackage": ("cmake", _EasyblockRound.cmake),
    "CmdCp": ("make", _EasyblockRound.command_and_copy),
    "ConfigureMake": ("autotools", _EasyblockRound.configure_make),
    "MakeCp": ("make", _EasyblockRound.make_and_copy),
    "MesonNinja": ("meson", _EasyblockRound.meson),
    "PackedBinary": ("copy", _EasyblockRound.packed_binary),
    "PerlModule": ("perl", _EasyblockRound.scripted),
    "PythonPackage": ("python", _EasyblockRound.python),
    "RPackage": ("r", _EasyblockRound.scripted),
    "Tarball": ("copy", _EasyblockRound.tarball),
}


def system_for_easyblock(easyblock: object, given: PendingParameters) -> System | None:
    """The build system that does what the easyblock does with these parameters, if there is one."""
    system = (
        _EASYBLOCKS[easyblock][0] if type(easyblock) is str and easyblock in _EASYBLOCKS else ""
    )
    if easyblock == "MakeCp" and given.peek("with_configure"):
        system = "autotools"
    if system == "autotools" and "configure" in as_list(given.peek("skipsteps")):
        system = "make"
    return system if system in SYSTEMS else None


def subdir_of(
    easyblock: str, given: PendingParameters, texts: TextConverter, source: MainDownload
) -> str:
    """The folder to build in, below the top one. This tells `texts` where EasyBuild's are."""
    has_top = source.is_archive and not source.is_in_builddir
    texts.layout = FolderLayout(has_top=has_top)
    folders = [given.take_text("start_dir"), ""]
    if easyblock.startswith("CMake"):
        folders[1] = given.take_text("srcdir")
    elif easyblock == "PythonPackage":
        before = given.peek("preinstallopts")
        if isinstance(before, str) and (only_cd := _ONLY_CD.fullmatch(before)):
            folders[1] = only_cd[1]
            given.drop("preinstallopts")
    if not any(folders):
        return ""
    with about("start_dir" if folders[0] else "srcdir"):
        start = "" if _is_the_top(folders[0], texts, source) else texts.folder(folders[0])
        subdir = texts.folder(folders[1], below=start)
    paths = (posixpath.relpath(f"/{each}", f"/{subdir}") for each in ("", start))
    top, start_dir = ("" if each == "." else each for each in paths)
    if "{" in start_dir:
        raise ParameterError("srcdir", "it is outside the start folder")
    texts.layout = FolderLayout(start_dir, top, has_top)
    return subdir


def _is_the_top(start_dir: str, texts: TextConverter, source: MainDownload) -> bool:
    """EasyBuild lets `start_dir` name the archive's top folder, which is named after the file."""
    folder, stem = texts.literal_folder(start_dir), ARCHIVE_ENDING.sub("", source.file_name)
    is_like_it = folder == stem or folder.endswith(f"-{stem.removeprefix('v')}")
    return is_like_it and "/" not in folder and not source.is_in_builddir


def section_of(
    easyblock: str,
    given: PendingParameters,
    texts: TextConverter,
    source: MainDownload,
    shares_variables: bool,
) -> Section:
    """Take the parameters of the easyblock's steps out of `given`."""
    system = system_for_easyblock(easyblock, given)
    assert system
    skipped = [
        each for each in as_list(given.take("skipsteps")) if each not in _NOT_PART_OF_THE_BUILD
    ]
    if not all(each in PHASES for each in skipped):
        raise ParameterError("skipsteps", "only EasyBuild has these steps")

    def convert(parameters: PendingParameters) -> _EasyblockRound:
        one = _EasyblockRound(system, parameters, texts, source)
        one.skipped, one.steps.shares_variables = list(skipped), shares_variables
        _EASYBLOCKS[easyblock][1](one)
        return one

    lists = {n: given.take(n) for n in STEP_PARAMETERS if isinstance(given.peek(n), list | tuple)}
    rounds = []
    for index in range(max(map(len, lists.values()), default=1) or 1, 0, -1):
        parameters = given if index == 1 else given.copy()
        for name, values in lists.items():
            parameters.put(name, values[index - 1] if index <= len(values) else "")
        rounds.append(convert(parameters).section)
    section = _with_passes(rounds[::-1]) if rounds[1:] else rounds[0]
    StepWriter(section, SYSTEMS[system], texts).add_post_install(given)
    if given.peek("maxparallel") == 1 or given.peek("parallel") in (1, False):
        section["parallel"] = False
    if (suite := given.peek("runtest")) in ("check", "test") and not given.peek("pretestopts"):
        if system in ("cmake", "meson") or (system in ("autotools", "make") and suite == "check"):
            section["test_suite"] = "true"
        elif system in ("autotools", "make"):
            section["test_suite"] = "make test"
    elif isinstance(suite, str) and re.fullmatch(r"\w[\w ./&=-]*", suite):
        # These easyblocks put `make` before it.
        has_more = any(map(given.peek, ("pretestopts", "testopts", "test_cmd")))
        if easyblock in ("CMakeMake", "ConfigureMake") and not has_more:
            section["test_suite"] = f"make {suite}"
    return section


def _with_passes(rounds: list[Section]) -> Section:
    """One section, with what all rounds have in common outside the passes."""
    section: Section = {}
    for one in rounds:
        section |= {key: one.pop(key) for key in list(one) if key not in _PASS_KEYS}
    for key in _PASS_KEYS:
        for name, value in list(rounds[0].get(key, {}).items()):
            is_common = all(one.get(key, {}).get(name) == value for one in rounds)
            # The build's own `after_install` runs once, and a pass's after each.
            if is_common and (name != "after_install" or key != "steps"):
                section.setdefault(key, {})[name] = value
                for one in rounds:
                    del one[key][name]
    section["passes"] = [{key: value for key, value in one.items() if value} for one in rounds]
    return section
