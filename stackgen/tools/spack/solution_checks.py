"""Refusing a solution in which Spack would build something else than the site asks for."""

from stackgen.building.diagnosis import BuildError
from stackgen.model.build import Build
from stackgen.tools.spack.config import Solution


def check_package(build: Build, solution: Solution, namespace: str) -> None:
    if (node := solution.node).namespace != namespace and not build.collected:
        raise BuildError(
            f"Spack would build {node.namespace}.{node.name} in place of the recipe",
            hint=f"it takes {build.name} for a virtual package; give the recipe a `spack.name`",
        )


def check_variants(build: Build, solution: Solution) -> None:
    """Spack takes a variant's values as the least that it may have."""
    for name, values in solution.variants.items():
        own = build.variants.get(name)
        if isinstance(own, tuple) and (more := sorted(set(values) - {*own, "none"})):
            raise BuildError(
                f"Spack would build it with {name}={','.join(more)} too",
                hint="a package's code or Spack's configuration asks for that; add it to the build",
            )
