"""Changes the YAML that people have typed, and writes files all or nothing."""

from stackgen.editing.merging import Conflict, merged
from stackgen.editing.rewriting import as_parsed, commented_out, edited, entry_lines, rewritten
from stackgen.editing.text import ShapeError
from stackgen.editing.writer import Edit, start_edit, write_edits

__all__ = [
    "Conflict",
    "Edit",
    "ShapeError",
    "as_parsed",
    "commented_out",
    "edited",
    "entry_lines",
    "merged",
    "rewritten",
    "start_edit",
    "write_edits",
]
