"""Puts the downloads of some builds into a mirror."""

from collections.abc import Iterable
from pathlib import Path

from stackgen.model.build import Build
from stackgen.sources.cache import Cache
from stackgen.sources.download import Downloader
from stackgen.sources.fetch import SourcesError
from stackgen.sources.mirror import write_mirror
from stackgen.tools.mirror.layout import places_of


def prepare_mirror(builds: Iterable[Build], out: Path) -> None:
    """Put all that `builds` download into the mirror `out`, or raise `SourcesError`."""
    with Downloader() as net:
        results = write_mirror(places_of(builds), out, net, Cache())
    if failed := [result for result in results if result.status.exit_code()]:
        raise SourcesError(*failed)


def left_out(builds: Iterable[Build]) -> list[str]:
    """What the tools may download for `builds` that no recipe describes."""
    omissions = []
    for build in builds:
        if build.collected:
            if build.collected.tool == "spack" and not build.adopted:
                omissions.append("the patches and resources that Spack's own packages download")
            continue
        if build.recipe.is_native and not build.steps.source:
            omissions.append(f"the sources of {build.name}, which only its tool's section names")
        omissions += [
            f"the sources of {link.provided_as}, which a tool builds from its own collection"
            for link in build.links
            if link.provided and not link.provided.is_external
        ]
    return list(dict.fromkeys(omissions))
