"""`init.sh` and `init.csh`, which give a shell the modules of the node that it runs on."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from stackgen.deploy.modulefiles.generation import PATH_FILE
from stackgen.deploy.modulefiles.loading import SPIDER_CACHE
from stackgen.model.fields import TOOLS
from stackgen.model.gpu import GpuArch
from stackgen.model.machine import required_flags, target_family
from stackgen.model.site import Site
from stackgen.support.files import replace_file
from stackgen.tools.templates import fill_template

HELPER = ".login.sh"
_ANY = "-"
_VENDORS = ("GenuineIntel", "AuthenticAMD")


class _Choice(NamedTuple):
    """A partition, and what a node needs in order to be given it."""

    partition: str
    gpu: str
    os: str
    family: str
    vendor: str
    flags: list[str]


def write_login_scripts(root: Path, site: Site) -> None:
    """Bring a tree's login scripts up to date."""
    for name, content in login_scripts(root, site).items():
        file = root / name
        if not file.exists() or file.read_bytes() != content:
            replace_file(file, content, durable=True)


def login_scripts(root: Path, site: Site) -> dict[str, bytes]:
    """The scripts by name, each after those that it runs."""
    tools = sorted(TOOLS, key=lambda each: each != site.deploy.tool)
    helper = fill_template(
        "login/login.sh.j2",
        root=root,
        tools=tools,
        choices=[choice for _, choice in sorted(_ranked(site), key=lambda each: each[0])],
        path_file=PATH_FILE,
        spider_cache=SPIDER_CACHE,
    )
    scripts = {
        name: fill_template(f"login/{name}.j2", root=root, helper=HELPER)
        for name in ("init.sh", "init.csh")
    }
    return {HELPER: helper, **scripts}


def _ranked(site: Site) -> Iterator[tuple[tuple[int, ...], _Choice]]:
    """One choice for each GPU of each partition. Newer GPUs rank first, then newer processors."""
    from archspec.cpu import TARGETS

    sites = {name: site.for_partition(name) for name in site.partitions}
    os_matters = len({each.os for each in sites.values()}) > 1
    for name, own in sites.items():
        os = (os_matters and own.os) or _ANY
        family, vendor, flags, age = _ANY, _ANY, [], -1
        if own.target:
            family, flags = target_family(own.target), sorted(required_flags(own.target))
            processor = TARGETS[own.target]
            vendor = processor.vendor if processor.vendor in _VENDORS else _ANY
            age = len(processor.ancestors)
        for gpu, speed in list(map(_gpu, own.gpus)) or [(_ANY, 0)]:
            rank = (-speed, -len(flags), -age, os == _ANY)
            yield rank, _Choice(name, gpu, os, family, vendor, flags)


def _gpu(architecture: GpuArch) -> tuple[str, int]:
    """An architecture as the drivers report it, and a number that is higher for a newer one."""
    if architecture.platform == "rocm":
        digits = architecture.processor.removeprefix("gfx")
        number = int(digits[:-2]) * 10000 + int(digits[-2], 16) * 100 + int(digits[-1], 16)
        return f"amd:{number}", number
    number = int(re.sub(r"\D", "", architecture.name))
    # Code for sm_90a runs on that one architecture, and code for sm_80 on all of 8.x.
    is_exact = architecture.name.endswith("a")
    return f"{'nvidia' if is_exact else 'cuda'}:{number}", number * 2 + is_exact
