"""Whether EasyBuild can do without the code that only Spack runs, in a package's default build."""

import ast
import re
from collections.abc import Iterator, Sequence

from stackgen.model.gpu import PLATFORM_OF_VARIANT
from stackgen.systems import BuildSystem
from stackgen.tools.importing.evaluator import UnknownError, is_plain
from stackgen.tools.importing.report import ImportNote
from stackgen.tools.spack.importing.default_build import DefaultBuild
from stackgen.tools.spack.importing.directives import Directive
from stackgen.tools.spack.importing.entries import LANGUAGES
from stackgen.tools.spack.importing.members import defined_names
from stackgen.tools.spack.importing.methods import is_only_spacks
from stackgen.tools.spack.importing.reading import PackageFile

_MIRROR_BASES = ("GNUMirrorPackage", "SourceforgePackage", "SourcewarePackage", "XorgPackage")
_GPU_BASES = {"CudaPackage": "+cuda", "ROCmPackage": "+rocm"}
_IDLE_DIRECTIVES = (
    *("provides", "license", "maintainers", "redistribute", "can_splice", "generator"),
    "filter_compiler_wrappers",
)


def class_obstacles(
    file: PackageFile, system: BuildSystem, build: DefaultBuild
) -> Iterator[ImportNote]:
    usual = () if system.rules.is_native else (system.spack_base,)
    others = [base for base in file.bases if base not in (*usual, *_MIRROR_BASES, *_GPU_BASES)]
    if others or system.rules.is_native:
        bases = " and ".join(others or file.bases)
        yield file.note(file.node.lineno, f"EasyBuild has no equal of {bases}")
    for base in filter(_GPU_BASES.__contains__, file.bases):
        is_opened = _GPU_BASES[base][1:] in build.choices.gpus
        if not is_opened and build.meets([_GPU_BASES[base]]) is not False:
            yield file.note(file.node.lineno, f"only Spack can build it {_GPU_BASES[base]}")
    for decorator in file.node.decorator_list:
        yield file.note(decorator.lineno, "only Spack can use the class's decorator")
    for statement in file.script.tree.body:
        is_own = statement is file.node
        if (
            isinstance(statement, ast.ClassDef)
            and statement.name.endswith("Builder")
            and not is_own
        ):
            yield file.note(statement.lineno, f"only Spack can use {statement.name}")


def member_obstacle(file: PackageFile, statement: ast.stmt, reason: str) -> ImportNote | None:
    """For a statement of the class outside the parts that `MethodTranslator` takes.

    A method or an attribute that Spack's base classes do not know matters only through the code
    that uses it, which is judged in its own place.
    """
    names = defined_names(statement)
    is_simple = isinstance(statement, ast.FunctionDef | ast.Assign | ast.AnnAssign | ast.Import)
    if (is_simple or statement not in file.unknown) and not any(map(is_only_spacks, names)):
        return None
    return only_spack(file, [statement], reason)


def only_spack(file: PackageFile, statements: Sequence[ast.stmt], reason: str) -> ImportNote:
    what = ", ".join(dict.fromkeys(map(_called, statements)))
    return file.note(
        statements[0].lineno, f"only Spack can use {what}" + (reason and f": {reason}")
    )


def _called(statement: ast.stmt) -> str:
    if isinstance(statement, ast.FunctionDef):
        return f"{statement.name}()"
    names = defined_names(statement) if isinstance(statement, ast.Assign | ast.AnnAssign) else ()
    return next(iter(names), "this statement")


def directive_obstacle(
    file: PackageFile, directive: Directive, reason: str, system: BuildSystem, build: DefaultBuild
) -> ImportNote | None:
    """For a directive that stays Python."""
    name, first = directive.name, directive.first
    if name in _IDLE_DIRECTIVES:
        return None
    if name in ("conflicts", "requires"):
        # What they ask about need not narrow the builds that EasyBuild may try.
        is_refused = _refuses(directive, DefaultBuild(build.choices, build.version))
        return file.note(directive.line, "it rules out the default build") if is_refused else None
    if name == "variant":
        if PLATFORM_OF_VARIANT.get(str(first)) in build.choices.gpus:
            return None
        try:
            build.setting(str(first))
        except UnknownError as error:
            return file.note(directive.line, str(error))
        return None
    if name in ("depends_on", "extends") and isinstance(first, str):
        types = directive.keywords.get("type")
        is_for_tests = is_plain(types) and types in ("test", ("test",))
        is_a_tool = name == "extends" and first in system.rules.tools
        if is_for_tests or is_a_tool or re.split(r"[^\w-]", first)[0] in LANGUAGES:
            return None
    if build.meets(directive.conditions) is False:
        return None
    return file.note(directive.line, reason)


def _refuses(directive: Directive, build: DefaultBuild) -> bool:
    specs = [each for each in directive.args if isinstance(each, str)]
    if directive.name == "conflicts":
        return bool(specs and build.meets([*specs, *directive.conditions]))
    is_met = any(build.meets([spec]) is not False for spec in specs)
    return not is_met and build.meets(directive.conditions) is not False
