"""Has the real tools check the rendered files, and compares what each would do."""

import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from stackgen.errors import Problem, UnavailableError
from stackgen.lint.findings import Finding
from stackgen.model import TOOLS, Build, Stack, Tool
from stackgen.systems.scripting import is_scripted
from stackgen.tools import backend
from stackgen.tools.interface import Answer, Probe


def check_natively(stack: Stack, tools: Iterable[Tool] = TOOLS) -> list[Finding]:
    findings: list[Finding] = []
    probes: dict[str, Probe] = {}
    for tool in map(backend, tools):
        try:
            with tempfile.TemporaryDirectory() as scratch:
                probe = probes[tool.title] = tool.probe(stack, Path(scratch))
        except UnavailableError as error:
            findings.append(Finding("unchecked", Problem(str(error))))
            continue
        findings += [Finding("warning", Problem(text)) for text in probe.warnings]
        findings += [_failure(build, text) for build, text in probe.faults]
    for build in stack.builds:
        answers = {title: p.answers[build] for title, p in probes.items() if build in p.answers}
        findings += [_failure(build, text) for text in _disagreements(build, answers)]
    return findings


def _failure(build: Build | None, message: str) -> Finding:
    if not build:
        return Finding("failure", Problem(message))
    return Finding("failure", Problem(f"{build.module}: {message}", build.package.file, ("name",)))


def _disagreements(build: Build, answers: Mapping[str, Answer]) -> Iterator[str]:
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
    for title, own in options.items():
        if extra := own - set.intersection(*options.values()):
            yield f"only {title} passes {' '.join(sorted(extra))}"


def _has_plain_options(build: Build) -> bool:
    """Options cannot be compared inside a script, or where only the build knows their values."""
    kinds = {each.kind for argument in build.steps.arguments for each in argument.placeholders}
    recipe = build.recipe
    if any(is_scripted(tool, recipe.build, recipe.components) for tool in TOOLS):
        return False
    return kinds.isdisjoint(("tool", "jobs", "libs", "build"))


def _untyped(option: str) -> str:
    return re.sub(r"^(-D[^=:]+):[A-Z]+=", r"\1=", option)
