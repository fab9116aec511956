"""Tries a recipe's patches on a version's source, with the `patch` that both tools use."""

import os
import posixpath
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from stackgen.errors import Exit
from stackgen.model.origin import Origin, origin_of, pinned_origin
from stackgen.model.package import Package
from stackgen.model.source import Patch
from stackgen.model.versions import Version
from stackgen.sources import (
    ArchiveError,
    Cache,
    Downloader,
    SourcesError,
    fetch_pinned,
    members,
    read_contents,
    redact,
    ref_of,
)
from stackgen.sources.archive import decompressed, is_archive
from stackgen.support import processes
from stackgen.systems.patching import EXACTLY

_LARGEST = 64 << 20
"""Of a patch, and of a file that it changes."""
_SECONDS = 120
_MOST_LINES = 6
_HEADERS = (b"--- ", b"+++ ", b"*** ", b"diff ", b"Index: ")
_USEFUL_LINE = re.compile(
    r"patching file|Hunk .* FAILED|can.t find file|patch: |\|--- |The next patch"
)
_FUZZY_HUNK = re.compile(r"Hunk .* with fuzz ")

Verdict = Literal["applies", "already-applied", "fails", "not-checked"]


@dataclass(frozen=True)
class PatchCheck:
    """Whether one patch fits a version."""

    patch: str
    """Its file or URL."""
    status: Verdict
    detail: str = ""

    @property
    def exit_code(self) -> Exit:
        codes = {"applies": Exit.OK, "not-checked": Exit.COULD_NOT_CHECK}
        return codes.get(self.status, Exit.FAILED)

    def __str__(self) -> str:
        said = {
            "applies": "applies",
            "already-applied": "is already applied upstream",
            "fails": "does not apply",
            "not-checked": "was not checked",
        }
        return ": ".join(filter(None, (f"patch {self.patch} {said[self.status]}", self.detail)))


def check_patches(
    package: Package, version: Version, net: Downloader, cache: Cache
) -> list[PatchCheck]:
    """The verdict on each patch that a build of `version` may use, in order."""
    patches = [
        p for p in package.recipe.patches if not p.when.versions or version in p.when.versions
    ]
    if not patches:
        return []

    def fetch(origin: Origin) -> Path:
        return fetch_pinned(net, cache, ref_of(origin, package, version))

    def unchecked(why: str) -> list[PatchCheck]:
        return [PatchCheck(_name(patch), "not-checked", why) for patch in patches]

    if not shutil.which("patch"):
        return unchecked("the patch program is not installed")
    with tempfile.TemporaryDirectory(prefix="stackgen-") as scratch:
        work = Path(scratch)
        try:
            texts = []
            for patch in patches:
                file = work / "patch"
                if patch.file:
                    file.write_bytes(package.files[patch.file])
                else:
                    file = fetch(Origin(patch.url, sha256=patch.sha256))
                with decompressed(file) as stream:
                    texts.append(stream.read(_LARGEST))
            for folder, origin in _origins(package, version).items():
                _unpack(fetch(origin), work / "every" / folder, b"".join(texts))
        except SourcesError as error:
            return unchecked(f"{error.results[0].url}: {error.results[0].status}")
        except (ArchiveError, OSError, EOFError) as error:
            return unchecked(f"a source or a patch cannot be read: {error}")
        return list(_try_in_order(zip(patches, texts, strict=True), work))


def _name(patch: Patch) -> str:
    return patch.file or redact(patch.url or "")


def _origins(package: Package, version: Version) -> Mapping[str, Origin]:
    origins = {"": origin_of(package.recipe, version)}
    for extra in package.recipe.extra_sources.values():
        if not extra.when.versions or version in extra.when.versions:
            origins[extra.path] = pinned_origin(extra, version)
    return {folder: origin for folder, origin in origins.items() if origin}


def _unpack(archive: Path, folder: Path, patches: bytes) -> None:
    """Write the plain files that the patches may name: no link, and none outside `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    if not is_archive(archive):
        return
    root = read_contents(archive).root
    headers = b"\n".join(line for line in patches.splitlines() if line.startswith(_HEADERS))
    for member in members(archive):
        name = member.path.removeprefix(f"{root}/")
        base = posixpath.basename(name)
        named = not base.isascii() or os.fsencode(base) in headers  # git escapes other names.
        if named and member.kind == "file" and ".." not in name.split("/"):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(member.read(_LARGEST))


def _try_in_order(patches: Iterable[tuple[Patch, bytes]], work: Path) -> Iterable[PatchCheck]:
    """Patches for some variants may exclude one another, so there is also a tree without them."""
    every, plain = work / "every", work / "plain"
    shutil.copytree(every, plain)
    for patch, text in patches:
        optional = bool(replace(patch.when, versions=None))
        checks = [_try(patch, text, every, keep=True), _try(patch, text, plain, keep=not optional)]
        yield next((check for check in checks if check.status == "applies"), checks[1])


def _try(patch: Patch, text: bytes, tree: Path, keep: bool) -> PatchCheck:
    folder, before = tree / patch.subdir, tree.with_name("before")
    folder.mkdir(parents=True, exist_ok=True)
    # A dry run would fail on a series of commits, where one builds on another.
    shutil.copytree(tree, before, symlinks=True)

    def run(level: int, *options: str) -> subprocess.CompletedProcess[bytes]:
        command = ["patch", f"-p{level}", "--force", "--no-backup-if-mismatch", *options]
        environment = {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}
        return processes.run(command, cwd=folder, env=environment, stdin=text, timeout=_SECONDS)

    try:
        levels = range(6) if patch.guess_level else [patch.level]
        fitting = (each for each in levels if not run(each, "--dry-run").returncode)
        level = next(fitting, patch.level) if patch.guess_level else patch.level
        done = run(level)
        if done.returncode or not keep:
            shutil.rmtree(tree)
            before.rename(tree)
        said = (done.stdout + done.stderr).decode(errors="replace").splitlines()
        if not done.returncode:
            if fuzzy := [line.rstrip(".") for line in said if _FUZZY_HUNK.match(line)]:
                detail = f"its context has changed, and a build takes no fuzz ({fuzzy[0]})"
                return PatchCheck(_name(patch), "fails", detail)
            return PatchCheck(_name(patch), "applies")
        if any(not run(each, "--reverse", "--dry-run", EXACTLY).returncode for each in levels):
            return PatchCheck(_name(patch), "already-applied")
    except subprocess.TimeoutExpired:
        return PatchCheck(_name(patch), "not-checked", f"patch took over {_SECONDS} s")
    finally:
        shutil.rmtree(before, ignore_errors=True)
    useful = [line.rstrip(".") for line in said if _USEFUL_LINE.match(line)]
    return PatchCheck(_name(patch), "fails", "; ".join(useful[:_MOST_LINES]))
