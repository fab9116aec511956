"""The JSON files of a store or a tree. One that cannot be read is never taken for an absent one."""

import getpass
import os
import pwd
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from stackgen.errors import InputError
from stackgen.support.files import read_file, replace_file
from stackgen.support.stored_json import format_of

FORMAT = 2


class DamagedRecordError(InputError):
    """A file is not as stackgen wrote it."""


def _path(value: object) -> Path:
    if not isinstance(value, (str, Path)):
        raise ValueError("expected a path")
    return _parsed_path(value)


_parsed_path = lru_cache(maxsize=2**14)(Path)
SharedPath = Annotated[Path, PlainValidator(_path), PlainSerializer(str, when_used="json")]
"""A path that many records of a tree have. Making each one anew is half the time to read them."""


class JsonRecord(BaseModel):
    """A frozen value that is kept as JSON. Keys that a later release adds are ignored."""

    model_config = ConfigDict(
        frozen=True, defer_build=True, ser_json_bytes="base64", val_json_bytes="base64"
    )


class JsonFile(JsonRecord):
    """A record that is a file of its own."""

    format: int = FORMAT


_Kind = TypeVar("_Kind", bound=JsonFile)


def parse(content: bytes, kind: type[_Kind], file: Path | str) -> _Kind | None:
    """A record that states its format; nothing if it is damaged. A newer format is refused."""
    with suppress(ValueError):
        record = kind.model_validate_json(content)
        if "format" in record.model_fields_set and record.format <= FORMAT:
            return record
    if (written := format_of(content)) > FORMAT:
        raise InputError(f"{file}: a newer stackgen wrote this (format {written})")
    return None


def read(
    file: Path | str, kind: type[_Kind], remedy: str = "restore it from a backup"
) -> _Kind | None:
    """The record in `file`, if there is such a file."""
    try:
        content = read_file(file)
    except FileNotFoundError:
        return None
    if record := parse(content, kind, file):
        return record
    raise DamagedRecordError(f"{file}: this file is damaged; {remedy}")


def write(file: Path, record: JsonFile, *, indent: int | None = 2) -> None:
    """Replace `file` in one step."""
    replace_file(file, record.model_dump_json(indent=indent) + "\n", durable=True)


def current_user() -> str:
    """The admin's login name; in a container that has no accounts, the number."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return str(os.getuid())


def user_name(number: int) -> str:
    try:
        return pwd.getpwuid(number).pw_name
    except KeyError:
        return f"user {number}"
