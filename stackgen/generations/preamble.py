"""The lines with which every published module starts.

The module tools unload a module by reading its file again, and a deploy may have replaced that. So
a module notes which text was loaded, and has that text unload it. The lines also keep the system's
own folders on those search paths that lose them once they are set.
"""

import re
from pathlib import Path

from stackgen.support.digests import digest
from stackgen.tools.module_text import ModuleCode

LOADED_TEXTS = "unloading"
"""The tree's folder with each module text that was ever published, under its digest."""

# An empty entry stands for the program's own folders.
_DEFAULT_PATHS = {
    "XDG_DATA_DIRS": ("/usr/local/share", "/usr/share"),
    "XDG_CONFIG_DIRS": ("/etc/xdg",),
    "AWKPATH": (".", "/usr/share/awk"),
    "CLASSPATH": (".",),
    **dict.fromkeys(("INFOPATH", "TERMINFO_DIRS", "JULIA_LOAD_PATH", "JULIA_DEPOT_PATH"), ("",)),
    **dict.fromkeys(("TEXINPUTS", "BIBINPUTS", "BSTINPUTS", "MANPATH"), ("",)),
}
_EXTENDED = re.compile(rb"^\s*(?:pre|ap)pend[-_]path\W+(?:(?<=-)d(?:elim)?\W+)?(\w+)", re.MULTILINE)
_FIRST, _LAST = "stackgen: unload what was loaded, and keep default search paths", "stackgen: end"
_PREAMBLE = re.compile(
    rf"^(?:#|--) {_FIRST}\n.*?^(?:#|--) {_LAST}\n".encode(), re.MULTILINE | re.DOTALL
)
_IS_LMOD = "[info exists ::env(LMOD_VERSION_MAJOR)]"
_UNLOAD = ModuleCode(
    """\
local loaded = os.getenv("{variable}") or "{own}"
if mode() == "unload" and loaded ~= "{own}" and isFile("{folder}/" .. loaded) then
    return loadfile("{folder}/" .. loaded)()
end
setenv("{variable}", "{own}")""",
    """\
if {{[module-info mode remove] && [info exists ::env({variable})]
    && $::env({variable}) ne "{own}" && [file readable {folder}/$::env({variable})]}} {{
    set reread [expr {{{is_lmod} ? "utf-8" : [encoding system]}}]
    source -encoding $reread {folder}/$::env({variable})
    if {{{is_lmod}}} return else continue
}}
setenv {variable} "{own}\"""",
)


def with_preamble(name: str, text: bytes, root: Path) -> tuple[str, bytes]:
    """The module file `name` as it is published in the tree `root`, and the name of its copy."""
    text, is_lua = without_preamble(text), name.endswith(".lua")
    syntax, comment = ("lua", "--") if is_lua else ("tcl", "#")
    own, variable = f"m{digest(name, text)}", f"STACKGEN_LOADED_{digest(name)}"
    unload = _UNLOAD.in_syntax(syntax).format(
        variable=variable, own=own, folder=root / LOADED_TEXTS, is_lmod=_IS_LMOD
    )
    kept = [
        _append(path, entry).in_syntax(syntax)
        for path in dict.fromkeys(map(bytes.decode, _EXTENDED.findall(text)))
        for entry in _DEFAULT_PATHS.get(path, ())
        if _append(path, entry).in_syntax(syntax).encode() not in text
    ]
    lines = "\n".join([f"{comment} {_FIRST}", unload, *kept, f"{comment} {_LAST}", ""]).encode()
    first, end, rest = (b"", b"", text) if is_lua else text.partition(b"\n")
    return own, first + end + lines + rest


def without_preamble(text: bytes) -> bytes:
    return _PREAMBLE.sub(b"", text, count=1)


def _append(path: str, entry: str) -> ModuleCode:
    return ModuleCode(f'append_path("{path}", "{entry}", ":")', f"append-path {path} {{{entry}}}")
