"""The text of an imported recipe, and what tells whether someone has edited it since."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from stackgen.editing import as_parsed
from stackgen.errors import InputError
from stackgen.importing.record import ImportRecord
from stackgen.loading import RECIPE_FILE
from stackgen.loading.document import parse_document
from stackgen.model.fields import TOOLS
from stackgen.model.imported import TOPICS, topic_digest
from stackgen.support.digests import digest
from stackgen.support.yaml_text import dump_sections
from stackgen.tools import BACKENDS
from stackgen.tools.importing.drafts import ImportDraft, line_of, read_if_fits
from stackgen.tools.importing.report import FileReport, ImportNote
from stackgen.tools.importing.versioning import when, without_empty


def completed(draft: ImportDraft, rebase: bool) -> ImportDraft:
    """`draft` with its open lines, and a digest of each topic that a tool's section has too."""
    document = {key: value for key, value in draft.document.items() if key not in TOOLS}
    sections = {key: value for key, value in draft.document.items() if key in TOOLS}
    entries = [each for each in draft.builds if isinstance(each, dict)]
    topics = {
        topic
        for tool in BACKENDS
        for own in (sections, *entries)
        for topic in tool.restated_in(own.get(tool.name, {}))
    }
    if draft.spack and draft.reports[0].portable and not rebase:
        topics.add("dependencies")  # Its entry in the site may yet get pins.
    marks = {
        "unsettled": list(_open_lines(draft)),
        "restated": {topic: topic_digest(document, topic) for topic in TOPICS if topic in topics},
    }
    return replace(draft, document=document | without_empty(marks) | sections)


def _open_lines(draft: ImportDraft) -> Iterator[Any]:
    for index, report in enumerate(draft.reports):
        condition = ""
        if report.open_lines and len(draft.reports) > 1:
            entry = draft.builds[index]
            spec = entry if isinstance(entry, str) else entry["spec"]
            condition = f"@={spec.partition('@')[2]}"
        for note in report.open_lines:
            yield when(line_of(f"{_place(report, note)}: {note.reason}"), condition, "line")


def _place(report: FileReport, note: ImportNote) -> str:
    return f"{report.path.name}:{note.line}" if note.line else report.path.name


def recipe_text(draft: ImportDraft) -> str:
    remarks = "".join(f"# {line_of(line)}\n" for line in _remarks(draft))
    return remarks + dump_sections(dict(draft.document))


def _remarks(draft: ImportDraft) -> Iterator[str]:
    """What a later reader of the recipe must know about the import. Values may be secrets."""
    if used := sorted({name for report in draft.reports for name in report.environment}):
        yield f"Imported with these from the machine and its environment: {', '.join(used)}"
    for report in draft.reports:
        for note in report.left_behind:
            if note not in report.open_lines:
                yield f"Left behind in {_place(report, note)}: {note.reason}"


def recipe_files(draft: ImportDraft) -> dict[str, bytes]:
    return {**draft.package.files, RECIPE_FILE: recipe_text(draft).encode()}


def changed_files(files: Mapping[str, bytes], folder: Path) -> list[str]:
    """Those of `files` that are not in `folder` with the same content."""
    is_new = not os.path.lexists(folder)
    return [name for name, new in files.items() if is_new or read_if_fits(folder / name) != new]


def key_digests(document: Mapping[str, Any]) -> dict[str, str]:
    return {key: digest(as_parsed(value)) for key, value in document.items()}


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
