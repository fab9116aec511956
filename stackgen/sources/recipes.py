"""The sources that recipes and builds name."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from stackgen.errors import FieldPath, Problem
from stackgen.loading import Project, locate
from stackgen.model.build import Build
from stackgen.model.origin import Origin, component_origin, origin_of, pinned_origin
from stackgen.model.package import Package
from stackgen.model.resolved_steps import Download
from stackgen.model.site import BuildRequest
from stackgen.model.spec import Spec
from stackgen.model.versions import Version
from stackgen.sources.refs import Role, SourceRef
from stackgen.sources.results import SourceResult

_PARAMETERS = {
    "sources",
    "data_sources",
    "patches",
    "checksums",
    "exts_list",
    "components",
    "crates",
}
_DIRECTIVES = ("://", "resource(", "version(")


def ref_of(
    origin: Origin, package: Package, version: Version | str, role: Role = "source"
) -> SourceRef:
    """One origin of a package's version, as something to verify or fetch."""
    ref = SourceRef.of(origin, package.name, str(version))
    return replace(ref, role=role, file=package.file)


def refs_of_package(package: Package) -> list[SourceRef]:
    """Every version's source, and each extra source, component and patch that it can download.

    A patch beside the recipe is not among them: loading the recipe has checked it.
    """
    return [
        replace(ref_of(origin, package, version, role), path=path, retired=release.retired)
        for version, release in package.recipe.versions.items()
        for origin, role, path in _origins(package, version)
    ]


def refs_of_overrides(project: Project, names: Collection[str]) -> list[SourceRef]:
    """The sources that the project's site puts in place of those of the recipes `names`."""
    requests = project.site.builds
    wanted = {each.spec.name for each in requests if each.source and each.spec.name in names}
    refs = []
    for build in project.resolve(sorted(wanted)).builds if wanted else ():
        if build.name in wanted and build.request and build.request.source and build.steps.source:
            ref = ref_of(build.steps.source.origin, build.package, build.version)
            path = ("builds", requests.index(build.request), "source")
            refs.append(replace(ref, file=str(project.site_file), path=path))
    return refs


def names_downloads(package: Package | None, requests: Iterable[BuildRequest] = ()) -> bool:
    """Whether a tool's section of the recipe, or of these builds, may name downloads."""
    own, spack = (package.recipe.easybuild, package.recipe.spack) if package else (None, None)
    sections = [*([own, *own.versions.values()] if own else []), *(r.easybuild for r in requests)]
    code = f"{spack.before}{spack.code}{spack.after}" if spack else ""
    return any(_PARAMETERS & each.parameters.keys() for each in sections) or any(
        word in code for word in _DIRECTIVES
    )


def with_line(result: SourceResult) -> SourceResult:
    """The result, with the line of its pin if there is anything to say about it."""
    return with_lines([result])[0]


def with_lines(results: Sequence[SourceResult]) -> list[SourceResult]:
    """`with_line` for many results, for which each file is read once."""
    refs = list(dict.fromkeys(each.ref for each in results if each.ref.path and not each.is_clean))
    places = locate(Problem("", ref.file, ref.path) for ref in refs)
    located = {ref: replace(ref, line=place.line) for ref, place in zip(refs, places, strict=True)}
    return [replace(each, ref=located.get(each.ref, each.ref)) for each in results]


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
    for name, cases in recipe.components.items():
        for index, component in enumerate(cases):
            if applies(component.when):
                yield component_origin(component), "extra", ("components", name, index)
    for index, patch in enumerate(recipe.patches):
        if patch.url and applies(patch.when):
            yield Origin(patch.url, sha256=patch.sha256), "patch", ("patches", index)
