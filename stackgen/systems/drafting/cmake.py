"""Reads a CMake project's options, languages and dependencies, following what it includes."""

import posixpath
import re
from dataclasses import dataclass, field
from itertools import pairwise

from stackgen.model.gpu import Platform
from stackgen.systems.drafting.cmake_syntax import Switches, commands, demands, truth
from stackgen.systems.drafting.findings import (
    DetectedDependency,
    DetectedOption,
    DetectedProject,
    SourceTree,
)

MOST_FILES = 300
MOST_NESTING = 20

_LANGUAGES = {"C": "c", "CXX": "cxx", "Fortran": "fortran"}
_GPU_OPTIONS = ("GPU_TARGETS", "AMDGPU_TARGETS")
_FOLDER = re.compile(r"\$\{(CMAKE_CURRENT_(?:SOURCE|LIST)_DIR|\w+_SOURCE_DIR)\}/")
_INCLUDE_DIR = re.compile(r"^(\$\{CMAKE_INSTALL_INCLUDEDIR\}|include)(?=/|$)")
_DEFINITIONS = {"function": 1, "macro": 1, "endfunction": -1, "endmacro": -1}


def read_cmake(tree: SourceTree, findings: DetectedProject) -> None:
    """Add what the project at the top of `tree` says."""
    _CMakeListsReader(tree, findings).read("CMakeLists.txt", "", _Branch({}), 0)


@dataclass
class _Branch:
    """The branch of an `if` that is being read."""

    switches: Switches | None
    """What leads here; nothing where nothing does."""
    certain: bool = True
    """False inside any `if`."""
    rest: Switches | None = field(default_factory=dict)
    """What leads past the branches so far."""


def _both(one: Switches | None, other: Switches | None) -> Switches | None:
    if one is None or other is None or any(one.get(k, v) != v for k, v in other.items()):
        return None
    return one | other


class _CMakeListsReader:
    def __init__(self, tree: SourceTree, findings: DetectedProject) -> None:
        self.tree, self.found = tree, findings
        self.seen: set[str] = set()
        self.switches: dict[str, str] = {}
        self.lists: dict[str, DetectedOption] = {}
        self.modules = {posixpath.basename(n): n for n in sorted(tree.texts, reverse=True)}

    def read(self, file: str, folder: str, outer: _Branch, depth: int) -> None:
        if file in self.seen or len(self.seen) >= MOST_FILES or depth > MOST_NESTING:
            return
        self.seen.add(file)
        stack, defining = [outer], 0
        for name, words in commands(self.tree.texts.get(file, "")):
            defining += _DEFINITIONS.get(name, 0)
            if defining > 0:
                continue
            if name in ("if", "elseif", "else", "endif"):
                self._branch(name, words, stack)
            elif stack[-1].switches is None or not words:
                continue
            elif name in ("include", "add_subdirectory"):
                self._follow(name, words[0], file, folder, stack[-1], depth)
            elif not (depth and len(stack) > 1 and _declares_an_option(name, words)):
                self._command(name, words, stack[-1], depth)

    def _branch(self, name: str, words: list[str], stack: list[_Branch]) -> None:
        if name == "if":
            rest = stack[-1].switches
        elif len(stack) > 1:
            rest = stack.pop().rest
        else:
            return
        if name == "else":
            stack.append(_Branch(rest, False))
        elif name != "endif":
            taken, passed = (demands(words, self.switches, holds) for holds in (True, False))
            stack.append(_Branch(_both(rest, taken), False, _both(rest, passed)))

    def _follow(
        self, name: str, typed: str, file: str, folder: str, branch: _Branch, depth: int
    ) -> None:
        start = folder
        if variable := _FOLDER.match(typed):
            own = posixpath.dirname(file) if "LIST" in variable[1] else folder
            start, typed = own * ("CURRENT" in variable[1]), typed[variable.end() :]
        path = posixpath.normpath(posixpath.join(start, typed))
        if name == "include":
            module = self.modules.get(f"{typed}.cmake", "")
            self.read(path if path in self.tree.texts else module, folder, branch, depth + 1)
        elif self._by_default(branch):
            self.read(f"{path}/CMakeLists.txt", path, branch, depth + 1)

    def _by_default(self, branch: _Branch) -> bool:
        return all(self.found.options[k].default == v for k, v in (branch.switches or {}).items())

    def _command(self, name: str, words: list[str], branch: _Branch, depth: int) -> None:
        found = self.found
        match [name, *words]:
            case ["cmake_minimum_required", "VERSION", version, *_] if branch.certain:
                if not depth and (least := re.match(r"\d+(\.\d+)+", version)):
                    found.minimum = least[0]
            case ["project", title, *rest] if not depth:
                self._project(title, rest, branch)
            case ["enable_language", *languages]:
                self._languages(languages, branch)
            case ["option" | "cmake_dependent_option", option, description, *rest]:
                self._switch(option, description, rest[0] if rest else "OFF", branch)
            case ["set", option, default, "CACHE", "BOOL", description] if description:
                self._switch(option, description, default, branch)
            case ["set", copy, value] if value.startswith("${") and value[2:-1] in self.switches:
                self.switches.setdefault(copy, self.switches[value[2:-1]])
            case ["set", option, default, "CACHE", "STRING", description, *_]:
                self.lists.setdefault(option, DetectedOption(description, default))
                if option in _GPU_OPTIONS:
                    found.gpus.setdefault("rocm", option)
            case ["set_property", "CACHE", option, "PROPERTY", "STRINGS", *values]:
                self._choice(option, tuple(dict.fromkeys(";".join(values).split(";"))))
            case ["find_package", package, *rest]:
                switches = tuple((branch.switches or {}).items())
                found.needs.append(DetectedDependency(package, "REQUIRED" in rest, switches))
            case ["install", "FILES", *rest] if branch.certain and "DESTINATION" in rest[:-1]:
                self._headers(rest)

    def _project(self, title: str, words: list[str], branch: _Branch) -> None:
        found = self.found
        literal = {"": title} | dict(pairwise(words))
        literal = {key: value for key, value in literal.items() if "$" not in value}
        found.name, found.version = literal.get("", ""), literal.get("VERSION", "")
        found.summary = literal.get("DESCRIPTION", "")
        found.homepage = literal.get("HOMEPAGE_URL", "")
        names_some = {*_LANGUAGES, "NONE", "CUDA", "HIP"}.intersection(words)
        self._languages(words if names_some else ["C", "CXX"], branch)

    def _languages(self, words: list[str], branch: _Branch) -> None:
        found = self.found
        for word in words:
            if word in _LANGUAGES and not branch.switches:
                found.languages.append(_LANGUAGES[word])
            elif word in ("CUDA", "HIP"):
                found.needs.append(
                    DetectedDependency(word, True, tuple((branch.switches or {}).items()))
                )
                if branch.certain:
                    found.languages.append("cxx")
                    platform: Platform = "cuda" if word == "CUDA" else "rocm"
                    found.gpus.setdefault(platform, f"CMAKE_{word}_ARCHITECTURES")

    def _switch(self, name: str, description: str, default: str, branch: _Branch) -> None:
        setting, is_new = truth(default), name not in self.found.options
        if setting is not None and is_new and _is_the_projects(name) and self._by_default(branch):
            self.found.options[name] = DetectedOption(description, setting)
            self.switches[name] = name

    def _choice(self, name: str, values: tuple[str, ...]) -> None:
        option = self.lists.get(name)
        usable = len(values) > 1 and all(re.fullmatch(r"[\w+.-]+", v, re.ASCII) for v in values)
        if option and usable and option.default in values and _is_the_projects(name):
            self.found.options.setdefault(
                name, DetectedOption(option.description, option.default, values)
            )

    def _headers(self, words: list[str]) -> None:
        index = words.index("DESTINATION")
        if _INCLUDE_DIR.match(words[index + 1]) and "RENAME" not in words:
            folder = _INCLUDE_DIR.sub("include", words[index + 1])
            paths = (posixpath.join(folder, posixpath.basename(each)) for each in words[:index])
            plain = r"include(/\w[\w.+-]*)+\.\w+"
            self.found.installed += [path for path in paths if re.fullmatch(plain, path, re.ASCII)]


def _declares_an_option(name: str, words: list[str]) -> bool:
    """Under an `if` in an included file, that mostly steers a dependency which is fetched."""
    return name == "option" or (name == "set" and "BOOL" in words)


def _is_the_projects(option: str) -> bool:
    """Not CMake's own, nor one for another system, nor a name that is put together."""
    foreign = re.search(r"^CMAKE_|MSVC|WIN32|WINDOWS|MACOS", option)
    return not foreign and bool(re.fullmatch(r"[A-Za-z]\w{0,99}", option, re.ASCII))
