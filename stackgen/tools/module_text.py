"""Statements of module files, in Lua and in Tcl, in which a user's text stays text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class ModuleCode(NamedTuple):
    """The same thing in both languages."""

    lua: str
    tcl: str

    def in_syntax(self, syntax: str) -> str:
        return self.lua if syntax == "lua" else self.tcl


@dataclass(frozen=True, slots=True)
class LoadTimeVariable:
    """An environment variable, which is read when the module is loaded."""

    name: str


ROOT = ModuleCode("root", "${root}")
"""The installation's prefix, in a module that EasyBuild writes."""
Piece = str | LoadTimeVariable | ModuleCode

IS_LMOD = "[info exists ::env(LMOD_VERSION_MAJOR)]"
_LOAD = re.compile(
    r"""^\s*(?:(?:depends-on|module load|module swap \S+) +|(?:depends_on|load)\(")([^\s$\[{"]+)""",
    re.MULTILINE,
)
_ABOUT_MODULES = re.compile(r"^.*\b(?:depends[-_]on|load|is-?loaded|prereq)\b.*$", re.MULTILINE)
_WORD = re.compile(r'[^\s"]+')
_TCL_COMMENT = re.compile(rb"^##.*", re.MULTILINE)
_UTF_8_NOTE = "# This file is UTF-8. Lmod"
_AS_UTF_8 = f"""\
{_UTF_8_NOTE} would read it as Latin-1, and Environment Modules would recode it.
if {{![info exists reread]}} {{
    set reread [expr {{{IS_LMOD} ? "utf-8" : [encoding system]}}]
    source -encoding $reread $ModulesCurrentModulefile
    if {{{IS_LMOD}}} return
    if {{[module-info mode help] && [info procs ModulesHelp] ne ""}} ModulesHelp
    continue
}}
"""
_SEVERAL_LINES = ModuleCode(
    """\
local lines = {value}
setenv("{name}", (lines:gsub("\\n", " ")))
if myShellType() == "sh" then
    execute{{cmd = "export {name}='" .. lines:gsub("'", "'\\\\''") .. "'", modeA = {{"load"}}}}
end""",
    """\
set lines {value}
setenv {name} [string map {{\\n " "}} $lines]
if {{[module-info mode load] && [module-info shelltype] eq "sh"}} {{
    puts stdout "export {name}='[string map {{' {{'\\''}} \\135= {{]''=}}}} $lines]';"
}}""",
)


def text(*pieces: Piece) -> ModuleCode:
    """An expression that joins `pieces`."""
    lua, tcl = [], []
    for piece in pieces:
        if isinstance(piece, LoadTimeVariable):
            value = f"::env({piece.name})"
            lua.append(f'(os.getenv("{piece.name}") or "")')
            tcl.append(f'[expr {{[info exists {value}] ? "${value}" : ""}}]')
        elif isinstance(piece, ModuleCode):
            lua.append(piece.lua)
            tcl.append(piece.tcl)
        else:
            lua.append('"' + re.sub(r'["\\%\n\r]', lambda m: f"\\{ord(m[0]):03d}", piece) + '"')
            tcl.append(re.sub(r'["\\%$\[\]{}\n\r]', lambda m: f"\\{ord(m[0]):03o}", piece))
    return ModuleCode(" .. ".join(lua) or '""', f'"{"".join(tcl)}"')


def set_variable(name: str, pieces: Sequence[Piece]) -> ModuleCode:
    value = text(*pieces)
    if not any(isinstance(piece, str) and "\n" in piece for piece in pieces):
        return ModuleCode(f'setenv("{name}", {value.lua})', f"setenv {name} {value.tcl}")
    # Both module tools would have the shell run the second line. So they are given one line, and
    # a Bourne shell is then told the value itself.
    lua, tcl = _SEVERAL_LINES
    return ModuleCode(
        lua.format(name=name, value=value.lua), tcl.format(name=name, value=value.tcl)
    )


def prepend_path(name: str, pieces: Sequence[Piece]) -> ModuleCode:
    value = text(*pieces)
    return ModuleCode(f'prepend_path("{name}", {value.lua})', f"prepend-path {name} {value.tcl}")


def load_message(message: str) -> ModuleCode:
    # Lmod puts what Tcl prints between Lua's long brackets.
    value = text(message.replace("]===", "] ==="))
    return ModuleCode(
        f'if mode() == "load" then LmodMessage({value.lua}) end',
        f"if {{[module-info mode load]}} {{ puts stderr {value.tcl} }}",
    )


def with_encoding(module: bytes) -> bytes:
    """A module file in which text that is not ASCII reaches the shell as it was typed."""
    first, _, rest = module.partition(b"\n")
    is_plain = module.isascii() or _TCL_COMMENT.sub(b"", module).isascii()
    if is_plain or not first.startswith(b"#%Module") or _UTF_8_NOTE.encode() in module:
        return module
    return b"".join([first, b"\n", _AS_UTF_8.encode(), rest])


def load(module: str) -> ModuleCode:
    return ModuleCode(f'depends_on("{module}")', f"depends-on {module}")


def loads_in(module: str) -> tuple[str, ...]:
    """The modules that a module's text loads."""
    return tuple(_LOAD.findall(module))


def with_loads(module: str, names: Sequence[str], is_lua: bool) -> str:
    """A module that loads `names` before it does anything else."""
    lines = "".join(f"{load(name).in_syntax('lua' if is_lua else 'tcl')}\n" for name in names)
    first, _, rest = module.partition("\n")
    return lines + module if is_lua else f"{first}\n{lines}{rest}"


def with_new_names(module: str, names: Mapping[str, str]) -> str:
    """A module that loads each of `names` under its new name."""

    def in_line(line: re.Match[str]) -> str:
        return _WORD.sub(lambda word: names.get(word[0], word[0]), line[0])

    return _ABOUT_MODULES.sub(in_line, module) if names else module
