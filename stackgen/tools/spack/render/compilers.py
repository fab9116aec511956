"""A compiler that the site builds, as Spack 1 needs it.

Spack compiles only with what is external or installed, so such a site takes two solves.
"""

from collections.abc import Iterable, Iterator

from stackgen.errors import Problem
from stackgen.model.build import Build, Stack
from stackgen.model.machine import COMPILER_PACKAGES, compiler_name, compiler_programs
from stackgen.model.recipe import Recipe
from stackgen.model.site import Site
from stackgen.support.python_syntax import Block, Method, Statement, call, string
from stackgen.tools.spack.render.spelling import class_name

BASE = "CompilerPackage"
INPUTS = "inputs"
_PATH_METHODS = {"c": "_cc_path", "cxx": "_cxx_path", "fortran": "_fortran_path"}
_ATTRIBUTES = ("compiler_wrapper_link_paths", "implicit_rpath_libs", "opt_flags", "debug_flags")


def installed_first(builds: Iterable[Build]) -> dict[Build, frozenset[Build]]:
    """What must be installed before Spack can solve each build: the site's compilers below it, and
    what it takes by hash from the collection. `builds` are in order, and complete."""
    below: dict[Build, frozenset[Build]] = {}
    for build in builds:
        if build.collected:
            below[build] = frozenset()
            continue
        collected = (each for each in build.dependencies if each.collected)
        own = frozenset(filter(None, [build.own_compiler, *collected]))
        below[build] = own.union(*(below[each] for each in build.dependencies))
    return below


def compiler_refusals(stack: Stack) -> Iterator[Problem]:
    builds = stack.for_tool("spack") if stack.site.spack.is_legacy else ()
    for compiler in dict.fromkeys(each.compiler for each in builds if each.own_compiler):
        yield Problem(
            f"Spack 0.23 cannot compile with {compiler}, which the site itself builds",
            path=("spack", "version"),
            remedy="use Spack 1; or deploy the compiler from a site of its own, and list its "
            "prefix under `provided` here",
        )


def is_compiler(recipe: Recipe, site: Site) -> bool:
    """Whether this is the package of a compiler that the site uses, in whichever version."""
    name = recipe.name_in("spack")
    if name not in COMPILER_PACKAGES or site.spack.is_legacy:
        return False
    used = filter(None, (site.compiler, *(each.compiler for each in site.toolchains.values())))
    return compiler_name(name) in {compiler_name(each.name) for each in used}


def inputs_variant() -> Statement:
    """Spack reuses an installed compiler that meets the spec, whatever it is told about reuse."""
    about = string("Tells builds of one version apart")
    return call("variant", string(INPUTS), default='"none"', values="str", description=about)


def attributes(recipe: Recipe) -> Iterator[Statement]:
    """The flags are those of Spack's own package of that name."""
    name, theirs = recipe.name_in("spack"), _builtin(recipe)
    stated = {each.name for each in recipe.provides}
    if stated.isdisjoint(_PATH_METHODS):
        yield from (call("provides", string(language)) for language in _PATH_METHODS)
    yield from (f"{each} = {theirs}.{each}" for each in _ATTRIBUTES)
    if name == "gcc":
        yield f"stdcxx_libs = {theirs}.stdcxx_libs"


def methods(recipe: Recipe) -> Iterator[Method]:
    name, theirs = recipe.name_in("spack"), _builtin(recipe)
    for language, program in compiler_programs(name).items():
        path = f"return join_path(self.prefix.bin, {string(program)})"
        yield [Block(f"def {_PATH_METHODS[language]}(self)", [path])]
    flag = f"return {theirs}._standard_flag(self, language=language, standard=standard)"
    yield [Block("def _standard_flag(self, *, language, standard)", [flag])]
    if name == "gcc":
        rules = f"{theirs}.runtime_constraints(spec=spec, pkg=pkg)"
        yield ["@classmethod", Block("def runtime_constraints(cls, *, spec, pkg)", [rules])]
    else:
        yield [Block("def archspec_name(self)", [f"return {string(compiler_name(name))}"])]


def _builtin(recipe: Recipe) -> str:
    return f"Builtin{class_name(recipe.name_in('spack'))}"
