"""A recipe's `build.flags`: what the compilers are told, whatever the build system."""

from typing import Annotated, Any

from pydantic import model_validator

from stackgen.model.fields import Cases, Conditional, Many, Model, Scalar, Value, matching


class ValueCase(Conditional):
    """A value for some builds."""

    shorthand = "value"
    value: Value
    """The text, with placeholders."""


class Switch(Conditional):
    """On or off, for some builds."""

    shorthand = "value"
    value: bool = True
    """Whether it is on."""
    variant: str | None = None
    """An on/off variant that it follows: short for `when: +VARIANT`."""

    @model_validator(mode="before")
    @classmethod
    def _as_condition(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(data.get("variant"), str):
            rest = {key: value for key, value in data.items() if key != "variant"}
            return rest | {"when": f"+{data['variant']} {data.get('when', '')}"}
        return data


class LanguageStandard(Conditional):
    """A language standard for some builds."""

    shorthand = "value"
    value: Annotated[
        Scalar, matching(r"((c|gnu)(\+\+)?)?[0-9][0-9a-z]", "a standard, such as 17 or gnu++17")
    ]
    """A year, as in `17`, or the compiler's own word, as in `gnu++17`."""


class Flags(Model):
    """Compiler flags. They reach the build in variables such as `CFLAGS`."""

    pic: Cases[Switch] = ()
    """Position-independent code."""
    openmp: Cases[Switch] = ()
    """OpenMP."""
    mpi: Cases[Switch] = ()
    """Compile with the wrappers of the dependency `mpi`."""
    c_standard: Cases[LanguageStandard] = ()
    """The C standard."""
    cxx_standard: Cases[LanguageStandard] = ()
    """The C++ standard."""
    c: Many[ValueCase] = ()
    """More flags for C."""
    cxx: Many[ValueCase] = ()
    """More flags for C++."""
    fortran: Many[ValueCase] = ()
    """More flags for Fortran."""
    cpp: Many[ValueCase] = ()
    """More flags for the preprocessor."""
    link: Many[ValueCase] = ()
    """More flags for the linker."""
