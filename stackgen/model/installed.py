"""What a recipe says about its installation: sanity checks, smoke tests and the module."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from stackgen.model.fields import (
    Cases,
    Conditional,
    Identifier,
    InstalledPath,
    InstalledValue,
    Line,
    Many,
    Model,
    RelativePath,
    Scalar,
    Table,
    matching,
    regex,
)
from stackgen.model.options import Options
from stackgen.model.text import Text

Device = Literal["cuda", "hip", "opencl"]
FindingKind = Literal[
    "missing-library",
    "stub-library",
    "broken-link",
    "build-path",
    "cannot-start",
    "layout",
    "pkg-config",
    "cmake",
    "python-requirement",
    "python-import",
    "python-version",
    "instructions",
]


class SanityPath(Conditional):
    """A path that the installation must have."""

    shorthand = "path"
    path: InstalledPath | None = None
    """The path, relative to the installation."""
    any_of: Many[InstalledPath] = ()
    """Paths of which one is enough."""

    @property
    def choices(self) -> tuple[Text, ...]:
        return (self.path,) if self.path else self.any_of

    @model_validator(mode="after")
    def _one_kind(self) -> "SanityPath":
        if bool(self.path) == bool(self.any_of):
            raise ValueError("give either path or any_of")
        return self


class SanityCommand(Conditional):
    """A shell command that must succeed with the package loaded."""

    shorthand = "run"
    run: InstalledValue
    """The command."""


class Allowance(Model):
    """One kind of finding that the inspection lets pass in some files."""

    finding: FindingKind
    """The kind, as the failed build names it."""
    paths: Annotated[Many[RelativePath], Field(min_length=1)]
    """Files or folders, relative to the installation. `*` and `?` match within one name."""
    reason: Line
    """Why users are not harmed."""

    @model_validator(mode="after")
    def _is_specific(self) -> "Allowance":
        if not self.reason:
            raise ValueError("give the reason why this finding does users no harm")
        if not all(path.strip("./") for path in self.paths):
            raise ValueError('name the files or folders; "*" stands for all of them')
        return self


class Sanity(Model):
    """Quick checks that an installation is whole."""

    files: Many[SanityPath] = ()
    """Files that must exist."""
    dirs: Many[SanityPath] = ()
    """Folders that must exist. EasyBuild also refuses one that is empty; Spack does not."""
    commands: Many[SanityCommand] = ()
    """Commands that must succeed."""
    allow: Many[Allowance] = ()
    """Findings of the inspection that do not fail the build."""


class SmokeTest(Conditional):
    """A program that uses the installation as a user would."""

    cmake: RelativePath | None = None
    """A CMake project beside the recipe, which is built against the installation."""
    options: Options = {}
    """CMake options for that project."""
    run: InstalledValue | None = None
    """A shell command, run in the project's build folder."""
    expect: Annotated[Scalar, AfterValidator(regex)] = ""
    """A regular expression that the output must match."""
    device: Device | None = None
    """The kind of device that the test needs."""
    timeout: Annotated[int, Field(gt=0)] = 600
    """Seconds that `stackgen` gives the command."""
    ranks: Annotated[int, Field(gt=0, le=1024)] | None = None
    """Start the command with `mpirun`, on this many ranks of one machine."""

    @model_validator(mode="after")
    def _does_something(self) -> "SmokeTest":
        if not (self.cmake or self.run):
            raise ValueError("give a cmake project, a command to run, or both")
        if self.expect and not self.run:
            raise ValueError("expect needs a command to run")
        if self.ranks and not self.run:
            raise ValueError("ranks needs a command to run")
        if self.options and not self.cmake:
            raise ValueError("options need a cmake project")
        return self


class ModuleValue(Conditional):
    """A value for some builds."""

    shorthand = "value"
    value: InstalledValue
    """The text, with placeholders."""


class ModulePath(Conditional):
    """A folder of the installation."""

    shorthand = "path"
    path: InstalledPath
    """The folder, relative to the installation."""

    @model_validator(mode="after")
    def _fits_a_search_path(self) -> "ModulePath":
        if any(isinstance(part, str) and re.search(r'["\\{}]', part) for part in self.path.parts):
            raise ValueError('a module cannot put a path with ", \\, { or } on a search path')
        return self


class Module(Model):
    """What loading the package does, beyond the usual search paths."""

    category: Annotated[str, matching(r"[\w-]+", "a module class, such as lib")] = Field(
        default="lib", alias="class"
    )
    """EasyBuild's module class."""
    whatis: Many[Line] = ()
    """Lines for `module whatis`."""
    env: Table[Identifier, Cases[ModuleValue]] = {}
    """Variables to set."""
    paths: Table[Identifier, Many[ModulePath]] = {}
    """Folders to put at the front of search paths."""
    prepend: Table[Identifier, Cases[ModuleValue]] = {}
    """Text to put at the front of variables that hold words, such as `NVCC_PREPEND_FLAGS`."""
