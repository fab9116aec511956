"""Puts a build's texts into EasyBuild's shell commands and module files, where they stay text."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from stackgen.model.build import Build, Link
from stackgen.model.spec import package_key
from stackgen.model.text import Placeholder, Text
from stackgen.support.easyconfig_syntax import literal

_BARE_WORD = re.compile(r"[A-Za-z0-9_.,:+=/-]+")
_SAFE_IN_MODULES = re.compile(r"(?!\.\.| )[\w@%+=:,./() -]*(?<![. ])")


@dataclass(frozen=True, slots=True)
class _Variable:
    name: str


class _Template(str):
    __slots__ = ()


_Piece = str | _Variable
_TEMPLATES = {"prefix": _Template("%(installdir)s"), "source": _Template("%(start_dir)s")}


def software_variable(kind: str, name: str) -> str:
    """EasyBuild's `EBROOT` and `EBVERSION` variables."""
    return kind + name.replace("+", "plus").replace("-", "min").replace(".", "").upper()


def prefix_variable(link: Link) -> str | None:
    """The variable that holds a dependency's prefix once its module is loaded."""
    if link.build:
        return software_variable("EBROOT", link.build.recipe.name_in("easybuild"))
    assert link.provided
    pin = link.provided.easybuild
    own = software_variable("EBROOT", pin.name) if pin and pin.name else None
    return link.provided.prefix_env or own


def _piece(placeholder: Placeholder, build: Build) -> _Piece:
    if placeholder.kind == "env":
        return _Variable(placeholder.name)
    if placeholder.kind in _TEMPLATES:
        return _TEMPLATES[placeholder.kind]
    link = next((each for each in build.links if each.name == placeholder.name), None)
    if link and placeholder.kind == "root":
        if variable := prefix_variable(link):
            return _Variable(variable)
        return (link.provided and link.provided.prefix) or ""
    section = build.request.easybuild if build.request else None
    pins = [*(section.dependencies or ()), *(section.build_dependencies or ())] if section else []
    names = (pin.name for pin in pins if pin.name and package_key(pin.name) == placeholder.name)
    kind = "EBROOT" if placeholder.kind == "root" else "EBVERSION"
    return _Variable(software_variable(kind, next(names, placeholder.name)))


def _pieces(text: Text, build: Build) -> list[_Piece]:
    return [part if isinstance(part, str) else _piece(part, build) for part in text.parts]


def quote(text: str) -> str:
    """One shell word. Quotes split `%(`, since easyblocks fill in templates more than once."""
    if "%(" not in text:
        return shlex.quote(text)
    return "".join(map(shlex.quote, re.split(r"(?<=%)(?=\()", text)))


def shell_word(text: Text, build: Build) -> str:
    """`text` as one word of a shell command."""
    if _BARE_WORD.fullmatch(text.plain):
        return text.plain
    words = []
    for index, piece in enumerate(_pieces(text, build)):
        if isinstance(piece, _Variable):
            words.append(f'"${piece.name}"')
        elif isinstance(piece, _Template):
            words.append(piece)
        else:
            name = re.match(r"[\w.:+/-]+=", piece) if index == 0 else None
            value = piece[name.end() :] if name else piece
            words.append((name[0] if name else "") + (quote(value) if value else ""))
    # A path reads better with its variable inside the quotes: "$ROCM_PATH/bin/hipcc".
    if len(words) > 1 and words[-2].startswith('"$') and re.fullmatch(r"/[\w./-]*", words[-1]):
        words[-2:] = [f'{words[-2][:-1]}{words[-1]}"']
    return "".join(words) or "''"


def shell_words(texts: Iterable[Text], build: Build) -> list[str]:
    return [shell_word(text, build) for text in texts]


def shell_code(text: Text, build: Build) -> str:
    """`text` as the shell command that it is."""
    return "".join(
        f"${{{piece.name}}}"
        if isinstance(piece, _Variable)
        else piece
        if isinstance(piece, _Template)
        else literal(piece)
        for piece in _pieces(text, build)
    )


def module_value(text: Text, build: Build) -> str | None:
    """`text` for `modextravars`; nothing if it needs quoting, which EasyBuild does not do there."""
    pieces = _pieces(text, build)
    if all(isinstance(piece, str) and _SAFE_IN_MODULES.fullmatch(piece) for piece in pieces):
        return shell_code(text, build)
    return None


def module_statements(name: str, text: Text, build: Build) -> tuple[str, str]:
    """Lua and Tcl that set a variable to `text`."""
    lua, tcl = [], []
    for piece in _pieces(text, build):
        if isinstance(piece, _Variable):
            lua.append(f'(os.getenv("{piece.name}") or "")')
            tcl.append(
                f'[expr {{[info exists ::env({piece.name})] ? "$::env({piece.name})" : ""}}]'
            )
        elif isinstance(piece, _Template):
            lua.append("root")
            tcl.append("${root}")
        else:
            lua.append('"' + re.sub(r'["\\%\n\r]', lambda m: f"\\{ord(m[0]):03d}", piece) + '"')
            tcl.append(re.sub(r'["\\%$\[\]{}\n\r]', lambda m: f"\\{ord(m[0]):03o}", piece))
    return f'setenv("{name}", {" .. ".join(lua)})', f'setenv {name} "{"".join(tcl)}"'
