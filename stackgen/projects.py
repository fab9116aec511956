"""Opens a project together with the tools' own collections."""

from collections.abc import Iterable
from pathlib import Path

from stackgen import loading
from stackgen.model.fields import Tool
from stackgen.resolve.collections import Collection


def load(
    project: str | Path | None = None,
    site: str | Path | None = None,
    *,
    solve_with: Iterable[Tool] | None = None,
    solves: bool = True,
) -> loading.Project:
    """Open a project: `project`, else the current folder if it is one, else what stackgen ships.

    With `solve_with`, no other tool is run to learn what its `collection` entries consist of.
    An empty one stands for the site's `deploy.tool`. Unless it `solves`, no tool is run at all.
    """
    tools = None if solve_with is None else set(solve_with)

    def open_collection(tool: Tool, root: Path) -> Collection:
        from stackgen.tools import DEFAULT_TOOL, backend

        is_asked = tools is None or tool in (tools or [loaded.site.deploy.tool or DEFAULT_TOOL])
        return backend(tool).collection(root, may_run=solves and is_asked)

    loaded = loading.load(project, site, open_collection)
    return loaded
