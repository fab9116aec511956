"""Offline checks of a site that resolves, but probably not as its author meant."""

from collections.abc import Iterator
from dataclasses import replace

from stackgen.errors import Problem
from stackgen.lint.findings import LintFinding
from stackgen.model import TOOLS, Site, Stack
from stackgen.render.stack import older_targets
from stackgen.resolve import Matrix
from stackgen.tools import BACKENDS
from stackgen.tools.overrides import unwatched
from stackgen.tools.refusals import refusals


def check_matrix(matrix: Matrix, site_file: str) -> Iterator[LintFinding]:
    for absent in matrix.absent:
        remedy = "if that is meant, narrow the build with `partitions` or `toolchains`"
        if absent.problem.remedy:
            remedy = f"{absent.problem.remedy}; or, {remedy}"
        yield LintFinding("warning", replace(absent.problem, message=str(absent), remedy=remedy))
    for problem in _partitions_without_target(matrix.site):
        yield LintFinding("warning", replace(problem, file=site_file))
    for stack in matrix.stacks.values():
        for build in stack.builds:
            if build.collected and not build.collected.is_solved:
                message = (
                    f'{build.collected.tool} is not installed, so "{build.module}" is not checked'
                )
                yield LintFinding("unchecked", Problem(message, site_file))
        yield from (LintFinding("warning", problem) for problem in _made_by_no_tool(stack))
        yield from (LintFinding("failure", problem) for problem in refusals(stack, site_file))
        yield from (LintFinding("warning", problem) for problem in unwatched(stack.builds))
        for tool in BACKENDS:
            yield from (LintFinding("warning", problem) for problem in tool.bound_to_fail(stack))
            for is_misspelt, problem in tool.unknown_settings(stack):
                placed = replace(problem, file=problem.file or site_file)
                yield LintFinding("failure" if is_misspelt else "warning", placed)
        for text in older_targets(stack):
            remedy = "use a newer compiler, or name the older target"
            yield LintFinding("warning", Problem(text, site_file, ("target",), remedy))


def _partitions_without_target(site: Site) -> Iterator[Problem]:
    for name, partition in site.partitions.items():
        if not (partition.target or site.target):
            yield Problem(
                "with no target, its code suits the build machine, yet any node may pick it",
                path=("partitions", name),
                remedy="give it a `target`, such as x86_64_v3",
            )


def _made_by_no_tool(stack: Stack) -> Iterator[Problem]:
    for build in stack.builds:
        if len(build.skipped) == len(TOOLS) and not build.recipe.unsettled:
            reasons = "; ".join(dict.fromkeys(build.skipped.values()))
            yield Problem(f"neither tool makes {build.spec}: {reasons}", build.package.file)
