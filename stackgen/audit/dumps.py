"""Reads downloaded records. A file that might hold one is read or refused, never passed over."""

import os
import re
import stat
import zipfile
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import Any

from stackgen.audit.coverage import CoverageCounter
from stackgen.audit.identity import Name
from stackgen.audit.records import LARGEST_RECORD, OsvRecords, parse_json, past_the_limit
from stackgen.errors import InputError, Problem, UnavailableError
from stackgen.loading.document import parse_document
from stackgen.model.fields import Unquoted

LARGEST_YAML = 1 << 20
MOST_RECORDS = 1_000_000

_RECORD_ENDINGS = (".json", ".yaml", ".yml")
_NO_RECORD = re.compile(
    r"(^|/)(\.git\w*|__MACOSX|\._[^/]*|\.DS_Store|Thumbs\.db)(/|$)"
    r"|(^|/)((README|LICEN[CS]E|COPYING|NOTICE|CONTRIBUTING)(\.(md|rst|txt))?"
    r"|modified_id\.csv|ecosystems\.txt|SHA\d+SUMS|[^/]*\.(sha\d+|md5|asc|sig))$",
    re.IGNORECASE,
)


def read_dump(paths: Sequence[Path], wanted: Container[Name]) -> OsvRecords:
    """The records in zip files, JSON and YAML files, and folders of those.

    Raises `InputError` for a record that cannot be read, since it might be the one that matters.
    """
    records = OsvRecords(", ".join(map(str, paths)))
    batches = CoverageCounter()
    for path in paths:
        before = records.total.count
        for file in _files(path):
            is_loose = _is_record(file.name)
            dump = (file.parent if is_loose else file).absolute()
            labels = {dump.stem.lower(), dump.name.lower(), dump.parent.name.lower()}
            for place, content in _contents(file):
                data = _parse(content, place)
                found = records.add(data, place, wanted)
                key = str(data["id"]) if is_loose else None
                batches.add(path if is_loose else file, labels, key, *found)
                if records.total.count > MOST_RECORDS:
                    raise _too_many(path)
        if records.total.count == before:
            raise UnavailableError(f"{path}: holds no OSV record, so nothing was checked")
    batches.settle(records)
    return records


def _is_record(name: str) -> bool:
    return name.lower().endswith(_RECORD_ENDINGS)


def _files(path: Path) -> Iterator[Path]:
    """Each folder is entered once, however many links lead to it."""

    def refuse(error: OSError) -> None:
        raise error

    if not path.is_dir():
        yield path
        return
    seen = set()
    for folder, folders, names in os.walk(path, onerror=refuse, followlinks=True):
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in seen:
            folders.clear()
            continue
        seen.add((status.st_dev, status.st_ino))
        folders[:] = sorted(name for name in folders if not _NO_RECORD.search(f"{name}/"))
        for name in sorted(name for name in names if not _NO_RECORD.search(name)):
            if not (_is_record(name) or name.lower().endswith(".zip")):
                raise _of_another_kind(os.path.join(folder, name))
            yield Path(folder, name)


def _contents(file: Path) -> Iterator[tuple[str, bytes]]:
    status = file.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(Problem("this is not a plain file", str(file)))
    if _is_record(file.name):
        _check_size(status.st_size, str(file))
        yield str(file), file.read_bytes()
        return
    try:
        with zipfile.ZipFile(file) as archive:
            if len(archive.filelist) > MOST_RECORDS:
                raise _too_many(file)
            for info in archive.filelist:
                place = f"{file}:{info.filename}"
                if _NO_RECORD.search(info.filename) or (info.is_dir() and not info.file_size):
                    continue
                if not _is_record(info.filename):
                    raise _of_another_kind(place)
                _check_size(info.file_size, place)
                with archive.open(info) as stream:
                    yield place, stream.read(LARGEST_RECORD + 1)
    except InputError:
        raise
    except Exception as error:  # Each method of compression has errors of its own.
        problem = Problem(f"cannot be read: {error}", str(file), remedy="download the dump again")
        raise InputError(problem) from None


def _parse(content: bytes, place: str) -> Any:
    if place.lower().endswith(".json"):
        return parse_json(content, place)
    if len(content) > LARGEST_YAML:
        raise past_the_limit(place, f"{LARGEST_YAML >> 20} MiB for YAML")
    return _without_nulls(parse_document(content, place))


def _without_nulls(value: Any) -> Any:
    """The reader of YAML keeps every scalar as text, so that `1.10` stays a version."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_nulls, value))
    is_null = value in ("", "~") or (isinstance(value, Unquoted) and value.lower() == "null")
    return None if is_null else str(value)


def _check_size(size: int, place: str) -> None:
    if size > LARGEST_RECORD:
        raise past_the_limit(place, f"{LARGEST_RECORD >> 20} MiB")


def _of_another_kind(place: str) -> InputError:
    remedy = "records are .json, .yaml or .yml files, loose or in one .zip; unpack it or move it"
    return InputError(Problem("this may hold records, and cannot be read", place, remedy=remedy))


def _too_many(path: Path) -> InputError:
    message = f"the dump is past the limit of {MOST_RECORDS:,} records"
    return InputError(Problem(message, str(path), remedy="take only the ecosystems that you need"))
