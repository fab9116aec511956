"""Says how a download differs from what was pinned, and what probably happened."""

import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from stackgen.sources.archive import (
    ArchiveError,
    is_archive,
    is_web_page,
    members,
    same_when_decompressed,
)
from stackgen.sources.contents import FILES_DIGITS, ArchiveContents, read_contents
from stackgen.sources.results import MismatchCause, MismatchExplanation
from stackgen.support.digests import sha256

_LARGEST_TEXT = 4 << 20
_INDEX_LINE = re.compile(rb"^index [0-9a-f]+\.\.[0-9a-f]+", re.MULTILINE)

_RECOMPRESSED = MismatchExplanation(
    MismatchCause.RECOMPRESSED,
    "the files are the same; only their packing differs",
    "the archive is made on demand, and the server's compressor changed",
)
_RENAMED = "the repository was renamed or moved, and the server names the folder after it"
WEB_PAGE = "the server sent a web page: a sign-in, a notice or an error"
_LINE_ENDS = "only line ends differ"


def explain(new: Path, old: Path | None = None, content: str = "") -> MismatchExplanation:
    """Compare `new` with the pinned bytes `old`, or failing those with their `content` digest."""
    if not is_archive(new):
        return _compare_files(new, old)
    try:
        now = read_contents(new)
    except ArchiveError as error:
        return MismatchExplanation(
            MismatchCause.UNKNOWN, f"the download cannot be compared: {error}"
        )
    if old:
        try:
            return _compare_archives(old, read_contents(old), new, now)
        except ArchiveError as error:
            return MismatchExplanation(
                MismatchCause.UNKNOWN, f"the pinned file cannot be compared: {error}"
            )
    if content:
        return _compare_digests(content, now)
    return MismatchExplanation(
        MismatchCause.UNKNOWN,
        "no cache or mirror has the pinned bytes, and there is no content digest to compare with",
    )


def _compare_digests(content: str, now: ArchiveContents) -> MismatchExplanation:
    digest = now.digest
    if content in now.digests:
        return _RECOMPRESSED
    if content[:FILES_DIGITS] == digest[:FILES_DIGITS]:
        detail = f"the files are the same; the top folder is now {_folder(now)}"
        return MismatchExplanation(MismatchCause.RENAMED_ROOT, detail, _RENAMED)
    detail = (
        "the content digest differs; naming the files takes a cache or mirror with the old bytes"
    )
    return MismatchExplanation(MismatchCause.CONTENT_CHANGED, detail)


def _compare_archives(
    old: Path, then: ArchiveContents, new: Path, now: ArchiveContents
) -> MismatchExplanation:
    renamed = f"the top folder {_folder(then)} is now {_folder(now)}"
    if then.files == now.files:
        if then.root == now.root:
            return _RECOMPRESSED
        return MismatchExplanation(
            MismatchCause.RENAMED_ROOT, f"the files are the same; {renamed}", _RENAMED
        )
    both = then.files.keys() & now.files.keys()
    changed = sorted(name for name in both if then.files[name] != now.files[name])
    added, removed = sorted(now.files.keys() - both), sorted(then.files.keys() - both)
    if then.commit and now.commit and then.commit != now.commit:
        reason = f"the tag was moved from commit {then.commit[:12]} to {now.commit[:12]}"
    else:
        reason = "" if added or removed else _why_changed(changed, old, then, new, now)
    detail = f"files: {len(changed)} changed, {len(added)} added, {len(removed)} removed"
    if then.root != now.root:
        detail += f"; {renamed}"
    names = (tuple(changed), tuple(added), tuple(removed))
    return MismatchExplanation(MismatchCause.CONTENT_CHANGED, detail, reason, *names)


def _why_changed(
    changed: list[str], old: Path, then: ArchiveContents, new: Path, now: ArchiveContents
) -> str:
    if all(then.files[name].sha256 == now.files[name].sha256 for name in changed):
        return "only permissions differ"
    if export_subst(changed, _attributes(new, now)) == changed:
        return (
            "git fills in these files each time it makes the archive (export-subst), so the "
            "checksum will change again; use a release asset or the commit"
        )
    names = set(changed)
    if _without_line_ends(old, then, names) == _without_line_ends(new, now, names):
        return _LINE_ENDS
    return ""


def _attributes(archive: Path, contents: ArchiveContents) -> dict[str, str]:
    return {
        _under_root(member.path, contents): member.read(_LARGEST_TEXT).decode(errors="replace")
        for member in members(archive)
        if PurePosixPath(member.path).name == ".gitattributes"
    }


def export_subst(names: Iterable[str], texts: Mapping[str, str]) -> list[str]:
    """Those of `names` that a `.gitattributes` file among `texts` marks `export-subst`."""
    patterns = []
    for name, text in texts.items():
        path = PurePosixPath(name)
        for words in map(str.split, text.split("\n") if path.name == ".gitattributes" else ()):
            if "export-subst" in words[1:] and not words[0].startswith("#"):
                patterns.append(str(path.parent / words[0].lstrip("/")))
                if "/" not in words[0]:
                    patterns.append(str(path.parent / "*" / words[0]))
    return [name for name in names if any(fnmatchcase(name, pattern) for pattern in patterns)]


def _without_line_ends(
    archive: Path, contents: ArchiveContents, names: Collection[str]
) -> dict[str, str]:
    digests = {name: contents.files[name].sha256 for name in names}
    for member in members(archive):
        name = _under_root(member.path, contents)
        if name in names and member.kind == "file" and member.size <= _LARGEST_TEXT:
            digests[name] = sha256(member.read().replace(b"\r\n", b"\n"))
    return digests


def _compare_files(new: Path, old: Path | None) -> MismatchExplanation:
    reason = WEB_PAGE if is_web_page(new) else ""
    if not old:
        return MismatchExplanation(
            MismatchCause.UNKNOWN, "no cache or mirror has the pinned bytes", reason
        )
    if same_when_decompressed(old, new):
        return _RECOMPRESSED
    sizes = old.stat().st_size, new.stat().st_size
    if max(sizes) <= _LARGEST_TEXT:
        then, now = old.read_bytes(), new.read_bytes()
        if then.replace(b"\r\n", b"\n") == now.replace(b"\r\n", b"\n"):
            reason = _LINE_ENDS
        elif _INDEX_LINE.sub(b"", then) == _INDEX_LINE.sub(b"", now):
            reason = (
                "only the patch's index lines differ, which git abbreviates less as a repository "
                "grows; on GitHub, add ?full_index=1 to the URL"
            )
    detail = f"the file had {sizes[0]:,} bytes, and has {sizes[1]:,}"
    return MismatchExplanation(MismatchCause.CONTENT_CHANGED, detail, reason)


def _under_root(path: str, contents: ArchiveContents) -> str:
    return path.removeprefix(f"{contents.root}/")


def _folder(contents: ArchiveContents) -> str:
    return f"{contents.root}/" if contents.root else "(none)"
