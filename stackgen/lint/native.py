"""Has the real tools check the rendered files, and compares what each would do."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from stackgen.errors import Problem, UnavailableError
from stackgen.lint.findings import LintFinding
from stackgen.model import TOOLS, Build, Stack, Tool
from stackgen.systems import system_of
from stackgen.systems.scripting import is_scripted
from stackgen.tools import backend
from stackgen.tools.interface import ProbedBuild, ProbeReport


def check_natively(stack: Stack, tools: Iterable[Tool] = TOOLS) -> list[LintFinding]:
    findings: list[LintFinding] = []
    probes: dict[str, ProbeReport] = {}
    for tool in map(backend, tools):
        try:
            with tempfile.TemporaryDirectory() as scratch:
                probe = probes[tool.title] = tool.probe(stack, Path(scratch))
        except UnavailableError as error:
            findings.append(LintFinding("unchecked", Problem(str(error))))
            continue
        findings += [LintFinding("warning", Problem(text)) for text in probe.warnings]
        findings += [_failure(build, text) for build, text in probe.faults]
    for build in stack.builds:
        answers = {title: p.answers[build] for title, p in probes.items() if build in p.answers}
        findings += [_failure(build, text) for text in _disagreements(build, answers)]
    return findings


def _failure(build: Build | None, message: str) -> LintFinding:
    if not build:
        return LintFinding("failure", Problem(message))
    return LintFinding(
        "failure", Problem(f"{build.module}: {message}", build.package.file, ("name",))
    )


def _disagreements(build: Build, answers: Mapping[str, ProbedBuild]) -> Iterator[str]:
    if source := build.steps.source:
        origin = source.origin
        wanted = str(origin.url or origin.git)
        for title, answer in answers.items():
            if answer.url != wanted and not (origin.git and answer.url == f"{wanted}.git"):
                yield f"{title} would fetch {answer.url}, not {wanted}"
            if origin.sha256 and answer.sha256 != origin.sha256:
                yield f"{title} expects the checksum {answer.sha256}, not {origin.sha256}"
    if len(answers) < 2 or not _has_plain_options(build):
        return
    # The tool that knows most about where things are lends its paths to the others.
    places = max((each.places for each in answers.values()), key=lambda p: len(p.dependencies))
    options = {title: set(map(_untyped, each.options(places))) for title, each in answers.items()}
    agreed, unknown = set.intersection(*options.values()), _not_comparable(build)
    for title, own in options.items():
        if extra := {each for each in own - agreed if _name(each) not in unknown}:
            yield f"only {title} passes {' '.join(sorted(extra))}"


def _has_plain_options(build: Build) -> bool:
    """Options cannot be compared inside a script."""
    recipe = build.recipe
    return not any(is_scripted(tool, recipe.build, recipe.components) for tool in TOOLS)


def _not_comparable(build: Build) -> set[str]:
    """Options whose values only the build knows, and those that Spack's own code does without."""
    names = {
        _name("".join(part for part in each.parts if isinstance(part, str)))
        for each in build.steps.arguments
        if {x.kind for x in each.placeholders} & {"tool", "jobs", "libs", "build"}
    }
    recipe = build.recipe
    if recipe.spack and "build" in recipe.spack.omit:
        implied = system_of(recipe.build).implied_options(recipe.build)
        names |= {_name(system_of(recipe.build).assignment(x.plain, x).plain) for x in implied}
    return names


def _name(option: str) -> str:
    return _untyped(option).partition("=")[0]


def _untyped(option: str) -> str:
    return re.sub(r"^(-D[^=:]+):[A-Z]+=", r"\1=", option)
