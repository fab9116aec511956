"""Whether a text that is acted on names a folder that is gone.

Many files record where and how they were built, which harms nobody. So each line counts only in
the kinds of file that a shell or a build tool acts on, and there a mere record is passed over.
In source code, only the lines that load another file count.
"""

import os
import re
from collections.abc import Iterator

from stackgen.building.inspection.findings import InspectionFinding
from stackgen.building.inspection.subject import InspectionSubject
from stackgen.store import module_file

_ACTED_ON = re.compile(
    r"\.(pc|cmake|mk|sh|bash|csh|zsh|pth|egg-link|desktop|icd)$|wrapper-data\.txt$"
    r"|(^|/)(Make(conf|\.inc|file\.inc|file\.config)|make\.inc|__editable__[^/]*\.py)$"
    r"|^etc/.*\.(conf|cfg|ini|rc)$|^lib(64)?/lib[^/]+\.(so|a)$"
)
_SOURCE_CODE = re.compile(r"\.(h|hh|hpp|hxx|cuh|inc|py|pm|pl|rb|tcl|lua|R|la)$")
_LOADS = re.compile(
    r"\s*(#\s*include|include|source|require|use lib|sys\.path\.\w+|dofile|load)\b[^#]*$"
    r"|dependency_libs=.*\.la\b"
)
_CONTEXT = 40
_COMMENT = re.compile(r"\s*(#|//|dnl\b)")
_ASSIGNMENT = re.compile(
    r"""\s*(?P<export>export\s+|setenv\s+)?(?:set\s*\(\s*|(?:my|our|local|readonly|set)\s+)?"""
    r"""["'$]?(?P<name>\w+)["']?(\s*[:+?]?=|\s+["/])""",
    re.IGNORECASE,
)
_NAMES_A_RECORD = re.compile(
    r"(?i)(source|src|build|binary|top|obj)_?(dir|root|tree|path)|configure|config_?(args|opt|flag)"
    r"|(^|_)(build|built|cmdline|pwd)(_|$)"
)
_REFERENCE = re.compile(r"\$[{(]?(\w+)")
_RECORD = re.compile(
    r"-f\w+-prefix-map=\S+|/configure\b.*|'--(prefix|build|host|srcdir)=.*"
    r"|\b(built|compiled) in .*",
    re.IGNORECASE,
)
_CONFIGURE = re.compile(r"[^\s\"']*/configure\b")
_TEMPORARY = re.compile(r"(?<![\w./:})-])(?:-[IL])?((?:/var)?/tmp/[\w.+/@=-]+)(?![^\s\"';:,)>])")
_METADATA = re.compile(r"(?i)\.pc$|(config|targets)[^/]*\.cmake$")
_LAST_COMMENT = re.compile(r"""^((?:[^"'#]|"[^"]*"|'[^']*')*\s)#\s.*""")
# By a file's name and first line, its language's other comments, as the group `comment`.
_OTHER_COMMENTS = {
    r"\.cmake\n": r"(?s)(?P<comment>#\[(=*)\[.*?(\]\2\]|\Z))",
    r"\.(conf|cfg|ini|rc)\n": r"(?m)(?P<comment>^[ \t]*;.*)",
    r"\.(so|a)\n": r"(?s)(?P<comment>/\*.*?(\*/|\Z))",
    r"\n#!.*perl": r"(?ms)(?P<comment>^=[a-z].*?(^=cut|\Z)|^__END__$.*)",
    r"\.py\n|\n#!.*python": (
        r"""(?ms)(?P<comment>^[ \t]*[ru]?("{3}|'{3}).*?(\2|\Z))|("{3}|'{3}).*?(\4|\Z)"""
    ),
}


def check_texts(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    files, temporary = subject.files, []
    for name in files.texts:
        is_acted_on = bool(_ACTED_ON.search(name)) or (
            name in files.scripts and name in files.executable
        )
        if not (is_acted_on or _SOURCE_CODE.search(name)):
            continue
        text = subject.text(name)
        # A script may well make a temporary file. A package's metadata has no use for one.
        may_be_temporary = "/tmp/" in text and _METADATA.search(name)
        if not (may_be_temporary or subject.build_paths.search(text)):
            continue
        for number, line in _lines_in_use(name, text) if is_acted_on else _lines_that_load(text):
            if match := subject.build_paths.search(line):
                yield _gone(name, _with_context(match), number)
            elif may_be_temporary:
                paths = (path for path in _TEMPORARY.findall(line) if not subject.holds(path))
                temporary += [(name, path, number) for path in paths]
    absent = subject.session.absent(path for _, path, _ in temporary)
    yield from (_gone(*each) for each in temporary if each[1] in absent)
    yield from _check_module(subject)


def _gone(name: str, text: str, line: int = 0) -> InspectionFinding:
    return InspectionFinding(
        "build-path", name, f"{text} names a folder that is gone after the build", line
    )


def _with_context(path: re.Match[str]) -> str:
    return path.string[max(0, path.start() - _CONTEXT) : path.end()].strip()


def _check_module(subject: InspectionSubject) -> Iterator[InspectionFinding]:
    own, store = subject.session.installation, subject.session.store
    file = module_file(store.outside(own.modules), own.module)
    text = os.fsdecode(file.read_bytes()) if file else ""
    for line in text.splitlines():
        is_setting = re.match(r"\s*(setenv|pushenv|(pre|ap)pend[-_]path)", line)
        if is_setting and (match := subject.build_paths.search(line)):
            yield _gone("module", _with_context(match))


def _lines_that_load(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if _LOADS.match(line):
            # libtool fails on a missing .la file, and passes over a missing folder.
            yield number, re.sub(r"-[LR]\S+", "", line)


def _lines_in_use(name: str, text: str) -> Iterator[tuple[int, str]]:
    """Each line without the part that is only a record."""
    start = f"{name}\n" + text.partition("\n")[0]
    for language, comments in _OTHER_COMMENTS.items():
        if re.search(language, start):
            text = re.sub(comments, _without_comment, text)
    used = set(_REFERENCE.findall(text))
    is_shell_program = bool(re.match(r"#!.*sh\b", text)) and not name.endswith("sh")
    for number, line in enumerate(text.split("\n"), 1):
        if _COMMENT.match(line):
            continue
        code = _LAST_COMMENT.sub(r"\1", line)
        if assignment := _ASSIGNMENT.match(code):
            variable = assignment["name"]
            # Another file may read a variable, unless it is a program's own.
            is_own = is_shell_program and not assignment["export"] and _is_only_assignment(code)
            if variable not in used and (is_own or _NAMES_A_RECORD.search(variable)):
                continue
        yield number, _RECORD.sub("", _CONFIGURE.sub("/configure", code))


def _without_comment(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n") if match["comment"] else match[0]


def _is_only_assignment(line: str) -> bool:
    """False where the variable is set for a command that follows on the line."""
    return bool(re.fullmatch(r"""\s*\w+=("[^"]*"|'[^']*'|[^\s"'])*\s*""", line))
