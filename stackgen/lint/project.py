"""Lints a project: its recipes, and its sites with them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from stackgen.errors import InputError, Problem
from stackgen.lint.findings import Finding
from stackgen.lint.rules import check_packages
from stackgen.loading import Project, locate
from stackgen.model.fields import Tool
from stackgen.render import render


def lint(project: Project, names: Sequence[str] = (), native: Iterable[Tool] = ()) -> list[Finding]:
    """All that is wrong with the named recipes, or all, on the project's site.

    `native` names the real tools that are to check the rendered files too.
    """
    packages = []
    for name in project.names(names):
        with suppress(InputError):  # Resolving reports it below, with the site's problems.
            packages.append(project[name])
    findings = list(check_packages(packages))
    try:
        stack = project.resolve(names)
        render(stack)
    except InputError as error:
        findings[:0] = [Finding("error", problem) for problem in error.problems]
    else:
        for build in stack.builds:
            if len(build.skipped) == 2:
                reasons = "; ".join(dict.fromkeys(build.skipped.values()))
                problem = Problem(f"neither tool makes {build.spec}: {reasons}", build.package.file)
                findings.append(Finding("warning", problem))
        if tools := list(native):
            from stackgen.lint.native import check_natively

            findings += check_natively(stack, tools)
    problems = locate(finding.problem for finding in findings)
    return [
        replace(each, problem=problem) for each, problem in zip(findings, problems, strict=True)
    ]
