"""Where in a store each build belongs, and what is there already. Nothing here writes."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from stackgen.building.identity import BuildIdentity, has_test_suite
from stackgen.legacy import Proof, prove
from stackgen.model.build import Build, licence_group
from stackgen.store import Installation, Store
from stackgen.store.circumstances import ExternalInput
from stackgen.store.health import Health, HealthChecker, HealthCondition
from stackgen.store.installation import BuildDescription
from stackgen.support.digests import digest

_SHARED_DIGITS = 10
"""The keys of all installations with one identity start with so much of it."""


@dataclass(frozen=True)
class ReusePolicy:
    """Which of a store's installations may stand for a build."""

    published: Mapping[str, str] = field(default_factory=dict)
    """The key of each module that users have. It is taken first, and kept even if it is stale."""
    pinned: Mapping[str, str] = field(default_factory=dict)
    """The keys that were chosen earlier, by module, as for a Slurm job."""
    rebuild: Collection[str] = ()
    """The packages that are built again, whatever the store has."""
    rebuild_stale: bool = False
    deep: bool = False
    """Whether every byte of an installation is checked before it is reused."""


class ChosenInstallation(NamedTuple):
    """The installation that stands for a build."""

    key: str
    health: Health | None = None
    """Nothing where it has yet to be built."""
    proof: Proof | None = None
    """Why one with an older form of record stands for it."""


class InstallationFinder:
    """Finds the installations of one identity's builds in one store."""

    def __init__(
        self, identity: BuildIdentity, store: Store, reuse: ReusePolicy | None = None
    ) -> None:
        self.identity, self.store, self.reuse = identity, store, reuse or ReusePolicy()
        self.judge = HealthChecker(store, deep=self.reuse.deep)
        self.keys: dict[Build, str] = {}
        """Those that have been chosen so far."""
        self._choices: dict[Build, ChosenInstallation] = {}
        self._builds_by_key: dict[str, Build] = {}
        self._module_folders: dict[Build, str] = {}
        self._current_folders: dict[Path, Path] = {}
        self._circumstances: dict[Build, list[ExternalInput]] = {}

    def key(self, build: Build) -> str:
        """The name of the build's folder in the store."""
        return self.choice(build).key

    def choice(self, build: Build) -> ChosenInstallation:
        pending = [build]
        while build not in self._choices:
            if unknown := [each for each in pending[-1].dependencies if each not in self._choices]:
                pending += unknown
            elif (ready := pending.pop()) not in self._choices:
                self._note(ready, self._choose(ready))
        return self._choices[build]

    def describe(self, build: Build) -> BuildDescription:
        self.choice(build)
        return self.identity.describe(build, self.keys)

    def built(self, build: Build) -> Installation | None:
        """The build's installation with its first module, if its files are in the store."""
        return self.store.read(self.key(build))

    def find(self, build: Build) -> Installation | None:
        """The build's installation with the module that it is to have, if both are there."""
        found = self._with_module(build)
        return found and self._with_current_modules(found)

    def health(self, build: Build, key: str) -> Health:
        """That of an installation, under the circumstances in which `build` would be made now."""
        if build not in self._circumstances:
            self._circumstances[build] = self.identity.circumstances(build)
        return self.judge.health(key, today=self._circumstances[build])

    def module_folder(self, build: Build) -> str:
        if build not in self._module_folders:
            self._module_folders[build] = self.identity.module_folder(build)
        return self._module_folders[build]

    def lacks_test_suite(self, build: Build, installation: Installation) -> bool:
        is_asked = self.identity.stack.site.deploy.run_tests
        return is_asked and not installation.test_suite and has_test_suite(build)

    def _note(self, build: Build, choice: ChosenInstallation) -> None:
        self._choices[build], self.keys[build] = choice, choice.key
        self._builds_by_key[choice.key] = build

    def _choose(self, build: Build) -> ChosenInstallation:
        """A sound installation with the build's identity, or else a key that no job can be using.

        What is damaged or stale stays as it is. Its successor has another key, so that its
        dependents are built again too.
        """
        module = self.identity.module(build)
        if pinned := self.reuse.pinned.get(module):
            found = self.judge.record(pinned)
            return (
                ChosenInstallation(pinned, Health(), self._proof(build, found))
                if found
                else ChosenInstallation(pinned)
            )
        published = self.reuse.published.get(module, "")
        for key in () if build.name in self.reuse.rebuild else self._candidates(build, published):
            found = self.judge.record(key)
            proof = self._proof(build, found) if found else None
            if not (found and (proof or self._is_same(build, found))):
                continue
            if found.group != licence_group(build) or self.lacks_test_suite(build, found):
                continue
            health = self.health(build, key)
            may_be_stale = key in self._published_keys and not self.reuse.rebuild_stale
            if not health.is_damaged and (
                may_be_stale or health.condition != HealthCondition.STALE
            ):
                return ChosenInstallation(key, health, proof)
        return ChosenInstallation(self._unused_key(build))

    def _candidates(self, build: Build, published: str) -> Iterator[str]:
        yield from filter(None, [published])
        siblings = [key for key in self._stored.get(_stem(build), ()) if key != published]
        start = f"{_stem(build)}-{self.identity.hash(build)[:_SHARED_DIGITS]}"
        same = filter(None, (self.judge.record(key) for key in siblings if key.startswith(start)))
        yield from (each.key for each in sorted(same, key=lambda each: each.created, reverse=True))
        # An installation keeps the key that an earlier release gave it.
        yield from (key for key in siblings if not key.startswith(start))

    def _is_same(self, build: Build, found: Installation) -> bool:
        needed = {self.keys[each] for each in build.dependencies}
        is_on_them = needed == set(found.direct_dependencies.values())
        return is_on_them and found.identity == self.identity.hash(build)

    def _proof(self, build: Build, found: Installation) -> Proof | None:
        return prove(self.identity, self.store, build, found, self.keys)

    def _unused_key(self, build: Build) -> str:
        identity, needed = self.identity.hash(build), [self.keys[x] for x in build.dependencies]
        start = f"{_stem(build)}-{identity[:_SHARED_DIGITS]}"
        keys = (start + digest(identity, needed, number)[_SHARED_DIGITS:] for number in count())
        return next(
            k for k in keys if k not in self._published_keys and self.store.is_unfinished(k)
        )

    @cached_property
    def _published_keys(self) -> set[str]:
        return set(self.reuse.published.values())

    @cached_property
    def _stored(self) -> dict[str, list[str]]:
        """The keys in the store, by package and version."""
        keys: dict[str, list[str]] = {}
        for name in self.store.keys():  # noqa: SIM118
            keys.setdefault(name.rpartition("-")[0], []).append(name)
        return keys

    @cached_property
    def _store_depth(self) -> int:
        return len(self.store.inside(self.store.installations).parts)

    def _with_module(self, build: Build) -> Installation | None:
        key, _, proof = self.choice(build)
        if not (built := self.store.read(key)):
            return None
        module = self.store.read_module(key, self.module_folder(build)) or (proof and proof.module)
        return module.onto(built) if module else None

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
            if not build or modules == self.module_folder(build):
                self._current_folders[folder] = folder
            elif current := self._with_module(build):
                self._current_folders[folder] = current.modules
        return self._current_folders.get(folder, folder)


def _stem(build: Build) -> str:
    return f"{build.name}-{build.version}"
