"""Renders the files that a maintainer of each tool's public collection would write.

Nothing is downloaded or built. Sources and installations that are at hand tell which languages a
package uses and what it installs; without them, the contributor is told to fill that in.
"""

import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from stackgen.errors import InputError
from stackgen.install.installed import installed_files, stores_with
from stackgen.loading import locate
from stackgen.model import Build, Stack, Tool
from stackgen.sources import ArchiveError, Cache, members
from stackgen.tools import backend
from stackgen.tools.evidence import BUILD_FILES, BuildEvidence, languages_used
from stackgen.tools.overrides import lost_edits
from stackgen.tools.rendered import RenderedFiles

_LONGEST_BUILD_FILE = 4 << 20


def render_upstream(
    stack: Stack, tools: Iterable[Tool], names: Sequence[str] = (), tree: Path | None = None
) -> RenderedFiles:
    """The files of `names`, or of all builds. The notices say what is left to fill in."""
    builds = [build for build in stack.builds if not names or build.name in names]
    if lost := lost_edits(replace(stack, builds=tuple(builds))):
        raise InputError(*locate(lost))
    stores = stores_with(tree)
    evidence = {
        each: replace(_source(each), files=installed_files(each, stores)) for each in builds
    }
    rendered = RenderedFiles()
    for tool in map(backend, tools):
        able = {build: each for build, each in evidence.items() if tool.name not in build.skipped}
        rendered.update(tool.render_upstream(stack, able), f"{tool.name}/")
        rendered.notices += [
            f"{tool.title}: skipped {build.spec}: {build.skipped[tool.name]}"
            for build in builds
            if build not in able
        ]
    return rendered


def _source(build: Build) -> BuildEvidence:
    source = build.steps.source
    archive = source and source.origin.sha256 and Cache().get(source.origin.sha256)
    if not archive or len(build.steps.downloads) > 1:
        return BuildEvidence()
    paths, texts = [], {}
    with suppress(ArchiveError):
        for member in members(archive):
            paths.append(member.path)
            folder, name = posixpath.split(posixpath.normpath(member.path))
            if name in BUILD_FILES and folder.partition("/")[2] == build.steps.subdir:
                texts[name] = member.read(_LONGEST_BUILD_FILE).decode(errors="replace")
        return BuildEvidence(languages_used(paths, texts), has_configure="configure" in texts)
    return BuildEvidence()
