"""The parts of a recipe that can differ from version to version: variants, and how it is built.

Each stands in the recipe as its usual type, so only code that writes all versions at once needs to
know of them. A build's recipe has them decided.
"""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    SerializeAsAny,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from stackgen.model.fields import Cases, Condition, Conditional, Line, Many, Model, Scalar
from stackgen.model.options import BuildSettings
from stackgen.model.spec import ALWAYS, Spec
from stackgen.model.variants import Variant
from stackgen.model.versions import Version


def _only_versions(condition: Spec) -> Spec:
    if replace(condition, versions=None):
        raise ValueError("this condition may name only versions, as in @7.2:")
    return condition


class ForVersions(Conditional):
    """Something that holds for some versions."""

    when: Annotated[Condition, AfterValidator(_only_versions)] = ALWAYS
    """The versions for which this applies."""

    def applies_to(self, version: Version) -> bool:
        return not self.when.versions or version in self.when.versions


class BuildCase(ForVersions, BuildSettings):
    """How some versions are built."""

    shorthand = "system"

    @property
    def settings(self) -> BuildSettings:
        given = self.model_fields_set - {"when"}
        return BuildSettings.model_construct(**{name: getattr(self, name) for name in given})

    @model_validator(mode="after")
    def _is_for_both_tools(self) -> "BuildCase":
        if self.rules.is_native:
            raise ValueError("a case needs a build system that both tools can run")
        return self


class BuildCases(BuildSettings):
    """A `build` that is a list. Its own fields are those of the first case."""

    cases: tuple[BuildCase, ...]

    def at(self, version: Version) -> BuildSettings | None:
        return next((each.settings for each in self.cases if each.applies_to(version)), None)


class _Builds(Model):
    cases: tuple[BuildCase, ...]


def _build(data: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    if not (isinstance(data, list | tuple) and data):
        return validate(data)
    cases = _Builds.model_validate({"cases": data}).cases
    first = cases[0].settings
    if len(cases) == 1 and not cases[0].when:
        return first
    given = {name: getattr(first, name) for name in first.model_fields_set}
    return BuildCases.model_construct(**given, cases=cases)


StatedBuild = Annotated[
    SerializeAsAny[BuildSettings],
    WrapValidator(_build, json_schema_input_type=BuildSettings | list[BuildCase]),
]


class VariantCase(ForVersions):
    """A variant's value or default, for some versions."""

    shorthand = "value"
    value: Scalar
    """The value."""


class StatedVariant(Conditional):
    """A variant whose values or default depend on the version."""

    description: Line = ""
    """What the choice does."""
    values: Many[VariantCase] | None = None
    """The values to choose from."""
    multi: bool = False
    """Whether several values can be chosen at once."""
    default: Many[VariantCase] = ()
    """The first case that applies; with `multi`, all that do."""

    def having(self, values: Cases[VariantCase] | None, defaults: Cases[VariantCase]) -> Variant:
        data: dict[str, Any] = {**dict(self), "values": values and [e.value for e in values]}
        chosen = [each.value for each in defaults]
        data["default"] = ",".join(chosen if self.multi else chosen[:1])
        if not chosen:
            del data["default"]
        return Variant.model_validate(data)


class VersionedVariant(Variant):
    """Its own fields hold every value, and the default of the last case."""

    stated: StatedVariant

    def at(self, version: Version) -> Variant:
        """Raises `ValueError` where the default is none of that version's values."""
        stated = self.stated
        if stated.when.versions and version not in stated.when.versions:
            return self
        values = stated.values and tuple(e for e in stated.values if e.applies_to(version))
        return stated.having(values, tuple(e for e in stated.default if e.applies_to(version)))


def _variant(data: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    given = [data.get(key) for key in ("values", "default")] if isinstance(data, dict) else []
    entries = [e for each in given for e in (each if isinstance(each, list) else [each])]
    if not any(isinstance(each, dict) for each in entries):
        return validate(data)
    stated = StatedVariant.model_validate(data)
    every = stated.having(stated.values, stated.default if stated.multi else stated.default[-1:])
    return VersionedVariant.model_construct(**dict(every), stated=stated)


AnyVariant = Annotated[
    SerializeAsAny[Variant],
    WrapValidator(_variant, json_schema_input_type=Variant | StatedVariant),
]
