"""OSV records, and reading them from a dump. Only those about the packages at hand are kept."""

import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from stackgen.audit.identity import GIT, PYPI, Name, name_in
from stackgen.errors import InputError, Problem, UnavailableError

LARGEST_RECORD = 32 << 20
MOST_RECORDS = 1_000_000

_PURL = re.compile(r"pkg:(pypi|github)/([^@?#]+)")


class Range(BaseModel):
    type: str
    repo: str | None = None
    events: list[dict[str, str]] | None = None
    database_specific: dict[str, Any] | None = None


class Affected(BaseModel):
    """What a record says about one package."""

    package: dict[str, Any] | None = None
    ranges: list[Range] | None = None
    versions: list[str] | None = None


class Record(BaseModel):
    """The fields of an OSV record that matching needs."""

    id: str
    modified: str = ""
    withdrawn: str | None = None
    aliases: list[str] | None = None
    summary: str | None = None
    affected: list[Affected] | None = None


@dataclass
class Records:
    """The records that name some packages, and what is known about all that were read."""

    source: str
    count: int = 0
    newest: str = ""
    """When a record was last changed."""
    ecosystems: set[str] = field(default_factory=set)
    by_commit: dict[str, set[str]] = field(default_factory=dict)
    """The records that the service, which has the repositories, found for each commit."""
    is_live: bool = False
    _kept: dict[str, Record] = field(default_factory=dict)
    _withdrawn: dict[str, str] = field(default_factory=dict)
    _named: dict[Name, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, content: bytes, place: str, wanted: Container[Name] | None = None) -> None:
        """Take in one record. Of two copies, the later one counts. Raises `InputError`."""
        try:
            data = from_json(content, cache_strings="keys")
            key, modified = data["id"], data.get("modified") or ""
            self.newest = max(self.newest, modified)
            self.count += 1
            if data.get("withdrawn"):
                self._withdrawn[key] = max(modified, self._withdrawn.get(key, ""))
            names = [name for entry in data.get("affected") or () for name in names_of(entry)]
            self.ecosystems.update(ecosystem for ecosystem, _ in names)
            names = [name for name in names if wanted is None or name in wanted]
            if names and (key not in self._kept or self._kept[key].modified < modified):
                self._kept[key] = Record.model_validate(data)
                for name in names:
                    self._named[name][key] = None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise _not_a_record(place, error) from None

    def about(self, names: tuple[Name, ...], commit: str = "") -> list[Record]:
        """The standing records that name a package."""
        keys = {key for name in names for key in self._named.get(name, ())}
        keys |= self.by_commit.get(commit, set()) & self._kept.keys()
        records = (self._kept[key] for key in sorted(keys))
        return [
            each
            for each in records
            if each.id not in self._withdrawn or self._withdrawn[each.id] < each.modified
        ]

    @property
    def age_in_days(self) -> int | None:
        try:
            return max(0, (date.today() - date.fromisoformat(self.newest[:10])).days)
        except ValueError:
            return None

    def to_json(self) -> dict[str, object]:
        return {
            "source": self.source,
            "count": self.count,
            "newest": self.newest or None,
            "age_days": self.age_in_days,
        }


def names_of(entry: dict[str, Any]) -> Iterator[Name]:
    """What one `affected` entry is about."""
    if package := entry.get("package"):
        yield from package_names(package)
    for each in entry.get("ranges") or ():
        if repository := each.get("repo"):
            yield name_in(GIT, repository)


def package_names(package: dict[str, Any]) -> Iterator[Name]:
    if package.get("name"):
        yield name_in(package.get("ecosystem", ""), package["name"])
    elif purl := _PURL.match(package.get("purl", "")):
        name = unquote(purl[2])
        yield name_in(PYPI, name) if purl[1] == "pypi" else name_in(GIT, f"github.com/{name}")


def read_dump(paths: Sequence[Path], wanted: Container[Name]) -> Records:
    """The records in zip files, JSON files, and folders of either.

    Raises `InputError` for a record that cannot be read, since it might be the one that matters.
    """
    records = Records(", ".join(map(str, paths)))
    for path in paths:
        before = records.count
        for file in _files(path):
            for place, content in _contents(file):
                records.add(content, place, wanted)
                if records.count > MOST_RECORDS:
                    raise _too_many(path)
        if records.count == before:
            raise UnavailableError(f"{path}: holds no OSV record (*.json), so nothing was checked")
    return records


def _files(path: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    if not path.is_dir():
        yield path
        return
    for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        wanted = (name for name in sorted(names) if name.endswith((".json", ".zip")))
        yield from (Path(folder, name) for name in wanted if not name.startswith("."))


def _contents(file: Path) -> Iterator[tuple[str, bytes]]:
    if file.suffix == ".json":
        _check_size(file.stat().st_size, str(file))
        yield str(file), file.read_bytes()
        return
    try:
        with zipfile.ZipFile(file) as archive:
            if len(archive.filelist) > MOST_RECORDS:
                raise _too_many(file)
            for info in archive.filelist:
                if info.filename.endswith(".json") and "/._" not in f"/{info.filename}":
                    _check_size(info.file_size, place := f"{file}:{info.filename}")
                    with archive.open(info) as stream:
                        yield place, stream.read(LARGEST_RECORD)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        problem = Problem(f"cannot be read: {error}", str(file), remedy="download the dump again")
        raise InputError(problem) from None


def _check_size(size: int, place: str) -> None:
    if size > LARGEST_RECORD:
        message = f"this record is past the limit of {LARGEST_RECORD >> 20} MiB"
        raise InputError(Problem(message, place, remedy="take it out of the dump"))


def _too_many(path: Path) -> InputError:
    message = f"the dump is past the limit of {MOST_RECORDS:,} records"
    return InputError(Problem(message, str(path), remedy="take those for GIT and PyPI alone"))


def _not_a_record(place: str, error: Exception) -> InputError:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        why = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    elif isinstance(error, KeyError):
        why = "it has no id"
    else:
        why = str(error) if isinstance(error, ValueError) else "a field has the wrong type"
    remedy = "download the dump again, or take this file out of it"
    return InputError(Problem(f"not an OSV record: {why}", place, remedy=remedy))
