"""An easyconfig's strings as text with placeholders. `UnknownError` means that one has none."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from stackgen.model.gpu import PLATFORM_OF_VARIANT
from stackgen.model.text import Part, Placeholder, Text
from stackgen.tools.easybuild.gpu_templates import GPU_TEMPLATES
from stackgen.tools.easybuild.importing import variables
from stackgen.tools.easybuild.importing.needs import DependencyCollector
from stackgen.tools.easybuild.importing.shell_syntax import commands_of
from stackgen.tools.easybuild.importing.tables import tables
from stackgen.tools.easybuild.importing.templates import TEMPLATE, resolve
from stackgen.tools.importing.evaluator import UnknownError

COMMAND = "%(_command)s"
"""Stands in a script for the build system's own command."""

_IN_A_WORD = re.compile(
    r"""'(?P<single>[^']*)'
      | "(?P<double>(?:[^"\\`]|\\[\s\S])*)"
      | \\(?P<escaped>.)
      | (?P<bare>(?:[\w=/.,:+@^-]|%\(\w+\)s|%|\$\w+|\$\{\w+(?::-[^}]*)?\})+)""",
    re.VERBOSE,
)
_VARIABLE = r"\$(?:(?P<name>[A-Za-z_]\w*)|\{[#!]?(?P<braced>[A-Za-z_]\w*)(?P<operation>[^}]*)\})"
_EXPANDED = re.compile(rf"""\\(?P<escaped>[$`"\\\n])|{_VARIABLE}|\$""")
_IN_A_SCRIPT = re.compile(rf"""\\[\s\S]|["']|{_VARIABLE}""")
_ASSIGNED = re.compile(r"(?:^|[\s;&(])(?:(\w+)\+?=|(?:for|read(?: -r)?) (\w+))")
_BUILD_FOLDER = re.compile(r"""%\(builddir\)s(?:/+((?:%\(\w+\)s|[^/\s'";&|():])+))?""")
_BESIDE = re.compile(r"""(?<![\w./])\.\./([^\s/'";&|]+)/""")
_SITE_PACKAGES = re.compile(r"lib(?:64)?/python%\(pyshortver\)s/site-packages")
_INTERPRETER = re.compile(r"\$(?:EBROOTPYTHON|\{EBROOTPYTHON\})/bin/python3?(?![\w.%-])")
_RUNS_PYTHON = re.compile(r"((?:^|&&|[;|(\n])\s*(?:\w+=\S*\s+)*)python3?(?=\s)")
_NOT_CARRIED = frozenset(
    [
        "apt",
        "cargo",
        "conda",
        "curl",
        "eb",
        "git",
        "go",
        "gradle",
        "ml",
        "module",
        "mvn",
        "npm",
        "pip",
        "pip3",
        "sudo",
        "svn",
        "wget",
        "yarn",
    ]
)
"""Programs that download, or that belong to EasyBuild's own surroundings."""
_VERSION_PARTS = {"version": "", "version_major": "major", "version_major_minor": "major_minor"}
_OF_THE_PACKAGE = re.compile(r"name.*|version.*|(github|bitbucket)_account")
_CONSTANTS = {"sysroot": "", "rpath_enabled": "true"}
_PLACEHOLDERS = {
    "installdir": Text.parse("{prefix}"),
    "parallel": Text.parse("{jobs}"),
    "_build": Text.parse("{build}"),
    "_python": Text.parse("{python}"),
    "_site_packages": Text.parse("{python.site_packages}"),
}


@dataclass(frozen=True, slots=True)
class FolderLayout:
    """Where EasyBuild's folders are, as paths from the recipe's `{source}`."""

    start_dir: str = ""
    top: str = ""
    """The top folder of the unpacked archive."""
    has_top: bool = True
    """Whether that is a folder in `%(builddir)s`, and not `%(builddir)s` itself."""
    is_known: bool = True


class TextConverter:
    """Converts the strings of one easyconfig, extension or component."""

    def __init__(
        self, templates: Mapping[str, str], needs: DependencyCollector, follows_version: bool
    ) -> None:
        self.needs, self.layout = needs, FolderLayout()
        self.exports: dict[str, str] = {}
        """EasyBuild's variables that a Makefile or a script reads later, with their values."""
        self.name = templates.get("name", "")
        self._all, self._command = templates, Text()
        self._versions = _VERSION_PARTS if follows_version else {}

    def text(self, value: object) -> Text:
        """A string that no shell sees."""
        if not isinstance(value, str) or not value.isprintable():
            raise UnknownError("it is not one line of text")
        return self._filled(self._prepared(value))

    def literal(self, value: object, within: str = "") -> str:
        """A string with no placeholder at all. It may start with the template `within`."""
        if not isinstance(value, str) or not value.isprintable():
            raise UnknownError("it is not one line of text")
        text: str = resolve(value, self._all)
        text = text.removeprefix(f"%({within})s").lstrip("/") if within else text
        if "%(" in text or ".." in text.split("/"):
            raise UnknownError(f"only EasyBuild knows {text}")
        return text

    def folder(self, value: str, below: str = "") -> str:
        """A path in the source as one from its top folder, in which `{version}` may stand."""
        prepared = self._prepared(value)
        if prepared.startswith("%(_top)s"):
            prepared, below = f".{prepared.removeprefix('%(_top)s')}", ""
        elif prepared.startswith("%(start_dir)s"):
            prepared = f"./{prepared.removeprefix('%(start_dir)s')}"
        text = self.text(prepared)
        path = posixpath.normpath(posixpath.join(below, str(text)))
        if path.startswith(("/", "..")) or any(p.kind != "version" for p in text.placeholders):
            raise UnknownError("it is not a folder of the source")
        return "" if path == "." else path

    def literal_folder(self, value: object) -> str:
        if not isinstance(value, str):
            raise UnknownError("it is not a folder of the source")
        return Text.parse(self.folder(value)).at(self._all.get("version")).plain if value else ""

    def word(self, typed: str, *, splits: bool = True) -> Text:
        """The value of one shell word. What follows `NAME=` is never split."""
        typed = self._prepared(typed)
        parts: list[Part | Text] = []
        position = 0
        while position < len(typed):
            if not (piece := _IN_A_WORD.match(typed, position)):
                raise UnknownError(f"it needs a shell, at: {typed[position:][:30]}")
            position = piece.end()
            if splits and "_space_sep" in (piece["bare"] or ""):
                raise UnknownError("a shell splits the GPU architectures into words")
            if piece["bare"] or piece["double"]:
                quoted = bool(piece["double"]) or not splits
                parts += self._expanded(piece["bare"] or piece["double"], quoted)
            else:
                parts.append(self._filled(piece["single"] or piece["escaped"] or ""))
        text = Text.of(*parts)
        if not text.plain.isprintable():
            raise UnknownError("it is not one line of text")
        self.export_those_in(text.plain)
        return text

    def script(self, code: str, command: Text | None = None) -> Text:
        """Shell code that does the same in both tools, with `command` in place of `COMMAND`."""
        self._command = command or Text()
        code = self._prepared(code.strip())
        for program in (each for command in commands_of(code) for each in command.programs):
            if program in _NOT_CARRIED or (program.startswith("python") and " -m pip " in code):
                raise UnknownError(f"it runs {program}, which may need the network or EasyBuild")
        if "%(installdir)s/lib64" in code:
            raise UnknownError("it uses lib64, which only EasyBuild makes as a link to lib")
        for beside in _BESIDE.findall(code):
            if "*" in beside or resolve(beside, self._all).lower().startswith(
                f"{self.name.lower()}-"
            ):
                raise UnknownError(f"only in EasyBuild's build folder is there a ../{beside}")
        if "python" in code:
            code = _RUNS_PYTHON.sub(r"\1%(_python)s", code)
        own = {first or second for first, second in _ASSIGNED.findall(code)}
        parts: list[Part | Text] = []
        position, quote = 0, ""
        for match in _IN_A_SCRIPT.finditer(code) if "$" in code else ():
            name = match["name"] or match["braced"]
            if match[0] in "\"'":
                quote = match[0] if not quote else "" if quote == match[0] else quote
            elif name and quote != "'" and name not in variables.IN_BOTH_TOOLS:
                if name in own and not variables.is_easybuilds(name):
                    continue
                parts += [self._filled(code[position : match.start()]), self._variable(match)]
                position = match.end()
        text = Text.of(*parts, self._filled(code[position:]))
        self.export_those_in(text.plain)
        return text

    def export_those_in(self, content: str, unless_set_in: str = "") -> None:
        """Set for the build each of EasyBuild's variables that `content` reads."""
        if "EB" not in content and "$" not in content:
            return
        for name in dict.fromkeys(map("".join, variables.EASYBUILDS.findall(content))):
            is_own = re.search(rf"\b{name} *[:?+]?=", unless_set_in or content)
            if name == "MKLROOT" or (variables.is_easybuilds(name) and not is_own):
                self.exports[name] = str(variables.value_of(name, self.needs))

    def _variable(self, match: re.Match[str]) -> Text:
        name, operation = match["name"] or match["braced"], match["operation"]
        if operation and not operation.startswith(":-"):
            raise UnknownError(f"only EasyBuild knows {match[0]}")
        return variables.value_of(name, self.needs)

    def _expanded(self, source: str, quoted: bool) -> Iterator[Part | Text]:
        position = 0
        for match in _EXPANDED.finditer(source):
            yield self._filled(source[position : match.start()])
            position, name = match.end(), match["name"] or match["braced"]
            if match["escaped"]:
                yield match["escaped"].strip("\n")
            elif not name or name == "PWD" or (match["operation"] and "EBROOT" not in name):
                raise UnknownError(f"it needs a shell, at: {source[match.start() :][:30]}")
            elif not quoted and variables.is_a_list(name):
                raise UnknownError(f"a shell splits ${name} into words")
            else:
                yield self._variable(match)
        yield self._filled(source[position:])

    def _prepared(self, value: str) -> str:
        """`value` with a template of our own wherever several words mean one placeholder."""
        if "EBROOTPYTHON" in value:
            value = _INTERPRETER.sub("%(_python)s", value)
        if "%(" not in value:
            return value
        value = _SITE_PACKAGES.sub("%(_site_packages)s", resolve(value, _CONSTANTS))
        return _BUILD_FOLDER.sub(self._below_builddir, value)

    def _below_builddir(self, match: re.Match[str]) -> str:
        folder = resolve(match[1] or "", self._all)
        if not self.layout.has_top and folder != "easybuild_obj":
            return "%(_top)s" + match[0].removeprefix("%(builddir)s")
        if folder == "easybuild_obj":
            return "%(_build)s"
        name, version = self.name.lower(), self._all.get("version", "")
        is_top = re.fullmatch(
            rf"{re.escape(name)}([-_]?[\d*].*|-[0-9a-f]{{7,}})?|\*", folder.lower()
        )
        if is_top or (folder.endswith(version) and len(version) > 2):
            return "%(_top)s"
        raise UnknownError(f"only EasyBuild has the folder %(builddir)s/{folder}".rstrip("/"))

    def _filled(self, value: str) -> Text:
        if "%(" not in value:
            return Text.of(value)
        pieces = TEMPLATE.split(value)
        parts: list[Part | Text] = [pieces[0]]
        for signs, name, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            if signs != "%":
                raise UnknownError(f"only EasyBuild knows {signs}({name})s")
            # EasyBuild ends this folder with a slash.
            slash = "/" if name == "start_dir" and after[:1].isalnum() else ""
            parts += [self._template(name), slash + after]
        return Text.of(*parts)

    def _template(self, name: str) -> Part | Text:
        if name in _PLACEHOLDERS:
            if name in ("_python", "_site_packages") and not self.needs.has("python"):
                raise UnknownError("it uses a Python that it does not depend on")
            return _PLACEHOLDERS[name]
        if placeholder := GPU_TEMPLATES.get(name):
            self.needs.spelled.add(PLATFORM_OF_VARIANT[placeholder.architectures.variant])
            return placeholder
        if name == "_command":
            return self._command
        if name in ("start_dir", "_top") and self.layout.is_known:
            path = self.layout.top if name == "_top" else self.layout.start_dir
            return Text.of(Placeholder("source"), f"/{path}" if path else "")
        if name not in self._all:
            raise UnknownError(f"only EasyBuild knows %({name})s")
        if name in self._versions:
            return Placeholder("version", self._versions[name])
        if _OF_THE_PACKAGE.fullmatch(name) and "%(" not in self._all[name]:
            return self._all[name]
        for software, start in tables().version_templates.items():
            if name in (f"{start}ver", f"{start}shortver"):
                kind = "version" if name == f"{start}ver" else "version.major_minor"
                return Placeholder.parse(f"{self.needs.root(software.upper())}.{kind}")
        raise UnknownError(f"only EasyBuild knows %({name})s")
