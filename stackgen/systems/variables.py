"""A build's environment: compiler flags, MPI wrappers and the recipe's own variables."""

import re
from collections.abc import Collection, Sequence

from stackgen.model.consistency import texts_in
from stackgen.model.flags import LanguageStandard, Switch
from stackgen.model.options import BuildPass, BuildSettings
from stackgen.model.text import Placeholder, Text
from stackgen.systems import system_of
from stackgen.systems.shell import Node, ShellVariable, first, when

FLAG_VARIABLES = {"c": ("CFLAGS",), "cxx": ("CXXFLAGS",), "fortran": ("FFLAGS", "FCFLAGS")}
COMPILER_VARIABLES = {"c": ("CC",), "cxx": ("CXX",), "fortran": ("FC", "F77", "F90")}
OPTIMISATION = "-O2"
"""Where flags start from. A `configure` script that is given any drops its own."""

_WRAPPERS = {"c": "mpicc", "cxx": "mpicxx", "fortran": "mpifc"}


def variables(
    part: BuildSettings | BuildPass, owner: BuildSettings, languages: Collection[str]
) -> list[Node]:
    """What `part` sets: `owner` itself, or one of its passes."""
    nodes = flag_variables(part, owner, languages)
    for name, cases in part.env.items():
        nodes += first((case.when, [ShellVariable(name, case.value)]) for case in cases)
    return nodes


def expected_variables(parts: Sequence[BuildSettings]) -> list[Node]:
    """Values for the variables that `parts` read and that only a real EasyBuild toolchain sets."""
    named: set[str] = set()
    for text in texts_in(tuple(parts)):
        named.update(each.name for each in text.placeholders if each.kind == "env")
        if "$" in text.plain:
            named.update(re.findall(r"\$[{(]?(\w+)", text.plain))
    nodes: list[Node] = [
        ShellVariable(name, Text(), adds=True, default=OPTIMISATION)
        for names in FLAG_VARIABLES.values()
        for name in names
        if name in named
    ]
    return [*nodes, ShellVariable("F90", Text.parse("{fc}"))] if "F90" in named else nodes


def flag_variables(
    part: BuildSettings | BuildPass, owner: BuildSettings, languages: Collection[str]
) -> list[Node]:
    """What the `flags` of `part` set."""
    if "flags" not in part.model_fields_set:
        return []
    flags, languages = part.flags, languages or ("c", "cxx")
    # CMake and Meson add the flags of their build type.
    default = "" if system_of(owner).out_of_tree else OPTIMISATION
    standards = {"c": (flags.c_standard, "c"), "cxx": (flags.cxx_standard, "c++")}
    own = {"c": flags.c, "cxx": flags.cxx, "fortran": flags.fortran}
    nodes: list[Node] = []

    def add(name: str, flag: Text | str, start: str = default) -> ShellVariable:
        return ShellVariable(name, Text.of(flag), adds=True, default=start)

    for language in languages:
        wrapper = Text.of(Placeholder("tool", _WRAPPERS[language]))
        nodes += _if_on(
            flags.mpi, *(ShellVariable(n, wrapper) for n in COMPILER_VARIABLES[language])
        )
    for language in languages:
        for name in FLAG_VARIABLES[language]:
            nodes += _if_on(flags.pic, add(name, "-fPIC"))
            nodes += _if_on(flags.openmp, add(name, "-fopenmp"))
            cases, word = standards.get(language, ((), ""))
            nodes += first((case.when, [add(name, _standard(case, word))]) for case in cases)
            for case in own[language]:
                nodes += when(case.when, add(name, case.value))
    for case in flags.cpp:
        nodes += when(case.when, add("CPPFLAGS", case.value, ""))
    nodes += _if_on(flags.openmp, add("LDFLAGS", "-fopenmp", ""))
    for case in flags.link:
        nodes += when(case.when, add("LDFLAGS", case.value, ""))
    return nodes


def _if_on(cases: Sequence[Switch], *nodes: Node) -> list[Node]:
    return first((case.when, nodes if case.value else ()) for case in cases)


def _standard(case: LanguageStandard, language: str) -> str:
    return f"-std={language if case.value[0].isdigit() else ''}{case.value}"
