"""Whether programs and libraries find what they need. The users' own dynamic loader is asked."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from stackgen.building.inspection.files import COMMAND
from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.subject import InspectionSubject

if TYPE_CHECKING:
    from stackgen.building.inspection.elf import ElfBinary

GPU_DRIVER = re.compile(
    r"lib(cuda|cudadebugger|nvidia-[\w-]+|nvcuvid|nvoptix|(GLX|EGL)_nvidia|amdocl64"
    r"|ze_intel_gpu)\.so[.\d]*"
)
"""Libraries that come with a node's GPU driver, and that a build machine need not have."""
PUBLIC_LIBRARY = re.compile(r"lib(64)?/([\w]+-linux-gnu/)?[^/]+")
"""A file in a folder that the linker and the loader search."""
# Archives from npm, Maven and PyPI hold copies of a library for musl and Android too.
_OTHER_LIBC = re.compile(r"libc\.so|(libc\.|ld-)musl-.*")
# Another loader would run the program.
_GLIBC = re.compile(r"/ld(-linux[^/]*|-lsb[^/]*|64|-2\.\d+)?\.so[.\d]*$")
_SYSTEM_FOLDERS = ("/", "/usr", "/usr/local")

# An item is an interpreter, a colon and a file. The loader lists what it would load, and runs
# none of it. For a program it also binds each symbol.
_FIND_LOADER = r"""loader=$(LD_TRACE_LOADED_OBJECTS=1 "$BASH" -c : |
    command -p sed -n 's|^\s\(/.*/ld[^/]*\) (0x.*|\1|p')"""
_TRACE = """own=${item%%:*}
    LC_ALL=C LD_TRACE_LOADED_OBJECTS=1 LD_WARN=${own:+1} LD_BIND_NOW=1 \\
        "${own:-$loader}" "${item#*:}\""""
_LOADED = re.compile(r"^\t(?:(.+) => )?(.+) \(0x\w+\)$", re.MULTILINE)
_NOT_FOUND = re.compile(r"^\t(.+) => not found$", re.MULTILINE)
_FAULT = re.compile(
    r"error while loading shared libraries: (.+)|: (\S+: version `.+' not found)", re.MULTILINE
)
_UNDEFINED = re.compile(r"^(?:symbol .*|undefined symbol: (.+))\t\((.+)\)$", re.MULTILINE)


def check_libraries(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    for binary in subject.binaries:
        is_public = COMMAND.fullmatch(binary.name) or PUBLIC_LIBRARY.fullmatch(binary.name)
        if binary.damage and is_public:
            yield InspectionFinding("cannot-start", binary.name, f"it is damaged: {binary.damage}")
        if binary.is_program and is_public and binary.name not in subject.files.executable:
            yield InspectionFinding("cannot-start", binary.name, "it is not executable")
    linked = [each for each in subject.binaries if each.needed and not _is_for_other_libc(each)]
    absent = subject.session.absent(each.interpreter for each in linked if each.is_program)
    for binary in linked:
        if binary.is_program and binary.interpreter in absent:
            detail = f"its dynamic loader {binary.interpreter} does not exist"
            yield InspectionFinding("cannot-start", binary.name, detail)
    traced = [
        each
        for each in linked
        if not each.is_program
        or (each.interpreter not in absent and _GLIBC.search(each.interpreter))
    ]
    yield from _LoaderCheck(subject, traced).findings()


def _is_for_other_libc(binary: "ElfBinary") -> bool:
    return any(map(_OTHER_LIBC.fullmatch, binary.needed)) and not COMMAND.fullmatch(binary.name)


@dataclass
class _LoaderCheck:
    subject: InspectionSubject
    binaries: list["ElfBinary"]

    def findings(self) -> Iterator[InspectionFinding]:
        for binary, trace in self._traces.items():
            for folder in self._stubs.intersection(self._searched(binary)):
                detail = f"its run-time path has {folder}, whose stubs would hide the GPU driver"
                yield InspectionFinding("stub-library", binary.name, detail)
            for detail in self._faults(binary, trace):
                yield InspectionFinding("missing-library", binary.name, detail)

    @cached_property
    def _traces(self) -> dict["ElfBinary", str]:
        path = self.subject.path
        items = {
            each: f"{each.interpreter if each.is_program else ''}:{path(each.name)}"
            for each in self.binaries
        }
        answers = self.subject.session.ask(_TRACE, items.values(), _FIND_LOADER)
        return {binary: answers[item] for binary, item in items.items()}

    def _faults(self, binary: "ElfBinary", trace: str) -> Iterator[str]:
        missing, faults = _NOT_FOUND.findall(trace), _FAULT.findall(trace)
        if not (missing or faults or _LOADED.search(trace)):
            yield f"the dynamic loader does not say what it needs: {trace.strip()}"
        yield from (f"it cannot be loaded: {error or version}" for error, version in faults)
        for _, path in _LOADED.findall(trace):
            if self.subject.is_temporary(path):
                yield f"it needs {path}, which is in a temporary folder of this machine"
        for library in missing:
            if self.subject.is_private(library):
                yield f"it needs {library}, which is deleted after the build"
            elif not (GPU_DRIVER.fullmatch(library) or self._is_supplied(binary, library)):
                yield f"it needs {library}, which is not found with only its module loaded"
        if not (missing or faults):
            # Open symbols in libraries are sound: their host supplies them, or they are never used.
            path = self.subject.path(binary.name)
            if symbols := [name for name, at in _UNDEFINED.findall(trace) if name and at == path]:
                yield f"no library that it loads defines {', '.join(symbols[:3])}"

    def _is_supplied(self, binary: "ElfBinary", library: str) -> bool:
        """Whether the file's launcher or host makes the library known before the file is loaded."""
        is_own = library in self.subject.by_base_name
        if binary.is_program:
            if not COMMAND.fullmatch(binary.name):
                return is_own and bool(self._launchers)
            launchers = self.subject.mentioning(os.path.basename(binary.name), self._launchers)
            return is_own and any(launchers)
        if PUBLIC_LIBRARY.fullmatch(binary.name):
            return library in self._opened_by_name
        if library in self._loaded_by_others or library in self._opened_by_name:
            return True
        return (is_own and bool(self._launchers)) or library in self._of_dependencies

    @cached_property
    def _missing(self) -> set[str]:
        missing = {name for trace in self._traces.values() for name in _NOT_FOUND.findall(trace)}
        return {name for name in missing if "/" not in name and not GPU_DRIVER.fullmatch(name)}

    @cached_property
    def _launchers(self) -> list[str]:
        """The scripts that set the loader's search path."""
        return list(self.subject.mentioning("LD_LIBRARY_PATH", self.subject.files.scripts))

    @cached_property
    def _opened_by_name(self) -> set[str]:
        """Its own libraries that one of its files opens, as Java's launcher does libjvm.so."""
        found, modules = set(), [each for each in self.subject.files.texts if each.endswith(".py")]
        for library in self._missing & self.subject.by_base_name.keys():
            others = (
                each.name
                for each in self.binaries
                if not any(library in name for name in (*each.needed, each.soname, each.name))
            )
            if any(self.subject.mentioning(library, [*others, *modules])):
                found.add(library)
        return found

    @cached_property
    def _loaded_by_others(self) -> set[str]:
        """The libraries that a program finds, and those of its own that any file finds."""
        return {
            name
            for binary, trace in self._traces.items()
            for name, path in _LOADED.findall(trace)
            if binary.is_program or self.subject.holds(path)
        }

    @cached_property
    def _of_dependencies(self) -> set[str]:
        """The missing libraries that a loaded package keeps in a folder of its own, as R does."""
        session = self.subject.session
        searched = (*session.search_path("PATH"), *session.search_path("LD_LIBRARY_PATH"))
        roots = {*map(os.path.dirname, searched), *session.search_path("PYTHONPATH")}
        others = [each for each in roots if each not in _SYSTEM_FOLDERS]
        others = [each for each in others if not self.subject.holds(each)]
        names = " -o ".join(f"-name {shlex.quote(name)}" for name in self._missing) or "-false"
        found = session.ask(f'command -p find -H "$item" \\( {names} \\) 2>/dev/null', others)
        return {os.path.basename(path) for each in found.values() for path in each.splitlines()}

    def _searched(self, binary: "ElfBinary") -> set[str]:
        """Its run-time path, and the folders in which it finds the driver's libraries."""
        origin = os.path.dirname(self.subject.path(binary.name))
        own = (re.sub(r"\$ORIGIN|\$\{ORIGIN\}", lambda _: origin, each) for each in binary.run_path)
        loaded = (os.path.split(path) for _, path in _LOADED.findall(self._traces[binary]))
        drivers = (folder for folder, name in loaded if GPU_DRIVER.fullmatch(name))
        return set(map(os.path.normpath, (*own, *drivers)))

    @cached_property
    def _stubs(self) -> set[str]:
        """The folders of CUDA's stubs. They lack libcuda.so.1 until someone adds the link."""
        searched = {folder for binary in self.binaries for folder in self._searched(binary)}
        stubs = {f"{each}/libcuda.so": each for each in searched if each.endswith("/stubs")}
        absent = self.subject.session.absent(stubs)
        return {
            folder
            for file, folder in stubs.items()
            if file not in absent or ("cuda" in folder.lower() and not self.subject.holds(folder))
        }
