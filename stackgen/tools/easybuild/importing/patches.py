"""Finds an easyconfig's patches where EasyBuild would, and tells how a recipe is to apply them."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from stackgen.systems.patching import EXACTLY
from stackgen.tools.easybuild.importing.downloads import DownloadEntry
from stackgen.tools.easybuild.importing.lookup import folders_for
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.importing.texts import TextConverter
from stackgen.tools.importing.drafts import is_inside, read_if_fits
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.report import ImportNote
from stackgen.tools.importing.versioning import without_empty

_ARCHITECTURES = ("x86_64", "aarch64", "ppc64le", "riscv64")
_NOT_BESIDE = re.compile(r"(https?|ftp)://|/|%\((builddir|installdir|start_dir)\)s")
_OF_OTHER_SOFTWARE = re.compile(r"(\.\./){1,2}([\w+-][\w.+-]*/)+[^/]+\.(patch|diff)")
_BUILD_FILE = re.compile(r"(?i)make|config|setup\.|meson|\.(mk|inc|in|am|ac|pr[io]|arch)$|build")
_KEYS = {"name", "level", "sourcepath", "copy", "alt_location", "opts"}
_HEADER = re.compile(r"^\+\+\+ (\S+).*", re.MULTILINE)


class SiblingFiles:
    """The files that one easyconfig needs beside it."""

    def __init__(self, config: Easyconfig, folders: Sequence[Path]) -> None:
        """`folders` are those of the package's other easyconfigs."""
        self._config, self._folders = config, folders
        self.contents: dict[str, bytes] = {}
        self.missing: list[ImportNote] = []

    def keep(
        self, name: str, needed_by: str, details: Mapping[str, Any], sha256: str | None
    ) -> None:
        """Read a file. If it is not found, that is noted against the parameter `needed_by`."""
        if _NOT_BESIDE.match(name):
            return
        software = str(details.get("alt_location") or self._config.name)
        found = {}
        for each in dict.fromkeys(name.replace("%(arch)s", arch) for arch in _ARCHITECTURES):
            folders = folders_for(self._config.path, software, self._folders)
            if (content := _find(each, folders, sha256)) is not None:
                found[kept_name(each)] = content
        self.contents |= found
        if needed_by and not found:
            self.missing.append(self._config.note(needed_by, f"the file {name} was not found"))


def kept_name(name: str) -> str:
    """A recipe keeps its files in its own folder, so `../BLIS/x.patch` becomes `x.patch`."""
    return posixpath.basename(name) if name.startswith("../") else name.removeprefix("./")


def _find(name: str, folders: Iterable[Path], sha256: str | None) -> bytes | None:
    """The first file of that name that has the checksum, or else the first of that name.

    Outside its folder, an easyconfig may take only a patch that it has the checksum of, or one
    from another software's folder. It cannot have any of the importer's files copied.
    """
    is_allowed = is_inside(name.removeprefix("./")) or _OF_OTHER_SOFTWARE.fullmatch(name)
    first = None
    for folder in (
        folders
        if is_allowed or (sha256 and name.startswith("../") and name.endswith((".patch", ".diff")))
        else ()
    ):
        if (content := read_if_fits(Path(posixpath.normpath(folder / name)))) is not None:
            if sha256 in (None, hashlib.sha256(content).hexdigest()):
                return content
            first = content if first is None and is_allowed else first
    return first


def convert_patches(
    entries: Sequence[DownloadEntry], files: SiblingFiles, texts: TextConverter
) -> tuple[list[Any], list[Any]]:
    """The recipe's `patches`, and its `build.files` for those that are only copied."""
    patches, copied = [], []
    for entry in entries:
        name, details = kept_name(entry.name), entry.details
        content = files.contents.get(name)
        if content is None or details.keys() - _KEYS or details.get("opts", EXACTLY) != EXACTLY:
            raise UnknownError(f"only EasyBuild knows how to apply {name}")
        if entry.origin.sha256 not in (None, hashlib.sha256(content).hexdigest()):
            raise UnknownError(f"{name} does not have its checksum")
        _export_variables(name, content, texts)
        folder = texts.literal_folder(details.get("copy") or details.get("sourcepath") or "")
        if "copy" in details:
            copied.append(without_empty({"file": name, "to": folder}))
            continue
        if copied or b"GIT binary patch" in content or not name.endswith((".patch", ".diff")):
            raise UnknownError(f"only EasyBuild knows how to apply {name}")
        level = details.get("level", None if folder else _level(content, texts.name))
        if level is not None and not (type(level) is int and 0 <= level < 20):
            raise UnknownError(f"the level of {name} is not a number")
        keys = without_empty({"guess_level": level is None, "subdir": folder})
        keys |= {} if level in (None, 1) else {"level": level}
        patches.append({"file": name, **keys} if keys else name)
    return patches, copied


def _export_variables(name: str, content: bytes, texts: TextConverter) -> None:
    """Many patches make a Makefile read EasyBuild's variables. The recipe sets those."""
    if not re.search(
        rb"EB(ROOT|VERSION)|LIB(BLAS|LAPACK|SCALAPACK|FFT)|_(LIB|INC)_DIR|MKLROOT", content
    ):
        return
    text = content.decode("latin-1")
    pieces = _HEADER.split(text)
    for file, hunks in (
        zip(pieces[1::2], pieces[2::2], strict=True) if pieces[1:] else [(name, text)]
    ):
        added = "\n".join(re.findall(r"(?m)^\+.*", hunks)) if pieces[1:] else hunks
        if (variable := re.search(r"EBROOT[A-Z]\w*", added)) and not _BUILD_FILE.search(file):
            raise UnknownError(f"{name} makes the software read ${variable[0]} when it runs")
        texts.export_those_in(added, unless_set_in=text)


def _level(content: bytes, software: str) -> int | None:
    """How many folders to strip, where the headers tell. Otherwise the build must try."""
    header = re.search(rb"^--- (\S+).*\n\+\+\+ (\S+)", content, re.MULTILINE)
    if not header:
        return None
    old, new = (path.decode("latin-1").split("/") for path in header.groups())
    if len(new) == 1:
        return 0
    is_top = re.search(rf"^b$|^{re.escape(software)}[-_]v?\d", new[0], re.IGNORECASE)
    is_nested = len(new) > 2 and re.search(r"[-_]v?\d+\.\d", new[1])
    return 1 if is_top and len(old) == len(new) and not is_nested else None
