"""The methods with which a package tells its dependents of its libraries and MPI wrappers."""

from collections.abc import Iterator, Sequence

from stackgen.model.relations import Library
from stackgen.support.python_syntax import (
    Block,
    BracketGroup,
    Method,
    Statement,
    branches,
    call,
    string,
)
from stackgen.tools.spack.render.spelling import RecipeSpeller

_WRAPPERS = {"mpicc": "mpicc", "mpicxx": "mpicxx", "mpif77": "mpif77", "mpifc": "mpif90"}


def for_dependents(spelling: RecipeSpeller) -> Iterator[Method]:
    recipe = spelling.recipe
    if libraries := recipe.libraries:
        yield _libs(spelling, "libs", libraries)
    for virtual in dict.fromkeys(each.name for each in recipe.provides):
        own = [each for each in libraries if each.serves(virtual)]
        if len(own) < len(libraries):
            yield _libs(spelling, f"{virtual}_libs", own)
        if virtual == "mpi" and not recipe.is_native:
            yield from _mpi_wrappers()


def _libs(spelling: RecipeSpeller, name: str, libraries: Sequence[Library]) -> Method:
    fixed = next((i for i, each in enumerate(libraries) if each.when), len(libraries))
    body: list[Statement] = [
        BracketGroup("names = [", [string(f"lib{each.value}") for each in libraries[:fixed]], "]")
    ]
    for each in libraries[fixed:]:
        append = call("names.append", string(f"lib{each.value}"))
        body += branches([(spelling.test(each.when), [append])])
    body += [
        "shared = find_libraries(names, self.prefix, recursive=True)",
        "return shared or find_libraries(names, self.prefix, shared=False, recursive=True)",
    ]
    return ["@property", Block(f"def {name}(self)", body)]


def _mpi_wrappers() -> Iterator[Method]:
    paths: list[Statement] = [
        f"self.spec.{name} = self.prefix.bin.{program}" for name, program in _WRAPPERS.items()
    ]
    yield [Block("def setup_dependent_package(self, module, dependent_spec)", paths)]
    choosing = Block(
        "if compiler",
        ['env.set(f"OMPI_{name}", compiler)', 'env.set(f"MPICH_{name}", compiler)'],
    )
    body: list[Statement] = [
        "# The wrappers must call Spack's own, which add the target's flags and the RPATH.",
        Block(
            'for name in ("CC", "CXX", "F77", "FC")',
            [
                'compiler = getattr(dependent_spec.package.module, f"spack_{name.lower()}", None)',
                choosing,
            ],
        ),
    ]
    yield [Block("def setup_dependent_build_environment(self, env, dependent_spec)", body)]
