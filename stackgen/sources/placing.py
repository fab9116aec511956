"""Puts a cached file under its names in a mirror. A licensed one is never open."""

import gzip
import lzma
import os
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stackgen.sources.archive import same_when_decompressed
from stackgen.sources.cache import checksum_of
from stackgen.support.files import replacing
from stackgen.support.private import close_file


def place(file: Path, targets: Iterable[Path], groups: Collection[str], is_checkout: bool) -> None:
    """Copy a cached file once, and link its other names to the copy. The cache stays apart."""
    first = None
    for target in targets:
        if is_checkout and target.suffix == ".xz":
            if not (os.access(target, os.R_OK) and same_when_decompressed(file, target)):
                with (
                    writing(target, groups) as draft,
                    gzip.open(file) as plain,
                    lzma.open(draft, "wb", preset=1) as packed,
                ):
                    shutil.copyfileobj(plain, packed)
            continue
        linked = first and target.exists() and target.samefile(first)
        if not linked and checksum_of(target) != file.name and not _link(first, target):
            with writing(target, groups) as draft:
                shutil.copyfile(file, draft)
        first = first or target


def close(targets: Iterable[Path], groups: Collection[str]) -> None:
    """Close those of `targets` that exist to all but the licence group."""
    for target in filter(Path.is_file, targets) if groups else ():
        try:
            close_file(target, groups)
        except PermissionError:
            # It is another user's, so a closed copy takes its place.
            if os.access(target, os.R_OK):
                with writing(target, groups) as draft:
                    shutil.copyfile(target, draft)


@contextmanager
def writing(target: Path, groups: Collection[str]) -> Iterator[Path]:
    """A file that replaces `target` after the block, and that is closed if there are `groups`."""
    with replacing(target) as draft:
        if groups:
            draft.touch(0o600)
            close_file(draft, groups)
        yield draft


def _link(twin: Path | None, target: Path) -> bool:
    if twin:
        with suppress(OSError), replacing(target) as draft:
            os.link(twin, draft)
            return True
    return False
