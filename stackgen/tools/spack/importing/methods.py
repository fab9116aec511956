"""Says in a recipe's keys what the methods and attributes of a package's class do to its build.

`UnknownError` means that the recipe cannot say it.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from stackgen.systems import SYSTEMS
from stackgen.tools.importing.evaluator import HostFunction, UnknownError
from stackgen.tools.importing.versioning import when
from stackgen.tools.spack.importing import environment
from stackgen.tools.spack.importing.choices import VariantChoices
from stackgen.tools.spack.importing.commands import ProgramCall, command_of, is_below, with_calls
from stackgen.tools.spack.importing.default_build import DefaultBuild
from stackgen.tools.spack.importing.entries import APPEND, Entries
from stackgen.tools.spack.importing.options import DefinedOption, cases_of, table_of, with_switches
from stackgen.tools.spack.importing.phases import PHASES, USUAL, Phases, hooks
from stackgen.tools.spack.importing.reading import PackageFile
from stackgen.tools.spack.importing.steps import StepFitter
from stackgen.tools.spack.importing.symbols import PREFIX, TOP, Prefix, string_of, text_of
from stackgen.tools.spack.importing.tracing import MethodTracer, Trace

_OF_THE_STEPS = (
    *("patch", "setup_build_environment", "flag_handler", "parallel", "build_directory"),
    *("build_targets", "install_targets", "force_autoreconf", "autoreconf_extra_args"),
)
_ONLY_SPACKS = re.compile(
    r"phases|manual_download|license_required|has_code|do_\w+|std_\w*args|configure_abs_path"
    r"|(install|global)_options|configure_vars|build_(method|executable|dirname)|stage|fetcher"
    r"|prefix|spec|__\w+__|setup_environment|autoreconf_search_path_args|\w+Builder|patch_\w+s"
)
"""Members that Spack uses in a build, and for which a recipe has nothing."""
_ARGUMENT_METHODS = {
    "PerlPackage": "configure_args",
    "PythonPackage": "config_settings",
    "RPackage": "configure_args",
}
_NO_ARGUMENTS = HostFunction("arguments", lambda *_: [])
_READ_VARIABLES = ("autotools", "cmake", "meson", "python")
_CMAKE_COMPILERS = {
    "CC": "CMAKE_C_COMPILER",
    "CXX": "CMAKE_CXX_COMPILER",
    "FC": "CMAKE_Fortran_COMPILER",
}
_CONFIGURE_PHASES = ("configure", "cmake", "meson")


def is_only_spacks(name: str) -> bool:
    return bool(_ONLY_SPACKS.fullmatch(name))


class MethodTranslator:
    """The three parts of a class that a recipe can take over, each whole or not at all."""

    def __init__(
        self, file: PackageFile, system: str, choices: VariantChoices, default: DefaultBuild | None
    ) -> None:
        self.system = system
        """For a plain `Package`, `steps` may find a better one."""
        self._tracer = MethodTracer(file, SYSTEMS[system], choices, default)
        builder = self._tracer.system
        self._phases = PHASES.get(builder.spack_base, ()) if not builder.rules.is_native else ()
        self._arguments = builder.spack_arguments or _ARGUMENT_METHODS.get(builder.spack_base, "")
        self._subdir = ""
        self._has_options = True

    def parts(self) -> list[tuple[set[str], Callable[[], Entries]]]:
        """The names of each part's members, and what translates it, in the order to call them."""
        tracer = self._tracer
        steps = {*_OF_THE_STEPS, *self._phases, tracer.system.spack_folder}
        steps |= {node.name for node in hooks(tracer)}
        parts = [
            (steps if self._phases else set(), self._steps),
            ({self._arguments}, self._options),
            ({"setup_run_environment"}, lambda: environment.module_entries(tracer)),
        ]
        defined = [(set(filter(tracer.defines, names)), part) for names, part in parts]
        return [(names, partial(self._checked, part)) for names, part in defined if names]

    def _checked(self, translate: Callable[[], Entries]) -> Entries:
        """Spack gets a script in place of its base class's phases for these keys, which would lose
        what the base class does besides."""
        entries = translate()
        for path, value in entries if not self._tracer.default and self.system != "copy" else ():
            is_replaced = path[1] == "steps" and path[-1] != APPEND
            if path[1] == "arguments" or is_replaced or (path[1], value) == ("install_targets", []):
                raise UnknownError("Spack would not take its usual steps")
        return entries

    def test_suite(self) -> Entries:
        """The commands of the class's own `check`, which also stays with Spack for its `--test`."""
        tracer = self._tracer
        if not (self._phases and tracer.file.methods("check")):
            return []
        folder = Phases(tracer, self._subdir).build
        commands = []
        for effect, guard in with_calls(tracer.trace(lambda: tracer.call("check"))):
            if guard or not isinstance(effect, ProgramCall) or effect.folder != folder:
                raise UnknownError("it does more than run programs in the build's folder")
            commands.append(command_of(effect, folder))
        command = str(text_of(" && ".join(commands), self._subdir))
        return [(("build", "test_suite"), command)] if commands else []

    def _value(self, name: str) -> Any:
        """A member that has one value in every build."""
        tracer = self._tracer
        match tracer.trace(lambda: tracer.evaluator.effects.append(tracer.member(name))):
            case [(value, ())]:
                return value
        raise UnknownError(f"{name} depends on the spec")

    def _folder(self, name: str) -> str:
        self._tracer.inherited.setdefault("configure_directory", TOP)
        path = self._tracer.actions.resolve(self._value(name))
        if not is_below(path, TOP):
            raise UnknownError(f"{name} is outside the source")
        return path.removeprefix(TOP).lstrip("/")

    def _steps(self) -> Entries:
        tracer, attribute = self._tracer, self._tracer.system.spack_folder
        subdir = self._folder(attribute) if tracer.defines(attribute) else ""
        phases = Phases(tracer, subdir)
        if tracer.defines("build_directory") and (
            phases.build != phases.source or self._folder("build_directory") != subdir
        ):
            raise UnknownError("a recipe cannot choose the folder to build in")
        trace, build = with_calls(phases.trace()), phases.build
        calls = [effect for effect, guard in trace if isinstance(effect, ProgramCall) and not guard]
        if not tracer.default and any(
            map(tracer.defines, set(self._phases) & {*_CONFIGURE_PHASES})
        ):
            raise UnknownError("it configures in a way of its own")
        first = next((each for each in calls if each.program in ("make", "./configure")), None)
        if first and self.system in ("copy", "make") and is_below(first.folder, TOP):
            if not (subdir or any(each.program == USUAL for each in calls)):
                build, subdir = first.folder, first.folder.removeprefix(TOP).lstrip("/")
            if self.system == "copy":
                if not tracer.default:
                    raise UnknownError("a plain Package that runs make is none to a recipe")
                self.system = "make" if first.program == "make" else "autotools"
        self._subdir = subdir
        fitting = StepFitter(tracer, self.system, subdir, build)
        fitting.fit(trace)
        self._has_options = fitting.configures_as_usual or "configure" not in self._steps_of_base
        entries: Entries = [(("source", "subdir"), str(text_of(subdir)))] if subdir else []
        entries += self._as_options(fitting.configure_words or [])
        if tracer.defines("parallel") and not self._value("parallel"):
            entries.append((("build", "parallel"), False))
        return [*entries, *self._environment(fitting.changes), *fitting.entries]

    @property
    def _steps_of_base(self) -> set[str]:
        return {"configure" if name in _CONFIGURE_PHASES else name for name in self._phases}

    def _environment(self, later: Trace) -> Entries:
        tracer, changes = self._tracer, later
        if tracer.defines("setup_build_environment"):
            changes = environment.changes_of(tracer, "setup_build_environment") + later
        entries = environment.build_entries(tracer, changes, self._subdir)
        if tracer.default and self.system == "cmake":
            # EasyBuild tells CMake its toolchain's compilers, whatever the variables hold.
            entries += [
                (("build", "options", _CMAKE_COMPILERS[str(path[2])]), cases)
                for path, cases in entries
                if path[1] == "env" and path[2] in _CMAKE_COMPILERS
            ]
        if not tracer.defines("flag_handler"):
            return entries
        if not tracer.default:
            raise UnknownError("a recipe's flags reach the compiler in another way than Spack's")
        if not tracer.file.methods("flag_handler"):
            return entries
        reads = self.system in _READ_VARIABLES
        return entries + environment.handler_entries(tracer, self._subdir, reads)

    def _options(self) -> Entries:
        tracer, name = self._tracer, self._arguments

        def call() -> None:
            is_a_table = name == "config_settings"
            result = tracer.call(name, *((tracer.spec, Prefix(PREFIX)) if is_a_table else ()))
            if is_a_table and isinstance(result, dict):
                result = [
                    DefinedOption(string_of(k), "value", string_of(v)) for k, v in result.items()
                ]
            if not isinstance(result, list | tuple) or tracer.evaluator.effects:
                raise UnknownError("it does more than return a list")
            tracer.evaluator.effects += result

        if not self._has_options:
            return []
        tracer.inherited[name] = _NO_ARGUMENTS
        entries = self._as_options(tracer.trace(call))
        # If the steps stay Python after all, so does the subfolder, and {source} is another.
        if self._subdir and not tracer.default and "{source}" in str(entries):
            raise UnknownError("an argument names the source's folder")
        return entries

    def _as_options(self, arguments: Trace) -> Entries:
        system, choices = SYSTEMS[self.system], self._tracer.choices
        try:
            if "options" not in system.rules.keys and arguments:
                raise UnknownError(f"a recipe has no options for {self.system}")
            cases = with_switches(list(cases_of(arguments, system, self._subdir)), system, choices)
            table = table_of(cases, choices, last_wins=False)
        except UnknownError:
            if "configure" not in system.commands:
                raise
            # Words keep their order, and may repeat.
            return [
                (("build", "arguments", "configure", APPEND), when(word, condition, "value"))
                for item, guard in arguments
                if (word := self._word(item))
                for condition in choices.conditions(guard)
            ]
        return [(("build", "options", name), each) for name, each in table.items()]

    def _word(self, item: Any) -> str:
        if isinstance(item, DefinedOption) and item.kind == "value":
            return str(
                SYSTEMS[self.system].assignment(item.name, text_of(item.value, self._subdir))
            )
        if isinstance(item, DefinedOption):
            raise UnknownError("an argument is no option, or is set in ways that may overlap")
        return str(text_of(item, self._subdir))
