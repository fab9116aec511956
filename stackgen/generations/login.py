"""`init.sh` and `init.csh`, which give a shell the modules of the node that it runs on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stackgen.generations.folders import SPIDER_CACHE
from stackgen.generations.index import PATH_FILE
from stackgen.generations.records import LoginSettings, NodeKind, SlotRecord
from stackgen.model.fields import TOOLS
from stackgen.model.gpu import GpuArch
from stackgen.model.machine import power_generation, required_flags, target_family
from stackgen.model.site import Site
from stackgen.tools.templates import fill_template

HELPER = ".login.sh"
SCRIPTS = (HELPER, "init.sh", "init.csh")
"""Each after those that it runs."""
_ANY = "-"
_VENDORS = ("GenuineIntel", "AuthenticAMD")


class _PartitionChoice(NamedTuple):
    """A partition, and what a node needs in order to be given it."""

    partition: str
    gpu: str
    os: str
    family: str
    vendor: str
    flags: list[str]


def login_of(site: Site) -> LoginSettings:
    machines = {name: site.machine_of(name) for name in site.partitions}
    os_matters = len({system for _, _, system in machines.values()}) > 1
    partitions = {
        name: NodeKind(
            target=target or "",
            gpus=tuple(term for each in gpus for term in _terms(each)),
            os=(os_matters and system) or "",
        )
        for name, (target, gpus, system) in machines.items()
    }
    tools = tuple(sorted(TOOLS, key=lambda each: each != site.deploy.tool))
    return LoginSettings(tools=tools, partitions=partitions)


def login_scripts(
    root: Path, channel: str, login: LoginSettings, slots: Sequence[SlotRecord]
) -> dict[str, bytes]:
    """The scripts by name. `slots` are all whose modules their users can get."""
    processors: dict[str, set[str]] = {}
    for slot in slots:
        processors.setdefault(slot.partition, set()).update(slot.processors)
    ranked = (
        each
        for name, kind in (login.partitions or {"": NodeKind()}).items()
        for each in _ranked(name, kind, processors.get(name, ()))
    )
    choices = [choice for _, choice in sorted(ranked, key=lambda each: each[0])]
    # What was deployed before the site had partitions is better than nothing.
    has_unnamed = any(not (slot.partition or slot.is_empty) for slot in slots)
    fallback = (
        [c for _, c in _ranked("", NodeKind(), processors.get("", ()))] if has_unnamed else []
    )
    helper = fill_template(
        "login/login.sh.j2",
        root=root,
        own_channel=channel,
        helper=HELPER,
        tools=login.tools,
        partitions=list(login.partitions),
        choices=[each for each in choices if each.partition or each.family != _ANY],
        fallback=fallback if login.partitions else [],
        processors=sorted(processors.get("", ())),
        path_file=PATH_FILE,
        spider_cache=SPIDER_CACHE,
    )
    scripts = (fill_template(f"login/{name}.j2", root=root, helper=HELPER) for name in SCRIPTS[1:])
    return dict(zip(SCRIPTS, [helper, *scripts], strict=True))


def _ranked(
    name: str, kind: NodeKind, processors: Iterable[str]
) -> Iterator[tuple[tuple[int, ...], _PartitionChoice]]:
    """One choice for each GPU of a partition. Newer GPUs rank first, then newer processors."""
    from archspec.cpu import TARGETS

    targets = [each for each in (kind.target, *sorted(processors)) if each in TARGETS]
    family, vendor, age = _ANY, _ANY, -1
    if targets:
        processor = TARGETS[targets[0]]
        family, age = target_family(targets[0]), len(processor.ancestors)
        vendor = processor.vendor if processor.vendor in _VENDORS else _ANY
    flags = {flag for each in targets for flag in required_flags(each)}
    flags |= {f"power{number}" for number in map(power_generation, targets) if number}
    for gpu in kind.gpus or [_ANY]:
        rank = (-_speed(gpu), len(kind.gpus), -len(flags), -age, not kind.os)
        yield rank, _PartitionChoice(name, gpu, kind.os or _ANY, family, vendor, sorted(flags))


def _terms(architecture: GpuArch) -> Iterator[str]:
    """The GPUs that run an architecture's code, as the drivers report them."""
    if architecture.platform == "rocm":
        for digits in (member.removeprefix("gfx") for member in architecture.members):
            major, minor, step = int(digits[:-2]), int(digits[-2], 16), int(digits[-1], 16)
            yield f"amd:{major * 10000 + minor * 100 + step}"
        return
    # Code for sm_90a runs on that one architecture, and code for sm_80 on all of 8.x.
    maker = "nvidia" if architecture.name.endswith("a") else "cuda"
    yield f"{maker}:{int(re.sub(r'[^0-9]', '', architecture.name))}"


def _speed(term: str) -> int:
    """Higher for a newer GPU."""
    maker, _, number = term.partition(":")
    return int(number or 0) * 2 + (maker == "nvidia")
