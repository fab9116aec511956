"""The packages that a branch has changed, with all that depend on them."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stackgen.errors import InputError
from stackgen.loading import RECIPE_FILE, Project
from stackgen.model import Site
from stackgen.sources import changed_since
from stackgen.sources.changes import MergeBase


def changed_packages(project: Project, revision: str) -> list[str] | None:
    """The names that have changed since this branch left `revision`; nothing if all may have."""
    folders = {project.folders[name]: name for name in project.own}
    changed = {folders[each] for each in changed_since(folders, revision)}
    with tempfile.TemporaryDirectory(prefix="stackgen-") as scratch:
        base = MergeBase(revision, Path(scratch))
        if changed_since([project.root / "recipes"], revision):
            before = base.of(project.root / "recipes")
            if before and len([*before.glob(f"*/{RECIPE_FILE}")]) > sum(
                (before / folder.name).is_dir() for folder in folders
            ):
                return None  # A recipe is gone.
        if project.site_file and changed_since(project.site_layers, revision):
            if (entries := _changed_entries(project, base)) is None:
                return None
            changed |= entries
    users = defaultdict(set)
    for needed, name in _edges(project):
        users[needed].add(name)
    pending = list(changed)
    for name in pending:
        pending += users[name] - changed
        changed |= users[name]
    return sorted(name for name in changed if name in project)


def _changed_entries(project: Project, base: MergeBase) -> set[str] | None:
    """The packages whose builds the site has changed; nothing if it has changed more."""
    assert project.site_file
    root, file = base.of(project.root), base.of(project.site_file)
    try:
        old, new = Project(root, file).site if root and file else None, project.site
    except InputError:
        return None
    if not old or _settings(old) != _settings(new):
        return None
    differing = [x for x in (*old.builds, *new.builds) if (x in old.builds) != (x in new.builds)]
    return None if any(each.tool for each in differing) else {x.spec.name for x in differing}


def _settings(site: Site) -> Site:
    return site.model_copy(update={"builds": ()})


def _edges(project: Project) -> Iterator[tuple[str, str]]:
    """Each package with one that needs it: in a build of the site, or under any condition."""
    with suppress(InputError):  # The command itself reports what is wrong.
        for build in project.matrix().builds:
            yield from ((each.name, build.name) for each in build.dependencies)
    for name in project.own:
        with suppress(InputError):
            recipe = project[name].recipe
            yield from ((each.name, name) for each in recipe.dependencies)
            yield from ((name, each.name) for each in recipe.provides)
