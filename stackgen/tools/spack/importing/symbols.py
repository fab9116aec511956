"""Stand-ins for the texts that a package's methods learn only at build time, such as prefixes."""

import operator
import posixpath
from collections.abc import Callable
from typing import Any

from stackgen.model.text import Placeholder, Text
from stackgen.tools.importing.evaluator import HostFunction, HostObject, UnknownError
from stackgen.tools.spack.importing.architectures import MARK as MARK
from stackgen.tools.spack.importing.architectures import with_lists
from stackgen.tools.spack.importing.branching import KeyedValue
from stackgen.tools.spack.importing.hosts import SpackVersion


def marked(placeholder: str) -> str:
    return f"{MARK}{placeholder}{MARK}"


PREFIX = marked("prefix")
TOP = marked("top")
"""The source's top folder, which is `{source}` unless a subfolder is built."""


def string_of(value: Any) -> str:
    """Evaluated text, with its marks."""
    if not isinstance(value, str | int | Symbol) or isinstance(value, bool):
        raise UnknownError("this value is not text")
    return str(value)


def text_of(value: Any, subdir: str = "") -> Text:
    """Evaluated text with its placeholders, for a recipe that builds in `subdir`."""
    text, source = with_lists(string_of(value)), marked("source")
    text = text.replace(f"{TOP}/{subdir}/", f"{source}/") if subdir else text
    text = text.replace(TOP, source + "/.." * len(subdir.split("/") if subdir else ()))
    pieces = text.split(MARK)
    return Text.of(*(Placeholder.parse(p) if n % 2 else p for n, p in enumerate(pieces)))


def is_absolute(path: str) -> bool:
    head = path.split(MARK)[1] if path.startswith(MARK) else ""
    return path.startswith("/") or head in ("prefix", "top", "build") or head.endswith(".prefix")


def join_path(*parts: Any) -> str:
    texts = list(map(string_of, parts))
    start = max((index for index, each in enumerate(texts) if is_absolute(each)), default=0)
    return posixpath.join(*texts[start:])


class Symbol(KeyedValue):
    """Text that is known only at build time. It can be joined to other text, and nothing more."""

    def __init__(self, text: str) -> None:
        self.text = text

    @property
    def label(self) -> str:  # type: ignore[override]
        return self.text.replace(MARK, "")

    def __repr__(self) -> str:
        return self.text

    def __add__(self, other: Any) -> Any:
        return self.text + (other.text if isinstance(other, Symbol) else other)

    def __radd__(self, other: Any) -> Any:
        return other + self.text


class Prefix(Symbol):
    """Spack's `Prefix`, of which every attribute is a subfolder."""

    def attribute(self, name: str) -> Any:
        if name == "join":
            return HostFunction(name, lambda folder: Prefix(join_path(self.text, folder)))
        if hasattr(str, name):
            self.refuse()
        return Prefix(f"{self.text}/{name}")


class OwnVersion(Symbol):
    """The package's version. `among` asks whether it is one of those that pass a test."""

    def __init__(self, among: Callable[[Callable[[SpackVersion], bool]], bool], dotted: bool):
        super().__init__(marked("version"))
        self._among, self._is_dotted = among, dotted

    def attribute(self, name: str) -> Any:
        if name in ("underscored", "dashed", "joined"):
            return Symbol(marked(f"version.{name}"))
        if name == "string" or (name == "dotted" and self._is_dotted):
            return self.text
        if name == "up_to" and self._is_dotted:
            parts = {1: "version.major", 2: "version.major_minor"}
            return HostFunction(name, lambda count: Symbol(marked(parts[count])))
        return super().attribute(name)

    def _compare(self, relation: Callable[[Any, Any], Any], other: object) -> bool:
        if not isinstance(other, SpackVersion):
            self.refuse()
        return self._among(lambda version: relation(version, other))

    def __eq__(self, other: object) -> bool:
        return self._compare(operator.eq, other)

    __hash__ = HostObject.__hash__

    def __lt__(self, other: object) -> bool:
        return self._compare(operator.lt, other)

    def __le__(self, other: object) -> bool:
        return self._compare(operator.le, other)

    def __gt__(self, other: object) -> bool:
        return self._compare(operator.gt, other)

    def __ge__(self, other: object) -> bool:
        return self._compare(operator.ge, other)
