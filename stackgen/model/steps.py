"""What a recipe adds to its build system's work: files, edits, arguments and shell commands."""

import re
from typing import Annotated, Literal

from pydantic import Field, model_validator

from stackgen.model.fields import (
    Cases,
    Conditional,
    FileName,
    Many,
    Model,
    PathPattern,
    RelativePath,
    Scalar,
    Value,
    matching,
    regex,
)
from stackgen.model.flags import ValueCase

Phase = Literal["configure", "build", "install"]
PHASES: tuple[Phase, ...] = ("configure", "build", "install")


class AddedFile(Conditional):
    """A file beside the recipe that is put in the source tree."""

    shorthand = "file"
    file: RelativePath
    """The file, relative to the recipe."""
    to: RelativePath = "."
    """The folder that takes it, below the archive's top folder."""
    name: FileName | None = Field(default=None, alias="as")
    """Another name for it."""


class SourceEdit(Conditional):
    """A replacement in files of the source tree, made line by line."""

    file: Annotated[Many[PathPattern], Field(min_length=1)]
    """Paths or glob patterns, below the archive's top folder."""
    replace: Annotated[Scalar, matching(r"[^\0\n]+", "a pattern for one line")]
    """A Python regular expression. Nothing in it is a placeholder."""
    replacement: Value = Field(alias="with")
    """The new text, with placeholders. `\\1` to `\\9` stand for the pattern's groups."""
    literal: bool = False
    """Whether `replace` is plain text."""
    optional: bool = False
    """Whether the build goes on when nothing matches."""

    @property
    def pattern(self) -> str:
        return re.escape(self.replace) if self.literal else self.replace

    @model_validator(mode="after")
    def _compiles(self) -> "SourceEdit":
        regex(self.pattern)
        return self


class Arguments(Model):
    """Arguments for the build system's commands, added after the options."""

    configure: Many[ValueCase] = ()
    """For the command that configures."""
    build: Many[ValueCase] = ()
    """For the command that builds, such as make."""
    install: Many[ValueCase] = ()
    """For the command that installs."""

    def of(self, phase: Phase) -> tuple[ValueCase, ...]:
        return {"configure": self.configure, "build": self.build, "install": self.install}[phase]


class Step(Conditional):
    """A command for `bash -e`, which starts in the source folder."""

    shorthand = "run"
    run: Value
    """The command, with placeholders."""


class ShellSteps(Model):
    """Commands around the build system's own, or in their place."""

    before_configure: Many[Step] = ()
    """Commands that run after the patches and edits."""
    configure: Cases[Step] = ()
    """A command in place of the build system's. It gets no options; `:` does nothing."""
    after_configure: Many[Step] = ()
    """Commands that run once it is configured."""
    before_build: Many[Step] = ()
    """Commands that run after `after_configure`."""
    build: Cases[Step] = ()
    """A command in place of the one that builds."""
    after_build: Many[Step] = ()
    """Commands that run once it is built, before the test suite."""
    before_install: Many[Step] = ()
    """Commands that run after the test suite."""
    install: Cases[Step] = ()
    """A command in place of the one that installs."""
    after_install: Many[Step] = ()
    """Commands that run last: after every pass, copy and component."""

    def in_place_of(self, phase: Phase) -> tuple[Step, ...]:
        return {"configure": self.configure, "build": self.build, "install": self.install}[phase]
