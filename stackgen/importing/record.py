"""What an import wrote, kept beside the recipe, so that the next one can tell it from edits."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from stackgen.model.fields import Tool
from stackgen.tools.importing.drafts import read_if_fits

RECORD_FILE = ".imported.json"
KEPT = ".imported"
"""The folder with all that the next import needs to merge."""
BASE_FILE = f"{KEPT}/as-imported.yaml"


class ImportRecord(BaseModel):
    """What has no digest here counts as typed by someone."""

    format: Literal[1] = 1
    files: dict[str, str] = {}
    """`recipe.yaml` and the files beside it."""
    keys: dict[str, str] = {}
    """The recipe's top-level keys, by which an edit is named."""
    builds: dict[str, list[str]] = {}
    """The package's builds, by the name of the site."""
    entries: dict[str, list[Any]] = {}
    """The same as they were written, to merge them."""
    tool: Tool | None = None
    rebased: bool = False
    originals: list[str] = []
    """The imported easyconfigs, which `KEPT` has with their patches."""

    @property
    def content(self) -> bytes:
        return f"{self.model_dump_json(indent=1)}\n".encode()


def read_record(folder: Path) -> ImportRecord:
    """A record that is missing or damaged vouches for nothing."""
    try:
        return ImportRecord.model_validate_json(read_if_fits(folder / RECORD_FILE) or b"{}")
    except ValidationError:
        return ImportRecord()
