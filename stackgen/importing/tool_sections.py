"""The downloads that only a recipe's or a build's `easybuild:` or `spack:` section names."""

import tempfile
from dataclasses import replace
from pathlib import Path

from stackgen.errors import InputError, Problem
from stackgen.importing.listing import SourceListing, list_sources
from stackgen.loading import Project
from stackgen.support.files import write_tree
from stackgen.tools import BACKENDS


def list_sections(project: Project, name: str) -> SourceListing:
    """What the files that are rendered for a package download, for each of its versions."""
    recipe, file = project[name].recipe, Path(project[name].file)
    listing, files = SourceListing(), dict[str, bytes]()
    unbuilt = set(recipe.versions) if recipe.easybuild else set()

    def render(spec: str) -> None:
        try:
            stack = project.matrix_of(spec)[1].overview
            unbuilt.difference_update(build.version for build in stack.builds_of(name))
            for tool in BACKENDS:
                if tool.name == "spack" and not recipe.spack:
                    continue
                own = tool.package_files(stack.packages[name], stack)[1]
                files.update({f"{tool.name}/{name}/{path}": own[path] for path in own})
        except InputError as error:
            listing.unread.append(_unread(spec, error.problems[0], file))

    render(name)
    for version in sorted(unbuilt):
        if not recipe.versions[version].retired:
            render(f"{name}@{version}")
    with tempfile.TemporaryDirectory(prefix="stackgen-") as folder:
        write_tree(Path(folder), files)
        found = list_sources(Path(folder, each) for each in files if _is_tool_file(each))
    for source in found.sources:
        # Loading the recipe has checked the patches beside it.
        if not (source.origin.url or "").startswith(Path(folder).as_uri()):
            listing.sources.append(replace(source, file=file, line=0))
    listing.unread.extend(_unread(name, each, file) for each in (*found.errors, *found.unread))
    return listing


def _is_tool_file(path: str) -> bool:
    return path.endswith((".eb", "/package.py"))


def _unread(spec: str, problem: Problem, file: Path) -> Problem:
    return Problem(f"in what a tool's section names for {spec}: {problem.message}", str(file))
