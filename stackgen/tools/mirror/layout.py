"""Where each tool looks for a build's downloads. The layouts are the tools' own."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from stackgen.model.build import Build, licence_group
from stackgen.model.resolved_steps import Download
from stackgen.sources.layout import places_by_pin
from stackgen.sources.recipes import refs_of_build
from stackgen.sources.refs import SourceRef


def easybuild_place(build: Build, download: Download) -> str:
    """Where EasyBuild looks for a build's download, under a source path."""
    name = build.recipe.name_in("easybuild")
    letter = name[0].lower()
    return f"{letter if 'a' <= letter <= 'z' else '0'}/{name}/{download.file_name}"


def places_of(builds: Iterable[Build]) -> dict[SourceRef, list[str]]:
    """Each source of `builds`, with the places in a mirror where the tools look for it.

    The first is one of Spack's, and the last is EasyBuild's.
    """
    places: dict[SourceRef, list[str]] = defaultdict(list)
    for build in (each for each in builds if not each.adopted):
        recipe = build.recipe
        name, version = recipe.name_in("spack"), recipe.version_in("spack", build.version)
        for download, source in refs_of_build(build).items():
            ref = replace(source, group=licence_group(build) or "")
            # Spack's name for a source that has no pin.
            alias = f"{name}/{download.name or name}-{version}"
            places[ref] += places_by_pin(ref, alias)
            if not ref.git and _stays_packed(build, download):
                places[ref] += places_by_pin(replace(ref, type="file"), alias)
            places[ref].append(easybuild_place(build, download))
    return {ref: list(dict.fromkeys(wanted)) for ref, wanted in places.items()}


def _stays_packed(build: Build, download: Download) -> bool:
    """Whether Spack is told not to unpack a download, whatever its URL ends in."""
    if download is build.steps.source and (section := build.recipe.spack):
        return section.versions.get(build.version, {}).get("expand") is False
    return download in build.steps.component_sources
