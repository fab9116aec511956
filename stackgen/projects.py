"""Opens a project together with the tools' own collections."""

from collections.abc import Iterable
from pathlib import Path

from stackgen.loading.project import Project, project_root
from stackgen.model.fields import Tool
from stackgen.resolve.collections import Collection


def load(
    project: str | Path | None = None,
    site: str | Path | None = None,
    *,
    solve_with: Iterable[Tool] | None = None,
    solves: bool = True,
) -> Project:
    """Open a project: `project`, else the current folder if it is one, else what stackgen ships."""
    return open_project(project_root(project), site, solve_with=solve_with, solves=solves)


def open_project(
    root: Path,
    site: str | Path | None = None,
    *,
    solve_with: Iterable[Tool] | None = None,
    solves: bool = True,
) -> Project:
    """Open one in a folder that need not exist yet.

    A tool may have to be run to learn what its `collection` entries consist of. Unless it
    `solves`, none is. With `solve_with`, only those are; an empty one means the site's own.
    """
    tools = None if solve_with is None else set(solve_with)

    def open_collection(tool: Tool, root: Path) -> Collection:
        from stackgen.tools import DEFAULT_TOOL, backend

        is_asked = tools is None or tool in (tools or [opened.site.deploy.tool or DEFAULT_TOOL])
        return backend(tool).collection(root, may_run=solves and is_asked)

    opened = Project(root, site, open_collection)
    return opened
