"""The commands that edit a source's files, and that copy files into the prefix."""

import posixpath

from stackgen.model.options import Copy
from stackgen.model.steps import SourceEdit
from stackgen.model.text import Text, installed
from stackgen.systems.functions import EDIT
from stackgen.systems.shell import ShellLine, pattern, quoted


def edit_line(edit: SourceEdit, top: Text) -> ShellLine:
    need = "optional" if edit.optional else "required"
    words = [quoted(edit.pattern), quoted(edit.replacement), *map(pattern, edit.file)]
    command = Text.of(f"edit {need}", *(Text.of(" ", word) for word in words))
    return ShellLine(Text.of("(cd ", top, " && ", command, ")"), function=EDIT)


def copy_line(copy: Copy, source: Text) -> ShellLine:
    folder = quoted(installed(Text.of(posixpath.normpath(copy.destination))))
    what = quoted(f"./{copy.dir}/.") if copy.dir else pattern(copy.paths or copy.files or "")
    target = Text.of(folder, "/", quoted(copy.name) if copy.name else "")
    chmod = Text.of("chmod -R +x -- ", what, " && ") if copy.executable else ""
    cp = "cp -RpT -- " if copy.name else "cp -Rp -- "
    command = Text.of("mkdir -p ", folder, " && ", chmod, cp, what, " ", target)
    return ShellLine(Text.of("(cd ", source, " && ", command, ")"))
