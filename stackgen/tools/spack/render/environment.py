"""A site as a Spack environment: its builds as specs, and what it provides as externals."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from stackgen.errors import Problem
from stackgen.model.build import Build, ResolvedDependency, Stack, licence_group
from stackgen.model.gpu import ARCH_VARIANT, PARTS_OF_HIP
from stackgen.model.machine import compiler_name, compiler_package, nearest_target
from stackgen.model.package import Package
from stackgen.model.site import ProvidedSoftware, Site
from stackgen.model.spec import Spec
from stackgen.model.versions import VersionRange
from stackgen.tools.spack.render.compilers import is_compiler
from stackgen.tools.spack.render.externals import python_notices, tie_to_cuda, tie_to_python
from stackgen.tools.spack.render.gpus import gpu_bases
from stackgen.tools.spack.render.spelling import label, values_of_rivals

_OWNER_ONLY = {"read": "user", "write": "user"}


def spack_spec(build: Build, stack: Stack, by_hash: Iterable[Build] = ()) -> str:
    """The spec that makes Spack choose as the resolver did.

    It leaves out the dependencies `by_hash`: Spack fails on a target or compiler beside a hash.
    """
    pins = {pin.name: pin for link in build.links if (pin := _pin(link, stack))}
    if _is_mixed(stack):
        # Spack hands neither a compiler nor a target down, so each twin below must be named.
        for other in loaded_twins(build, stack):
            pins.setdefault(other.recipe.name_in("spack"), _whole_node(other, stack))
    hashed = {each.recipe.name_in("spack") for each in by_hash}
    kept = (pin for name, pin in pins.items() if name not in hashed)
    return str(replace(_whole_node(build, stack), dependencies=tuple(kept)))


def environment_settings(stack: Stack) -> dict[str, Any]:
    """The `concretizer` and `packages` sections of `spack.yaml`."""
    builds, provided = stack.for_tool("spack"), _all_provided(stack.site)
    once_each = max(Counter(build.name for build in builds).values(), default=1) == 1
    once_each = once_each and all(len(entries) == 1 for entries in provided.values())
    unify = once_each and not stack.site.toolchains
    concretizer: dict[str, Any] = {"unify": True if unify else "when_possible"}
    if stack.site.spack.is_legacy and any(values_of_rivals(each, stack) for each in builds):
        # Spack 0.23 cannot ask for `types=int` alone, and would let `int,float` stand for it.
        concretizer["unify"] = False
    if any(build.target for build in builds):
        concretizer["targets"] = {"host_compatible": False}
    packages = provided_packages(stack)
    if not stack.site.spack.is_legacy:
        tie_to_python(packages)
        tie_to_cuda(packages)
    for name, groups in _licence_groups(stack).items():
        if named := [group for group in groups if group]:
            permissions = licensed_permissions(named[0]) if len(named) == 1 else dict(_OWNER_ONLY)
            packages.setdefault(name, {})["permissions"] = permissions
    return {"concretizer": concretizer, **({"packages": packages} if packages else {})}


def licensed_permissions(group: str) -> dict[str, str]:
    return {"read": "group", "write": "user", "group": group}


def environment_refusals(stack: Stack) -> Iterator[Problem]:
    """Spack's permissions go by package, so its builds cannot differ in who may read them."""
    mixed = {name: groups for name, groups in _licence_groups(stack).items() if len(groups) > 1}
    for build in stack.for_tool("spack"):
        if licence_group(build) and (groups := mixed.pop(build.recipe.name_in("spack"), None)):
            readers = " and ".join(f"the group {each}" if each else "everyone" for each in groups)
            entries = stack.site.builds
            yield Problem(
                f"{build.name} has builds for {readers}, and spack.yaml can give a package "
                "only one group",
                path=("builds", entries.index(build.request)) if build.request in entries else (),
                remedy="install them with `stackgen deploy`, which gives each build its own; "
                "or render with `--tool easybuild`",
            )


def environment_notices(stack: Stack) -> list[str]:
    """What will stop Spack from solving the environment, or change what it builds."""
    site, builds = stack.site, stack.for_tool("spack")
    notices = []
    for compiler in dict.fromkeys(b.compiler for b in builds if b.recipe.compiled_languages):
        entry = site.provided_compiler(compiler)
        if entry and entry.module and not (entry.prefix or entry.compilers):
            notices.append(
                f"Spack: it cannot use {compiler} from the module {entry.module} alone; "
                "add its `prefix`, or the paths of its `compilers`, under `provided`"
            )
    for build in {(each.target, each.compiler): each for each in builds}.values():
        target = target_of(build, site)
        if build.target and target != nearest_target(build.target, build.compiler):
            notices.append(
                f"Spack: {build.compiler} builds for {target}, since the gfortran that it uses "
                f"has no flags for {build.target}"
            )
    if not site.spack.is_legacy:
        notices += dict.fromkeys(python_notices(provided_packages(stack)))
    return notices


def _licence_groups(stack: Stack) -> dict[str, list[str]]:
    """The groups of each package's builds. An empty one, for open builds, is last."""
    groups: dict[str, set[str]] = {}
    for build in stack.for_tool("spack"):
        groups.setdefault(build.recipe.name_in("spack"), set()).add(licence_group(build) or "")
    return {name: sorted(own, reverse=True) for name, own in groups.items()}


def _is_mixed(stack: Stack) -> bool:
    """Whether the builds may differ in their compiler or target as a matter of course."""
    return bool(stack.site.toolchains or stack.partition)


def _node(build: Build, stack: Stack) -> Spec:
    recipe = build.recipe
    # To Spack, `types=int` means at least that value, and `types:=int` means no other.
    exact = () if stack.site.spack.is_legacy else dict(values_of_rivals(build, stack))
    variants = ((f"{n}:" if n in exact else n, value) for n, value in build.variants.items())
    versions = VersionRange.exactly(label(recipe, build.version))
    return Spec(recipe.name_in("spack"), versions, tuple(variants))


def _whole_node(build: Build, stack: Stack) -> Spec:
    target = target_of(build, stack.site)
    machine = (("target", target),) if target else ()
    return replace(_node(build, stack), machine=machine, compiler=_compiler(build, stack.site))


def target_of(build: Build, site: Site) -> str | None:
    """Spack wants every compiler of a package to know its target, and no dependency to have a
    newer one. So a borrowed gfortran limits all the builds of its toolchain."""
    target = build.target and nearest_target(build.target, build.compiler)
    if target and build.compiler and not _has_fortran(build.compiler, site):
        gcc = site.provided_compiler(Spec("gcc"))
        if gcc and gcc.version:
            return nearest_target(target, Spec("gcc", VersionRange.exactly(gcc.version)))
    return target


def _compiler(build: Build, site: Site) -> Spec | None:
    compiler, languages = build.compiler, build.recipe.compiled_languages
    if not (compiler and languages):
        return None
    if site.spack.is_legacy or not site.toolchains:
        return replace(compiler, name=compiler_name(compiler.name))
    # With a plain %name, Spack 1 may give each language but one to another compiler.
    own = tuple(each for each in languages if each != "fortran" or _has_fortran(compiler, site))
    name = compiler_package(compiler_name(compiler.name))
    return Spec(name, compiler.versions, virtuals=own) if own else None


def _has_fortran(compiler: Spec, site: Site) -> bool:
    """False for a compiler that borrows GCC's, which Spack 1 then takes from GCC itself."""
    program = site.compiler_programs(compiler).get("fortran", "").rpartition("/")[2]
    return compiler.name == "gcc" or "gfortran" not in program


def loaded_twins(build: Build, stack: Stack) -> Iterator[Build]:
    """What a build needs at run time, directly or not, of packages with several builds."""
    seen, pending = {build}, [build]
    while pending:
        for link in pending.pop().links:
            other = link.build if link.at_run_time and link.counts_for("spack") else None
            if other and not other.collected and other not in seen:
                seen.add(other)
                pending.append(other)
                if len(stack.of_recipes.builds_of(other.name)) > 1:
                    yield other


def _pin(link: ResolvedDependency, stack: Stack) -> Spec | None:
    if link.pinned or link.compiles or link.only == "easybuild":
        return None
    if link.build and link.build.collected:
        versions = VersionRange.exactly(link.build.version) if link.build.adopted else None
        return Spec(link.build.name, versions)
    if link.build:
        return _whole_node(link.build, stack) if _is_mixed(stack) else _node(link.build, stack)
    assert link.provided
    if link.implied:
        # The versions in EasyBuild's toolchain need not be in this Spack's collection.
        return None if link.name == link.provided_as else link.provided.spack
    site, key = stack.site, link.provided_as
    known_as = (key, *link.provided.provides, link.provided.spack and link.provided.spack.name)
    has_rivals = len(_entries(site, key)) > 1 or link.name in stack.packages
    # Where the site does not say that it is the provider, nothing else tells Spack.
    has_rivals = has_rivals or link.name not in known_as
    if not has_rivals or link.provided.unknown_to_spack:
        return None
    return provided_spec(key, link.provided, site)


def _entries(site: Site, key: str) -> list[ProvidedSoftware]:
    """What the site and its toolchains provide under one name."""
    entries = list(site.provided.get(key, ()))
    for toolchain in site.toolchains.values():
        entries += [each for each in toolchain.provided.get(key, ()) if each not in entries]
    return entries


def _all_provided(site: Site) -> dict[str, list[ProvidedSoftware]]:
    tables = [site.provided, *(each.provided for each in site.toolchains.values())]
    return {key: _entries(site, key) for table in tables for key in table}


def provided_spec(key: str, provided: ProvidedSoftware, site: Site) -> Spec:
    spec = provided.spack or Spec(key)
    if provided.version and not spec.versions and (spec.name == key or provided.is_external):
        spec = replace(spec, versions=VersionRange.parse(str(provided.version)))
    owners = [each for each in site.toolchains.values() if provided in each.provided.get(key, ())]
    if len(owners) != 1 or spec.compiler or not provided.is_external:
        return spec
    # Two toolchains may each have their own build of one version, such as their MPI.
    twins = [each for each in _entries(site, key) if each.version == provided.version]
    compiler = owners[0].compiler
    if compiler and sum(each.spack == provided.spack for each in twins) > 1:
        return replace(spec, compiler=replace(compiler, name=compiler_name(compiler.name)))
    return spec


def provided_packages(stack: Stack, with_fortran: bool = False) -> dict[str, Any]:
    """The `packages` section for what the site provides."""
    has_fortran = ("fortran" in each.recipe.compiled_languages for each in stack.packages.values())
    with_fortran = with_fortran or any(has_fortran)
    built = {build.recipe.name_in("spack") for build in stack.for_tool("spack")}
    provided = _all_provided(stack.site)
    installed = [each for each in provided.get("hip", ()) if each.is_external]
    for name in _needed_parts_of_hip(stack) if installed else ():
        provided.setdefault(name, [each.as_part for each in installed])
    linked = {link.provided_as for build in stack.builds for link in build.links}
    for build in stack.builds:
        # A compiler may be built with another version of itself.
        own = build.compiler
        if own and own.versions and build.version not in own.versions:
            linked |= {compiler_package(compiler_name(own.name))} & {build.recipe.name_in("spack")}
    is_python_replaced = "python" in built - linked and "python" in provided
    packages: dict[str, dict[str, Any]] = {}
    required: dict[str, list[str]] = {}
    for key, entries in provided.items():
        for entry in entries:
            if entry.unknown_to_spack:
                continue
            spec = provided_spec(key, entry, stack.site)
            if spec.name in built and key not in linked and not entry.compilers:
                continue  # Spack would take the installed one in place of the site's own build.
            if is_python_replaced and entry.is_external and spec.name.startswith("py-"):
                continue  # It belongs to the installed Python, which Spack is not told of.
            for virtual in (*entry.provides, *([key] if spec.name != key else [])):
                required.setdefault(virtual, []).append(spec.name)
            if entry.is_external:
                spec = _with_architectures(spec, stack.packages.get(key), stack.site)
                package = packages.setdefault(spec.name, {"externals": []})
                if (
                    external := external_entry(spec, entry, stack.site, with_fortran)
                ) not in package["externals"]:
                    package["externals"].append(external)
                if spec.name not in built and all(each.is_external for each in entries):
                    package["buildable"] = False
            if not all(each.is_external for each in entries) and spec.name not in built:
                required.setdefault(spec.name, []).append(str(replace(spec, name="")))
    for build in stack.for_tool("spack"):
        if is_compiler(build.recipe, stack.site):
            # Spack's own configuration often forbids building a compiler.
            packages.setdefault(build.recipe.name_in("spack"), {})["buildable"] = True
    for name, choices in required.items():
        if all(choices := list(dict.fromkeys(choices))):
            requirement = choices[0] if len(choices) == 1 else [{"any_of": choices}]
            packages.setdefault(name, {})["require"] = requirement
    return dict(sorted(packages.items()))


def _with_architectures(spec: Spec, package: Package | None, site: Site) -> Spec:
    """Dependents ask a recipe's package for their GPUs. An installed one is taken to have them."""
    variants = dict(spec.variants)
    for platform, support in package.recipe.gpus.items() if package else ():
        own = tuple(sorted(each.spack for each in site.gpus if each.platform == platform))
        if own and set(support.when.variants) <= set(spec.variants):
            variants.setdefault(ARCH_VARIANT[platform], own)
    return replace(spec, variants=tuple(variants.items()))


def _needed_parts_of_hip(stack: Stack) -> list[str]:
    recipes = [package.recipe for package in stack.packages.values()]
    named = {each.name for recipe in recipes for each in recipe.dependencies}
    if any("rocm" in gpu_bases(recipe) for recipe in recipes):
        named |= {"llvm-amdgpu", "hsa-rocr-dev"}  # ROCmPackage depends on them.
    return [name for name in PARTS_OF_HIP if name in named]


def external_entry(
    spec: Spec, provided: ProvidedSoftware, site: Site, with_fortran: bool
) -> dict[str, Any]:
    external: dict[str, Any] = {"spec": str(spec)}
    if provided.prefix:
        external["prefix"] = provided.prefix
    if provided.module:
        external["modules"] = [provided.module]
    if paths := _compiler_paths(spec, provided, site, with_fortran):
        external["extra_attributes"] = {"compilers": paths}
    return external


def _compiler_paths(
    spec: Spec, provided: ProvidedSoftware, site: Site, with_fortran: bool
) -> dict[str, str]:
    """Where a compiler has its programs. Spack ignores one that does not say."""
    compilers = [site.compiler, *(each.compiler for each in site.toolchains.values())]
    used = {compiler_package(compiler_name(each.name)) for each in compilers if each}
    if spec.name not in (used or {"gcc"}) and "c" not in provided.compilers:
        return {}
    paths = {k: path for k, path in provided.programs(spec.name).items() if path.startswith("/")}
    borrowed = spec.name != "gcc" and "gfortran" in paths.get("fortran", "").rpartition("/")[2]
    if (borrowed and not site.spack.is_legacy) or not (
        with_fortran or "fortran" in provided.compilers
    ):
        paths.pop("fortran", None)
    return paths
