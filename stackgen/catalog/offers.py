"""Where each build is on offer: its verdict and its load lines on each partition.

A deployed tree says what users can load. Without one, the records of `deploy` stand in for it.
"""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace

from stackgen.catalog import content
from stackgen.catalog.installed import InstalledFiles, installed_by
from stackgen.catalog.results import SiteResults
from stackgen.deploy import Tree
from stackgen.generations.records import PublishedModule
from stackgen.model import TOOLS, Build, Stack, Tool
from stackgen.model.build import licence_group
from stackgen.model.gpu import ARCH_VARIANT
from stackgen.model.spec import spell_variant
from stackgen.tools import backend

_Key = tuple[str, str, str]
"""A published module: its partition, its tool and its flat name."""
_WORST_FIRST = ("failed", "skipped", "compiled", "passed", content.NOT_CHECKED)


class PublishedOffers:
    def __init__(
        self,
        stacks: Iterable[Stack],
        results: SiteResults,
        tree: Tree | None,
        advisories: Mapping[_Key, list[content.AdvisoryRow]],
    ) -> None:
        self._results, self._advisories, self._has_tree = results, advisories, bool(tree)
        self._store = tree.store if tree else None
        self._installed: dict[str, InstalledFiles] = {}
        self._published = (
            {(e.partition, e.tool, e.module): e for e in tree.entries()} if tree else {}
        )
        self._twins: dict[str, list[tuple[Stack, Build]]] = {}
        for stack in stacks:
            for build in stack.builds:
                self._twins.setdefault(build.module, []).append((stack, build))

    def is_hidden(self, build: Build) -> bool:
        entries = (e for twin in self._twins[build.module] for e in self._entries(*twin).values())
        is_asked = bool(build.request and build.request.hidden)
        return is_asked or any(entry.placement.hidden for entry in entries)

    def is_licensed(self, build: Build) -> bool:
        """Whether a group holds for its module on any partition, in the site or in the tree."""
        return any(
            licence_group(twin)
            or any(each.installation.group for each in self._entries(stack, twin).values())
            for stack, twin in self._twins[build.module]
        )

    def of(self, build: Build) -> list[content.PartitionOffer]:
        """One for each partition that has a build of this module."""
        return [self._offer(stack, twin) for stack, twin in self._twins[build.module]]

    def installed(self, build: Build) -> InstalledFiles:
        """What its module has on any partition. Of licensed software nothing is told."""
        if not self._store or self.is_licensed(build):
            return InstalledFiles()
        if build.module not in self._installed:
            twins = self._twins[build.module]
            own = {e.key: e.installation for twin in twins for e in self._entries(*twin).values()}
            self._installed[build.module] = installed_by(own.values(), self._store)
        return self._installed[build.module]

    def published_name(self, build: Build) -> str:
        entries = (e for twin in self._twins[build.module] for e in self._entries(*twin).values())
        return next((entry.module for entry in entries), build.module)

    def _entries(self, stack: Stack, build: Build) -> dict[Tool, PublishedModule]:
        keys = {tool: (stack.partition, tool, backend(tool).module(build)) for tool in TOOLS}
        return {tool: self._published[key] for tool, key in keys.items() if key in self._published}

    def _offer(self, stack: Stack, build: Build) -> content.PartitionOffer:
        entries = self._entries(stack, build) if self._has_tree else {}
        tools, commands = {}, []
        advisories: list[content.AdvisoryRow] = []
        for tool in (tool for tool in TOOLS if tool not in build.skipped):
            module, entry = backend(tool).module(build), entries.get(tool)
            found = self._results.installation(build, tool, module, stack.partition)
            found = self._results.published(found, build, entry) if self._has_tree else found
            tools[tool] = _without_details(found) if self.is_licensed(build) else found
            # Only the tree knows a module's name in any other layout.
            is_flat = stack.site.modules.layout == "flat"
            if entry or (tools[tool].deployed and is_flat):
                load = entry.placement.load if entry else [module]
                commands.append(
                    content.CopyableCommand(tool, shlex.join(["module", "load", *load]))
                )
            advisories += self._advisories.get((stack.partition, tool, module), ())
        request = build.request
        groups = [entry.installation.group for entry in entries.values()] or [licence_group(build)]
        return content.PartitionOffer(
            partition=stack.partition,
            target=build.target,
            gpus=list(map(str, build.gpus)),
            tools=tools,
            commands=commands,
            deprecated=request.deprecated if request else "",
            group=next(filter(None, groups), None),
            advisories=sorted({each.id for each in advisories}),
            flaws=sorted(set(advisories)),
            spec=build.spec,
            variants=spelled_variants(build),
        )


def spelled_variants(build: Build) -> list[str]:
    """Without the GPU architectures, which have a place of their own."""
    return [
        spell_variant(n, v) for n, v in build.variants.items() if n not in ARCH_VARIANT.values()
    ]


def _without_details(found: content.ToolBuildRow) -> content.ToolBuildRow:
    """Even one line of an error or of a test's output may quote the source."""

    def bare(smoke: list[content.SmokeVerdictRow]) -> list[content.SmokeVerdictRow]:
        return [replace(each, detail="") for each in smoke]

    runs = [replace(run, detail="", smoke=bare(run.smoke)) for run in found.runs]
    return replace(found, smoke=bare(found.smoke), runs=runs)


def over_all_partitions(offers: list[content.PartitionOffer]) -> dict[Tool, content.ToolBuildRow]:
    """Each tool's worst result, so that a pass on one partition never hides a failure."""
    merged = {}
    for tool in TOOLS:
        if each := [offer.tools[tool] for offer in offers if tool in offer.tools]:
            worst = min(each, key=lambda one: _WORST_FIRST.index(one.outcome))
            runs = [run for one in each for run in one.runs]
            merged[tool] = replace(worst, deployed=any(one.deployed for one in each), runs=runs)
    return merged
