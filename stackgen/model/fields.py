"""The base of every model, and the types of their fields.

Files hold only text. Each type here gives that text its meaning, and accepts its own values too,
so a model can be built from Python as well as from a file.
"""

import re
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, TypeVar
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import core_schema

from stackgen.model.gpu import GpuArch
from stackgen.model.spec import ALWAYS, Spec, package_key
from stackgen.model.text import Kind, Text
from stackgen.model.versions import Version
from stackgen.support.yaml_text import Unquoted as Unquoted

FORMAT = 1
"""The newest format of recipes and sites that this release reads."""

Tool = Literal["easybuild", "spack"]
TOOLS: tuple[Tool, ...] = ("easybuild", "spack")

T = TypeVar("T")
K = TypeVar("K")

_SCALAR_SCHEMA = {"type": ["string", "number", "boolean"]}
_USUAL_URL = re.compile(r"https?://[A-Za-z0-9.-]+/[!-~]*")


class Model(BaseModel):
    """A frozen value with no unknown keys."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        populate_by_name=True,
        defer_build=True,
    )

    shorthand: ClassVar[str] = ""
    """The field that a bare value stands for, as `zlib` does for `{spec: zlib}`."""

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        if isinstance(data, dict):
            if len(data) == 1 and "" in data.values() and cls.shorthand == "spec":
                # In a list, YAML reads the spec `cmake@3.16:` as a key with no value.
                [key] = data
                return {"spec": f"{key}:"} if "@" in key else data
            return data
        if not isinstance(data, str) and isinstance(data, BaseModel):
            return data
        if cls.shorthand:
            return {cls.shorthand: data}
        return {} if data == "" else data


def empty(section: type[Model]) -> Any:
    """The default of a section that is left out: one instance, made without building a schema."""
    instance = section.model_construct()
    return Field(default_factory=lambda: instance)


def _parsed(kind: type[T], parse: Callable[[str], T], check: Callable[[T], T] | None = None) -> Any:
    """The pydantic plumbing of a type that is written as text."""

    def validate(value: object) -> T:
        if isinstance(value, str):
            value = parse(str(value))
        if not isinstance(value, kind):
            raise ValueError("expected text here; a value that starts with { or [ needs quotes")
        return check(value) if check else value

    schema = core_schema.no_info_plain_validator_function(
        validate,
        json_schema_input_schema=core_schema.union_schema(
            [core_schema.str_schema(), core_schema.float_schema(), core_schema.bool_schema()]
        ),
        serialization=core_schema.plain_serializer_function_ser_schema(str),
    )
    return GetPydanticSchema(lambda _source, _handler: schema)


def matching(pattern: str, expected: str) -> AfterValidator:
    """Accept text that matches `pattern`; `expected` describes it in the error."""
    regex = re.compile(pattern)

    def validate(text: str) -> str:
        if not regex.fullmatch(text):
            raise ValueError(f'"{text[:100]}" is not {expected}')
        return text

    return AfterValidator(validate)


def _as_list(value: object) -> object:
    if isinstance(value, (list, tuple)):
        return value
    return () if value == "" else (value,)


def _as_cases(value: object) -> object:
    return value if isinstance(value, (list, tuple)) else (value,)


def _condition(spec: Spec) -> Spec:
    if spec.name:
        name = spec.name
        raise ValueError(f'a condition has no name: write +{name} or ^{name} for "{name}"')
    return spec


def _named(spec: Spec) -> Spec:
    if not spec.name:
        raise ValueError("a spec starts with a package's name, as in zlib@1.3")
    return spec


def _using(*kinds: Kind, then: Callable[[str], object] = str) -> Callable[[Text], Text]:
    def check(text: Text) -> Text:
        for placeholder in text.placeholders:
            if placeholder.kind not in kinds:
                raise ValueError(f'"{placeholder}" has no value in this place')
        if "\0" in text.plain:
            raise ValueError("a NUL character cannot reach a command")
        then(text.plain)
        return text

    return check


def _url(text: str) -> str:
    if _USUAL_URL.fullmatch(text):
        return text
    if re.search(r"[\s\x00-\x1f]", text):
        raise ValueError("a URL holds no white space; write a space as %20")
    parts = urlsplit(text)
    if parts.scheme not in ("https", "http", "ftp", "file") or not (parts.netloc or parts.path):
        raise ValueError("expected a URL that starts with https://, http:// or file://")
    return text


def _inside(path: str) -> str:
    if path.startswith("/") or ".." in path.split("/") or re.search(r"[\x00-\x1f]", path):
        raise ValueError(f'"{path}" must be a relative path that stays inside its folder')
    return path


def regex(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"this is not a regular expression: {error}") from None
    return text


def _format(value: object) -> int:
    if str(value) != str(FORMAT):
        raise ValueError(
            f'this stackgen reads format {FORMAT}, not "{value}"; is there a newer one?'
        )
    return FORMAT


def _prose(text: str) -> str:
    if text.isprintable():
        return text.strip()
    if re.search(r"[\x00-\x08\x0b-\x1f\x7f]", text):
        raise ValueError("text may not hold control characters")
    return "\n".join([line.rstrip(" \t") for line in text.split("\n")]).strip()


Many = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
"""A list. One entry may stand alone, and a key with nothing after it is the empty list."""
Cases = Annotated[tuple[T, ...], BeforeValidator(_as_cases)]
"""Alternatives, of which the first whose `when` holds is taken. One may stand alone."""
Table = Annotated[dict[K, T], BeforeValidator(lambda value: {} if value == "" else value)]

Format = Annotated[int, BeforeValidator(_format), WithJsonSchema({"const": FORMAT})]
Scalar = Annotated[str, WithJsonSchema(_SCALAR_SCHEMA)]
Prose = Annotated[str, AfterValidator(_prose)]
Line = Annotated[Prose, AfterValidator(lambda text: " ".join(text.split("\n")))]
Name = Annotated[
    str, matching(r"_?[A-Za-z0-9][A-Za-z0-9_.+-]{0,127}", "a name: use letters, digits and _.+-")
]
Key = Annotated[Name, AfterValidator(package_key)]
Label = Annotated[
    Scalar, matching(r"[A-Za-z0-9_][A-Za-z0-9_.,+~@#=:-]*", "usable in the name of a module")
]
Identifier = Annotated[
    str, matching(r"[A-Za-z_][A-Za-z0-9_]*", "an identifier: use letters, digits and _")
]
Sha256 = Annotated[
    Scalar, matching(r"[0-9a-fA-F]{64}", "a sha256: 64 hex digits"), AfterValidator(str.lower)
]
Commit = Annotated[
    Scalar, matching(r"[0-9a-fA-F]{40}", "a full commit: 40 hex digits"), AfterValidator(str.lower)
]
GitRef = Annotated[Scalar, matching(r"[A-Za-z0-9_][A-Za-z0-9_./+@-]*", "a tag or a branch")]
GitUrl = Annotated[
    str,
    matching(
        r"((https?|ssh|git|file)://|[A-Za-z0-9_][\w.-]*@[\w.-]+:)[\w.~%+@:/=,-]+",
        "a git URL, such as https://example.org/prims.git",
    ),
]
Url = Annotated[str, AfterValidator(_url)]
RelativePath = Annotated[Scalar, AfterValidator(_inside)]
FileName = Annotated[Scalar, matching(r"(?!\.\.?$)[^/\x00-\x1f]+", "a file's name, with no folder")]
AbsolutePath = Annotated[str, matching(r"/[^\x00-\x1f]*", "an absolute path")]

VersionField = Annotated[Version, _parsed(Version, Version.parse)]
Architecture = Annotated[GpuArch, _parsed(GpuArch, GpuArch.parse)]
Condition = Annotated[Spec, _parsed(Spec, Spec.parse, _condition)]
NamedSpec = Annotated[Spec, _parsed(Spec, Spec.parse, _named)]

Pattern = Annotated[Text, _parsed(Text, Text.parse, _using("version"))]
UrlPattern = Annotated[Text, _parsed(Text, Text.parse, _using("version", then=_url))]
PathPattern = Annotated[Text, _parsed(Text, Text.parse, _using("version", "libdir", then=_inside))]
_IN_PATHS: tuple[Kind, ...] = ("version", "libdir", "short_release", "site_packages", "variant")
_INSTALLED: tuple[Kind, ...] = (*_IN_PATHS, "prefix", "root", "release", "python", "gpus")
_BUILDING: tuple[Kind, ...] = (*_INSTALLED, "source", "env", "libs", "tool", "jobs", "build")
InstalledPath = Annotated[Text, _parsed(Text, Text.parse, _using(*_IN_PATHS, then=_inside))]
OptionName = Annotated[Text, _parsed(Text, Text.parse, _using("value"))]
Value = Annotated[Text, _parsed(Text, Text.parse, _using(*_BUILDING))]
InstalledValue = Annotated[Text, _parsed(Text, Text.parse, _using(*_INSTALLED))]


class Conditional(Model):
    """Something that a condition can switch off."""

    when: Condition = ALWAYS
    """The condition under which this applies, in Spack's spelling."""
