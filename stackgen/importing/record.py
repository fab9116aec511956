"""What an import wrote, kept beside the recipe, so that the next one can tell it from edits."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from stackgen.support.files import replace_file
from stackgen.tools.importing.drafts import read_if_fits

RECORD_FILE = ".imported.json"


class ImportRecord(BaseModel):
    """Digests alone. What has none here counts as typed by someone."""

    format: Literal[1] = 1
    files: dict[str, str] = {}
    """`recipe.yaml` and the files beside it."""
    keys: dict[str, str] = {}
    """The recipe's top-level keys, by which an edit is named."""
    builds: dict[str, list[str]] = {}
    """The package's builds, by the name of the site."""


def read_record(folder: Path) -> ImportRecord:
    """A record that is missing or damaged vouches for nothing."""
    try:
        return ImportRecord.model_validate_json(read_if_fits(folder / RECORD_FILE) or b"{}")
    except ValidationError:
        return ImportRecord()


def write_record(folder: Path, record: ImportRecord) -> None:
    content = f"{record.model_dump_json(indent=1)}\n".encode()
    if content != read_if_fits(folder / RECORD_FILE):
        replace_file(folder / RECORD_FILE, content)


def as_loaded(value: object) -> object:
    """`value` as it comes back from YAML, where every scalar is text."""
    if isinstance(value, dict):
        return {as_loaded(key): as_loaded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_loaded(item) for item in value]
    return value if isinstance(value, str) else json.dumps(value)
