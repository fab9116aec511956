"""All files that `stackgen render` writes for a site, with what it tells the user."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import is_not

from stackgen.errors import InputError
from stackgen.loading import Project, locate
from stackgen.model import Tool
from stackgen.render.stack import render_partitions
from stackgen.resolve import Matrix
from stackgen.sources.pins import stack_without_credentials
from stackgen.tools.overrides import in_file


@dataclass(frozen=True)
class SiteFiles:
    """The content of an output folder."""

    files: dict[str, bytes]
    owners: dict[str, str]
    """The package that each file belongs to. A list of builds, such as `spack.yaml`, has none."""
    notices: tuple[str, ...]
    partitions: tuple[str, ...]
    packages: tuple[str, ...]


def render_site(project: Project, matrix: Matrix, tools: Sequence[Tool]) -> SiteFiles:
    # Rendered files are committed and shared, and the tools copy them into each installation.
    public = [stack_without_credentials(each) for each in matrix.stacks.values()]
    rendered = render_partitions(public, tools)
    if any(map(is_not, public, matrix.stacks.values())):
        remedy = "give the tools those sources with `stackgen mirror`"
        rendered.notices.append(f"the passwords and tokens in URLs are left out; {remedy}")
    if rendered.refusals:
        raise InputError(*locate(in_file(rendered.refusals, str(project.site_file))))
    return SiteFiles(
        rendered.files,
        rendered.owners,
        (*map(str, matrix.absent), *rendered.notices),
        tuple(matrix.stacks),
        tuple(matrix.overview.packages),
    )
