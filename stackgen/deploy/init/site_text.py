"""A commented site file for a machine."""

import json
import re
import textwrap
from collections.abc import Container, Iterator, Mapping
from functools import partial
from itertools import chain, count
from typing import Any

from stackgen.deploy.init.machine import Machine
from stackgen.deploy.init.nodes import NodeGroup
from stackgen.errors import InputError
from stackgen.loading import parse_site
from stackgen.model import BuildRequest, GpuArch, Package, Site, Spec
from stackgen.model.machine import common_target, why_not_runnable
from stackgen.model.providers import DEFAULT_PROVIDERS
from stackgen.model.site import COMMON
from stackgen.resolve import resolve

_MODULES_SHOWN = 30
_EXAMPLES = ("gromacs", "petsc", "netcdf-fortran")
_TOOLCHAINS = ("GCC", "foss", "intel-compilers", "NVHPC")


def site_text(machine: Machine, packages: Mapping[str, Package], wanted: list[str]) -> str:
    """A site that builds each of `wanted` that the machine can, and says why not of the others."""
    sections = (_machine, _partitions, _tools, _toolchains, partial(_provided, packages))
    head = "\n".join(line for section in sections for line in (*section(machine), ""))
    site = parse_site(f"{head}\nbuilds:", "site")
    lines = {name: _build(site, machine, packages, name) for name in wanted}
    # A library may fit only on the older release of its dependency that was just chosen.
    fitting = "\n".join([head, "builds:", *(line for line in lines.values() if "#" not in line)])
    site = parse_site(fitting, "site")
    for name in (name for name, line in lines.items() if "#" in line):
        lines[name] = _build(site, machine, packages, name)
    builds = [
        "# What to build: NAME@VERSION +variant ~variant key=value. `stackgen list` shows more."
    ]
    builds += ["builds:", *sorted(lines.values(), key=lambda line: "#" in line)]
    builds += [] if lines else [f"  # - {name}" for name in _EXAMPLES]
    return "\n".join([head, *builds, "", *_deploy(machine), "", *_slurm(machine), ""])


def _machine(machine: Machine) -> Iterator[str]:
    yield "# Started by `stackgen init`. After an edit, run `stackgen lint`."
    yield "format: 1"
    yield ""
    if len(_kinds(machine)) > 1:
        yield "gpus: []    # each partition names its own"
    elif gpus := _gpus(machine):
        yield f"gpus: [{', '.join(gpus)}]"
    else:
        yield "# This machine shows no GPU. Name those of the compute nodes, as in sm_90 or gfx90a."
        yield "gpus: []"
    found = [(name, machine.provided.get(key)) for name, key in (("gcc", "gcc"), ("clang", "llvm"))]
    compilers = [f"compiler: {name}@{entry['version']}" for name, entry in found if entry]
    yield from compilers[:1] or ["# No C++ compiler was found.", "# compiler: gcc@14.3.0"]
    yield from [f"os: {machine.os}"] if machine.os else []
    if len(_kinds(machine)) < 2:
        yield "# The oldest processor that is to run the software. Check it against your nodes."
        yield f"target: {_one_target(machine)}"


def _one_target(machine: Machine) -> str:
    """Where all nodes are alike: theirs, or an older one that this machine can run too."""
    target = next((nodes.target for nodes in machine.nodes if nodes.target), machine.target)
    if why_not_runnable(target):
        return common_target((target, machine.target)) or target
    return target


def _kinds(machine: Machine) -> list[list[NodeGroup]]:
    """Slurm's nodes, grouped as a login script could tell them apart."""
    kinds: dict[object, list[NodeGroup]] = {}
    for nodes in machine.nodes:
        kinds.setdefault((nodes.target or machine.target, nodes.gpus), []).append(nodes)
    return list(kinds.values())


def _gpus(machine: Machine) -> list[str]:
    of_nodes = [each for nodes in machine.nodes for each in nodes.gpus]
    return list(dict.fromkeys(of_nodes if len(_kinds(machine)) > 1 else [*machine.gpus, *of_nodes]))


def _partitions(machine: Machine) -> Iterator[str]:
    yield "# One entry for each kind of node, which then gets its own builds and modules."
    kinds = _kinds(machine)
    if len(kinds) < 2:
        if len(machine.partitions) > 1:
            yield "# Slurm's features and resources show no difference between these; add it."
        yield "# partitions:"
        for name, has_gpus in (machine.partitions or {"cpu": False, "gpu": True}).items():
            gpus = {"gpus": _gpus(machine) or ["sm_90"]} if has_gpus else {}
            entry = {"target": machine.target, **gpus, "slurm": {"partition": name}}
            yield f"#   {_name(name)}: {_flow(entry)}"
        return
    yield "partitions:"
    names: set[str] = set()
    for first, *others in kinds:
        is_mixed = sum(any(n.partition == first.partition for n in each) for each in kinds) > 1
        details = filter(None, (first.target, *first.gpus)) if is_mixed else ()
        name = "-".join((first.partition, *details))
        names.add(name := _name(name, names))
        yield f"  {name}: {_flow(_partition(first, machine, is_mixed))}"
        if not first.target:
            yield "    # Check the target: no feature names it, so it is this machine's."
        if unknown := [
            each.partition for each in (first, *others) if each.has_gpus and not each.gpus
        ]:
            yield f"    # Slurm does not name the GPUs of {unknown[0]}; give it `gpus`."
        if alike := [each.partition for each in others if each.partition != first.partition]:
            yield f"    # Such nodes are also in {', '.join(dict.fromkeys(alike))}."


def _partition(nodes: NodeGroup, machine: Machine, is_mixed: bool) -> dict[str, Any]:
    slurm: dict[str, Any] = {"partition": nodes.partition}
    if is_mixed and nodes.feature:
        slurm["options"] = [f"--constraint={nodes.feature}"]
    if nodes.gpus:
        slurm["test"] = {"gpus": _one_gpu(nodes)}
        if is_mixed and nodes.gpu_feature:
            features = dict.fromkeys(filter(None, (nodes.feature, nodes.gpu_feature)))
            slurm["test"]["options"] = [f"--constraint={'&'.join(features)}"]
    gpus = {"gpus": list(nodes.gpus)} if nodes.gpus else {}
    return {"target": nodes.target or machine.target, **gpus, "slurm": slurm}


def _one_gpu(nodes: NodeGroup) -> str:
    """With its type, since a partition or a node may have several."""
    return f"{nodes.gpu_type}:1" if re.fullmatch(r"[\w.-]+", nodes.gpu_type) else "1"


def _name(text: str, taken: Container[str] = ()) -> str:
    """A name that a site's partition can have."""
    name = re.sub(r"[^A-Za-z0-9_.]+", "-", text).strip("-_.")[:50] or "nodes"
    names = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(each for each in names if each != COMMON and each not in taken)


def _toolchains(machine: Machine) -> Iterator[str]:
    yield "# To build everything with several compilers:"
    yield "# toolchains:"
    for name, key, example in (("gnu", "gcc", "14.3.0"), ("llvm", "llvm", "20.1.8")):
        version = machine.provided.get(key, {}).get("version", example)
        yield f"#   {name}: {{compiler: {key}@{version}}}"


def _tools(machine: Machine) -> Iterator[str]:
    chains = [each for each in machine.modules if each.partition("/")[0] in _TOOLCHAINS]
    yield "easybuild:"
    yield f"  toolchain: system    # or {', '.join(chains[-4:]) or 'one such as GCC/14.3.0'}"
    if machine.spack:
        yield "spack:"
        yield f"  version: {'0.23' if machine.spack.startswith('0.') else '1'}"


def _provided(packages: Mapping[str, Package], machine: Machine) -> Iterator[str]:
    yield "# What stackgen does not build: in the OS (prefix), a module, or from the tools' own"
    yield "# collections, as in `zlib: {version: 1.3.1, easybuild: zlib/1.3.1}`."
    yield "# What is `replaceable` gives way to a recipe once a build asks for more of it."
    yield "provided:"
    for name, entry in machine.provided.items():
        has_recipe = name in packages and packages[name].is_fallback
        if has_recipe or DEFAULT_PROVIDERS.keys() & entry.get("provides", ()):
            entry = {**entry, "replaceable": "true"}
        yield f"  {name}: {_flow(entry)}"
    used = {entry.get("module") for entry in machine.provided.values()}
    if others := [each for each in machine.modules if each not in used]:
        more = ", and more" if len(others) > _MODULES_SHOWN else ""
        text = f"Other modules here: {', '.join(others[:_MODULES_SHOWN])}{more}."
        yield from _comment(text)


def _build(site: Site, machine: Machine, packages: Mapping[str, Package], name: str) -> str:
    """The list entry for the newest release that resolves, on a GPU if it can."""
    recipe, reason = packages[name].recipe, ""
    platforms = sorted({GpuArch.parse(each).platform for each in _gpus(machine)})
    variants = [f" +{each}" for each in platforms if each in recipe.variants]
    releases = [v for v, entry in recipe.versions.items() if not (entry.branch or entry.deprecated)]
    for variant in (*variants, ""):
        for version in ("", *(f"@{each}" for each in sorted(releases, reverse=True))):
            builds = (*site.builds, BuildRequest(spec=Spec.parse(f"{name}{version}{variant}")))
            try:
                stack = resolve(site.model_copy(update={"builds": builds}), packages, [name])
            except InputError as error:
                reason = reason or error.problems[0].message
            else:
                return f"  - {name}@{stack.builds_of(name)[-1].version}{variant}"
    return f"  # - {name}    # {' '.join(reason.split())}"


def _deploy(machine: Machine) -> Iterator[str]:
    yield "deploy:"
    yield f"  tool: {'spack' if machine.spack and not machine.has_easybuild else 'easybuild'}"
    yield "  # prefix: /apps/stack    # in place of --prefix"
    yield "  # group: apps            # lets the group's members deploy into one tree"
    yield "  # defaults:              # what `module load NAME` gives, where not the newest"
    yield "  #   kokkos: 4.7.01"


def _slurm(machine: Machine) -> Iterator[str]:
    with_gpus = [name for name, has_gpus in machine.partitions.items() if has_gpus]
    off, no_test = "" if machine.partitions else "# ", "" if with_gpus else "# "
    yield "# For `stackgen deploy --slurm`."
    yield f"{off}slurm:"
    yield f"{off}  partition: {_scalar(next(iter(machine.partitions), 'compute'))}"
    yield from (f"{off}  # {each}" for each in ("account: support", "time: 02:00:00", "cpus: 8"))
    if len(_kinds(machine)) < 2:
        test = {"partition": next(iter(with_gpus), "gpu"), "gpus": "1"}
        yield f"{off}  {no_test}test: {_flow(test)}"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(
        text, 99, initial_indent="  # ", subsequent_indent="  # ", break_on_hyphens=False
    )


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {_flow(item)}' for key, item in value.items())}}}"
    return f"[{', '.join(map(_flow, value))}]" if isinstance(value, list) else _scalar(value)


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"[\w/][\w./@+~-]*", text) else json.dumps(text, ensure_ascii=False)
