"""What must hold between the keys of a site."""

from collections.abc import Iterator

from pydantic import ValidationError

from stackgen.errors import FieldPath, Problem, suggest
from stackgen.model.gpu import GpuArch
from stackgen.model.site import COMMON, BuildRequest, Site

MAX_PARTITIONS = 64
MAX_TOOLCHAINS = 32


def check_site(site: Site) -> list[Problem]:
    """The faults that no single key shows."""
    for key, limit in (("partitions", MAX_PARTITIONS), ("toolchains", MAX_TOOLCHAINS)):
        if len(getattr(site, key)) > limit:
            remedy = "split it into several sites that extend one file"
            return [Problem(f"a site may have {limit} {key} at most", path=(key,), remedy=remedy)]
    problems = [*_unknown_gpus(site), *_twin_partitions(site), *_containers(site)]
    for index, request in enumerate(site.builds):
        if request.partitions is not None or request.toolchains is not None:
            problems += _narrowing(site, request, ("builds", index))
    return problems


def _unknown_gpus(site: Site) -> Iterator[Problem]:
    listed: dict[FieldPath, tuple[GpuArch, ...]] = {("gpus",): site.gpus}
    for name, partition in site.partitions.items():
        listed["partitions", name, "gpus"] = partition.gpus or ()
    own = {each.processor for each in site.known_gpus}
    for path, architectures in listed.items():
        for index, architecture in enumerate(architectures):
            if architecture.processor not in own:
                try:
                    GpuArch.parse(architecture.name)
                except ValueError as error:
                    remedy = "if it is newer than stackgen, list it under `known_gpus` too"
                    yield Problem(str(error), path=(*path, index), remedy=remedy)


def _twin_partitions(site: Site) -> Iterator[Problem]:
    seen: dict[object, str] = {}
    for name in site.partitions:
        target, gpus, os = site.machine_of(name)
        node = target, frozenset(each.processor for each in gpus), os
        if (first := seen.setdefault(node, name)) != name:
            yield Problem(
                f'no node could tell the partitions "{first}" and "{name}" apart: '
                "they have the same target, GPUs and OS",
                path=("partitions", name),
                remedy="give one another `target`, `gpus` or `os`, or make the two one partition",
            )


def _containers(site: Site) -> Iterator[Problem]:
    for name, partition in site.partitions.items():
        try:
            if partition.container:
                site.container.under(partition.container)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Value error, ")
            message = f"together with the site's container: {reason}"
            yield Problem(message, path=("partitions", name, "container"))


def _narrowing(site: Site, request: BuildRequest, path: FieldPath) -> Iterator[Problem]:
    partitions = None if request.is_common else request.partitions
    for kind, names, known in (
        ("partition", partitions, site.partitions),
        ("toolchain", request.toolchains, site.toolchains),
    ):
        key = f"{kind}s"
        if names == ():
            remedy = f"name a {kind}, or leave the key out for all of them"
            yield Problem("the list is empty", path=(*path, key), remedy=remedy)
        for name in names or ():
            if name not in known:
                remedy = suggest(name, known) or f"add it under the site's `{key}`"
                if kind == "partition" and COMMON in name.lower():
                    remedy = "for one build on all partitions, `partitions: common` stands alone"
                message = f'no {kind} named "{name}"'
                yield Problem(message, path=(*path, key), culprit=name, remedy=remedy)
    if request.toolchain and request.toolchains:
        remedy = "`toolchains` picks among the site's; `toolchain` names one of EasyBuild's"
        yield Problem("give only one of toolchain and toolchains", path=path, remedy=remedy)
