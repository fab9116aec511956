"""What else a packager should look at, once a recipe has a new version."""

import posixpath
from collections.abc import Iterator, Mapping

from stackgen.errors import Problem
from stackgen.model.consistency import leaves
from stackgen.model.origin import subdir_of
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.spec import Spec
from stackgen.model.versions import Version
from stackgen.upkeep.fingerprints import DigestedFile
from stackgen.upkeep.versions import kind_of, release_order, releases_of


def remarks(
    recipe: Recipe, version: Version, before: Version | None, got: DigestedFile | None
) -> Iterator[str]:
    """About a recipe that has just got `version`, which takes after the release `before`."""
    if got and got.remark:
        yield got.remark
    subdir = subdir_of(recipe, version)
    if got and got.contents and subdir:
        start = posixpath.join(subdir, "")
        if not any(name.startswith(start) for name in got.contents.files):
            yield f"the archive has no folder {subdir} to build in"
    for other, release in recipe.versions.items():
        if release.preferred and other < version:
            yield f"builds that name no version still take {other}, which is preferred"
    highest = max(releases_of(recipe), default=version)
    if release_order(highest) < release_order(version):
        yield f"builds that name no version take {highest}, as Spack would; set `preferred: true`"
    if kind_of(version, releases_of(recipe)) == "prerelease" and not version.is_prerelease:
        yield f"Spack and builds take {version} for a release, and for newer than the final one"
    if not before:
        return
    if labelled := recipe.versions[before].labels.model_fields_set:
        yield f"{before} has a label for {' and '.join(sorted(labelled))}; give {version} its own"
    for path, when in leaves(recipe):
        span = when.versions if isinstance(when, Spec) and path[0] != "source" else None
        if span and before < version and before in span and version not in span:
            yield str(Problem(f'"{when}" holds for {before}, but not for {version}', path=path))


def left_behind(recipe: Recipe, version: Version, packages: Mapping[str, Package]) -> Iterator[str]:
    """The recipes that `version` needs in step, and that have no version for it."""
    for dependency in recipe.dependencies:
        span = dependency.when.versions
        if dependency.in_step and dependency.name in packages and (not span or version in span):
            spec = dependency.at(version)
            versions = releases_of(packages[dependency.name].recipe)
            if spec.versions and not any(each in spec.versions for each in versions):
                yield f"it needs {spec}, which that recipe lacks; --in-step moves them together"
