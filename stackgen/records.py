"""The latest result of each real `verify`, `build` and `deploy` run, kept for the catalogue.

A record is filed under its package's fingerprint, so no result is shown for a recipe that has
changed since. Each is one JSON file, replaced in one step, so that runs can overlap and so that the
stores of several machines can be copied over one another.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from stackgen.errors import UnavailableError
from stackgen.model.build import Build, with_dependencies
from stackgen.paths import cache_dir
from stackgen.support.credentials import redact
from stackgen.support.digests import sha256
from stackgen.support.files import replace_file
from stackgen.support.private import make_own_folder, own_folder
from stackgen.support.stored_json import format_of, parse_json

FORMAT = 1

Kind = Literal["verify", "build", "deploy"]


@dataclass(frozen=True)
class ResultRecord:
    """One result, and when it was had."""

    kind: Kind
    package: str
    key: str
    """What was checked. A later record of the same kind and key replaces this one."""
    date: datetime
    result: dict[str, Any]
    """The row that the command prints with `--format json`."""


class _ResultFile(BaseModel, defer_build=True):
    format: int
    kind: Kind
    key: str
    date: datetime
    result: dict[str, Any]


class ResultStore:
    """The store of results, by default in the cache folder."""

    def __init__(self, folder: Path | None = None) -> None:
        self._usual = folder or cache_dir() / "records"
        # A record may quote a build's log, so those who share a cache get a closed folder each.
        self.folder = folder or own_folder(self._usual)

    def write(
        self, kind: Kind, package: str, fingerprint: str, key: str, result: Mapping[str, object]
    ) -> bool:
        """Keep a result, dated now. False where the disk refuses, which should fail no run."""
        name = sha256(key.encode(errors="backslashreplace"))[:16]
        path = self.folder / package / fingerprint[:32] / f"{kind}-{name}.json"
        date = datetime.now(UTC).isoformat()
        record = {"format": FORMAT, "kind": kind, "key": key, "date": date, "result": dict(result)}
        try:
            make_own_folder(self.folder)
            replace_file(path, json.dumps(_redacted(record)))
        except OSError:
            return False
        return True

    def read(self, package: str, fingerprint: str) -> list[ResultRecord]:
        """The results for the recipe as it is now, oldest first. A damaged one is left out."""
        records = []
        for path in self._files(f"{package}/{fingerprint[:32]}", "*.json"):
            with suppress(OSError, ValueError, OverflowError):
                content = path.read_bytes()
                if (written := format_of(content)) > FORMAT:
                    raise UnavailableError(
                        f"{path}: a newer stackgen wrote this (format {written}); "
                        "upgrade stackgen, or set STACKGEN_CACHE to another folder"
                    )
                file = parse_json(content, _ResultFile)
                date = file.date.astimezone(UTC)
                records.append(ResultRecord(file.kind, package, file.key, date, file.result))
        return sorted(records, key=lambda record: (record.date, record.key))

    def forget(self, kind: Kind, package: str, **fields: object) -> None:
        """Drop the results that have these fields, whichever state of the recipe they are for."""
        for path in self._files(package, f"*/{kind}-*.json"):
            with suppress(OSError, ValueError):
                if fields.items() <= parse_json(path.read_bytes(), _ResultFile).result.items():
                    path.unlink()

    def _files(self, below: str, pattern: str) -> Iterator[Path]:
        for folder in dict.fromkeys((self.folder, self._usual)):
            if os.access(folder / below, os.R_OK):
                yield from (folder / below).glob(pattern)


def _redacted(value: object) -> object:
    if isinstance(value, dict):
        return {key: _redacted(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_redacted, value))
    return redact(value) if isinstance(value, str) else value


def build_fingerprints(builds: Iterable[Build]) -> dict[Build, str]:
    """A digest for each build: of its recipe, what the site asks of it, and all that it needs."""
    digests: dict[Build, str] = {}
    for build in with_dependencies(builds):
        parts = [build.package.fingerprint, build.spec, build.module]
        parts += [str(build.compiler), str(build.target)]
        if build.request:
            parts.append(build.request.model_dump_json(exclude={"spec"}, exclude_defaults=True))
        for link in build.links:
            if link.build:
                parts.append(digests[link.build])
            elif link.provided:
                parts.append(link.name + link.provided.model_dump_json(exclude_defaults=True))
        digests[build] = sha256("\0".join(parts).encode())
    return digests
