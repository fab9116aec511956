"""The sources that recipes and builds name."""

from collections.abc import Callable, Iterator
from pathlib import Path

from stackgen.errors import FieldPath
from stackgen.model.build import Build, Download
from stackgen.model.origin import Origin, origin_of, pinned_origin
from stackgen.model.package import Package
from stackgen.model.spec import Spec
from stackgen.model.versions import Version
from stackgen.sources.refs import GitRef, Role, SourceRef


def ref_of(
    origin: Origin, package: Package, version: Version | str, role: Role = "source", line: int = 0
) -> SourceRef:
    """One origin of a package's version, as something to verify or fetch."""
    git = None
    if origin.git:
        revision = (origin.commit or "", origin.tag or "", origin.branch or "")
        git = GitRef(origin.git, *revision, origin.submodules)
    return SourceRef(
        package.name,
        str(version),
        urls=(origin.url, *origin.mirrors) if origin.url else (),
        sha256=origin.sha256 or "",
        content=origin.content or "",
        role=role,
        git=git,
        file=package.file,
        line=line,
    )


def refs_of_package(
    package: Package, line_of: Callable[[FieldPath], int] = lambda path: 0
) -> list[SourceRef]:
    """Every version's source, and each extra source and patch that the version can need."""
    return [
        ref_of(origin, package, version, role, line_of(path))
        for version in package.recipe.versions
        for origin, role, path in _origins(package, version)
    ]


def refs_of_build(build: Build) -> dict[Download, SourceRef]:
    """What one build downloads."""

    def role(download: Download) -> Role:
        return "source" if download is build.steps.source else "extra" if download.name else "patch"

    return {
        download: ref_of(download.origin, build.package, build.version, role(download))
        for download in build.steps.downloads
    }


def _origins(package: Package, version: Version) -> Iterator[tuple[Origin, Role, FieldPath]]:
    recipe = package.recipe

    def applies(when: Spec) -> bool:
        return when.versions is None or version in when.versions

    if origin := origin_of(recipe, version):
        yield origin, "source", ("versions", str(version))
    for name, extra in recipe.extra_sources.items():
        if applies(extra.when) and (origin := pinned_origin(extra, version)):
            yield origin, "extra", ("extra_sources", name)
    for index, patch in enumerate(recipe.patches):
        url = patch.url
        # A patch beside the recipe is its own upstream, with something to check only if pinned.
        if patch.file and patch.sha256 and package.file:
            url = (Path(package.file).absolute().parent / patch.file).as_uri()
        if url and applies(patch.when):
            yield Origin(url, sha256=patch.sha256), "patch", ("patches", index)
