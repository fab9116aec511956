"""The build that a package gets by default, on Linux with GCC, as a source of answers.

Where a recipe cannot say what a package does in every build, it can often say what it does in this
one. Each answer that is given narrows `condition`, outside of which EasyBuild is not to build it.
"""

import platform
import re
from collections.abc import Iterable
from contextlib import suppress

from stackgen.model.gpu import PLATFORM_OF_VARIANT
from stackgen.model.machine import target_in
from stackgen.model.spec import Setting, Spec, spell_variant
from stackgen.model.versions import Version
from stackgen.resolve.conditions import has_setting
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.versioning import selecting
from stackgen.tools.spack.importing.architectures import is_no_architecture
from stackgen.tools.spack.importing.branching import Guard
from stackgen.tools.spack.importing.choices import RUNS_TESTS, VariantChoices
from stackgen.tools.spack.importing.conditions import conjunction

_GCC_VERSIONS = [Version.parse(f"{major}.3.0") for major in range(12, 20)]


class DefaultBuild:
    """`changeable` are the recipe's own variants. EasyBuild has the default of any other."""

    def __init__(
        self, choices: VariantChoices, version: Version, changeable: Iterable[str] = ()
    ) -> None:
        self.choices, self.version, self.changeable = choices, version, list(changeable)
        self._versions = set(choices.versions)
        self._limits: dict[str, str] = {}
        self._asking: set[str] = set()
        self.any_version = False
        """Whether methods are followed for every version, and not only for this one."""

    def condition(self) -> str:
        """What the answers so far have relied on."""
        keys = ("target", "%", *self.changeable)
        limits = [self._limits[key] for key in keys if key in self._limits]
        return conjunction(
            filter(None, [selecting(self._versions, self.choices.versions), *limits])
        )

    def leave_out(self, version: Version) -> None:
        self._versions.discard(version)

    def is_open(self, name: str) -> bool:
        """Whether a build could have other values of a variant and still meet any `condition`."""
        if any(name == each and code.is_required for each, code in self.choices.gpus.items()):
            return False
        if name in self.choices.gpus or PLATFORM_OF_VARIANT.get(name) in self.choices.gpus:
            return True
        definition = self.choices.only_definition(name)
        if not (definition and definition.multi and name in self.changeable):
            return False
        return not has_setting(definition.default, definition.values or ("any",))

    def setting(self, name: str) -> Setting | None:
        """A variant's value; None where this build does not have the variant."""
        if self.is_open(name):
            raise UnknownError(f"a condition cannot say which values {name} does not have")
        if name in self._asking:
            raise UnknownError(f"the variant {name} depends on itself")
        self._asking.add(name)
        try:
            for definition in reversed(self.choices.variants.get(name, ())):
                holds = self.meets(definition.conditions)
                if holds is None or (holds and definition.default is None):
                    raise UnknownError(f"only Spack can tell the default of {name}")
                if holds and definition.default is not None:
                    self._limits[name] = spell_variant(name, definition.default)
                    return definition.default
        finally:
            self._asking.discard(name)
        return None

    def meets(self, conditions: Iterable[str]) -> bool | None:
        """Whether all `conditions` hold; None where that depends on the site or on dependencies."""
        before = set(self._versions), dict(self._limits)
        answers: list[bool | None] = []
        for condition in conditions:
            try:
                questions = self.questions(condition)
            except UnknownError:
                answers.append(None)
                continue
            for question, wanted in questions:
                answer = self.answer(question)
                answers.append(None if answer is None else answer == wanted)
                if answers[-1] is False:
                    # This one answer settles it, so the others need not stay as they are.
                    self._versions, self._limits = before
                    self.answer(question)
                    return False
        return None if None in answers else True

    def questions(self, condition: str) -> Guard:
        """No recipe holds a question about the compiler, so its name may be respelled."""
        plain = re.sub(r"%\w+", lambda name: name[0].replace("_", "-"), condition)
        return self.choices.questions(re.sub(r"(?<=[+~]) +", "", plain))

    def answer_a_method(self, question: str) -> bool | None:
        return None if self.any_version and question[0] == "@" else self.answer(question)

    def answer(self, question: str) -> bool | None:
        if question == RUNS_TESTS:
            return False
        spec = Spec.parse(question)
        if spec.versions:
            inside = {each for each in self._versions if each in spec.versions}
            self._versions = inside if self.version in inside else self._versions - inside
            return self.version in inside
        for name, wanted in spec.variants:
            if PLATFORM_OF_VARIANT.get(name) in self.choices.gpus and is_no_architecture(wanted):
                return False
            with suppress(UnknownError):
                return has_setting(self.setting(name), wanted)
        if spec.compiler:
            return self._compiler(spec.compiler)
        match spec.machine:
            case [("platform", name)]:
                return name == "linux"
            case [("target", targets)]:
                return self._target(targets)
        return None

    def _compiler(self, wanted: Spec) -> bool | None:
        if wanted.name != "gcc" or not wanted.versions:
            self._limits.setdefault("%", "%gcc")
            return wanted.name == "gcc"
        answers = {each in wanted.versions for each in _GCC_VERSIONS}
        if len(answers) > 1:
            return None
        self._limits["%"] = f"%gcc@{_GCC_VERSIONS[0].text.partition('.')[0]}:"
        return answers.pop()

    def _target(self, targets: str) -> bool | None:
        """Only the family of the importing machine's processor is taken for granted."""
        family = platform.machine()
        first = targets.partition(":")[0].partition(",")[0]
        try:
            if targets != f"{family}:" and ("," in targets or target_in(first, f"{family}:")):
                return None
        except (ValueError, KeyError):
            return None
        self._limits["target"] = f"target={family}:"
        return first == family
