"""Writes recipes. One that is there is replaced only when asked, and only if nobody edited it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from stackgen.errors import InputError
from stackgen.importing.record import ImportRecord, as_loaded
from stackgen.loading import RECIPE_FILE
from stackgen.loading.document import parse_document
from stackgen.support.digests import digest
from stackgen.support.yaml_text import dump_sections
from stackgen.tools.importing.drafts import Draft, line_of, read_if_fits


def recipe_text(draft: Draft) -> str:
    return "".join(f"# {line_of(line)}\n" for line in _remarks(draft)) + dump_sections(
        dict(draft.document)
    )


def _remarks(draft: Draft) -> Iterator[str]:
    """What a later reader of the recipe must know about the import. Values may be secrets."""
    if used := sorted({name for report in draft.reports for name in report.environment}):
        yield f"Imported with these from the machine and its environment: {', '.join(used)}"
    for report in draft.reports:
        for note in report.left_behind:
            place = f"{report.path.name}:{note.line}" if note.line else report.path.name
            yield f"Left behind in {place}: {note.reason}"


def recipe_files(draft: Draft) -> dict[str, bytes]:
    return {**draft.package.files, RECIPE_FILE: recipe_text(draft).encode()}


def changed_files(files: Mapping[str, bytes], folder: Path) -> list[str]:
    """Those of `files` that are not in `folder` with the same content."""
    is_new = not os.path.lexists(folder)
    return [name for name, new in files.items() if is_new or read_if_fits(folder / name) != new]


def key_digests(document: Mapping[str, Any]) -> dict[str, str]:
    return {key: digest(as_loaded(value)) for key, value in document.items()}


def file_edits(file: Path, name: str, record: ImportRecord) -> str:
    """What would be lost with the file that a recipe calls `name`; nothing if it is as imported."""
    content = read_if_fits(file)
    if name not in record.files:
        return f"{file} may hold edits, since no import has recorded it"
    if content is not None and digest(content) == record.files[name]:
        return ""
    if name == RECIPE_FILE and content:
        with suppress(InputError):
            if isinstance(document := parse_document(content), dict):
                now = key_digests(document)
                keys = [key for key in now | record.keys if now.get(key) != record.keys.get(key)]
                return f"{file} was edited ({', '.join(keys) or 'its comments or its layout'})"
    return f"{file} was edited"
