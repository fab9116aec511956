"""Where in the store each build belongs, and what is there already. Nothing here writes."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from stackgen.errors import InputError
from stackgen.install.identity import file_inputs, module_inputs
from stackgen.install.store import FORMAT, Installation, Store
from stackgen.model.build import Build, Stack, licence_group
from stackgen.model.fields import Tool
from stackgen.runtimes import Runtime
from stackgen.support.ahead import map_ahead
from stackgen.support.digests import digest

_KEYS_FOR_EACH_IDENTITY = 256


@dataclass(frozen=True)
class Settings:
    """How a tool is run."""

    site_config: bool = False
    """Whether the user's and the site's own configuration of the tool applies."""
    cores: int | None = None
    """For each build; by default, the tool's own choice."""
    timeout: float | None = None
    """Seconds for each build."""
    arguments: Sequence[str] = ()
    """More arguments for `eb` or `spack install`."""
    inputs: Sequence[str] = ()
    """More facts that an installation depends on, and so belong in its hash."""
    rebuild: bool = False
    """Whether to replace what is in the store. Never for a store that others use."""
    umask: int | None = None
    """The permissions that installations lack, whatever the tool's own configuration says."""
    deep: bool = False
    """Whether every byte of an installation is checked before it is reused."""
    run_tests: bool = False
    """Whether a build also runs its package's own test suite. This is no part of the hash."""


class Finder(ABC):
    """Finds one tool's installations of the builds of one stack."""

    tool: ClassVar[Tool]

    def __init__(self, stack: Stack, runtime: Runtime, store: Store, settings: Settings) -> None:
        self.stack, self.runtime, self.settings = stack, runtime, settings
        self.store = store if runtime.isolated else replace(store, seen_at=None)
        self.builds = stack.for_tool(self.tool)
        self._keys: dict[Build, str] = {}
        self._identities: dict[Build, str] = {}
        self._module_folders: dict[Build, str] = {}
        self._released: dict[Build, Installation] = {}
        self._made: set[str] = set()
        self._builds_by_key: dict[str, Build] = {}
        self._current_folders: dict[Path, Path] = {}

    @abstractmethod
    def module(self, build: Build) -> str:
        """The name that users load."""

    @abstractmethod
    def _inputs(self, build: Build) -> Iterable[object]:
        """What only this tool knows that can change the build's files, as JSON."""

    @abstractmethod
    def _module_inputs(self, build: Build) -> Iterable[object]:
        """The same for its module."""

    def _format_1_inputs(self, build: Build, prefix: Path, module: bool) -> Iterable[object]:
        """What the first release hashed for `prefix`, if it has the files that `build` would get.

        With `module`, it must have the same module too.
        """
        return ()

    def key(self, build: Build) -> str:
        """The name of the build's folder in the store."""
        pending = [build]
        while build not in self._keys:
            if unknown := [each for each in pending[-1].dependencies if each not in self._keys]:
                pending += unknown
            elif (ready := pending.pop()) not in self._keys:
                self._keys[ready] = key = self._choose_key(ready)
                self._builds_by_key[key] = ready
        return self._keys[build]

    def keyed_builds(self) -> Iterator[tuple[Build, str]]:
        """Each build with its key. Those of a large stack may be chosen ahead of the caller."""

        def choose(build: Build) -> tuple[str, str, Installation | None]:
            return self.key(build), self._identities[build], self._released.get(build)

        choices = map_ahead(choose, self.builds)
        for build, (key, identity, released) in zip(self.builds, choices, strict=True):
            self._keys[build], self._identities[build] = key, identity
            self._builds_by_key[key] = build
            if released:
                self._released[build] = released
            yield build, key

    def group(self, build: Build) -> str | None:
        """The licence group whose members alone may read the build, its source and its logs."""
        return licence_group(build)

    def is_built(self, build: Build) -> bool:
        """Whether the build's files are in the store, so that at most its module is missing."""
        return bool(self._built(build))

    def find(self, build: Build) -> Installation | None:
        """The build's installation, if it needs no work."""
        found = self._built(build) and self._with_module(build)
        return found and self._with_current_modules(found)

    def _choose_key(self, build: Build) -> str:
        """The key of a sound installation with the build's identity, or else an unused one.

        A damaged installation stays as it is, since jobs may be using what is left of it. The key
        of its successor differs in the last two digits, so that its dependents are rebuilt too.
        """
        system = (self.tool, self.runtime.image_id, self.store.seen_at)
        own = (file_inputs(build, self.tool, self._keys), *self._inputs(build))
        licence = filter(None, [self.group(build)])
        identity = self._identities[build] = digest(system, self.settings.inputs, *own, *licence)
        stem = f"{build.name}-{build.version}"
        start, others = f"{stem}-{identity[:-2]}", self._stored.get(stem, [])
        finished = [key for key in others if key[:-2] == start and self.store.was_finished(key)]
        # The first release hashed rendered text. Its installations stay where they are.
        candidates = finished or [key for key in others if self._is_released(build, key)]
        sound = [key for key in candidates if not self.store.damage(key, self.settings.deep)]
        first, count = int(identity[-2:], 16), _KEYS_FOR_EACH_IDENTITY
        if len(sound) > 1:
            # Dates have whole seconds, so of two with one date the successor is the newer.
            records = filter(None, map(self.store.read, sound))
            return max(
                records, key=lambda r: (r.created, (int(r.key[-2:], 16) - first) % count)
            ).key
        if sound:
            return sound[0]
        self._released.pop(build, None)
        for key in (f"{start}{number % count:02x}" for number in range(first, first + count)):
            if key not in finished:
                return key
        raise InputError(f"{build.spec} has {count} damaged installations; remove the unused ones")

    def _is_released(self, build: Build, key: str) -> bool:
        """Whether `key` is an installation of the first release that stands for the build."""
        modules = (each.name for each in self.store.folder(key).glob("modules-*"))
        records = filter(None, (self.store.read(key, name) for name in ("", *modules)))
        identity = self._identities[build]
        return not self.store.has_inventory(key) and any(
            old.identity == identity or (not old.identity and self._adopts(build, old))
            for old in records
        )

    def _adopts(self, build: Build, old: Installation) -> bool:
        """Whether an installation of the first release provably has the build's files."""
        if self.group(build):
            return False  # That release left licensed software open to everyone.
        prefix = self.store.outside(old.prefix)
        if not (inputs := list(self._format_1_inputs(build, prefix, module=False))):
            return False
        system = (FORMAT, self.tool, self.runtime.image_id, self.store.seen_at)
        needed = sorted(self._keys[each] for each in build.dependencies)
        if not old.key.endswith(
            digest(system, (old.module, self.settings.inputs), needed, *inputs)
        ):
            return False
        modules = {self._keys[each]: self.module(each) for each in build.dependencies}
        modules[old.key] = self.module(build)
        records = filter(None, map(self.store.read, modules))
        same_names = all(each.module == modules[each.key] for each in records)
        if same_names and any(self._format_1_inputs(build, prefix, module=True)):
            self._released[build] = old
        return True

    @cached_property
    def _stored(self) -> dict[str, list[str]]:
        """The keys in the store, by package and version."""
        keys: dict[str, list[str]] = {}
        folder = self.store.installations
        for name in sorted(os.listdir(folder)) if folder.is_dir() else ():
            keys.setdefault(name.rpartition("-")[0], []).append(name)
        return keys

    @cached_property
    def _store_depth(self) -> int:
        return len(self.store.inside(self.store.installations).parts)

    def _built(self, build: Build) -> Installation | None:
        key = self.key(build)
        return None if self.settings.rebuild and key not in self._made else self.store.read(key)

    def _module_folder(self, build: Build) -> str:
        if build not in self._module_folders:
            names = [self.module(each) for each in (build, *build.dependencies)]
            inputs = digest(names, module_inputs(build, self.tool), *self._module_inputs(build))
            self._module_folders[build] = f"modules-{inputs}"
        return self._module_folders[build]

    def _with_module(self, build: Build) -> Installation | None:
        found = self.store.read(self.key(build), self._module_folder(build))
        return found or self._released.get(build)

    def _with_current_modules(self, found: Installation) -> Installation:
        """A dependency's module may have been written again since this one was."""
        path = (found.modules, *map(self._current_folder, found.module_path[1:]))
        if path == found.module_path:
            return found
        return found.model_copy(update={"module_path": tuple(dict.fromkeys(path))})

    def _current_folder(self, folder: Path) -> Path:
        if folder not in self._current_folders:
            key, modules, *_ = (*folder.parts[self._store_depth :], "", "")
            build = self._builds_by_key.get(key)
            if not build or modules == self._module_folder(build):
                self._current_folders[folder] = folder
            elif current := self._with_module(build):
                self._current_folders[folder] = current.modules
        return self._current_folders.get(folder, folder)

    def _installed(self, build: Build) -> Installation:
        if installation := self._with_module(build):
            return installation
        raise InputError(f"{build.spec} is not installed yet")
