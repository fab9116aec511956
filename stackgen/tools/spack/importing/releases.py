"""A package's versions, as a recipe's `source:` and `versions:`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from stackgen.errors import InputError
from stackgen.model.origin import Origin
from stackgen.model.source import SourcePin
from stackgen.model.versions import Version, VersionRange
from stackgen.support.yaml_text import python_value
from stackgen.tools.importing.digests import ALGORITHMS
from stackgen.tools.importing.drafts import validated
from stackgen.tools.importing.evaluator import UnknownError, is_plain
from stackgen.tools.importing.report import ImportNote
from stackgen.tools.importing.versioning import (
    describe_pin,
    describe_sources,
    pattern_of,
    without_empty,
)
from stackgen.tools.spack.importing.directives import Directive, directives_in
from stackgen.tools.spack.importing.downloads import origin_of
from stackgen.tools.spack.importing.reading import PackageFile
from stackgen.tools.spack.importing.urls import SHORT_FORMS, PackageUrls

_FLAGS = ("preferred", "deprecated")
_ONLY_FOR_FETCHING = ("no_cache", "fetch_options", "get_full_repo", "submodules_delete")


@dataclass
class ImportedVersions:
    source: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, dict[str, Any]] = field(default_factory=dict)
    arguments: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The arguments of `version()` that only Spack knows."""
    as_code: list[Directive] = field(default_factory=list)
    """The directives whose arguments are no data, and that are to be called once more."""
    keeps_own_urls: bool = False
    """Whether Spack is to go on making the URLs from the class's own attributes and methods."""
    obstacles: list[ImportNote] = field(default_factory=list)
    unfit: dict[Version, ImportNote] = field(default_factory=dict)
    """The versions that only Spack can fetch."""
    is_whole: bool = True
    """Whether the recipe can say where every version comes from."""


def releases_of(file: PackageFile) -> ImportedVersions:
    if not file.called("version"):
        reason = "it has no version of its own that is known without running it"
        obstacles = [file.note(file.node.lineno, reason)]
        versions: dict[str, dict[str, Any]] = {"unknown": {}}
        return ImportedVersions(
            {}, versions, keeps_own_urls=True, obstacles=obstacles, is_whole=False
        )
    releases = ImportedVersions(keeps_own_urls=any(map(file.text, SHORT_FORMS)))
    addresses = PackageUrls(file)
    directives = {Version.parse(each.first): each for each in file.called("version")}
    # Of two spellings of one version, the first dict has the earlier and Spack the later.
    directives = {Version.parse(each.first): each for each in directives.values()}
    origins: dict[Version, Origin | None] = {}
    for version, directive in directives.items():
        try:
            with file.evaluator.guard():
                origins[version] = _checked(origin_of(directive, file, addresses))
        except UnknownError as error:
            origins[version], releases.keeps_own_urls = None, True
            releases.is_whole = False
            releases.obstacles.append(file.note(directive.line, f"no source is known: {error}"))
    callers = (line for line in file.script.lines if re.search(r"self\.url(_for_version)?\b", line))
    releases.keeps_own_urls |= any(callers)
    inline = {version for version, each in directives.items() if "url" in each.keywords}
    # Versions that are inherited or carried would take up a `url` or `git` that the class lacks.
    has_others = file.extends_a_package or any("version" in directives_in(s) for s in file.unknown)
    releases.keeps_own_urls |= has_others or (
        addresses.is_a_guess and len(inline) < len(directives)
    )
    if not releases.keeps_own_urls and inline >= {v for v, o in origins.items() if o and o.url}:
        inline = set()
    git = file.text("git") or ("" if has_others else None)
    releases.source, pins = describe_sources(origins, inline=inline, git=git)
    if releases.is_whole and releases.keeps_own_urls and not releases.source:
        # Every version has its own URL, yet a recipe that is built must have a `source`.
        urls = {version: origin.url for version, origin in origins.items() if origin and origin.url}
        releases.source = {"url": str(pattern_of(urls[max(urls)], max(urls)))} if urls else {}
    for version, directive in directives.items():
        flags = {flag: bool(directive.keywords.get(flag)) for flag in _FLAGS}
        releases.versions[directive.first] = {**pins[version], **without_empty(flags)}
        others = _other_arguments(directive, origins[version])
        if not is_plain(others):
            releases.as_code.append(directive)
        elif others:
            releases.arguments[directive.first] = python_value(others)
        origin = origins[version]
        # To a recipe too, a file such as a wheel is no archive.
        is_kept_whole = not others.get("expand") or (origin and origin.base_name.endswith(".whl"))
        is_a_file = origin and not origin.extension and is_kept_whole
        harmless = (*_ONLY_FOR_FETCHING, *(["expand"] if is_a_file else []))
        if blocking := [key for key in others if key not in harmless]:
            reason = f"only Spack knows {blocking[0]}= of a version"
            releases.unfit[version] = file.note(directive.line, reason)
    return releases


def version_to_build(releases: ImportedVersions, wanted: Sequence[VersionRange]) -> Version | None:
    """The one that a build would take among those that fit; None if none does."""

    def rank(text: str) -> tuple[bool, bool, bool, Version]:
        version, entry = Version.parse(text), releases.versions[text]
        is_moving = version.is_branch or ("branch" in entry and "commit" not in entry)
        is_release = not (is_moving or "deprecated" in entry)
        return is_release, "preferred" in entry, not version.is_prerelease, version

    named = {str(each.single) for each in wanted} & releases.versions.keys()
    fitting = [v for v in named or releases.versions if all(Version.parse(v) in r for r in wanted)]
    return Version.parse(max(fitting, key=rank)) if fitting else None


def _checked(origin: Origin | None) -> Origin:
    """`origin`, if a recipe can hold it. An abbreviated commit is left to Spack."""
    if origin and origin.commit and not re.fullmatch(r"[0-9a-f]{40}", origin.commit):
        origin = replace(origin, commit=None)
    if not origin or not (origin.url or origin.tag or origin.commit or origin.branch):
        raise UnknownError("it is neither an archive nor a git tag, branch or full commit")
    # A usual archive passes for certain, and most packages have dozens.
    if not all(
        re.fullmatch(r"https?://[\w./+~-]+", url or "") for url in (origin.url, *origin.mirrors)
    ):
        try:
            validated(SourcePin, describe_pin(origin))
        except InputError as error:
            raise UnknownError(error.problems[0].message) from None
    return origin


def _other_arguments(directive: Directive, origin: Origin | None) -> dict[str, Any]:
    """The keywords that the recipe's entry does not state."""
    stated = {*_FLAGS}
    if origin and origin.url:
        stated |= {"url", *(("checksum", *ALGORITHMS) if origin.sha256 else ())}
    elif origin:
        stated |= {"git", "tag", "branch", *(["commit"] if origin.commit else [])}
        stated |= (
            {"submodules"} if isinstance(directive.keywords.get("submodules"), bool) else set()
        )
    others = {key: value for key, value in directive.keywords.items() if key not in stated}
    if others.get("expand") is True:
        del others["expand"]
    # To a recipe, a file whose kind its URL does not tell is no archive.
    return {"expand": True, **others} if origin and origin.url and not origin.extension else others
