"""A recipe's `build:` section: the build system, its options and its environment."""

from functools import cache
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, GetPydanticSchema, model_validator
from pydantic_core.core_schema import literal_schema

from stackgen.model.fields import (
    Cases,
    Conditional,
    Identifier,
    Many,
    Model,
    OptionName,
    RelativePath,
    Scalar,
    Table,
    Value,
    matching,
)

if TYPE_CHECKING:
    from stackgen.systems import BuildSystem


@cache
def systems() -> "dict[str, BuildSystem]":
    """The build systems by name. They are written in the model's terms, so they load late."""
    from stackgen.systems import SYSTEMS

    return SYSTEMS


System = Annotated[str, GetPydanticSchema(lambda *_: literal_schema(list(systems())))]
Target = Annotated[str, matching(r"[\w./+-]+", "a make target")]


class ValueCase(Conditional):
    """A value for some builds."""

    shorthand = "value"
    value: Value
    """The text, with placeholders."""


class OptionCase(Conditional):
    """One way to set an option. It has one of `value`, `variant`, `each`, `chosen`, `follows`."""

    shorthand = "value"
    value: Value | None = None
    """Text, which reaches the build system as it was typed once placeholders are filled."""
    variant: str | None = None
    """A switch for an on/off variant; the chosen values of any other."""
    each: str | None = None
    """One switch for every value of this variant, on for those that are chosen."""
    chosen: str | None = None
    """One switch, on, for each chosen value of this variant, and none for the others."""
    follows: Literal["tests"] | None = None
    """A switch that is on under `spack install --test`, and off otherwise."""
    separator: Scalar | None = None
    """What joins several values: `;` for CMake and `,` elsewhere."""
    on: Scalar | None = None
    """The value of a switch that is on, in place of the build system's own word."""
    off: Scalar | None = None
    """The value of a switch that is off."""

    @property
    def variant_name(self) -> str | None:
        return self.variant or self.each or self.chosen

    @model_validator(mode="after")
    def _one_kind(self) -> "OptionCase":
        kinds = (self.value, self.variant, self.each, self.chosen, self.follows)
        if kinds.count(None) != len(kinds) - 1:
            raise ValueError("give exactly one of value, variant, each, chosen and follows")
        if (self.on is None) != (self.off is None):
            raise ValueError("give both on and off, or neither")
        return self


Options = Table[OptionName, Cases[OptionCase]]


class Copy(Conditional):
    """Something that the `copy` build system installs."""

    shorthand = "dir"
    dir: RelativePath | None = None
    """A folder of the source tree."""
    files: RelativePath | None = None
    """Files of the source tree, as a pattern such as `src/*.h`."""
    to: RelativePath | None = None
    """The folder of the installation that takes them; by default, where they are in the source."""

    @property
    def destination(self) -> str:
        if self.to is not None:
            return self.to
        return self.dir or (self.files or "").rpartition("/")[0]

    @model_validator(mode="after")
    def _one_kind(self) -> "Copy":
        if bool(self.dir) == bool(self.files):
            raise ValueError("give either dir or files")
        return self


class BuildSettings(Model):
    """How a package is built."""

    shorthand = "system"
    system: System
    """The build system; `native` leaves everything to one tool's own section."""
    options: Options = {}
    """The build system's options, by name."""
    env: Table[Identifier, Cases[ValueCase]] = {}
    """Environment variables for every step of the build."""
    targets: Many[Target] = ()
    """For make and autotools: what to build."""
    install_targets: Many[Target] = ("install",)
    """For make and autotools: what installs it."""
    copies: Many[Copy] = Field(default=(), alias="copy")
    """For copy: what to install. By default, the whole tree."""

    def sets(self, option: str) -> bool:
        """Whether `options` has this one, with or without a type after a colon."""
        return any(name.plain.partition(":")[0] == option for name in self.options)

    @model_validator(mode="after")
    def _fits_the_system(self) -> "BuildSettings":
        for name, field in type(self).model_fields.items():
            key = field.alias or name
            is_given = name in self.model_fields_set and getattr(self, name)
            if is_given and key not in ("system", *systems()[self.system].keys):
                raise ValueError(f'"{key}" has no use with {self.system}; remove it')
        return self
