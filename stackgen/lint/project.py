"""Lints a project: its recipes, and its sites with them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from stackgen.errors import InputError
from stackgen.lint.findings import LintFinding
from stackgen.lint.rules import check_packages
from stackgen.lint.site import check_matrix
from stackgen.loading import Project, locate
from stackgen.model.fields import Tool
from stackgen.render.stack import render_partitions


def lint(
    project: Project,
    names: Sequence[str] = (),
    native: Iterable[Tool] = (),
    partitions: Iterable[str] = (),
) -> list[LintFinding]:
    """All that is wrong with the named recipes, or all, on the project's site.

    `native` names the real tools that are to check the rendered files too.
    """
    packages = []
    for name in [n for n in project.build_names(names) if n in project] if names else project.own:
        with suppress(InputError):  # Resolving reports it below, with the site's problems.
            packages.append(project[name])
    findings = list(check_packages(packages))
    try:
        matrix = project.matrix(names, partitions=partitions)
        render_partitions(matrix.stacks.values())
    except InputError as error:
        findings[:0] = [LintFinding("error", problem) for problem in error.problems]
    else:
        findings += check_matrix(matrix, str(project.site_file or ""))
        if tools := list(native):
            from stackgen.lint.native import check_natively

            for name, stack in matrix.stacks.items():
                findings += (each.on(name) for each in check_natively(stack, tools))
    findings = list(dict.fromkeys(findings))
    problems = locate(finding.problem for finding in findings)
    return [
        replace(each, problem=problem) for each, problem in zip(findings, problems, strict=True)
    ]
