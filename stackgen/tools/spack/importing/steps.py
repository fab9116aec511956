"""Fits what a package's phases do to a recipe's edits, arguments, copies and steps."""

import posixpath
import re
from typing import Any

from stackgen.systems import SYSTEMS
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.steps import (
    autoreconf_switches,
    copy_entry,
    hook_name,
    phases_of,
    skipping,
    takes_targets,
)
from stackgen.tools.importing.versioning import when
from stackgen.tools.spack.importing.actions import (
    COPY,
    COPY_TREE,
    MKDIR,
    EnvironmentChange,
    FileChange,
    FileFilter,
)
from stackgen.tools.spack.importing.branching import Guard
from stackgen.tools.spack.importing.commands import ProgramCall, command_of, is_below, relative
from stackgen.tools.spack.importing.entries import APPEND, Entries
from stackgen.tools.spack.importing.phases import AUTORECONF, USUAL, PhaseMarker
from stackgen.tools.spack.importing.symbols import MARK, PREFIX, TOP, string_of, text_of
from stackgen.tools.spack.importing.tracing import MethodTracer, Trace

_TARGET = re.compile(r"\w[\w./+-]*", re.ASCII)
_SPACKS_FORTRAN = re.compile(r"(=\s*|^)(f77|f90|f95|fc)(\s|$)")
"""Names that only Spack's compiler wrappers give to the Fortran compiler."""


class StepFitter:
    """`system` is the recipe's, and `build` the folder in which make is expected to run."""

    def __init__(self, tracer: MethodTracer, system: str, subdir: str, build: str) -> None:
        self._tracer, self._subdir, self._build = tracer, subdir, build
        self._system = SYSTEMS[system]
        self._phases = phases_of(self._system)
        self._source = f"{TOP}/{subdir}" if subdir else TOP
        self._is_generic = tracer.system.spack_base == "Package"
        self._stage = "configure"
        self._done: list[str] = []
        self._commands: list[tuple[str, ProgramCall | FileChange, Guard]] = []
        self._folders: dict[str, Guard] = {PREFIX: ()}
        self.entries: Entries = []
        self.changes: Trace = []
        """What the methods do to the environment."""
        self.configure_words: Trace | None = None
        """The arguments of a `configure` that a method runs itself."""

    def fit(self, trace: Trace) -> None:
        for effect, guard in trace:
            if isinstance(effect, PhaseMarker):
                if guard:
                    raise UnknownError("its branches do not have the same steps")
                if not (self._is_generic and self._phases):
                    self._stage = effect.step
            elif isinstance(effect, EnvironmentChange):
                if (self._done or self._commands) and not self._tracer.default:
                    raise UnknownError("a variable is set for only some of the steps")
                self.changes.append((effect, guard))
            elif isinstance(effect, FileFilter):
                self._edit(effect, guard)
            elif not (isinstance(effect, ProgramCall) and self._is_a_step(effect, guard)):
                self._command(effect, guard)
        self._finish()

    @property
    def configures_as_usual(self) -> bool:
        return "configure" in self._done and self.configure_words is None

    def _add(self, path: tuple[str, ...], entry: Any, guard: Guard, shorthand: str) -> None:
        for condition in self._tracer.choices.conditions(guard):
            self.entries.append((("build", *path, APPEND), when(entry, condition, shorthand)))

    def _text(self, value: Any) -> str:
        if _SPACKS_FORTRAN.search(string_of(value)):
            raise UnknownError("it calls the Fortran compiler by a name that only Spack gives it")
        return str(text_of(value, self._subdir))

    def _edit(self, edit: FileFilter, guard: Guard) -> None:
        files = []
        for file in edit.files:
            for _, earlier, condition in reversed(self._commands):
                file = self._before(file, earlier, condition)
            if self._done or not is_below(file, TOP):
                raise UnknownError("a recipe edits files only before it builds")
            files.append(str(text_of(relative(file, TOP))))
        entry = {
            "file": files[0] if len(files) == 1 else files,
            "replace": edit.pattern,
            "with": self._text(edit.replacement),
            **({"literal": True} if edit.is_literal else {}),
            "optional": True,
        }
        self._add(("edits",), entry, guard, "")

    def _before(self, file: str, earlier: ProgramCall | FileChange, guard: Guard) -> str:
        """The file to edit before the command `earlier`, in place of `file` after it."""
        if isinstance(earlier, FileChange):
            related = any(is_below(file, path) for path in earlier.paths)
            if earlier.command == MKDIR or not related:
                return file
            is_a_copy = earlier.command in (COPY, "mv", "mv -T") and file == earlier.paths[1]
            if is_a_copy and not guard and self._tracer.default:
                return earlier.paths[0]
        raise UnknownError("a recipe edits files before it runs any command")

    def _is_a_step(self, call: ProgramCall, guard: Guard) -> bool:
        """Take `call` as the build system's own command, if it is one."""
        words, stage = call.certain_words, self._stage
        if call.program == AUTORECONF or (self._is_autoreconf(call) and not self._commands):
            self._add(("autoreconf",), {} if guard else True, guard, "value")
            return True
        if call.program == USUAL and guard:
            raise UnknownError("only some builds take the usual steps")
        if guard or (call.folder != self._build and call.program != USUAL):
            return False
        installs = any(isinstance(word, str) and re.match(r"\S*install", word) for word in words)
        if call.program == "make" and self._is_generic:
            stage = "install" if installs else "build"
        if stage in self._done or "install" in self._done or stage not in self._phases:
            return False
        if call.program == "./configure" and stage == "configure":
            if self._system.name != "autotools" or f"--prefix={PREFIX}" not in words:
                return False
            self.configure_words = [each for each in call.words if each[0] != f"--prefix={PREFIX}"]
        elif call.program == "make" and stage != "configure":
            if installs != (stage == "install") or not self._make(stage, call):
                return False
        elif call.program != USUAL:
            return False
        self._done.append(stage)
        if self._is_generic:
            self._stage = "build" if stage == "configure" else "install"
        return True

    def _is_autoreconf(self, call: ProgramCall) -> bool:
        if not self._system.has_bootstrap or call.folder != self._source or self._done:
            return False
        if call.program != "autoreconf" or len(call.certain_words) < len(call.words):
            return False
        words = map(string_of, (call.program, *call.certain_words))
        return autoreconf_switches(words) >= {"i", "f"}

    def _make(self, step: str, call: ProgramCall) -> bool:
        words, targets = list(call.words), []
        has_switches = any(string_of(w).startswith("-") and w != "-j1" for w, _ in words)
        if not has_switches:
            targets = [w for w, guard in words if not guard and _TARGET.fullmatch(w)]
        if step == "install" and "install" in call.certain_words and not targets:
            targets = ["install"]
        if not takes_targets(self._system):
            if self._system.name != "cmake" or (step == "install" and targets != ["install"]):
                return False
            targets = targets if step == "install" else []
        elif step == "install" and not targets:
            return False
        elif targets and (step, targets) != ("install", ["install"]):
            self.entries.append(
                (("build", "targets" if step == "build" else f"{step}_targets"), targets)
            )
        for word, guard in words:
            if guard or word not in targets:
                self._add(("arguments", step), self._text(word), guard, "value")
        return True

    def _command(self, effect: ProgramCall | FileChange, guard: Guard) -> None:
        is_folder = isinstance(effect, FileChange) and effect.command == MKDIR
        if isinstance(effect, FileChange) and is_folder:
            for path in effect.paths:
                while is_below(path, PREFIX) and self._folders.get(path, guard) == guard:
                    self._folders[path], path = guard, posixpath.dirname(path)
        slot = hook_name(self._stage, after=self._stage in self._done)
        if isinstance(effect, FileChange):
            installs = is_below(effect.paths[-1], PREFIX) if effect.paths else False
        else:
            words = [string_of(word) for word, _ in effect.words]
            installs = is_below(effect.folder, PREFIX) or any(map(_is_install_word, words))
        # EasyBuild empties the installation's folder just before it installs.
        if installs and self._stage != "install":
            if not is_folder:
                raise UnknownError("it installs files before the install step")
            slot = "before_install"
        self._commands.append((slot, effect, guard))

    def _finish(self) -> None:
        commands = self._commands
        is_own = "install" not in self._done
        if is_own:
            moved = {"before_install": "after_install"}
            commands = [(moved.get(slot, slot), effect, guard) for slot, effect, guard in commands]
        last = [(effect, guard) for slot, effect, guard in commands if slot == "after_install"]
        copied = self._copies(last)
        for slot, effect, guard in commands:
            if not any(effect is each for each in copied):
                self._add(
                    ("steps", slot), self._text(command_of(effect, self._source)), guard, "run"
                )
        if is_own and not last:
            raise UnknownError("it installs nothing in a way that a recipe knows")
        skipped = [step for step in self._phases if step not in self._done]
        if self._system.name == "copy" and not any(each.command != MKDIR for each in copied):
            skipped.append("install")
        for step in skipped:
            place, value = skipping(self._system, step)
            self.entries.append((("build", *place), value))

    def _copies(self, commands: list[tuple[ProgramCall | FileChange, Guard]]) -> list[FileChange]:
        """Write the first of `commands` as `copy`, and give those that it stands for."""
        copied: list[FileChange] = []
        folders: list[FileChange] = []
        filled: list[str] = []
        for effect, guard in commands:
            if not isinstance(effect, FileChange):
                break
            if effect.command == MKDIR:
                folders.append(effect)
                continue
            # With the system `copy`, a build that meets no entry's condition gets the whole tree.
            is_safe = self._system.name != "copy" or copied or not guard
            if not (is_safe and (entry := self._copy(effect, guard))):
                break
            self._add(("copy",), entry, guard, "")
            copied.append(effect)
            filled += [] if guard else [posixpath.normpath(f"{PREFIX}/{entry.get('to', '')}")]
        made = [f for f in folders if all(any(is_below(d, p) for d in filled) for p in f.paths)]
        return copied + made

    def _copy(self, change: FileChange, guard: Guard) -> dict[str, Any] | None:
        if change.command not in (COPY, COPY_TREE):
            return None
        origin, destination = change.paths
        source = relative(origin, self._source)
        if not is_below(destination, PREFIX) or not is_below(origin, self._source):
            return None
        to = destination.removeprefix(PREFIX).lstrip("/")
        if MARK in to:
            return None
        if change.command == COPY_TREE:
            is_plain = not re.search(rf"[*?\[{MARK}]", source)
            return {"dir": source, "to": to or "."} if is_plain else None
        paths = self._text(source)
        if destination in self._folders and set(self._folders[destination]) <= set(guard):
            return copy_entry(paths, to)
        folder, name = posixpath.split(to)
        # After the build system's own install, a path that no method made may still be a folder.
        if "install" in self._done or not folder or destination in self._folders:
            return None
        if posixpath.dirname(destination) not in self._folders or re.search(r"[*?\[]", source):
            return None
        return copy_entry(paths, folder, "" if name == posixpath.basename(source) else name)


def _is_install_word(word: str) -> bool:
    return bool(re.fullmatch(r"install([_-]\w+)?", word))
