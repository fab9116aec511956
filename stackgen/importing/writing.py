"""Writes recipes. A recipe that is there is replaced only when asked, and never half."""

import os
from collections.abc import Iterator
from pathlib import Path

from stackgen.errors import InputError, Problem
from stackgen.loading import RECIPE_FILE
from stackgen.support.files import replace_file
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


def write_recipe(draft: Draft, folder: Path, overwrite: bool) -> None:
    """Write a recipe and its files. What is there already with the same content is no conflict."""
    files = {**draft.package.files, RECIPE_FILE: recipe_text(draft).encode()}
    if os.path.lexists(folder):
        files = {name: new for name, new in files.items() if read_if_fits(folder / name) != new}
        taken = [name for name in reversed(files) if os.path.lexists(folder / name)]
        if taken and not overwrite:
            remedy = "import all of the package's files with --force to replace it"
            raise InputError(Problem(f"{folder / taken[0]} exists already", remedy=remedy))
    for name, content in files.items():
        replace_file(folder / name, content)
