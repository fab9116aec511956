"""A site as a Spack environment: its builds as specs, and what it provides as externals."""

from collections import Counter
from dataclasses import replace
from typing import Any

from stackgen.model.build import Build, Link, Stack
from stackgen.model.machine import compiler_name, compiler_package
from stackgen.model.site import Provided
from stackgen.model.spec import ALWAYS, Spec
from stackgen.model.versions import VersionRange
from stackgen.tools.spack.render.directives import gpu_bases
from stackgen.tools.spack.render.spelling import label

_COMPILERS = {
    "gcc": {"c": "gcc", "cxx": "g++", "fortran": "gfortran"},
    "clang": {"c": "clang", "cxx": "clang++", "fortran": "flang"},
    "aocc": {"c": "clang", "cxx": "clang++", "fortran": "flang"},
    "rocmcc": {"c": "amdclang", "cxx": "amdclang++", "fortran": "amdflang"},
}
# What ROCmPackage depends on besides HIP. An installed ROCm has them all.
_PARTS_OF_ROCM = ("llvm-amdgpu", "hsa-rocr-dev")


def _node(build: Build) -> Spec:
    recipe = build.recipe
    versions = VersionRange.exactly(label(recipe, build.version))
    return Spec(recipe.name_in("spack"), versions, tuple(build.variants.items()))


def _provided_spec(key: str, provided: Provided) -> Spec:
    spec = provided.spack or Spec(key)
    if spec.versions or not provided.version or not (spec.name == key or provided.is_external):
        return spec
    return replace(spec, versions=VersionRange.parse(str(provided.version)))


def _pin(link: Link, stack: Stack) -> Spec | None:
    if link.build:
        return _node(link.build)
    assert link.provided
    has_rivals = len(stack.site.provided[link.provided_as]) > 1 or link.name in stack.packages
    if not has_rivals or link.provided.unknown_to_spack:
        return None
    return _provided_spec(link.provided_as, link.provided)


def spack_spec(build: Build, stack: Stack) -> str:
    """The spec that makes Spack choose as the resolver did."""
    pins = {pin.name: pin for link in build.links if (pin := _pin(link, stack))}
    compiler = build.compiler if build.recipe.compiled_languages else None
    if compiler:
        compiler = replace(compiler, name=compiler_name(compiler.name))
    spec = replace(
        _node(build),
        machine=(("target", build.target),) if build.target else (),
        compiler=compiler,
        dependencies=tuple(pins.values()),
    )
    return str(spec)


def environment_settings(stack: Stack) -> dict[str, Any]:
    """The `concretizer` and `packages` sections of `spack.yaml`."""
    builds = stack.for_tool("spack")
    once_each = max(Counter(build.name for build in builds).values(), default=1) == 1
    once_each = once_each and all(len(entries) == 1 for entries in stack.site.provided.values())
    concretizer: dict[str, Any] = {"unify": True if once_each else "when_possible"}
    if any(build.target for build in builds):
        concretizer["targets"] = {"host_compatible": False}
    packages = _packages(stack, {build.recipe.name_in("spack") for build in builds})
    return {"concretizer": concretizer, **({"packages": packages} if packages else {})}


def environment_notices(stack: Stack) -> list[str]:
    """What will stop Spack from solving the environment."""
    if any(each.is_external for each in stack.site.provided.get("python", ())):
        return []
    installed = {
        link.provided_as
        for build in stack.for_tool("spack")
        for link in build.links
        if link.provided and link.provided.is_external
    }
    return [
        f"Spack: it takes an installed {key} only with its Python; add python under `provided`"
        for key in sorted(installed)
        if key == "meson" or key.startswith("py-")
    ]


def _packages(stack: Stack, built: set[str]) -> dict[str, Any]:
    provided = dict(stack.site.provided)
    if any("rocm" in gpu_bases(package.recipe) for package in stack.packages.values()):
        installed = [each for each in provided.get("hip", ()) if each.is_external]
        for name in _PARTS_OF_ROCM if installed else ():
            parts = (each.model_copy(update={"spack": None}) for each in installed)
            provided.setdefault(name, tuple(parts))
    packages: dict[str, dict[str, Any]] = {}
    required: dict[str, list[str]] = {}
    for key, entries in provided.items():
        for entry in entries:
            if entry.unknown_to_spack:
                continue
            spec = _provided_spec(key, entry)
            for virtual in (*entry.provides, *([key] if spec.name != key else [])):
                required.setdefault(virtual, []).append(spec.name)
            if entry.is_external:
                package = packages.setdefault(spec.name, {"externals": []})
                package["externals"].append(_external(spec, entry, stack))
                if spec.name not in built and all(each.is_external for each in entries):
                    package["buildable"] = False
            if not all(each.is_external for each in entries) and spec.name not in built:
                required.setdefault(spec.name, []).append(str(replace(spec, name="")))
    for name, choices in required.items():
        if all(choices := list(dict.fromkeys(choices))):
            requirement = choices[0] if len(choices) == 1 else [{"any_of": choices}]
            packages.setdefault(name, {})["require"] = requirement
    return dict(sorted(packages.items()))


def _external(spec: Spec, provided: Provided, stack: Stack) -> dict[str, Any]:
    external: dict[str, Any] = {"spec": str(spec)}
    if provided.prefix:
        external["prefix"] = provided.prefix
    if provided.module:
        external["modules"] = [provided.module]
    compiler = compiler_name((stack.site.compiler or ALWAYS).name)
    if provided.prefix and compiler in _COMPILERS and spec.name == compiler_package(compiler):
        recipes = [package.recipe for package in stack.packages.values()]
        has_fortran = any("fortran" in recipe.compiled_languages for recipe in recipes)
        paths = {
            language: f"{provided.prefix.rstrip('/')}/bin/{program}"
            for language, program in _COMPILERS[compiler].items()
            if has_fortran or language != "fortran"
        }
        external["extra_attributes"] = {"compilers": paths}
    return external
