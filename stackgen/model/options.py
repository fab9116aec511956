"""A recipe's `build:` section: the build system, its options and its environment."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, GetPydanticSchema, model_validator
from pydantic_core.core_schema import literal_schema

from stackgen.model.fields import (
    Cases,
    Conditional,
    FileName,
    Identifier,
    Key,
    Many,
    Model,
    OptionName,
    RelativePath,
    Scalar,
    Table,
    Value,
    empty,
    matching,
)
from stackgen.model.flags import Flags, Switch
from stackgen.model.flags import ValueCase as ValueCase
from stackgen.model.steps import PHASES, AddedFile, Arguments, ShellSteps, SourceEdit
from stackgen.model.system_rules import SYSTEM_RULES, SystemRules
from stackgen.model.text import Text

System = Annotated[str, GetPydanticSchema(lambda *_: literal_schema(list(SYSTEM_RULES)))]
PLAIN_FIELDS = {"system", "options", "env", "targets", "install_targets", "copies", "jobs"}
Target = Annotated[str, matching(r"[\w./+-]+", "a make target")]


class OptionCase(Conditional):
    """One way to set an option. It has one of `value`, `variant`, `each`, `chosen`, `follows`."""

    shorthand = "value"
    value: Value | None = None
    """Text, which reaches the build system as it was typed once placeholders are filled."""
    variant: str | None = None
    """The variant to follow: a switch if it is on/off, and otherwise its chosen values."""
    each: str | None = None
    """One switch for every value of this variant, on for those that are chosen."""
    chosen: str | None = None
    """Turn on one switch for each chosen value of this variant, and omit the others."""
    follows: Literal["tests"] | None = None
    """A switch that is on where the test suite runs, and off otherwise."""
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


def _switch_as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


class Copy(Conditional):
    """Something that is installed by copying it."""

    shorthand = "dir"
    dir: RelativePath | None = None
    """A folder of the source tree."""
    files: RelativePath | None = None
    """Files of the source tree, as a pattern such as `src/*.h`."""
    to: RelativePath | None = None
    """The folder of the installation that takes them; by default, where they are in the source."""
    paths: Value | None = None
    """Files or folders, as a pattern with placeholders. Each is put into `to`, or the prefix."""
    name: FileName | None = Field(default=None, alias="as")
    """Another name for the one thing that `paths` matches."""
    executable: bool = False
    """Whether to make what `paths` matches executable."""

    @property
    def destination(self) -> str:
        if self.to is not None:
            return self.to
        return self.dir or (self.files or "").rpartition("/")[0]

    @model_validator(mode="after")
    def _one_kind(self) -> "Copy":
        if [bool(self.dir), bool(self.files), bool(self.paths)].count(True) != 1:
            raise ValueError("give either dir or files or paths")
        if (self.name or self.executable) and not self.paths:
            raise ValueError("`as` and `executable` go with paths")
        return self


class SuiteCase(Conditional):
    """The package's own tests, for some builds."""

    shorthand = "run"
    run: Annotated[Value, BeforeValidator(_switch_as_text)] = Text.of("true")
    """`true` for the build system's usual command, `false`, or a command that starts in {build}."""


class PythonImport(Conditional):
    """A Python module that the installation has."""

    shorthand = "value"
    value: Annotated[str, matching(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", "the name of a Python module")]
    """Its name, as after `import`."""


class BuildPass(Conditional):
    """One round of configuring, building and installing, from a fresh source tree."""

    options: Options = {}
    """Options that override those of the build."""
    env: Table[Identifier, Cases[ValueCase]] = {}
    """Environment variables that override those of the build."""
    flags: Flags = empty(Flags)
    """Compiler flags, after those of the build."""
    arguments: Arguments = empty(Arguments)
    """Arguments, after those of the build."""
    steps: ShellSteps = empty(ShellSteps)
    """Commands that follow those of the build. One that replaces a step overrides the build's."""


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
    """What to copy into the installation. With the system `copy`, by default the whole tree."""
    autoreconf: Cases[Switch] = ()
    """For autotools: whether to generate `configure`. By default, where the source has none."""
    parallel: bool = True
    """Whether the build may run several jobs at once."""
    jobs: Annotated[int, Field(ge=1)] | None = None
    """The most jobs that it may run at once, as where each needs much memory."""
    flags: Flags = empty(Flags)
    """Compiler flags."""
    files: Many[AddedFile] = ()
    """Files beside the recipe to put in the source tree, after the patches."""
    edits: Many[SourceEdit] = ()
    """Replacements in the source tree, after `files`. One that matches nothing fails the build."""
    arguments: Arguments = empty(Arguments)
    """More arguments for the build system's commands."""
    steps: ShellSteps = empty(ShellSteps)
    """Shell commands."""
    passes: Many[BuildPass] = ()
    """Several rounds of configuring and building, installed into one prefix."""
    test_suite: Cases[SuiteCase] = ()
    """The package's own tests, which run under `--run-tests` or the site's `deploy.run_tests`."""
    records_compiler: Many[RelativePath] = ()
    """Installed files that must name the real compiler instead of a tool's wrapper."""
    imports: Many[PythonImport] = ()
    """Python modules that must import once the module is loaded."""
    backend: Key | None = None
    """For python: the dependency that builds it, or `none`. Spack then adds no `py-setuptools`."""

    @property
    def rules(self) -> SystemRules:
        return SYSTEM_RULES[self.system]

    @property
    def is_plain(self) -> bool:
        """Whether options, variables, targets and a plain `copy` are all that it has."""
        if self.copies and (self.rules.commands or any(each.paths for each in self.copies)):
            return False
        return bool(self.install_targets) and self.model_fields_set <= PLAIN_FIELDS

    def sets(self, option: str) -> bool:
        """Whether `options` has this one, with or without a type after a colon."""
        return any(name.plain.partition(":")[0] == option for name in self.options)

    @model_validator(mode="after")
    def _fits_the_system(self) -> "BuildSettings":
        fields, allowed = BuildSettings.model_fields, ("system", *self.rules.keys)
        for name in sorted(self.model_fields_set.intersection(fields)):
            key = fields[name].alias or name
            if key not in allowed and getattr(self, name):
                raise ValueError(f'"{key}" has no use with {self.system}; remove it')
        if "options" not in allowed and any(each.options for each in self.passes):
            raise ValueError(f'"options" has no use with {self.system}; remove it from the passes')
        for arguments in (self.arguments, *(each.arguments for each in self.passes)):
            for phase in PHASES:
                if arguments.of(phase) and phase not in self.rules.commands:
                    raise ValueError(f"{self.system} has no {phase} command to take arguments")
        usual = any(each.run.plain == "true" for each in self.test_suite)
        if usual and "test" not in self.rules.commands:
            raise ValueError(f"{self.system} has no usual test command; give test_suite one")
        return self
