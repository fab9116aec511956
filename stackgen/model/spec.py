"""Specs and conditions, in Spack's spelling: `name@1.2: +a ~b k=v target=zen3 %gcc ^dep@2:`.

A condition is a spec with no name. Parsing is all that happens here; the resolver decides.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from stackgen.model.gpu import PLATFORM_OF_VARIANT, GpuArch
from stackgen.model.versions import VersionRange

MAX_LENGTH = 10_000
MACHINE_KEYS = ("platform", "os", "target")

Setting = bool | tuple[str, ...]
"""A variant's value: on or off, or its values."""

_NAME = r"[A-Za-z0-9_][A-Za-z0-9_-]*"
_VERSION = r"[A-Za-z0-9_.:=-]+"
_TOKEN = re.compile(
    rf"""\s*(?:
        @\s*(?P<versions>{_VERSION}(?:\s*,\s*{_VERSION})*)
      | (?P<sign>[+~]|(?<!\S)-)\s*(?P<flag>[A-Za-z0-9_][A-Za-z0-9_.-]*)
      | (?P<key>[A-Za-z0-9_][A-Za-z0-9_.-]*)=(?P<value>"[^"]*"|'[^']*'|[A-Za-z0-9_+*.,:/~-]+)
      | (?P<edge>[%^])\s*(?:\[virtuals=(?P<virtuals>[A-Za-z0-9_,-]+)\]\s*)?(?P<node>{_NAME})
      | (?P<name>{_NAME})
    )""",
    re.VERBOSE,
)
_JUST_A_NAME = re.compile(_NAME)
_ENTRY_NAME = re.compile(r"[\w.+-]+?(?=-v?\d[^/]*\.eb$|\.eb$)|[\w-]+(?!.*\.eb$)", re.ASCII)
_BARE_VALUE = re.compile(r"[A-Za-z0-9_+.,:/-]+")


@lru_cache(maxsize=8192)
def package_key(name: str) -> str:
    """The name that folders, specs and Spack use for a package: `Prims` is `prims`."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower().replace("++", "pp").replace("+", "plus")).strip(
        "-"
    )


def entry_name(text: str) -> str:
    """The software that an easyconfig's name or a spec starts with, as far as that text tells."""
    start = _ENTRY_NAME.match(text.strip())
    return start[0] if start else ""


@dataclass(frozen=True, slots=True)
class Spec:
    """A package with constraints, or the constraints alone. An empty one always holds."""

    name: str = ""
    versions: VersionRange | None = None
    variants: tuple[tuple[str, Setting], ...] = ()
    machine: tuple[tuple[str, str], ...] = ()
    """The values of `platform=`, `os=` and `target=`."""
    compiler: "Spec | None" = None
    dependencies: tuple["Spec", ...] = ()
    virtuals: tuple[str, ...] = ()
    """For a dependency written `^[virtuals=opencl] pocl`, what it must stand in for."""

    @staticmethod
    @lru_cache(maxsize=8192)
    def parse(text: str) -> "Spec":
        if len(text) > MAX_LENGTH:
            raise ValueError(f"a spec may have {MAX_LENGTH} characters at most")
        if _JUST_A_NAME.fullmatch(text):
            return Spec(package_key(text))
        nodes = [ALWAYS]
        for token in _tokens(text.strip()):
            if token["edge"] == "^":
                virtuals = tuple(token["virtuals"].split(",")) if token["virtuals"] else ()
                nodes.append(Spec(package_key(token["node"]), virtuals=virtuals))
            else:
                nodes[-1] = _extend(nodes[-1], token)
        return replace(nodes[0], dependencies=tuple(nodes[1:])) if nodes[1:] else nodes[0]

    def __bool__(self) -> bool:
        return self is not ALWAYS and bool(
            self.name or self.versions or self.variants or self != ALWAYS
        )

    def __str__(self) -> str:
        edge = f"[virtuals={','.join(self.virtuals)}] " if self.virtuals else ""
        words = [edge + self.name + (f"@{self.versions}" if self.versions else "")]
        for name, setting in self.variants:
            words.append(spell_variant(name, setting))
        for key, value in self.machine:
            words.append(f"{key}={value}")
        if self.compiler:
            words.append(f"%{self.compiler}")
        for dependency in self.dependencies:
            words.append(f"^{dependency}")
        return " ".join(filter(None, words))


ALWAYS = Spec()


def spell_variant(name: str, value: Setting) -> str:
    """`+name`, `~name` or `name=a,b`."""
    if isinstance(value, bool):
        return ("+" if value else "~") + name
    text = ",".join(value) or "none"
    quote = "" if _BARE_VALUE.fullmatch(text) else "'" if "'" not in text else '"'
    return f"{name}={quote}{text}{quote}"


def _tokens(text: str) -> Iterator[re.Match[str]]:
    position = 0
    while position < len(text):
        token = _TOKEN.match(text, position)
        if not token:
            raise ValueError(
                f'cannot read "{text[position:].strip()[:40]}" in this spec; '
                "its parts are name, @version, +on, ~off, key=value, %compiler and ^dependency"
            )
        yield token
        position = token.end()


def _extend(spec: Spec, token: re.Match[str]) -> Spec:
    word = token[0].strip()
    if token["name"]:
        if spec:
            raise ValueError(f'"{word}" stands alone; write +{word}, ^{word} or key={word}')
        return Spec(package_key(word))
    if spec.compiler:
        if token["versions"] and not spec.compiler.versions:
            return replace(spec, compiler=_extend(spec.compiler, token))
        raise ValueError(
            f'"{word}" follows %{spec.compiler.name}, where Spack 0.23 gives it to the package '
            "and Spack 1 to the compiler; write the % part last"
        )
    if token["edge"]:
        return replace(spec, compiler=Spec(package_key(token["node"])))
    if token["versions"]:
        if spec.versions:
            raise ValueError(f'"{word}" is a second version; join them with a comma')
        return replace(spec, versions=VersionRange.parse(token["versions"]))
    name = token["flag"] or token["key"]
    if name in dict(spec.variants) or name in dict(spec.machine):
        raise ValueError(f'"{name}" is set twice')
    if token["flag"]:
        return replace(spec, variants=(*spec.variants, (name, token["sign"] == "+")))
    value = token["value"][1:-1] if token["value"][0] in "'\"" else token["value"]
    if name in MACHINE_KEYS:
        return replace(spec, machine=(*spec.machine, (name, value)))
    return replace(spec, variants=(*spec.variants, (name, _setting(name, value))))


def _setting(name: str, text: str) -> Setting:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    values = text.split(",")
    if name in PLATFORM_OF_VARIANT and values != ["none"]:
        architectures = sorted(set(map(GpuArch.parse, values)))
        if wrong := [a for a in architectures if a.platform != PLATFORM_OF_VARIANT[name]]:
            raise ValueError(f'"{wrong[0]}" is not a value of {name}')
        return tuple(architecture.spack for architecture in architectures)
    return tuple(dict.fromkeys(values))
