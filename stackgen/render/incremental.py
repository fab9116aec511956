"""Renders a whole site, and redoes only what has changed since the last time.

Where only some recipes have changed, their part of the site is rendered twice: as it was, and as it
is. The first result must agree with the last whole one, which shows that the rest of the site has
no say in that part. The difference between the two is then applied. In any doubt, the whole site is
rendered afresh.
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from stackgen.caching.entries import CacheSlot
from stackgen.caching.inputs import Question, recording
from stackgen.errors import InputError
from stackgen.loading import Project, parse_recipe
from stackgen.model import Package, Site, Tool
from stackgen.render.reach import Reach, outline, reach_of, specs_by_package, users_by_package
from stackgen.render.site import SiteFiles, render_site
from stackgen.resolve import Matrix, resolve_matrix
from stackgen.resolve.settling import Settlement

_LARGEST_SHARE = 1 / 3
"""Rendering more of a site twice would take about as long as rendering all of it once."""
_SMALL_PART = 20
_LIST_ITEM = b"  - "


class _RecipeFolder(NamedTuple):
    """What was read from one."""

    file: str
    text: bytes
    files: Mapping[str, bytes]

    @classmethod
    def of(cls, package: Package) -> "_RecipeFolder":
        return cls(package.file, package.text, package.files)


@dataclass(frozen=True)
class _LastRender:
    output: SiteFiles
    site: Site
    site_inputs: set[Question]
    """The site's files may be anywhere, even beside a recipe."""
    settlement: Settlement
    folders: dict[str, _RecipeFolder]
    specs: dict[str, list[str]]
    users: dict[str, set[str]]


def render_incrementally(
    slot: CacheSlot,
    open_project: Callable[[], Project],
    tools: Sequence[Tool],
    partitions: Sequence[str] = (),
) -> SiteFiles:
    """Always the same as `render_site` gives for the project's whole matrix."""
    if entry := slot.read():
        if not (changes := entry.changes()):
            unchanged: _LastRender = entry.open()
            return unchanged.output
        project, updated = open_project(), None
        if names := _recipes_with(changes, project):
            with recording() as inputs, suppress(InputError):
                if (last := entry.open()).site_inputs.isdisjoint(changes):
                    updated = _Update(project, last, tools, partitions).of(names)
            if updated and inputs.is_complete:
                slot.write(entry.answers | changes | inputs.answers, updated)
                return updated.output
    with recording() as inputs:
        project = open_project()
        with recording() as site_inputs, suppress(InputError):  # `matrix` reports all problems.
            project.use_site(project.site)
        matrix = project.matrix(partitions=partitions)
        output = render_site(project, matrix, tools)
    if inputs.is_complete:
        last = _LastRender(
            output,
            project.site,
            set(site_inputs.answers),
            Settlement.of(matrix.site, matrix.resolvers, matrix.stacks),
            {name: _RecipeFolder.of(each) for name, each in project.loaded.items()},
            specs_by_package(matrix),
            users_by_package(matrix, project.loaded),
        )
        slot.write(inputs.answers, last)
    return output


def _recipes_with(changes: Iterable[Question], project: Project) -> set[str]:
    """The recipes whose folders hold all of the changes. None, if anything else has changed."""
    names = {str(folder): name for name, folder in project.folders.items()}
    found = set()
    for _, subject in changes:
        path = str(subject)
        while path not in names:
            if path == (path := os.path.dirname(path)):
                return set()
        found.add(names[path])
    return found


class _Update:
    """Brings the last render up to date. Each method gives nothing where it cannot be sure."""

    def __init__(
        self, project: Project, last: _LastRender, tools: Sequence[Tool], partitions: Sequence[str]
    ) -> None:
        self._project, self._last, self._tools, self._partitions = project, last, tools, partitions
        project.use_site(last.site)

    def of(self, names: Collection[str]) -> _LastRender | None:
        last, project = self._last, self._project
        if not set(names) <= set(last.output.packages):
            return None
        # A checkout gives files new times, and mostly the same content.
        names = [name for name in names if _RecipeFolder.of(project[name]) != last.folders[name]]
        if not names:
            return last
        if self._is_too_much(names) or any(project[n].file != last.folders[n].file for n in names):
            return None
        old = {name: _as_it_was(project[name], last.folders[name]) for name in names}
        reaches = {name: reach_of(old[name].recipe, project[name].recipe) for name in names}
        reach = max(reaches.values())
        if reach is Reach.WHOLE_SITE or any(map(reaches.get, last.settlement.entangled)):
            return None
        if reach is Reach.OWN_FILES and (updated := self._of_part(names, old)):
            return updated
        part = self._with_users(names)
        return None if self._is_too_much(part) else self._of_part(part, old)

    def _is_too_much(self, names: Collection[str]) -> bool:
        return len(names) > max(_SMALL_PART, _LARGEST_SHARE * len(self._last.output.packages))

    def _with_users(self, names: Iterable[str]) -> set[str]:
        found, pending = set(names), list(names)
        while pending:
            more = self._last.users.get(pending.pop(), set()) - found
            found |= more
            pending += more
        return found

    def _of_part(self, names: Collection[str], old: Mapping[str, Package]) -> _LastRender | None:
        last, project = self._last, self._project
        before, after = (
            self._resolved(project.with_packages(old), names),
            self._resolved(project, names),
        )
        had, has = specs_by_package(before), specs_by_package(after)
        if outline(before) != outline(after) or any(had.get(n) != last.specs.get(n) for n in names):
            return None
        moved = {name for name in has if has[name] != had[name]}
        if moved - set(names) or moved & last.settlement.entangled:
            return None
        was, now = (render_site(project, each, self._tools) for each in (before, after))
        if not (output := _with_difference(last.output, was, now, names)):
            return None
        folders = {name: _RecipeFolder.of(project[name]) for name in old}
        return replace(
            last,
            output=output,
            folders=last.folders | folders,
            specs=last.specs | {name: has[name] for name in moved},
        )

    def _resolved(self, packages: Project, names: Collection[str]) -> Matrix:
        """Only the builds that the site lists for `names`, and what those need."""
        last = self._last
        also = [name for name in last.output.packages if name in names]
        return resolve_matrix(
            last.site,
            packages,
            [],
            partitions=self._partitions,
            also=also,
            settlement=last.settlement,
        )


def _as_it_was(package: Package, folder: _RecipeFolder) -> Package:
    recipe = parse_recipe(folder.text, package.file)
    return replace(package, recipe=recipe, files=folder.files, text=folder.text)


def _with_difference(
    whole: SiteFiles, before: SiteFiles, after: SiteFiles, names: Collection[str]
) -> SiteFiles | None:
    """`whole`, after its part that has the packages `names` has gone from `before` to `after`."""

    def files_of(output: SiteFiles) -> dict[str, bytes]:
        return {path: output.files[path] for path, owner in output.owners.items() if owner in names}

    old, new = files_of(before), files_of(after)
    if before.notices != after.notices or old != files_of(whole):
        return None
    files = {path: content for path, content in whole.files.items() if path not in old}
    if not files.keys().isdisjoint(new) or _lists(before) != _lists(after):
        return None
    for path in (each for each in _lists(before) if before.files[each] != after.files[each]):
        listed = _with_items(files.get(path, b""), before.files[path], after.files[path])
        if listed is None:
            return None
        files[path] = listed
    owners = {path: owner for path, owner in whole.owners.items() if path not in old}
    return replace(whole, files=files | new, owners=owners | {p: after.owners[p] for p in new})


def _lists(output: SiteFiles) -> set[str]:
    return output.files.keys() - output.owners.keys()


def _with_items(whole: bytes, before: bytes, after: bytes) -> bytes | None:
    """A list of builds, in which the items that differ between two shorter lists are replaced."""
    lines, old, new = (each.split(b"\n") for each in (whole, before, after))
    if len(old) != len(new):
        return None
    changed = {was: now for was, now in zip(old, new, strict=True) if was != now}
    items = {line for line in lines if line.startswith(_LIST_ITEM)}
    if not changed.keys() <= items or not items.isdisjoint(changed.values()):
        return None
    return b"\n".join(changed.get(line, line) for line in lines)
