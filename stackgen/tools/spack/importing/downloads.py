"""What a package's `version`, `resource` and `patch` directives download."""

from collections.abc import Iterator
from typing import Any

from stackgen.model.origin import Origin
from stackgen.tools.importing.digests import ALGORITHMS, Digests, digest, sha256_of
from stackgen.tools.importing.evaluator import HostObject, UnknownError
from stackgen.tools.importing.report import ImportNote, ListedSource
from stackgen.tools.spack.importing.directives import Directive
from stackgen.tools.spack.importing.reading import PackageFile
from stackgen.tools.spack.importing.urls import PackageUrls

_OTHER_FETCHERS = ("svn", "hg", "cvs", "go", "revision")


def checksums_of(directive: Directive) -> Digests:
    """The checksum of what is downloaded, which for a compressed patch is not that of the patch."""
    keys = ("archive_sha256", "sha256", *ALGORITHMS, "checksum")
    return next(filter(None, (digest(directive.keywords.get(key)) for key in keys)), ())


def origin_of(directive: Directive, file: PackageFile, addresses: PackageUrls) -> Origin | None:
    """Where a version or a resource comes from; nothing unless it is an archive or git."""
    keywords = directive.keywords
    if file.attribute("has_code") is False or any(key in keywords for key in _OTHER_FETCHERS):
        return None
    if "BundlePackage" in file.bases and directive.name == "version":
        return None
    checksums = checksums_of(directive)
    revision: dict[str, Any] = {
        key: str(keywords[key]) for key in ("tag", "commit", "branch") if key in keywords
    }
    git = keywords.get("git") or addresses.git
    from_git = git and not checksums and (revision or "submodules" in keywords or addresses.none)
    if "url" not in keywords and ("git" in keywords or from_git):
        submodules = keywords.get("submodules", file.attribute("submodules"))
        return Origin(
            git=str(git),
            submodules=isinstance(submodules, HostObject) or bool(submodules),
            mirrors=(),
            **revision,
        )
    if directive.name == "version":
        first, *mirrors = addresses.of(directive.first)
        return Origin(first, tuple(mirrors), sha256_of(checksums))
    url = keywords.get("url")
    return Origin(url, sha256=sha256_of(checksums)) if isinstance(url, str) else None


def listed_sources(file: PackageFile) -> Iterator[ListedSource | ImportNote]:
    """Each download, or a note where its address cannot be told."""
    addresses = PackageUrls(file)
    for directive in file.directives:
        kind: Any = "source" if directive.name == "version" else directive.name
        checksums = checksums_of(directive)
        origin = None
        try:
            if kind in ("source", "resource"):
                with file.evaluator.guard():
                    origin = origin_of(directive, file, addresses)
            elif kind == "patch" and isinstance(directive.first, str) and "://" in directive.first:
                origin = Origin(directive.first, sha256=sha256_of(checksums))
        except UnknownError as error:
            yield file.note(directive.line, f"the address of this source is not known: {error}")
        if not origin and kind != "patch" and any(k in directive.keywords for k in _OTHER_FETCHERS):
            origin = Origin()
        if origin:
            condition = " ".join(directive.conditions).removeprefix("@")
            version = directive.first if kind == "source" else condition
            yield ListedSource(
                file.name, version, origin, checksums, file.path, directive.line, kind
            )
