"""Closing what was installed or downloaded before its build had a licence group."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from stackgen.errors import StackgenError
from stackgen.model.build import Build, licence_group
from stackgen.store import Installation, Store
from stackgen.store.licences import closed_dir
from stackgen.store.records import DamagedError
from stackgen.support.files import ensure_dir

if TYPE_CHECKING:
    from stackgen.deploy.planning import Deployment

Release = tuple[str, str]
"""A package and a version."""


def close_superseded(deployment: "Deployment") -> None:
    """Close the copies of each licensed build that the site no longer wants as they are."""
    builds = [item.build for item in deployment.items if licence_group(item.build)]
    if not builds:
        return
    store, groups = deployment.tree.store, {_release(b): str(licence_group(b)) for b in builds}
    # Another partition, or another variant, may be open on purpose.
    others = deployment.project.matrix(sorted({build.name for build in builds})).builds
    wanted = {(each.spec, each.target or "", licence_group(each)) for each in others}
    live = deployment.tree.live.entries() if deployment.tree.channel else []
    in_use = {entry.key for entry in live}

    def may_stay(old: Installation) -> bool:
        return old.key in in_use or (old.spec, old.inputs.target, old.group) in wanted

    still_open = {_release(each) for each in others if not licence_group(each)}
    for build in builds:
        if _release(build) not in still_open:
            _move_sources(store, build)
    close_installations(store, groups, may_stay)


def close_installations(
    store: Store, groups: Mapping[Release, str], may_stay: Callable[[Installation], bool]
) -> None:
    """Give each release's installations to its group. Jobs of the group's members run on."""
    theirs = []
    for old in _installations(store, groups):
        group = groups[old.package, old.version]
        if old.group != group and old.origin == "built" and not may_stay(old):
            if os.geteuid() in (0, owner := store.folder(old.key).stat().st_uid):
                store.restrict(old, group)
            else:
                theirs.append(f'only user {owner} can close {old.prefix} to the group "{group}"')
    if theirs:
        raise StackgenError("\n".join([*theirs, "have that admin run this command"]))


def _installations(store: Store, releases: Iterable[Release]) -> Iterator[Installation]:
    stems = {f"{package}-{version}" for package, version in releases}
    for key in store.keys():  # noqa: SIM118
        with suppress(DamagedError):
            if key.rpartition("-")[0] in stems and (found := store.read(key)):
                yield found


def _move_sources(store: Store, build: Build) -> None:
    """Each file has several names in a mirror, and older archives of the release may be there."""
    from stackgen.sources.mirror import copies_in

    group, mirror = str(licence_group(build)), store.sources
    places = set(copies_in(mirror, [build]))
    older = (each for old in _installations(store, [_release(build)]) for each in old.sources)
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
