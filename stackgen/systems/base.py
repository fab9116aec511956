"""What the resolver, both tools, both importers and `new` ask of a build system."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Protocol

from stackgen.model.build import Build
from stackgen.model.options import BuildSettings, OptionCase
from stackgen.model.recipe import Recipe
from stackgen.model.site import Site
from stackgen.model.spec import Spec
from stackgen.model.steps import Phase
from stackgen.model.system_rules import SYSTEM_RULES, SystemRules
from stackgen.model.text import Text
from stackgen.support.python_syntax import Block, Method, Statement
from stackgen.systems.drafting.findings import DetectedProject, SourceTree

Hints = dict[Text, tuple[OptionCase, ...]]


class SpackCode(Protocol):
    """Writes the parts of one recipe's `package.py`."""

    recipe: Recipe
    has_options: bool

    def arguments(self, then: str = "") -> list[Statement]:
        """Statements that return the arguments, or that put them in `args` and run `then`."""

    def text(self, text: Text) -> str: ...
    def test(self, *conditions: Spec) -> str: ...
    def in_source(self, body: list[Statement]) -> list[Statement]: ...


class BuildSystem:
    """The defaults are those of a system that configures, builds and installs."""

    name: ClassVar[str]
    """As in a recipe, and in `SYSTEM_RULES`."""
    own_variants: tuple[str, ...] = ()
    """Variants that have an effect without an option."""
    switch_words = ("true", "false")
    separator = ","
    """What joins the values of a variant that has several."""
    order_matters = False

    commands: Mapping[str, str] = {}
    """Its `configure`, `build`, `test` and `install` as shell commands, with placeholders. They are
    for what the tools' own classes cannot do. All but `configure` start in {build}."""
    option_phases: tuple[Phase, ...] = ("configure",)
    """The commands that take the options."""
    function = ""
    """The definition of a shell function that `install` calls."""
    bootstrap: tuple[str, ...] = ()
    """Two commands that generate the script which configures: always, and if it is missing."""
    out_of_tree = False
    """Whether {build} is another folder than {source}."""
    tests_when_installed = False
    only_script = False
    """Whether both tools always run `commands`."""
    without_stubs = ""
    """A command, before the install, that keeps folders of stub libraries out of the RPATH."""
    warns_of_options = False
    """Whether `configure` goes on after it has listed the options that it does not know."""
    needs_every_option = False
    """Whether the project must know each option that is not off, and not only a variant's."""

    easyblocks: tuple[str, ...] = ()
    """The generic easyblocks that are imported as this system."""
    easybuild_steps: tuple[str, ...] = ("config", "build", "install")
    easybuild_options = "configopts"
    """The parameter that takes the options."""
    easybuild_unchecked: Mapping[str, str] = {}
    """Parameters that switch off the easyblock's own check of the options."""
    easybuild_exports = ""
    """A command that gives a script the variables which the easyblock sets."""
    has_bootstrap = False
    """Whether Spack generates a missing `configure`, which an easyconfig does by a command."""

    spack_base = "Package"
    spack_base_needs: tuple[str, ...] = ()
    """What that class depends on besides `rules.tools`, under any condition."""
    spack_phases: Mapping[Phase, str] = {"install": "install"}
    """The base class's phase that starts each of ours."""
    spack_runner = "make"
    """The program that the base class builds with, under its name in `package.py`."""
    spack_folder = ""
    """The attribute that names the folder to build in."""
    spack_arguments = ""
    """The method that returns the options."""
    spack_helpers: tuple[str, ...] = ()
    """The base class's methods that spell options."""
    search_paths: Mapping[str, str] = {}
    """Folders that the base class puts in the module, and that a script does not."""

    signs: Mapping[str, int] = {}
    """Files by which `new` knows the system, each with a rank. The lowest rank wins."""

    @property
    def rules(self) -> SystemRules:
        return SYSTEM_RULES[self.name]

    def assignment(self, name: str, value: Text, is_list: bool = False) -> Text:
        """The argument that gives `name` a value. An empty flag stands alone, unless `is_list`."""
        stands_alone = name.startswith("-") and not (value or is_list)
        return Text.of(name) if stands_alone else Text.of(name, "=", value)

    def switch(self, name: str, case: OptionCase, state: bool) -> Text:
        """The argument that turns `name` on or off."""
        on, off = self.switch_words if case.on is None or case.off is None else (case.on, case.off)
        return self.assignment(name, Text.of(on if state else off))

    def implied_options(self, settings: BuildSettings) -> Mapping[Text, tuple[OptionCase, ...]]:
        """Options that the recipe lacks, and without which the tools would install differently."""
        return {}

    def reported_name(self, argument: str) -> str:
        """What `configure` would call this argument if it did not know it; empty for no option."""
        return ""

    def completed(self, settings: BuildSettings) -> BuildSettings:
        """`settings`, with what one command is told and another must know too."""
        return settings

    def script_hints(self, recipe: Recipe, python: Sequence[OptionCase]) -> Hints:
        """Options that the tools' classes pass by themselves. `python` names the interpreter."""
        return {}

    def easybuild_hints(self, modules: set[str], gpus: Sequence[str]) -> Hints:
        """Those that only the easyblock passes. `gpus` are CUDA's compute capabilities."""
        return {}

    @property
    def configures(self) -> bool:
        return "config" in self.easybuild_steps

    def command(self, name: str, has_wheel: bool) -> str:
        """One of `commands`, for a source that may be a wheel."""
        return self.commands[name]

    def easyblock_fits(self, build: Build, modules: set[str]) -> bool:
        """Whether the easyblock works with the easyconfig's dependencies, named by `modules`."""
        return True

    def easybuild_parameters(self, build: Build, options: str, modules: set[str]) -> dict[str, Any]:
        """The easyblock and its parameters. `modules` names the easyconfig's dependencies."""
        return {"easyblock": self.easyblocks[0], "configopts": options}

    def spack_base_fits(self, site: Site) -> bool:
        """Whether the base class works with what the site provides."""
        return True

    def spack_needs(self, settings: BuildSettings, site: Site) -> list[str]:
        """Build dependencies that EasyBuild's own modules of its tools bring along."""
        return []

    def spack_methods(self, code: SpackCode) -> Iterator[Method]:
        if code.has_options:
            yield [Block(f"def {self.spack_arguments}(self)", code.arguments())]

    def spack_reading_configure(self, check: list[Statement]) -> Method:
        """A method that puts what `configure` said in `output`, and runs `check`."""
        return []

    def read_project(self, tree: SourceTree, found: DetectedProject) -> None:
        """Add to `found` what the system's files declare."""
