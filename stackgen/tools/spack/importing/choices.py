"""The versions and variants that a package offers, and the recipe's conditions over them.

A question is one part of a spec, such as `@2:`, `+mpi` or `%gcc`. A guard may need a question to
be false, which a condition can say only by listing what is left.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from stackgen.model.gpu import Platform
from stackgen.model.spec import Setting, Spec, spell_variant
from stackgen.model.versions import Version, VersionRange
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.versioning import selecting
from stackgen.tools.spack.importing.branching import Guard
from stackgen.tools.spack.importing.conditions import conjunction, flag_of
from stackgen.tools.spack.importing.directives import Directive
from stackgen.tools.spack.importing.gpus import platforms_of
from stackgen.tools.spack.importing.hosts import VerbatimCall
from stackgen.tools.spack.importing.reading import PackageFile

RUNS_TESTS = "self.run_tests"
"""The one question that is not about the spec."""

MAX_ALTERNATIVES = 8

_OF_BASE_CLASSES: dict[str, dict[str, Any]] = {
    "AutotoolsPackage": {"build_system": "autotools"},
    "CMakePackage": {
        "build_system": "cmake",
        "build_type": "Release",
        "generator": "make",
        "ipo": False,
    },
    "CudaPackage": {"cuda": False},
    "MakefilePackage": {"build_system": "makefile"},
    "MesonPackage": {
        "build_system": "meson",
        "buildtype": "release",
        "default_library": "shared",
        "strip": False,
    },
    "ROCmPackage": {"rocm": False},
}


@dataclass(frozen=True)
class VariantDefinition:
    """One `variant` directive."""

    default: Setting | None
    """None where it is not known."""
    values: tuple[str, ...] | None = None
    """None for an on/off variant, and where they are not known."""
    multi: bool = False
    conditions: tuple[str, ...] = ()


def _setting(default: Any) -> Setting | None:
    if isinstance(default, bool):
        return default
    if isinstance(default, str) and default.lower() in ("true", "false"):
        return default.lower() == "true"
    return tuple(str(default).split(",")) if isinstance(default, str | int) else None


def _definition(directive: Directive) -> VariantDefinition:
    default, values = directive.keywords.get("default"), directive.keywords.get("values")
    multi = bool(directive.keywords.get("multi"))
    if isinstance(values, VerbatimCall):
        stated = re.search(r'\.with_default\("([^"]*)"\)', values.text)
        usual = "auto" if values.text.startswith("auto_or") else "none"
        default, multi = stated[1] if stated else usual, True
    is_listed = isinstance(values, list | tuple) and all(isinstance(each, str) for each in values)
    listed = tuple(values or ()) if is_listed else None
    return VariantDefinition(_setting(default), listed, multi, directive.conditions)


class VariantChoices:
    """`opened` are the platforms whose builds are told apart from the default build."""

    def __init__(self, file: PackageFile, opened: Collection[Platform] = ()) -> None:
        self.name = file.name
        self.gpus = {name: code for name, code in platforms_of(file).items() if name in opened}
        self.take_one: set[Platform] = set()
        """The platforms of which the methods have used only the first architecture."""
        self.versions = list(dict.fromkeys(Version.parse(d.first) for d in file.called("version")))
        own: dict[str, list[VariantDefinition]] = {}
        for directive in file.called("variant"):
            own.setdefault(str(directive.first), []).append(_definition(directive))
        inherited = {
            name: [VariantDefinition(_setting(default), multi=name == "default_library")]
            for base in file.bases
            for name, default in _OF_BASE_CLASSES.get(base, {}).items()
        }
        self.variants: Mapping[str, Sequence[VariantDefinition]] = inherited | own

    def questions(self, condition: str) -> Guard:
        """The answers under which `condition` holds."""
        if re.search(r"[%^][a-z0-9-]*[A-Z_]", condition):
            raise UnknownError("a recipe would respell a name in this condition")
        try:
            spec = Spec.parse(condition)
        except ValueError as error:
            raise UnknownError(str(error)) from None
        if spec.name not in ("", self.name):
            raise UnknownError(f"a recipe cannot ask whether it is {spec.name}")
        parts = [f"@{spec.versions}"] if spec.versions else []
        for name, setting in spec.variants:
            settings = [setting] if isinstance(setting, bool) else [(each,) for each in setting]
            parts += [spell_variant(name, each) for each in settings]
        parts += [f"{key}={value}" for key, value in spec.machine]
        parts += [f"%{spec.compiler}"] if spec.compiler else []
        parts += [f"^{each}" for each in spec.dependencies]
        return tuple(
            (f"+{part[1:]}", False)
            if part.startswith("~") and self.is_always_there(part[1:])
            else (part, True)
            for part in parts
        )

    def is_always_there(self, variant: str) -> bool:
        return any(not each.conditions for each in self.variants.get(variant, ()))

    def only_definition(self, variant: str) -> VariantDefinition | None:
        definitions = self.variants.get(variant, ())
        return definitions[0] if len(definitions) == 1 else None

    def conditions(self, guard: Guard) -> list[str]:
        """Conditions of which one holds wherever `guard` does, and never two."""
        alternatives = list(self._affirmed(guard))
        if len(alternatives) > MAX_ALTERNATIVES:
            raise UnknownError("a branch would take too many conditions")
        spelled = (self._joined(each) for each in alternatives)
        return list(dict.fromkeys(each for each in spelled if each is not None))

    def exclude(self, first: Guard, second: Guard) -> bool:
        """Whether two guards are known never to hold together."""
        both = (*first, *second)
        stated = [(question, answer) for question, answer in both if answer or question[0] == "@"]
        return any((q, not a) in second for q, a in first) or self._joined(stated) is None

    def _affirmed(self, guard: Guard) -> Iterator[Guard]:
        """The same as guards that deny nothing but versions."""
        known = {question for question, answer in guard if answer}
        choices = [
            [((question, answer),)] if answer or question[0] == "@" else self._left(question, known)
            for question, answer in guard
        ]
        for count, combination in enumerate(product(*choices)):
            if count > 100:
                raise UnknownError("a branch would take too many conditions")
            whole = tuple(each for part in combination for each in part)
            if self._joined(whole) is not None:
                yield whole

    def _left(self, question: str, known: set[str]) -> list[Guard]:
        """The cases in which `question` is false, given that those in `known` are true."""
        name, _, value = question.partition("=")
        if flag := flag_of(question):
            name, others = flag[0], [spell_variant(flag[0], not flag[1])]
        definition = self.only_definition(name)
        if name == "platform" and any(each.startswith("platform=") for each in known):
            return [()]
        if not definition or not (flag or (definition.values and not definition.multi)):
            raise UnknownError(f'a recipe cannot say "not {question}"')
        if not flag:
            others = [spell_variant(name, (v,)) for v in definition.values or () if v != value]
        cases: list[Guard] = [((each, True),) for each in others]
        # A variant that is absent meets nothing.
        needs = [each for text in definition.conditions for each in self.questions(text)]
        if any(name in (flag_of(q) or q.partition("=")) for q, _ in needs):
            raise UnknownError(f"the variant {name} depends on itself")
        for index, (needed, answer) in enumerate(needs):
            cases += self._affirmed((*needs[:index], (needed, not answer)))
        return cases

    def _joined(self, guard: Sequence[tuple[str, bool]]) -> str | None:
        """The condition for a guard that denies only versions; None if no build can meet it."""
        spans = list(dict.fromkeys(each for each in guard if each[0][0] == "@"))
        parts = list(dict.fromkeys(question for question, _ in guard if question[0] != "@"))
        if len(spans) == 1 and spans[0][1]:
            parts.append(spans[0][0])
        elif spans:
            ranges = [(VersionRange.parse(question[1:]), answer) for question, answer in spans]
            fitting = {v for v in self.versions if all((v in r) == a for r, a in ranges)}
            if not fitting:
                return None
            parts.append(selecting(fitting, self.versions))
        settings: dict[str, str] = {}
        for part in parts:
            name = (flag_of(part) or part.partition("="))[0]
            definition = self.only_definition(name)
            takes_one = name == "platform" or (definition and not definition.multi)
            if takes_one and settings.setdefault(name, part) != part:
                return None
        return conjunction(filter(None, parts))
