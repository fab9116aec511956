"""Changes the YAML that people have typed, and writes files all or nothing."""

from stackgen.editing.merging import MergeConflict, merged
from stackgen.editing.rewriting import as_parsed, commented_out, edited, entry_lines, rewritten
from stackgen.editing.text import ShapeError
from stackgen.editing.writer import FileEdit, start_edit, write_edits

__all__ = [
    "FileEdit",
    "MergeConflict",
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
