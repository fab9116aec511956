"""Makes `module help` and `module whatis` show a description as it was typed.

Both tools put it between brackets that its own text can close, and EasyBuild's escapes are shown.
"""

import re

from stackgen.tools.module_text import IS_LMOD, ModuleCode, text

_JOINER = "\u2060"
"""It takes no room on a screen."""
_BREAKS_EASYBUILD = r"(?<=\\)(?=[{}]|\Z)|(?<=\]==)(?=\]|\Z)|(?<=\[==)(?=\[)"
_JOINED = re.compile(rf"(?:(?<=\\)|(?<=[\[\]]==)){_JOINER}")
_IN_EASYBUILDS_TCL = re.compile(
    r"^(?P<start>proc ModulesHelp \{ \} \{\n    puts stderr |module-whatis )"
    r"\{(?P<text>(?:[^{}]|(?<=\\)[{}])*)\}$",
    re.MULTILINE,
)
_IN_EASYBUILDS_LUA = re.compile(r"(?ms)^(?P<start>help|whatis)\(\[==\[(?P<text>.*?)\]==\]\)$")
_BREAKS_SPACK = re.compile(r'[\[\]{}\\"]')


def for_easybuild(typed: str) -> str:
    """`typed`, with an invisible character wherever EasyBuild would write a broken module."""
    return re.sub(_BREAKS_EASYBUILD, _JOINER, typed)


def mend_easybuilds(module: bytes) -> bytes:
    """A module that EasyBuild wrote, without its escapes or what `for_easybuild` added."""

    def in_tcl(found: re.Match[str]) -> str:
        typed = _JOINED.sub("", re.sub(r"\\([{}\[\]])", r"\1", found["text"]))
        is_right = "\\" not in found["text"]
        return found[0] if is_right else found["start"] + _shown(typed).tcl

    def in_lua(found: re.Match[str]) -> str:
        typed = _JOINED.sub("", found["text"])
        return found[0] if typed == found["text"] else f"{found['start']}({_shown(typed).lua})"

    code = module.decode(errors="surrogateescape")
    if code.startswith("#%Module"):
        code = _IN_EASYBUILDS_TCL.sub(in_tcl, code)
    else:
        code = _IN_EASYBUILDS_LUA.sub(in_lua, code)
    return code.encode(errors="surrogateescape")


def mend_spacks(module: bytes, description: str) -> bytes:
    """A module that Spack wrote for a package with this description."""
    code = module.decode(errors="surrogateescape")

    def replace(pattern: str, statement: str) -> str:
        return re.sub(pattern, lambda _: statement, code, count=1, flags=re.MULTILINE)

    if _BREAKS_SPACK.search(description):
        short, whole = " ".join(description.split("\n\n")[0].split()), _shown(description)
        if code.startswith("#%Module"):
            code = replace(r"^module-whatis .*", f"module-whatis {_shown(short).tcl}")
            code = replace(
                r"(?<=^    puts stderr \{\}\n)(    puts stderr .*\n)+",
                f"    puts stderr {whole.tcl}\n",
            )
        else:
            whatis = _shown(f"Short description : {short}").lua
            code = replace(r"^whatis\(\[\[Short description : .*", f"whatis({whatis})")
            code = replace(r"(?<=^help\(\)\n)help\(\[\[(.+\n)+", f"help({whole.lua})\n")
    # The build's options are quoted no better.
    code = re.sub(
        r"(?m)^whatis\(\[\[(Configure options : .*\].*)\]\]\)$",
        lambda found: f"whatis({_shown(found[1]).lua})",
        code,
    )
    return code.encode(errors="surrogateescape")


def _shown(typed: str) -> ModuleCode:
    """Lmod puts what Tcl says between Lua's long brackets, so those are closed and opened again."""
    code = text(typed)
    if "]===" not in typed:
        return code
    for_lmod = text(typed.replace("]===", ']===] .. "]==" .. [===[='))
    return ModuleCode(code.lua, f"[expr {{{IS_LMOD} ? {for_lmod.tcl} : {code.tcl}}}]")
