"""Finds checksums that were probably pasted from another source."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from stackgen.errors import FieldPath, Problem
from stackgen.model.origin import Origin

_ENDINGS = re.compile(r"(\.(orig|src|tar|t?gz|t?bz2?|t?xz|zst|lz|zip|7z|whl))+$")
# On a forge, the repository's name stands before one of these.
_BELOW_A_REPOSITORY = ("-", "archive", "releases", "tarball", "tar.gz", "get")


def shared_pins(pins: Iterable[tuple[str, FieldPath, Origin]]) -> Iterator[Problem]:
    """One checksum for two releases, or two for one URL. Each pin has its file and its path."""
    by_checksum: dict[str, tuple[Origin, str]] = {}
    by_url: dict[str, tuple[str, str]] = {}
    for file, path, origin in pins:
        if not (origin.url and origin.sha256):
            continue
        here = f"{file}, {'.'.join(map(str, path))}"
        first, there = by_checksum.setdefault(origin.sha256, (origin, here))
        if not _is_one_release(first, origin):
            message = f"{origin.url} has the same sha256 as {first.url} ({there})"
            remedy = "one was probably copied; `stackgen verify` tells which"
            yield Problem(message, file, path, remedy)
        checksum, there = by_url.setdefault(origin.url, (origin.sha256, here))
        if checksum != origin.sha256:
            message = f"{origin.url} is pinned to another sha256 in {there}"
            yield Problem(message, file, path, "`stackgen verify` tells which is right")


def _is_one_release(one: Origin, other: Origin) -> bool:
    """Whether two addresses may well serve one file: a mirror, or a project that has moved."""
    if not {one.url, *one.mirrors}.isdisjoint({other.url, *other.mirrors}):
        return True
    (names, numbers), (other_names, other_numbers) = (_release(str(o.url)) for o in (one, other))
    return numbers == other_numbers and not names.isdisjoint(other_names)


def _release(url: str) -> tuple[set[str], list[str]]:
    """The names that a URL gives its project, and the numbers of its version."""
    address = urlsplit(url.lower())
    *folders, file = unquote(address.path).removesuffix("/download").split("/")
    file = _ENDINGS.sub("", file)
    names = {re.split(r"[-_.]?v?\d", file)[0]}
    for repository, below in pairwise(folders):
        if below in _BELOW_A_REPOSITORY:
            # A tag's archive is named after the tag, which several projects may share.
            names = {repository, *(names if "download" in folders else ())}
            break
    # A file that is only a version is named by its folder, and one without a version is too.
    names = names - {""} or set(folders[-1:])
    if address.query:
        names = {address.query}
    text = next((part for part in (file, *reversed(folders)) if re.search(r"\d", part)), "")
    for name in names:
        text = text.removeprefix(name)
    return {re.sub(r"[\W_]", "", name) for name in names}, re.findall(r"\d+|(?<=\d)[a-z]+", text)
