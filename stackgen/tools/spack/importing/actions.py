"""Spack's functions that change files or run programs. Each only records what it would do."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from stackgen.tools.importing.evaluator import HostFunction, HostObject, Namespace, UnknownError
from stackgen.tools.spack.importing.branching import BranchExplorer, KeyedValue, guarded, unguarded
from stackgen.tools.spack.importing.symbols import MARK, TOP, Symbol, join_path, string_of


@dataclass(frozen=True, eq=False, repr=False)
class FileFilter(KeyedValue):
    files: tuple[str, ...]
    pattern: str
    replacement: str
    is_literal: bool


@dataclass(frozen=True, eq=False, repr=False)
class ProgramRun(KeyedValue):
    """A program, which the `ProgramArgument`s that follow belong to."""

    program: str
    folder: str


@dataclass(frozen=True, eq=False, repr=False)
class ProgramArgument(KeyedValue):
    value: Any


@dataclass(frozen=True, eq=False, repr=False)
class FileChange(KeyedValue):
    """A command such as `mkdir -p`, with its paths made absolute."""

    command: str
    paths: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class EnvironmentChange(KeyedValue):
    """A change to an environment variable: `verb` is the name of Spack's method for it."""

    verb: str
    name: str
    value: str


MKDIR, COPY, COPY_TREE, LINK = "mkdir -p", "cp", "cp -R", "ln -s"

_ON_PATHS = {
    "mkdirp": MKDIR,
    "mkdir": MKDIR,
    "makedirs": MKDIR,
    "touch": "touch",
    "set_executable": "chmod +x",
    "remove": "rm",
    "unlink": "rm",
    "force_remove": "rm -f",
    "rmtree": "rm -r",
    "remove_linked_tree": "rm -rf",
}
_ON_TWO_PATHS = {
    "install": COPY,
    "copy": COPY,
    "copyfile": COPY,
    "install_tree": COPY_TREE,
    "copy_tree": COPY_TREE,
    "copytree": COPY_TREE,
    "move": "mv",
    "rename": "mv -T",
}
_OF_OS = ("chmod", "getcwd", "makedirs", "mkdir", "remove", "rename", "symlink", "unlink")
_OF_SHUTIL = ("copy", "copyfile", "copytree", "move", "rmtree")
_VERBS = ("set", "prepend_path", "append_path", "append_flags")


class TracedExecutable(HostObject):
    """Spack's `Executable`."""

    def __init__(self, actions: "ActionRecorder", name: str) -> None:
        self._actions, self.label = actions, name

    def call(self, /, *args: Any, **keywords: Any) -> None:
        if self.label == "make" and keywords.pop("parallel", True) is False:
            args = ("-j1", *args)
        if keywords:
            raise UnknownError(f"a step has no {next(iter(keywords))}= for a program")
        self._actions.run(self.label, args)


class TracedEnviron(HostObject):
    """`os.environ`, which can only be set."""

    label = "the environment"

    def __init__(self, record: Callable[[Any], None]) -> None:
        self._record = record

    def set(self, name: Any, value: Any) -> None:
        self._record(EnvironmentChange("set", string_of(name), string_of(value)))


class _WorkingDir(HostObject):
    """`with working_dir(...)`."""

    def __init__(self, actions: "ActionRecorder", path: Any, create: bool = False) -> None:
        self._actions, self._path, self._create = actions, actions.resolve(path), create

    def __enter__(self) -> None:
        if self._create:
            self._actions.record(FileChange(MKDIR, (self._path,)))
        self._actions.folders.append(self._path)

    def __exit__(self, *_: object) -> None:
        self._actions.folders.pop()


class ActionRecorder:
    def __init__(self, evaluator: BranchExplorer) -> None:
        self._evaluator = evaluator
        self.folders = [TOP]
        self.variables = TracedEnviron(self.record)

    def record(self, effect: Any) -> None:
        self._evaluator.budget.weigh(tuple(vars(effect).values()))
        self._evaluator.effects.append(effect)

    def run(self, program: str, words: Any, folder: str = "") -> None:
        self.record(ProgramRun(program, folder or self.folders[-1]))
        for word, guard in map(unguarded, words):
            is_option = isinstance(word, KeyedValue) and not isinstance(word, Symbol)
            value = word if is_option else string_of(word)
            self._evaluator.effects.append(guarded(ProgramArgument(value), guard))

    def resolve(self, path: Any) -> str:
        whole = join_path(self.folders[-1], path)
        normal = posixpath.normpath(whole)
        if normal.partition("/")[0] != whole.partition("/")[0] or normal.startswith("/"):
            raise UnknownError("a path is outside the source and the installation")
        return normal

    def environment(self) -> Namespace:
        """The argument of `setup_build_environment` and `setup_run_environment`."""

        def change(verb: str, name: Any, value: Any) -> None:
            self.record(EnvironmentChange(verb, string_of(name), string_of(value)))

        return Namespace("env", {verb: partial(change, verb) for verb in _VERBS})

    def names(self) -> dict[str, Any]:
        """Those of `spack.package`."""
        functions = {name: HostFunction(name, each) for name, each in self._functions().items()}
        programs = ("make", "ctest", "autoreconf", "autoconf", "aclocal", "automake", "libtoolize")
        return {
            **functions,
            **{name: TracedExecutable(self, name) for name in programs},
            "configure": TracedExecutable(self, "./configure"),
            "env": self.variables,
        }

    def modules(self) -> dict[str, HostObject]:
        functions = self._functions()
        path = Namespace("os.path", {"join": join_path, "sep": "/"})
        of_os = {name: functions[name] for name in _OF_OS}
        return {
            "os": Namespace("os", {**of_os, "path": path, "environ": self.variables, "sep": "/"}),
            "os.path": path,
            "shutil": Namespace("shutil", {name: functions[name] for name in _OF_SHUTIL}),
        }

    def _functions(self) -> dict[str, Callable[..., Any]]:
        def on_paths(command: str, *paths: Any) -> None:
            self.record(FileChange(command, tuple(map(self.resolve, paths))))

        def on_two(command: str, source: Any, destination: Any) -> None:
            on_paths(command, source, destination)

        def link(target: Any, path: Any) -> None:
            self.record(FileChange(LINK, (string_of(target), self.resolve(path))))

        def program(name: Any, required: bool = False) -> TracedExecutable:
            return TracedExecutable(self, string_of(name))

        def file_filter(*files: Any) -> Namespace:
            def edit(regex: Any, repl: Any, string: bool = False, backup: bool = False) -> None:
                self._edit(regex, repl, *files, string=string)

            return Namespace("FileFilter", {"filter": edit})

        return {
            **{name: partial(on_paths, command) for name, command in _ON_PATHS.items()},
            **{name: partial(on_two, command) for name, command in _ON_TWO_PATHS.items()},
            "chmod": lambda path, mode: on_paths(f"chmod {int(mode):o}", path),
            "symlink": link,
            "getcwd": lambda: self.folders[-1],
            "join_path": join_path,
            "working_dir": partial(_WorkingDir, self),
            "which": program,
            "Executable": program,
            "filter_file": self._edit,
            "FileFilter": file_filter,
        }

    def _edit(
        self, regex: Any, repl: Any, *files: Any, string: bool = False, backup: bool = False
    ) -> None:
        pattern, replacement = string_of(regex), string_of(repl).replace("\\\\", "\\")
        if MARK in pattern:
            raise UnknownError("an edit's pattern has no placeholders")
        # Spack matches a line together with its end.
        if re.search(r"\n|\\n|\\s[*+]\$?$|\[\^[^]]*\][*+]$", pattern) and not string:
            raise UnknownError("the pattern may match the end of a line")
        self.record(FileFilter(tuple(map(self.resolve, files)), pattern, replacement, bool(string)))
