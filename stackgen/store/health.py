"""The one judge of an installation's health, for every command."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from stackgen.errors import truncate_list
from stackgen.store.circumstances import ExternalInput, ExternalInputs, Fingerprints
from stackgen.store.installation import Installation
from stackgen.store.inventory import find_damage, has_files, mode_fault
from stackgen.store.licences import is_closed
from stackgen.store.records import DamagedRecordError
from stackgen.store.store import Store


class HealthCondition(IntEnum):
    """From the best to the worst."""

    SOUND = 0
    UNCHECKED = 1
    """Nothing is known to be wrong, but this user, here, cannot check all of it."""
    STALE = 2
    FAILING = 3
    """Its files are as they were, and it does not work."""
    DAMAGED = 4


class Health(NamedTuple):
    """A condition, and its cause."""

    condition: HealthCondition = HealthCondition.SOUND
    reason: str = ""

    @property
    def is_damaged(self) -> bool:
        return self.condition is HealthCondition.DAMAGED

    @property
    def is_broken(self) -> bool:
        return self.condition >= HealthCondition.FAILING


def worst_of(findings: Sequence[Health]) -> Health:
    """The worst condition, with all of its causes."""
    worst = max((each.condition for each in findings), default=HealthCondition.SOUND)
    reasons = (each.reason for each in findings if each.condition is worst and each.reason)
    return Health(worst, truncate_list(list(dict.fromkeys(reasons))))


class HealthChecker:
    """Judges the installations of one store. With `deep`, it reads every byte."""

    def __init__(self, store: Store, *, deep: bool = False) -> None:
        self.store, self.deep = store, deep
        self.fingerprints = Fingerprints()
        self._files: dict[str, list[Health]] = {}

    def health(
        self,
        key: str,
        expected: Installation | None = None,
        today: Sequence[ExternalInput] | None = None,
    ) -> Health:
        """`expected` is what a generation has on record under that key.

        `today` has the circumstances under which it would be built now, where the site is known.
        Without them, only the files and prefixes that it was built with are looked at again.
        """
        try:
            found = self.store.read(key)
        except DamagedRecordError:
            return Health(HealthCondition.DAMAGED, "the record of its installation is damaged")
        except PermissionError as error:
            return Health(HealthCondition.DAMAGED, f"{error.filename} cannot be read")
        if not found or (expected and _place(expected) != _place(found)):
            return Health(HealthCondition.DAMAGED, "its installation is gone")
        if key not in self._files:
            self._files[key] = list(self._of_files(found))
        return worst_of([*self._files[key], *self._of_circumstances(found.circumstances, today)])

    def record(self, key: str) -> Installation | None:
        """Nothing where it cannot be read, which `health` then reports."""
        with suppress(DamagedRecordError, PermissionError):
            return self.store.read(key)
        return None

    def _of_files(self, installation: Installation) -> Iterator[Health]:
        store = self.store.holder(installation.key)
        prefix, readers = store.outside(installation.prefix), store.readers(installation)
        try:
            faults = list(_way_faults(store, prefix, readers, installation.group))
            if installation.has_inventory:
                faults += find_damage(prefix, store.inventory(installation.key), readers, self.deep)
            elif installation.origin == "built" and not has_files(prefix):
                faults.append("its installation has no files")
            elif self.deep:
                yield Health(
                    HealthCondition.UNCHECKED, "its bytes were not checked: none are on record"
                )
        except FileNotFoundError:
            faults = ["the record of its files is gone"]
        except PermissionError as error:
            if installation.group and not os.access(prefix, os.X_OK):
                who = f'only the group "{installation.group}" can check its files'
                yield Health(HealthCondition.UNCHECKED, who)
                return
            faults = [f"{error.filename} cannot be read"]
        yield from (Health(HealthCondition.DAMAGED, fault) for fault in faults)

    def _of_circumstances(
        self, recorded: ExternalInputs, today: Sequence[ExternalInput] | None
    ) -> Iterator[Health]:
        is_same_admin = recorded.user == os.getuid()
        now = {str(each): each for each in today or ()}
        for was in recorded.items:
            current = now.pop(str(was), None)
            if was.path:
                yield from self._of_path(was, recorded.host)
            if today is None or (was.kind != "branch" and not is_same_admin):
                continue
            if was.kind == "branch" and current and not current.fingerprint:
                yield Health(HealthCondition.UNCHECKED, f"{was} could not be looked up")
            elif was.kind == "branch" and current and current.fingerprint != was.fingerprint:
                yield Health(HealthCondition.STALE, f"{was} is now at {current.fingerprint[:12]}")
            elif was.kind == "setting" and (not current or current != was):
                yield Health(HealthCondition.STALE, f"{was} has changed since it was built")
            elif was.kind == "files" and was.fingerprint and not (current or was.is_reported):
                yield Health(HealthCondition.STALE, f"{was} is no longer used")
        for new in now.values() if is_same_admin else ():
            if new.kind in ("files", "setting") and self.fingerprints.taken(new).fingerprint:
                yield Health(HealthCondition.STALE, f"{new} is new since it was built")

    def _of_path(self, was: ExternalInput, host: str) -> Iterator[Health]:
        try:
            now = self.fingerprints.now(was)
        except OSError as error:
            if was.fingerprint:
                yield Health(HealthCondition.UNCHECKED, f"{was} cannot be read ({error.strerror})")
            return
        if now == was.fingerprint:
            return
        if now or was.kind != "prefix":
            yield Health(HealthCondition.STALE, f"{was} has changed since it was built")
        elif was.at_run_time and host in ("", socket.gethostname()):
            yield Health(
                HealthCondition.FAILING, f"the provided {was.name} is gone from {was.path}"
            )


def _place(installation: Installation) -> object:
    """A key is used again once clean-up has deleted its folder."""
    return installation.prefix, installation.dependencies


def _way_faults(store: Store, prefix: Path, readers: int, group: str | None) -> Iterator[str]:
    """The folders below the store, down to `prefix` that keep its users out, or let others in."""
    start, enter = len(str(store.installations)), readers >> 2
    folder = str(prefix)
    if group and not is_closed(prefix, group):
        yield f'it is open to users outside the group "{group}"'
    while len(folder) > start and folder.startswith(str(store.installations)):
        if fault := mode_fault(os.stat(folder), enter):
            yield f"{folder} {fault}"
        folder = os.path.dirname(folder)
