"""Ties installed packages to the Python or the CUDA that they use, which Spack 1 has to be told."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from stackgen.model.machine import compiler_package
from stackgen.model.spec import Spec

External = dict[str, Any]
"""One entry under a package's `externals` in `spack.yaml`."""

# Python packages to Spack that systems often have, and whose names do not say so.
_PROGRAMS = ("meson", "scons", "mercurial", "asciidoc")


def tie_to_python(packages: Mapping[str, dict[str, Any]]) -> None:
    """Add `dependencies` to the externals in a `packages` section that need them."""
    pythons = packages.get("python", {}).get("externals", [])
    for spec, external in _needing_python(packages):
        # A program finds its Python by itself. A library takes that of Spack's own configuration.
        dependencies = [] if spec.name in _PROGRAMS else [{"spec": "python"}]
        if python := _python_of(external, pythons):
            # By its id, since Spack's own configuration may list the same version.
            python["id"] = f"stackgen-python-{pythons.index(python) + 1}"
            dependencies = [{"id": python["id"]}]
        if compiler := spec.compiler:
            # Spack takes dependencies in the spec or beside it, but not both.
            external["spec"] = str(replace(spec, compiler=None))
            dependencies.append(
                {"spec": str(replace(compiler, name=compiler_package(compiler.name)))}
            )
        external["dependencies"] = dependencies


def tie_to_cuda(packages: Mapping[str, dict[str, Any]]) -> None:
    """Spack's package of HIP asks for the CUDA below it, even where HIP is installed already."""
    for external in packages.get("hip", {}).get("externals", ()):
        if dict(Spec.parse(external["spec"]).variants).get("cuda") and "cuda" in packages:
            external["dependencies"] = [{"spec": "cuda"}]


def python_notices(packages: Mapping[str, dict[str, Any]]) -> Iterator[str]:
    """One for each library whose Python is not known."""
    pythons = packages.get("python", {}).get("externals", [])
    for spec, external in _needing_python(packages):
        if not (spec.name in _PROGRAMS or _python_of(external, pythons)):
            remedy = "add python under `provided`"
            if pythons:
                remedy = f"say which under `provided`, as in `spack: {spec.name} ^python@VERSION`"
            yield f"Spack: it takes an installed {spec.name} only with its Python; {remedy}"


def _needing_python(packages: Mapping[str, dict[str, Any]]) -> Iterator[tuple[Spec, External]]:
    for name, package in packages.items():
        if name.startswith("py-") or name in _PROGRAMS:
            for external in package.get("externals", ()):
                spec = Spec.parse(external["spec"])
                if not (spec.dependencies or (spec.compiler and spec.compiler.name == "python")):
                    yield spec, external


def _python_of(external: External, pythons: Sequence[External]) -> External | None:
    """The only one; or else the only one with the same prefix."""
    fitting = pythons
    if len(pythons) > 1:
        fitting = [each for each in pythons if each.get("prefix", "") == external.get("prefix")]
    return fitting[0] if len(fitting) == 1 else None
