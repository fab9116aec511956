"""Puts a build's texts into EasyBuild's shell commands and module files, where they stay text."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from stackgen.errors import InputError, Problem
from stackgen.model.build import Build, ResolvedDependency
from stackgen.model.spec import package_key
from stackgen.model.text import COMPILERS, Placeholder, Text
from stackgen.resolve.steps import interpreter
from stackgen.support.easyconfig_syntax import literal
from stackgen.systems import system_of
from stackgen.systems.shell import quote
from stackgen.tools import module_text
from stackgen.tools.easybuild.gpu_templates import template_for

FILES_FOLDER = ".files"
"""Where in the build folder the files beside the recipe are put."""

_BARE_WORD = re.compile(r"[A-Za-z0-9_.,:+=/-]+")
_SAFE_IN_MODULES = re.compile(r"(?!\.\.| )[\w@%+=:,./() -]*(?<![. ])")


@dataclass(frozen=True, slots=True)
class _CommandVariable:
    name: str
    default: str = ""

    def __str__(self) -> str:
        return f"${{{self.name}:-{self.default}}}" if self.default else f"${{{self.name}}}"


class _Template(str):
    __slots__ = ()


class _UnsafeTemplate(_Template):
    """A template whose value may hold a space or a semicolon."""

    __slots__ = ()


_Piece = str | _CommandVariable
_TEMPLATES = {
    "prefix": "%(installdir)s",
    "source": "%(start_dir)s",
    "work": "%(builddir)s",
    "files": f"%(builddir)s/{FILES_FOLDER}",
    "jobs": "%(parallel)s",
}
# For each MPI wrapper: the variable that a toolchain sets, and the program.
_WRAPPERS = {
    "mpicc": ("MPICC", "mpicc"),
    "mpicxx": ("MPICXX", "mpicxx"),
    "mpifc": ("MPIFC", "mpif90"),
}
_LIBRARIES = {
    "blas": "LIBBLAS",
    "lapack": "LIBLAPACK",
    "scalapack": "LIBSCALAPACK",
    "fftw-api": "LIBFFT",
}
_LIBRARY_NAMES = {
    "fftw": "fftw3",
    "fftw-api": "fftw3",
    "zlib": "z",
    "zlib-api": "z",
    "bzip2": "bz2",
    "xz": "lzma",
}


def software_variable(kind: str, name: str) -> str:
    """EasyBuild's `EBROOT` and `EBVERSION` variables."""
    return kind + name.replace("+", "plus").replace("-", "min").replace(".", "").upper()


def prefix_variable(link: ResolvedDependency) -> str | None:
    """The variable that holds a dependency's prefix once its module is loaded."""
    if link.build:
        return software_variable("EBROOT", link.build.recipe.name_in("easybuild"))
    assert link.provided
    pin = link.provided.easybuild
    own = software_variable("EBROOT", pin.name) if pin and pin.name else None
    # Spack and the smoke tests take a stated prefix, whatever the module's variable holds.
    return None if link.provided.prefix and not own else link.provided.prefix_env or own


def _piece(placeholder: Placeholder, build: Build) -> _Piece:
    if placeholder.kind == "env":
        return _CommandVariable(placeholder.name)
    if placeholder.kind == "jobs" and (most := placeholder.name):
        return _Template(f"$((%(parallel)s<{most}?%(parallel)s:{most}))")
    if placeholder.kind == "gpus":
        if template := template_for(placeholder):
            return _UnsafeTemplate(f"%({template})s")
        remedy = "list an architecture under the site's `gpus`"
        raise InputError(Problem(f"{build.spec}: {placeholder} has no value", remedy=remedy))
    if placeholder.kind in _TEMPLATES:
        return _Template(_TEMPLATES[placeholder.kind])
    if placeholder.kind == "top":
        depth = len(PurePosixPath(build.steps.subdir).parts)
        return _Template("/".join(["%(start_dir)s", *(".." for _ in range(depth))]))
    if placeholder.kind == "build":
        apart = system_of(build.recipe.build).out_of_tree
        return _Template("%(builddir)s/easybuild_obj" if apart else "%(start_dir)s")
    link = next((each for each in build.links if each.name == placeholder.dependency), None)
    if placeholder.kind == "python":
        return interpreter(link, build.request)
    if placeholder.kind == "tool":
        return _tool(placeholder.name, link)
    if placeholder.kind == "libs":
        return _libraries(placeholder.name, link)
    if link and placeholder.kind == "root":
        if variable := prefix_variable(link):
            return _CommandVariable(variable)
        return (link.provided and link.provided.prefix) or ""
    section = build.request.easybuild if build.request else None
    pins = [*(section.dependencies or ()), *(section.build_dependencies or ())] if section else []
    names = (pin.name for pin in pins if pin.name and package_key(pin.name) == placeholder.name)
    kind = "EBROOT" if placeholder.kind == "root" else "EBVERSION"
    return _CommandVariable(software_variable(kind, next(names, placeholder.name)))


def _os_prefix(link: ResolvedDependency | None) -> str:
    """The prefix of a dependency that no module brings."""
    known = link.provided if link else None
    return (known.prefix or "") if known and not (known.module or known.easybuild) else ""


def _tool(name: str, link: ResolvedDependency | None) -> _Piece:
    if name in COMPILERS:
        return _CommandVariable(COMPILERS[name])
    variable, program = _WRAPPERS[name]
    prefix = _os_prefix(link)
    return posixpath.join(prefix, "bin", program) if prefix else _CommandVariable(variable, program)


def _libraries(name: str, link: ResolvedDependency | None) -> _Piece:
    """A toolchain knows its own libraries. Any other is taken to be named after its package."""
    supplier = name
    if link and link.build:
        supplier = link.build.name
    elif link and link.provided:
        supplier = link.provided.spack.name if link.provided.spack else link.provided_as
    if supplier == "netlib-lapack":
        supplier = name
    library = _LIBRARY_NAMES.get(supplier) or supplier.removeprefix("netlib-").removeprefix("lib")
    if prefix := _os_prefix(link):
        return (
            f"-l{library}" if prefix == "/usr" else f"-L{prefix}/lib -L{prefix}/lib64 -l{library}"
        )
    return (
        _CommandVariable(_LIBRARIES[name], f"-l{library}") if name in _LIBRARIES else f"-l{library}"
    )


def _pieces(text: Text, build: Build) -> list[_Piece]:
    return [part if isinstance(part, str) else _piece(part, build) for part in text.parts]


def shell_word(text: Text, build: Build) -> str:
    """`text` as one word of a shell command."""
    if _BARE_WORD.fullmatch(text.plain):
        return text.plain
    words = []
    for index, piece in enumerate(_pieces(text, build)):
        if isinstance(piece, _CommandVariable):
            words.append(f'"{piece}"' if piece.default else f'"${piece.name}"')
        elif isinstance(piece, _Template):
            words.append(f'"{piece}"' if isinstance(piece, _UnsafeTemplate) else piece)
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
        str(piece)
        if isinstance(piece, _CommandVariable)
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


def module_pieces(text: Text, build: Build) -> list[module_text.Piece]:
    """`text` for a statement in a module's footer."""
    pieces: list[module_text.Piece] = []
    for piece in _pieces(text, build):
        if isinstance(piece, _CommandVariable):
            pieces.append(module_text.LoadTimeVariable(piece.name))
        else:
            pieces.append(module_text.ROOT if isinstance(piece, _Template) else piece)
    return pieces
