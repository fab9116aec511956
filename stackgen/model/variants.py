"""The choices that a recipe offers: variants and GPU architectures."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, TypeAdapter, ValidationError, model_validator

from stackgen.errors import suggest
from stackgen.model.fields import (
    Architecture,
    Cases,
    Conditional,
    Line,
    Many,
    Scalar,
    matching,
)
from stackgen.model.gpu import GpuArch, Platform, known_architectures
from stackgen.model.spec import Setting, Spec

VariantName = Annotated[
    str, matching(r"[A-Za-z0-9_][A-Za-z0-9_-]*", "a variant's name: use letters, digits, _ and -")
]
VariantValue = Annotated[
    Scalar, matching(r"[A-Za-z0-9_+./:-]+", "a variant's value: use letters, digits and _+./:-")
]

_BOOLEAN = TypeAdapter(bool)


class Variant(Conditional):
    """A choice: on or off, one of `values`, or with `multi` several of them."""

    description: Line = ""
    """What the choice does."""
    values: Many[VariantValue] | None = None
    """The values to choose from, or `any`; none for an on/off variant. Each may have a `when`."""
    multi: bool = False
    """Whether several values can be chosen at once."""
    default: Many[VariantValue] | bool = False
    """The default value, or a list of cases. Without it, the variant is off or has no values."""

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, data: Any) -> Any:
        data = {} if data == "" else data
        if not isinstance(data, dict):
            return data
        if data.get("values") is not None:
            default = data.get("default", ())
            if isinstance(default, str) and default:
                default = [value.strip() for value in default.split(",")]
            return {**data, "default": default}
        try:
            return {**data, "default": _BOOLEAN.validate_python(data.get("default", False))}
        except ValidationError:
            raise ValueError(
                "the default of an on/off variant is true or false; list `values` for any other"
            ) from None

    @model_validator(mode="after")
    def _default_fits(self) -> "Variant":
        if self.values is None and self.multi:
            raise ValueError("a multi variant needs `values`")
        if self.values is not None and len(set(self.values)) < max(len(self.values), 1):
            raise ValueError("`values` needs one value or more, each once")
        if fault := self.fault(self.default):
            raise ValueError(f"the default {fault}")
        return self

    @property
    def takes_any(self) -> bool:
        return self.values == ("any",)

    def fault(self, setting: Setting) -> str:
        """Why this variant cannot take `setting`, as the end of a sentence; empty if it can."""
        if self.values is None:
            return "" if isinstance(setting, bool) else "is on or off: write +name or ~name"
        if isinstance(setting, bool):
            return f"takes a value; {suggest('', self.values)}"
        if not self.multi and len(setting) != 1:
            return f"takes exactly one value; {suggest('', self.values)}"
        if self.takes_any or (self.multi and setting == ("none",)):
            return ""
        unknown = [value for value in setting if value not in self.values]
        return f'cannot be "{unknown[0]}"; {suggest(unknown[0], self.values)}' if unknown else ""

    def normal(self, setting: Setting) -> Setting:
        """`setting` with its values in the recipe's order, and `none` as no values."""
        if isinstance(setting, bool) or not self.values or not self.multi:
            return setting
        order = sorted(set(setting) - {"none"}) if self.takes_any else self.values
        return tuple(value for value in order if value in setting)


class ArchitectureName(Conditional):
    """What the package calls an architecture, for some versions."""

    shorthand = "value"
    value: Annotated[Scalar, matching(r"[\w:+.-]*", "a word")] = ""
    """The package's own word for it; by default `90` or `gfx90a`."""


def _as_table(value: object) -> object:
    if isinstance(value, str) and value:
        value = [value]
    if isinstance(value, list | tuple) and all(isinstance(a, str | GpuArch) for a in value):
        return dict.fromkeys(value, "")
    return value


_LookUp = dict[Architecture, Cases[ArchitectureName]]
_Architectures = Annotated[
    _LookUp, BeforeValidator(_as_table, json_schema_input_type=_LookUp | Many[Architecture])
]


class GpuSupport(Conditional):
    """The architectures of one platform that a package can be built for."""

    takes: Literal["one", "many"] = "many"
    """Whether one build serves one architecture or several."""
    architectures: _Architectures | None = None
    """A list, or a table of the package's own names for them. By default, all known ones."""

    @property
    def needs_architecture(self) -> bool:
        """Whether a build has asked for this code, and is not only left with it, as by `~cuda`."""
        off = tuple(each for each in self.when.variants if each[1] is False)
        return self.when != Spec(variants=off)

    def supported(self, platform: Platform) -> tuple[GpuArch, ...]:
        if self.architectures is None:
            return known_architectures(platform)
        return tuple(self.architectures)
