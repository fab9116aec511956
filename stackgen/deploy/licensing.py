"""Closing what was installed or downloaded before its build had a licence group."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from stackgen.deploy.permissions import opened, refuse_wrong_modes
from stackgen.install.installer import build_store
from stackgen.model.build import Build, licence_group
from stackgen.records import ResultStore
from stackgen.store import Installation, Store
from stackgen.store.licences import closed_dir, is_closed
from stackgen.store.records import DamagedRecordError
from stackgen.support.files import ensure_dir
from stackgen.support.private import own_folder

if TYPE_CHECKING:
    from stackgen.deploy.planning import Deployment

Release = tuple[str, str]
"""A package and a version."""


def close_superseded(deployment: "Deployment") -> None:
    """Close the copies of each licensed build that the site no longer wants as they are."""
    store = deployment.tree.store
    builds = [item.build for item in deployment.items if licence_group(item.build)]
    if not builds:
        return
    _close_cache()
    # Another partition, or another variant, may be open on purpose.
    others = deployment.project.matrix(sorted({build.name for build in builds})).builds
    wanted = {(each.spec, each.target or "", licence_group(each)) for each in others}
    live = deployment.tree.live.entries()
    in_use = {entry.key for entry in live} if deployment.tree.channel else set()

    def may_stay(old: Installation) -> bool:
        return old.key in in_use or (old.spec, old.inputs.target, old.group) in wanted

    groups = {_release(each): str(licence_group(each)) for each in builds}
    # A package that turns out to be licensed is so in the versions that the site has dropped, too.
    offered = {*map(_release, others), *((entry.name, entry.version) for entry in live)}
    for old in list(_installations(store, groups)):
        if not (old.group or may_stay(old)):
            dropped = _releases_of(store, old.package) - offered
            groups |= dict.fromkeys(dropped, groups[old.package, old.version])
    still_open = {_release(each) for each in others if not licence_group(each)}
    for release in groups.keys() - still_open:
        _move_sources(
            store, release, groups[release], [x for x in builds if _release(x) == release]
        )
    close_installations(store, groups, may_stay)


def close_installations(
    store: Store, groups: Mapping[Release, str], may_stay: Callable[[Installation], bool]
) -> None:
    """Give each release's installations to its group. Jobs of the group's members run on."""
    theirs = []
    for old in _installations(store, groups):
        group = groups[old.package, old.version]
        if old.group != group and old.origin == "built" and not may_stay(old):
            if os.geteuid() in (0, store.folder(old.key).stat().st_uid):
                store.restrict(old, group)
            elif not is_closed(old.prefix, group):
                theirs.append(opened(old.prefix, group))
    refuse_wrong_modes(theirs)


def _close_cache() -> None:
    """It may have been open when licensed sources went into it."""
    from stackgen.sources.cache import Cache

    for folder in (Cache().folder, ResultStore().folder, build_store().root):
        own_folder(folder)


def _releases_of(store: Store, package: str) -> set[Release]:
    found = set()
    for key in (each for each in store.keys() if each.startswith(f"{package}-")):  # noqa: SIM118
        with suppress(DamagedRecordError):
            if (old := store.record(key)) and old.package == package:
                found.add((package, old.version))
    return found


def _installations(store: Store, releases: Iterable[Release]) -> Iterator[Installation]:
    stems = {f"{package}-{version}" for package, version in releases}
    for key in store.keys():  # noqa: SIM118
        with suppress(DamagedRecordError):
            if key.rpartition("-")[0] in stems and (found := store.read(key)):
                yield found


def _move_sources(store: Store, release: Release, group: str, builds: Sequence[Build]) -> None:
    """Each file has several names in a mirror, and older archives of the release may be there."""
    from stackgen.sources.mirror import copies_in
    from stackgen.tools.mirror.layout import places_of

    mirror = store.sources
    places = set(copies_in(mirror, places_of(builds)))
    older = (each for old in _installations(store, [release]) for each in old.sources)
    pins = {each.sha256 or each.commit for each in older} - {None, ""}
    files = [
        Path(parent, name)
        for parent, _, names in os.walk(mirror)
        if not Path(parent).relative_to(mirror).as_posix().startswith("group-")
        for name in names
    ]
    named = {f for f in files if f in places or f.name.split(".")[0] in pins}
    inodes = {file.lstat().st_ino for file in named}
    for file in (each for each in files if each.lstat().st_ino in inodes):
        target = closed_dir(store.licensed_sources(group), group, writable=True)
        target /= file.relative_to(mirror)
        file.replace(ensure_dir(target.parent) / target.name)


def _release(build: Build) -> Release:
    return build.name, str(build.version)
