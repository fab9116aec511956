"""The work of `stackgen build`: each partition's builds, in its container, into the cache."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from stackgen.building.settings import BuilderSettings
from stackgen.errors import InputError
from stackgen.install.checks import InstallationChecks
from stackgen.install.finder import ReusePolicy
from stackgen.install.installer import Installer, build_store, make_installer
from stackgen.install.left_out import left_out
from stackgen.install.results import Result, Status, keep_results
from stackgen.install.schedule import RunObserver, compare_tools, default_jobs, run_stack
from stackgen.loading import Project, locate
from stackgen.model import Stack, Tool
from stackgen.model.container import Container
from stackgen.model.machine import why_not_runnable
from stackgen.resolve import Matrix
from stackgen.runtimes import open_runtime
from stackgen.tools import backend
from stackgen.tools.refusals import refusals


@dataclass(frozen=True)
class ContainerBuild:
    """What is to be built, and how."""

    project: Project
    matrix: Matrix
    tools: Sequence[Tool]
    runtime: str | None = None
    image: Mapping[str, str] | None = None
    """A key of the `container` section, in place of the site's own image."""
    jobs: int | None = None
    cores: int | None = None
    timeout: float | None = None
    run_tests: bool = False
    rebuild: bool = False

    def __post_init__(self) -> None:
        file, stacks = str(self.project.site_file or ""), self.matrix.stacks.values()
        if problems := [each for stack in stacks for each in refusals(stack, file, self.tools)]:
            raise InputError(*locate(problems))

    def run(
        self, checks: InstallationChecks, watch: RunObserver, *, compare: bool = True
    ) -> list[Result[Any]]:
        """Build, test, and keep the results for the catalogue."""
        results: list[Result] = []
        for stack in self.matrix.stacks.values():
            if reason := stack.partition and why_not_runnable(stack.site.target):
                results += self._skipped(stack, reason)
                continue
            made = run_stack(self._installers(stack), checks, self.jobs, watch)
            results += compare_tools(made, build_store()) if compare else made
        keep_results(self.project, results)
        return [*results, *(each.result for each in left_out(self.matrix, self.tools))]

    def shell(self, name: str, *, gpu: bool) -> int:
        """Open a shell where the last failure of one of a package's builds is kept."""
        (stack,) = self.matrix.stacks.values()
        (installer,) = self._installers(stack)
        if not (builds := [build for build in installer.builds if build.name == name]):
            raise InputError(f"{name} has no build here")
        build = next((each for each in builds if not installer.finder.find(each)), builds[0])
        with installer.store.in_use():
            return installer.shell(build, gpu=gpu)

    def _installers(self, stack: Stack) -> list[Installer]:
        container = with_image(stack.site.container, self.image)
        runtime = open_runtime(self.runtime, container, self.project.root)
        # Twice a fair share, since builds spend much of their time in steps that use one core.
        cpus, jobs = len(os.sched_getaffinity(0)), self.jobs or default_jobs()
        cores = self.cores or min(cpus, math.ceil(2 * cpus / jobs))
        settings = BuilderSettings(cores=cores, timeout=self.timeout, run_tests=self.run_tests)
        reuse, store = (
            ReusePolicy(rebuild={each.name for each in stack.builds} if self.rebuild else ()),
            build_store(),
        )
        return [make_installer(t, stack, runtime, store, settings, reuse) for t in self.tools]

    def _skipped(self, stack: Stack, reason: str) -> list[Result]:
        skipped = partial(Result, status=Status.SKIPPED, unchecked=True, partition=stack.partition)
        return [
            skipped(build, tool, backend(tool).module(build), error=reason)
            for tool in self.tools
            for build in stack.for_tool(tool)
        ]


def with_image(container: Container, image: Mapping[str, str] | None) -> Container:
    unset = {"base": None, "image": None, "root": None}
    return container.model_copy(update=unset | dict(image)) if image else container
