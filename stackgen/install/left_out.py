"""The builds that a site lists, and that a tool or a partition cannot make."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from stackgen.install.results import Result, Status
from stackgen.model import Tool
from stackgen.resolve import Matrix
from stackgen.tools import backend


@dataclass(frozen=True)
class LeftOut:
    """It has a row in every report, until its entry in the site says where it belongs."""

    name: str
    version: str
    spec: str
    tool: Tool
    module: str
    """Its spec, where it could not even be given a name."""
    partition: str
    toolchain: str
    toolchain_name: str
    reason: str

    @property
    def result(self) -> "Result[LeftOut]":
        names = (self, self.tool, self.module, Status.SKIPPED)
        return Result(*names, error=self.reason, unchecked=True, partition=self.partition)


def left_out(matrix: Matrix, tools: Iterable[Tool]) -> list[LeftOut]:
    return [each for tool in tools for find in (_absent, _skipped) for each in find(matrix, tool)]


def _absent(matrix: Matrix, tool: Tool) -> Iterator[LeftOut]:
    for absent in matrix.absent:
        twin = next((b for b in matrix.builds if b.name == absent.package and b.request), None)
        if twin and twin.request and tool in twin.request.skipped:
            continue
        for partition, toolchain in absent.places:
            key = "partitions" if len(matrix.site.partitions) > 1 else "toolchains"
            reason = f"{absent.reason}; mend that, or give its entry in the site `{key}`"
            names = (absent.package, "", absent.spec, tool, absent.spec)
            yield LeftOut(*names, partition, "", toolchain, reason)


def _skipped(matrix: Matrix, tool: Tool) -> Iterator[LeftOut]:
    for stack in matrix.stacks.values():
        for build in stack.builds:
            if build.collected:
                continue
            if build.request and tool in build.skipped and tool not in build.request.skipped:
                remedy = f"if that is meant, give its entry in the site `{tool}: {{skip: REASON}}`"
                reason = f"{backend(tool).title} cannot make it: {build.skipped[tool]}; {remedy}"
                names = (build.name, str(build.version), build.spec, tool)
                where = (stack.partition, str(build.toolchain), build.toolchain_name)
                yield LeftOut(*names, backend(tool).module(build), *where, reason)
