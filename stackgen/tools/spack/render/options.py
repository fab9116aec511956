"""The code that gives a build system its options, deciding as the resolver does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from stackgen.model import arguments
from stackgen.model.fields import Condition
from stackgen.model.gpu import PLATFORM_OF_VARIANT, known_architectures
from stackgen.model.options import OptionCase
from stackgen.model.spec import ALWAYS, Spec, spell_variant
from stackgen.model.text import Text
from stackgen.support.python_syntax import (
    Block,
    BracketGroup,
    Code,
    Statement,
    branches,
    call,
    prefixed,
    string,
    value,
)
from stackgen.systems import BuildSystem
from stackgen.tools.spack.render.spelling import RecipeSpeller, covering, grouped


class OneBuildCase(OptionCase):
    """An option of one of the site's builds."""

    unless: tuple[Condition, ...] = ()
    """What tells the other builds from it. `types=int,float` satisfies `types=int` too."""


@dataclass(frozen=True, slots=True)
class _Argument:
    """An expression for one argument."""

    code: Code


_Body = list[_Argument | Block]


class OptionCode:
    """`defines` says that `self.define` is there, as it is in a CMakePackage."""

    def __init__(self, spelling: RecipeSpeller, system: BuildSystem, defines: bool) -> None:
        self.spelling, self.recipe = spelling, spelling.recipe
        self.system, self.defines = system, defines

    def statements(self, options: Mapping[Text, tuple[OptionCase, ...]]) -> list[Statement]:
        """Statements that leave the arguments in `args`."""
        first: list[Code] = []
        rest: list[Statement] = []
        keeps_order = self.system.order_matters
        for name, cases in options.items():
            tests = [self._test(case) for case in cases]
            bodies = [self._body(name, case) for case in cases]
            if tests and not tests[0] and not (keeps_order and rest):
                first += [each.code for each in bodies[0] if isinstance(each, _Argument)]
                rest += [each for each in bodies[0] if isinstance(each, Block)]
            else:
                rest += branches(zip(tests, map(_appending, bodies), strict=True))
        return [BracketGroup("args = [", first, "]"), *rest]

    def returning(self, options: Mapping[Text, tuple[OptionCase, ...]]) -> list[Statement]:
        """Statements that return the arguments."""
        first, *rest = self.statements(options)
        assert isinstance(first, BracketGroup)
        return (
            [first, *rest, "return args"] if rest else [BracketGroup("return [", first.items, "]")]
        )

    def _test(self, case: OptionCase) -> str:
        others = case.unless if isinstance(case, OneBuildCase) else ()
        tests = [self.spelling.test(case.when, self._presence(case))]
        return " and ".join([*tests, *(f"not {self.spelling.test(each)}" for each in others)])

    def _presence(self, case: OptionCase) -> Spec:
        """The condition under which the case's variant exists."""
        name = case.variant_name
        if name in PLATFORM_OF_VARIANT:
            return self.recipe.gpus[PLATFORM_OF_VARIANT[name]].when
        return self.recipe.variants[name].when if name else ALWAYS

    def _body(self, name: Text, case: OptionCase) -> _Body:
        if case.value is not None:
            if self._definable(name.plain):
                code = self.spelling.text(case.value)
                return [_Argument(call("self.define", string(name.plain), code))]
            spelled = self.system.assignment(name.plain, case.value)
            return [_Argument(self.spelling.text(spelled))]
        if case.follows:
            if self.spelling.stack.site.deploy.run_tests:
                return [_Argument(string(self.system.switch(name.plain, case, True).plain))]
            return [_Argument(self._switch(name.plain, case, "self.run_tests"))]
        if case.each:
            return list(self._each(name, case, case.each))
        if case.chosen:
            return [self._chosen(name, case, case.chosen)]
        variant = str(case.variant)
        if variant in PLATFORM_OF_VARIANT:
            chosen = [self._values(name.plain, case, variant)]
            return [Block(f'if not self.spec.satisfies("{variant}=none")', _appending([*chosen]))]
        if self.recipe.variants[variant].values is not None:
            return [self._values(name.plain, case, variant)]
        if self._definable(name.plain) and case.on is None:
            return [
                _Argument(call("self.define_from_variant", string(name.plain), string(variant)))
            ]
        return [_Argument(self._switch(name.plain, case, f'self.spec.satisfies("+{variant}")'))]

    def _definable(self, name: str) -> bool:
        return self.defines and not name.startswith("-") and ":" not in name

    def _switch(self, name: str, case: OptionCase, test: str) -> Code:
        if self._definable(name) and case.on is None:
            return call("self.define", string(name), test)
        on, off = (self.system.switch(name, case, state) for state in (True, False))
        return f"{string(on.plain)} if {test} else {string(off.plain)}"

    def _words(self, variant: str) -> Iterator[tuple[str, str, str]]:
        """Each value with the package's word for it, and the versions where that is the word."""
        recipe = self.recipe
        if variant not in PLATFORM_OF_VARIANT:
            yield from ((each, each, "") for each in recipe.variants[variant].values or ())
            return
        platform = PLATFORM_OF_VARIANT[variant]
        if recipe.gpus[platform].architectures is None:
            yield from ((each.spack, each.spack, "") for each in known_architectures(platform))
        for each in recipe.gpus[platform].architectures or ():
            groups = grouped(recipe.versions, partial(arguments.architecture_word, recipe, each))
            for word, versions in groups.items():
                if word:
                    when = f"@{covering(recipe, versions)}" if len(groups) > 1 else ""
                    yield each.spack, word, when

    def _each(self, name: Text, case: OptionCase, variant: str) -> Iterator[_Argument | Block]:
        for each, word, versions in self._words(variant):
            test = f"self.spec.satisfies({string(spell_variant(variant, (each,)))})"
            switch = _Argument(self._switch(arguments.switch_name(name, word), case, test))
            yield (
                Block(f'if self.spec.satisfies("{versions}")', _appending([switch]))
                if versions
                else switch
            )

    def _chosen(self, name: Text, case: OptionCase, variant: str) -> Block:
        rows = []
        for each, word, versions in self._words(variant):
            option = arguments.switch_name(name, word)
            condition = f"{versions} {spell_variant(variant, (each,))}".strip()
            rows.append((condition, self.system.switch(option, case, True).plain))
        body = Block("if self.spec.satisfies(when)", ["args.append(switch)"])
        return Block(prefixed("for when, switch in ", value(rows)), [body])

    def _values(self, name: str, case: OptionCase, variant: str) -> _Argument:
        recipe = self.recipe
        separator = self.system.separator if case.separator is None else case.separator
        values = f'self.spec.variants["{variant}"].value'
        if variant in PLATFORM_OF_VARIANT:
            several = recipe.gpus[PLATFORM_OF_VARIANT[variant]].takes == "many"
            rows = sorted(self._words(variant))
            if any(each != word for each, word, _ in rows):
                table = [(f"{versions} {variant}={each}".strip(), w) for each, w, versions in rows]
                several, values = True, f"w for s, w in {value(table)} if self.spec.satisfies(s)"
        else:
            definition = recipe.variants[variant]
            several = definition.multi
            if several and not definition.default:
                values = f'v for v in {values} if v != "none"'
        as_spack_joins = values.startswith("self") and (separator == ";" or not several)
        if self._definable(name) and as_spack_joins:
            return _Argument(call("self.define_from_variant", string(name), string(variant)))
        joined = f"{string(separator)}.join({values})" if several else values
        if self._definable(name):
            return _Argument(call("self.define", string(name), joined))
        start = self.system.assignment(name, Text.of("x")).plain[:-1]
        return _Argument(f"{string(start)} + {joined}")


def _appending(body: _Body) -> list[Statement]:
    statements: list[Statement] = [
        call("args.append", each.code) if isinstance(each, _Argument) else each for each in body
    ]
    return statements or ["pass"]
