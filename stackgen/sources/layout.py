"""Where a mirror is, and where it has the source with some pin."""

import os
import posixpath
from pathlib import Path
from urllib.parse import quote, urlsplit

from stackgen.sources.refs import SourceRef
from stackgen.sources.urls import archive_extension
from stackgen.support.credentials import strip_credentials


def mirror_from_environment() -> str:
    """`STACKGEN_MIRROR` as a URL; empty where it is not set."""
    mirror = os.environ.get("STACKGEN_MIRROR", "")
    if not mirror or "://" in mirror or mirror.startswith("file:"):
        return mirror
    return Path(mirror).expanduser().resolve().as_uri()


def url_in(mirror: str, place: str) -> str:
    """The URL of one place in a mirror."""
    return f"{mirror.rstrip('/')}/{quote(place)}"


def places_by_pin(ref: SourceRef, alias: str = "") -> list[str]:
    """A source is filed under its pin, or where there is none under `alias`.

    Every download looks here, whichever tool it is for. The paths are those that Spack reads.
    """
    if ref.git and ref.git.commit:
        path = urlsplit(strip_credentials(ref.git.url)).path
        repository = posixpath.normpath(f"/{path}").strip("/")
        stem = posixpath.join("_source-cache/git", repository, ref.git.commit)
    elif ref.sha256 and not ref.git:
        stem = f"_source-cache/archive/{ref.sha256[:2]}/{ref.sha256}"
    elif not (stem := alias):
        return []
    if ref.git:
        return [f"{stem}.tar.gz"]
    # Spack goes by the URL, or by the type that it is told, and leaves the extension off a file
    # that it is told not to unpack.
    endings = (archive_extension(ref.url), ref.origin.extension.removesuffix(".zst"))
    return list(dict.fromkeys(f"{stem}.{ending}" if ending else stem for ending in endings))
