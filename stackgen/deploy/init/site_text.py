"""A commented site file for a machine."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping

from stackgen.deploy.init.machine import Machine
from stackgen.errors import InputError
from stackgen.loading import parse_site
from stackgen.model import GpuArch, Package
from stackgen.resolve import resolve

_MODULES_SHOWN = 30
_TOOLCHAINS = ("GCC", "foss", "intel-compilers", "NVHPC")


def site_text(machine: Machine, packages: Mapping[str, Package], wanted: list[str]) -> str:
    """A site that builds each of `wanted` that the machine can, and says why not of the others."""
    head = "\n".join([*_machine(machine), "", *_tools(machine), "", *_provided(machine), ""])
    lines = {name: _build(f"{head}\nbuilds:", machine, packages, name) for name in wanted}
    # A library may fit only on the older release of its dependency that was just chosen.
    fitting = "\n".join([head, "builds:", *(line for line in lines.values() if "#" not in line)])
    for name in (name for name, line in lines.items() if "#" in line):
        lines[name] = _build(fitting, machine, packages, name)
    builds = [
        "# What to build: NAME@VERSION +variant ~variant key=value. `stackgen list` shows more."
    ]
    builds += ["builds:", *sorted(lines.values(), key=lambda line: "#" in line)]
    return "\n".join([head, *builds, "", *_deploy(machine), "", *_slurm(machine), ""])


def _machine(machine: Machine) -> Iterator[str]:
    yield "# Started by `stackgen init`. After an edit, run `stackgen lint`."
    yield "format: 1"
    yield ""
    if machine.gpus:
        yield f"gpus: [{', '.join(machine.gpus)}]"
    else:
        yield "# This machine shows no GPU. Name those of the compute nodes, as in sm_90 or gfx90a."
        yield "gpus: []"
    found = [(name, machine.provided.get(key)) for name, key in (("gcc", "gcc"), ("clang", "llvm"))]
    compilers = [f"compiler: {name}@{entry['version']}" for name, entry in found if entry]
    yield from compilers[:1] or ["# No C++ compiler was found.", "# compiler: gcc@14.3.0"]
    yield "# Without a target, builds are tuned for the processor that they run on."
    yield "# target: x86_64_v3"


def _tools(machine: Machine) -> Iterator[str]:
    chains = [each for each in machine.modules if each.partition("/")[0] in _TOOLCHAINS]
    yield "easybuild:"
    yield f"  toolchain: system    # or {', '.join(chains[-4:]) or 'one such as GCC/14.3.0'}"
    if machine.spack:
        yield "spack:"
        yield f"  version: {'0.23' if machine.spack.startswith('0.') else '1'}"


def _provided(machine: Machine) -> Iterator[str]:
    yield "# What stackgen does not build: in the OS (prefix), a module, or from the tools' own"
    yield "# collections, as in `zlib: {version: 1.3.1, easybuild: zlib/1.3.1}`."
    yield "provided:"
    for name, entry in machine.provided.items():
        yield f"  {name}: {{{', '.join(f'{key}: {_scalar(text)}' for key, text in entry.items())}}}"
    used = {entry.get("module") for entry in machine.provided.values()}
    if others := [each for each in machine.modules if each not in used]:
        more = ", and more" if len(others) > _MODULES_SHOWN else ""
        text = f"Other modules here: {', '.join(others[:_MODULES_SHOWN])}{more}."
        yield from _comment(text)


def _build(head: str, machine: Machine, packages: Mapping[str, Package], name: str) -> str:
    """The list entry for the newest release that resolves, on a GPU if it can."""
    recipe, reason = packages[name].recipe, ""
    platforms = sorted({GpuArch.parse(each).platform for each in machine.gpus})
    variants = [f" +{each}" for each in platforms if each in recipe.variants]
    releases = [v for v, entry in recipe.versions.items() if not (entry.branch or entry.deprecated)]
    for variant in (*variants, ""):
        for version in ("", *(f"@{each}" for each in sorted(releases, reverse=True))):
            text = f"{head}\n  - {name}{version}{variant}\n"
            try:
                stack = resolve(parse_site(text.encode(), "site"), packages)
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
    yield f"{off}  {no_test}test: {{partition: {_scalar(next(iter(with_gpus), 'gpu'))}, gpus: 1}}"


def _comment(text: str) -> list[str]:
    return textwrap.wrap(
        text, 99, initial_indent="  # ", subsequent_indent="  # ", break_on_hyphens=False
    )


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"[\w/][\w./@+-]*", text) else json.dumps(text, ensure_ascii=False)
