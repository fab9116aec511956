"""Text with placeholders, such as `{zlib.prefix}/lib`.

`{{` is a brace, and so is the `}}` that closes it. `${...}` and braces around anything that is not
a name are left alone.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import is_
from typing import Final, Literal

from stackgen.model.gpu import PLATFORM_OF_VARIANT
from stackgen.model.gpu_lists import ArchitectureList
from stackgen.model.spec import package_key

Kind = Literal[
    "version", "prefix", "libdir", "source", "env", "value", "root", "release",
    "short_release", "libs", "python", "site_packages", "tool", "jobs", "build", "variant",
    "gpus", "top", "work", "files",
]  # fmt: skip
"""The last three are for stackgen's own commands: the archive's top folder, the folder that holds
it, and the folder of the files beside the recipe."""

COMPILERS = {"cc": "CC", "cxx": "CXX", "fc": "FC"}
MPI_WRAPPERS = ("mpicc", "mpicxx", "mpifc")

LIBDIR = "lib"
"""What `{libdir}` stands for: EasyBuild insists on it, so Spack is told the same."""

_TOKEN = re.compile(
    r"\$\{[^{}]*\}|\{\{|\}\}"
    r"|\{([A-Za-z0-9_][A-Za-z0-9_.+-]*|(?:cuda_arch|amdgpu_target)\|[^{}]*)\}"
)
_BRACE = re.compile(r"\$\{[^{}]*\}|[{}]")
_VERSION_PARTS: dict[str, Callable[[str], str]] = {
    "": str,
    "major": lambda text: "".join(text.split(".")[:1]),
    "minor": lambda text: "".join(text.split(".")[1:2]),
    "patch": lambda text: "".join(text.split(".")[2:3]),
    "major_minor": lambda text: ".".join(text.split(".")[:2]),
    "underscored": lambda text: re.sub(r"[.-]", "_", text),
    "dashed": lambda text: re.sub(r"[._]", "-", text),
    "joined": lambda text: re.sub(r"[._-]", "", text),
}
_SIMPLE: dict[str, tuple[Kind, str]] = {
    **{kind: (kind, "") for kind in ("prefix", "libdir", "source", "jobs", "build")},
    **{name: ("tool", name) for name in (*COMPILERS, *MPI_WRAPPERS)},
    "python": ("python", "python"),
    "python.site_packages": ("site_packages", "python"),
}
_OF_DEPENDENCY: dict[str, Kind] = {
    "prefix": "root",
    "version": "release",
    "version.major_minor": "short_release",
    "libs": "libs",
}
_SPELLINGS: dict[str, str] = {
    **{kind: f"{{}}.{tail}" for tail, kind in _OF_DEPENDENCY.items()},
    **dict.fromkeys(("value", "tool", "python", "gpus"), "{}"),
    "site_packages": "{}.site_packages",
}


@dataclass(frozen=True)
class Placeholder:
    """`root` is `{DEPENDENCY.prefix}`, `release` is `{DEPENDENCY.version}`."""

    kind: Kind
    name: str = ""
    """The dependency, variable, variant or part of the version; `VALUE` as typed; a cap on jobs;
    the spelling of a list of architectures."""

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(text: str) -> "Placeholder":
        head, _, tail = text.partition(".")
        if text in _SIMPLE:
            return Placeholder(*_SIMPLE[text])
        if text.partition("|")[0] in PLATFORM_OF_VARIANT:
            return Placeholder("gpus", str(ArchitectureList.parse(text)))
        if text in ("value", "VALUE"):
            return Placeholder("value", text)
        if head == "version" and tail in _VERSION_PARTS:
            return Placeholder("version", tail)
        if head == "env" and tail.isidentifier():
            return Placeholder("env", tail)
        if head == "variant" and tail:
            return Placeholder("variant", tail)
        if tail in _OF_DEPENDENCY:
            return Placeholder(_OF_DEPENDENCY[tail], package_key(head))
        parts = ", ".join(filter(None, _VERSION_PARTS))
        raise ValueError(
            f'"{{{text}}}" is not a placeholder; write {{{{{text}}}}} for the text itself, or use '
            "{prefix}, {libdir}, {source}, {DEPENDENCY.prefix}, {DEPENDENCY.version}, {env.NAME}, "
            "{DEPENDENCY.libs}, {build}, {jobs}, {cc}, {mpicc} and their kin, {python}, "
            f"{{variant.NAME}}, {{cuda_arch}}, {{version}} or {{version.PART}} ({parts})"
        )

    @cached_property
    def dependency(self) -> str:
        """The dependency that gives this its value, if one does."""
        if self.kind == "tool":
            return "mpi" if self.name in MPI_WRAPPERS else ""
        is_of_one = self.kind in (*_OF_DEPENDENCY.values(), "python", "site_packages")
        return self.name if is_of_one else ""

    @property
    def architectures(self) -> ArchitectureList:
        """For the kind `gpus`."""
        return ArchitectureList.parse(self.name)

    def of_version(self, version: str) -> str:
        return _VERSION_PARTS[self.name](version)

    def at(self, version: object) -> "Part":
        if self.kind == "version":
            return self.of_version(str(version))
        return LIBDIR if self.kind == "libdir" else self

    def __str__(self) -> str:
        return self.spelling

    @cached_property
    def spelling(self) -> str:
        if self.kind in _SPELLINGS:
            return "{" + _SPELLINGS[self.kind].format(self.name) + "}"
        return f"{{{self.kind}.{self.name}}}" if self.name else f"{{{self.kind}}}"


Part = str | Placeholder


class Text:
    """Literal text and placeholders, in order. No two literal parts are neighbours.

    It is a value, never changed. It is no dataclass because texts are what stackgen makes most of.
    """

    __slots__ = ("parts", "placeholders", "plain")

    def __init__(self, parts: tuple[Part, ...] = ()) -> None:
        self.parts: Final = parts
        if len(parts) == 1 and isinstance(parts[0], str):
            plain, placeholders = parts[0], []
        else:
            plain = "".join([part if isinstance(part, str) else part.spelling for part in parts])
            placeholders = [part for part in parts if not isinstance(part, str)]
        self.placeholders: Final = tuple(placeholders)
        self.plain: Final = plain
        """The text with nothing escaped. This is its value once every placeholder is filled."""

    @staticmethod
    def of(*pieces: "Part | Text") -> "Text":
        """Join pieces; a `str` among them is literal, whatever it holds."""
        parts: list[Part] = []
        literal = ""
        for piece in pieces:
            if isinstance(piece, str):
                literal += piece
                continue
            for part in piece.parts if isinstance(piece, Text) else (piece,):
                if isinstance(part, str):
                    literal += part
                else:
                    parts += (literal, part) if literal else (part,)
                    literal = ""
        return Text((*parts, literal) if literal else tuple(parts))

    @staticmethod
    @lru_cache(maxsize=8192)
    def parse(text: str) -> "Text":
        if "{" not in text:
            return Text((text,) if text else ())
        pieces: list[Part] = []
        position = opened = 0
        for token in _TOKEN.finditer(text):
            pieces.append(text[position : token.start()])
            position = token.end()
            if token[1]:
                pieces.append(Placeholder.parse(token[1]))
            elif token[0] == "{{" or (token[0] == "}}" and opened):
                opened += 1 if token[0] == "{{" else -1
                pieces.append(token[0][0])
            else:
                pieces.append(token[0])
        return Text.of(*pieces, text[position:])

    def fill(self, lookup: Callable[[Placeholder], "Part | Text"]) -> "Text":
        """Replace each placeholder; `lookup` returns the placeholder itself to keep it."""
        if not self.placeholders:
            return self
        pieces = [part if isinstance(part, str) else lookup(part) for part in self.parts]
        return self if all(map(is_, pieces, self.parts)) else Text.of(*pieces)

    def at(self, version: object) -> "Text":
        """Fill in `{version}`, its parts and `{libdir}`."""
        return self.fill(lambda each: each.at(version)) if self.placeholders else self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and self.parts == other.parts

    def __hash__(self) -> int:
        return hash(self.plain)

    def __repr__(self) -> str:
        return f"Text({self.parts!r})"

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __str__(self) -> str:
        """A spelling that `parse` reads back."""
        if self.plain.count("{") == len(self.placeholders):
            return self.plain
        opened = 0

        def double(token: re.Match[str]) -> str:
            nonlocal opened
            if token[0] == "{" or (token[0] == "}" and opened):
                opened += 1 if token[0] == "{" else -1
                return token[0] * 2
            return token[0]

        return "".join(
            _BRACE.sub(double, part) if isinstance(part, str) else str(part) for part in self.parts
        )


def installed(path: Text) -> Text:
    """A path of the installation."""
    return Text.of(Placeholder("prefix"), Text.of("/", path) if path.plain.strip("./") else "")


def escape(literal: str) -> str:
    """Spell literal text so that nothing in it is taken for a placeholder."""
    return str(Text.of(literal))
