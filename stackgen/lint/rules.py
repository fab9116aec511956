"""Offline checks of recipes that are valid, but probably not what their author meant."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from stackgen.errors import FieldPath, Problem
from stackgen.lint.checksums import shared_pins
from stackgen.lint.findings import LintFinding
from stackgen.model.consistency import leaves
from stackgen.model.gpu import ARCH_VARIANT
from stackgen.model.origin import Origin, component_origin, origin_of, pinned_origin
from stackgen.model.package import Package
from stackgen.model.recipe import Recipe
from stackgen.model.spec import Spec
from stackgen.systems import system_of


def check_packages(packages: Iterable[Package]) -> Iterator[LintFinding]:
    pins: list[tuple[str, FieldPath, Origin]] = []
    for package in packages:
        recipe = package.recipe
        origins = list(_origins(recipe))
        pins += [(package.file, path, origin) for path, origin in origins]
        for problem in (*_sources(origins), *_metadata(recipe), *_choices(recipe)):
            yield LintFinding("warning", replace(problem, file=package.file))
        yield from (LintFinding("error", problem) for problem in _binary_patches(package))
    yield from (LintFinding("failure", problem) for problem in shared_pins(pins))


def _origins(recipe: Recipe) -> Iterator[tuple[FieldPath, Origin]]:
    for version in recipe.versions:
        if origin := origin_of(recipe, version):
            yield ("versions", str(version)), origin
    for name, extra in recipe.extra_sources.items():
        allowed = extra.when.versions
        origins = (pinned_origin(extra, v) for v in recipe.versions if not allowed or v in allowed)
        yield from ((("extra_sources", name), each) for each in dict.fromkeys(origins) if each)
    for name, cases in recipe.components.items():
        for index, component in enumerate(cases):
            yield ("components", name, index), component_origin(component)
    for index, patch in enumerate(recipe.patches):
        if patch.url:
            yield ("patches", index), Origin(patch.url, sha256=patch.sha256)


def _sources(origins: list[tuple[FieldPath, Origin]]) -> Iterator[Problem]:
    for path, origin in origins:
        if origin.url and not origin.sha256:
            yield Problem("there is no checksum", path=path, remedy="`stackgen pin` adds it")
        if origin.tag and not origin.commit:
            yield Problem("a tag can be moved", path=path, remedy="`stackgen pin` adds its commit")
        if origin.url and all(url.startswith("ftp:") for url in (origin.url, *origin.mirrors)):
            remedy = "most FTP servers also answer at https://; use that, or add such a mirror"
            yield Problem("stackgen cannot download over FTP", path=path, remedy=remedy)
        if origin.url and not (origin.extension or origin.type) and path[0] != "patches":
            message = "the URL does not say what kind of file this is"
            yield Problem(message, path=path, remedy="`stackgen pin` records its type")


def _metadata(recipe: Recipe) -> Iterator[Problem]:
    try:
        if recipe.license:
            canonicalize_license_expression(recipe.license)
    except InvalidLicenseExpression as error:
        remedy = "use an SPDX expression, such as Apache-2.0 or MIT OR BSD-3-Clause"
        yield Problem(str(error), path=("license",), remedy=remedy)
    if not recipe.homepage.startswith(("https://", "http://")):
        yield Problem("this is not a web address", path=("homepage",))
    if sum(release.preferred for release in recipe.versions.values()) > 1:
        yield Problem("several versions are preferred; the newest wins", path=("versions",))


def _choices(recipe: Recipe) -> Iterator[Problem]:
    if recipe.is_native or (recipe.spack and recipe.spack.code):
        return
    settings = [each for _, each in recipe.all_settings]
    tables = [each.options for each in settings]
    tables += [one.options for each in settings for one in each.passes]
    tables += [test.options for test in recipe.smoke.values()]
    used = {case.variant_name for table in tables for cases in table.values() for case in cases}
    for path, condition in leaves(recipe):
        if isinstance(condition, Spec):
            used.update(name for name, _ in condition.variants)
            if path[0] == "conflicts" and not condition:
                yield Problem("this refuses every build", path=path)
        else:
            used.update(each.name for each in condition.placeholders if each.kind == "variant")
            lists = (each for each in condition.placeholders if each.kind == "gpus")
            used.update(each.architectures.variant for each in lists)
    remedy = "use it in an option or a condition, or remove it"
    for name in recipe.variants:
        if name not in used and not any(name in system_of(each).own_variants for each in settings):
            yield Problem("this variant changes nothing", path=("variants", name), remedy=remedy)
    for platform in recipe.gpus:
        # An imported recipe passes on as much of the architectures as its original did.
        if ARCH_VARIANT[platform] not in used and not recipe.tool_with_own_gpus(platform):
            message = f"{ARCH_VARIANT[platform]} does not reach the build"
            yield Problem(message, path=("gpus", platform), remedy=remedy)


def _binary_patches(package: Package) -> Iterator[Problem]:
    for index, patch in enumerate(package.recipe.patches):
        if patch.file and re.search(
            rb"^GIT binary patch\r?$", package.files[patch.file], re.MULTILINE
        ):
            yield Problem(
                "this patch has a binary hunk, which neither tool's `patch` program can apply",
                package.file,
                ("patches", index),
                "take the hunk out, and add the file under extra_sources",
            )
