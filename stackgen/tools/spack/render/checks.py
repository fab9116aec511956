"""A package's sanity checks, and its smoke tests as stand-alone tests."""

import re
from collections.abc import Iterator, Sequence

from stackgen.model.by_version import BuildCase, BuildCases
from stackgen.model.components import Component
from stackgen.model.installed import Sanity, SanityPath, SmokeTest
from stackgen.model.options import BuildSettings
from stackgen.model.text import LIBDIR, Text
from stackgen.support.python_syntax import (
    Block,
    BracketGroup,
    Code,
    Method,
    Statement,
    branches,
    call,
    prefixed,
    string,
    value,
)
from stackgen.systems import SYSTEMS
from stackgen.systems.python import import_check
from stackgen.tools.spack.render.directives import is_below_cmake
from stackgen.tools.spack.render.options import OptionCode
from stackgen.tools.spack.render.spelling import RecipeSpeller

NO_DEVICE = 77
"""The exit code with which a smoke test says that it found no device."""

_NO_CHECKS = Sanity.model_construct()
_LIB = re.compile(r"lib(64)?(?=/|$)")


def _choices(entry: SanityPath) -> list[Text]:
    """EasyBuild links `lib` and `lib64` to each other, so for one verdict either will do here."""
    choices: list[Text] = []
    for path in entry.choices:
        path = path.fill(lambda each: LIBDIR if each.kind == "libdir" else each)
        first, *rest = path.parts or ("",)
        if isinstance(first, str) and (folder := _LIB.match(first)):
            choices += [Text.of(lib, first[folder.end() :], *rest) for lib in ("lib", "lib64")]
        else:
            choices.append(path)
    return list(dict.fromkeys(choices))


def _is_simple(entry: SanityPath) -> bool:
    first, *others = entry.choices
    is_settled = not (entry.when or others or first.placeholders)
    return is_settled and not _LIB.match(first.plain)


def _sanity(spelling: RecipeSpeller) -> Sanity:
    recipe = spelling.recipe
    if recipe.spack and "sanity" in recipe.spack.omit:
        return _NO_CHECKS
    files = {"files": recipe.expected_files}
    return recipe.sanity.model_copy(update=files) if recipe.libraries else recipe.sanity


def sanity_attributes(spelling: RecipeSpeller) -> Iterator[Statement]:
    sanity = _sanity(spelling)
    for kind, entries in (("file", sanity.files), ("dir", sanity.dirs)):
        if paths := [entry.choices[0].plain for entry in entries if _is_simple(entry)]:
            yield prefixed(f"sanity_check_is_{kind} = ", value(paths))


def checking_methods(spelling: RecipeSpeller) -> Iterator[Method]:
    recipe, sanity = spelling.recipe, _sanity(spelling)
    for kind, entries in (("file", sanity.files), ("dir", sanity.dirs)):
        if others := [entry for entry in entries if not _is_simple(entry)]:
            yield _path_check(spelling, kind, others)
    commands = [(each.when, each.run) for each in sanity.commands]
    imports = _imports(spelling) if sanity is not _NO_CHECKS else []
    if commands or imports:
        body: list[Statement] = ['"""run the sanity commands"""', 'sh = which("sh", required=True)']
        for condition, command in commands:
            run = call("sh", '"-c"', spelling.text(command))
            body += branches([(spelling.test(condition), [run])])
        body += imports
        yield [Block("def test_sanity_commands(self)", body)]
    for name, test in recipe.smoke.items():
        method = re.sub(r"\W", "_", name)
        yield [Block(f"def test_{method}(self)", list(_smoke(spelling, name, test)))]


def _imports(spelling: RecipeSpeller) -> list[Statement]:
    def checks(settings: BuildSettings) -> list[Statement]:
        return [
            statement
            for each in settings.imports
            for statement in branches(
                [
                    (
                        spelling.test(each.when),
                        [call("sh", '"-c"', spelling.text(import_check(each.value)))],
                    )
                ]
            )
        ]

    build = spelling.recipe.build
    parts: list[Sequence[BuildCase | Component]] = [*spelling.recipe.components.values()]
    statements = [] if isinstance(build, BuildCases) else checks(build)
    for cases in [build.cases, *parts] if isinstance(build, BuildCases) else parts:
        if any(case.imports for case in cases):
            statements += branches((spelling.test(c.when), checks(c) or ["pass"]) for c in cases)
    return statements


def _path_check(spelling: RecipeSpeller, kind: str, entries: list[SanityPath]) -> Method:
    spelling.modules.add("os")
    always: list[Code] = []
    sometimes: list[Statement] = []
    for entry in entries:
        choices = BracketGroup("[", [spelling.text(path) for path in _choices(entry)], "]")
        if entry.when:
            sometimes += branches([(spelling.test(entry.when), [call("expected.append", choices)])])
        else:
            always.append(choices)
    missing = Block(
        f"if not any(os.path.is{kind}(join_path(self.prefix, path)) for path in choices)",
        ['raise InstallError("The installation has no " + " or ".join(choices))'],
    )
    body = [
        BracketGroup("expected = [", always, "]"),
        *sometimes,
        Block("for choices in expected", [missing]),
    ]
    return ['@run_after("install")', Block(f"def check_{kind}s(self)", body)]


def _smoke(spelling: RecipeSpeller, name: str, test: SmokeTest) -> Iterator[Statement]:
    yield f'"""use the installation in the smoke test {name}"""'
    if test.when:
        reason = string(f"Only for {spelling.spec(test.when)}")
        yield Block(f"if not {spelling.test(test.when)}", [call("raise SkipTest", reason)])
    steps: list[Statement] = []
    if test.cmake:
        yield f"project = join_path(self.test_suite.current_test_data_dir, {string(name)})"
        if is_below_cmake(spelling):
            yield 'cmake = which("cmake", required=True)'
        else:
            yield 'cmake = self.spec["cmake"].command'
        if test.options:
            yield from OptionCode(spelling, SYSTEMS["cmake"], defines=False).statements(
                test.options
            )
        more = ["*args"] if test.options else []
        # Spack 0.23 does not put the package under test in CMake's search path.
        steps.append(call("cmake", "project", 'f"-DCMAKE_PREFIX_PATH={self.prefix}"', *more))
        steps.append('cmake("--build", ".")')
    if test.run:
        yield 'sh = which("sh", required=True)'
        run = call(
            "sh",
            '"-c"',
            spelling.text(Text.of(f"mpirun -n {test.ranks} " if test.ranks else "", test.run)),
            output="str.split",
            error="str.split",
            ignore_errors=str(NO_DEVICE) if test.device else None,
        )
        steps.append(prefixed("output = ", run) if test.expect else run)
    yield Block(f"with working_dir({string(name)}, create=True)", steps)
    if test.run and test.device:
        skip = f'raise SkipTest("No {test.device} device was found")'
        yield Block(f"if sh.returncode == {NO_DEVICE}", [skip])
    if test.expect:
        by_line = "(?m)" if re.search(r"[$^]", test.expect) else ""
        yield call("check_outputs", value([by_line + test.expect]), "output")
