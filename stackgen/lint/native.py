"""Has the real tools check the rendered files, and compares what each would do."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from stackgen.errors import Problem, UnavailableError
from stackgen.lint.asking import Spack, ToolError, ask_easybuild
from stackgen.lint.findings import Finding
from stackgen.model.build import Build, Stack
from stackgen.model.fields import TOOLS, Tool
from stackgen.render import easyconfig_path, render, spack_spec, write_output
from stackgen.tools.easybuild.render.commands import prefix_variable

Answers = dict[Build, dict[str, Any]]


def check_natively(stack: Stack, tools: Iterable[Tool] = TOOLS) -> list[Finding]:
    findings: list[Finding] = []
    answers: dict[Tool, Answers] = {"easybuild": {}, "spack": {}}
    with tempfile.TemporaryDirectory() as scratch:
        for tool in tools:
            ask = _from_easybuild if tool == "easybuild" else _from_spack
            try:
                answers[tool] = ask(stack, Path(scratch), findings)
            except UnavailableError as error:
                findings.append(Finding("unchecked", Problem(str(error))))
    for build in stack.builds:
        easybuild, spack = answers["easybuild"].get(build), answers["spack"].get(build)
        findings += [_failure(build, text) for text in _disagreements(build, easybuild, spack)]
    return findings


def _failure(build: Build, message: str) -> Finding:
    return Finding("failure", Problem(f"{build.module}: {message}", build.package.file, ("name",)))


def _from_easybuild(stack: Stack, scratch: Path, findings: list[Finding]) -> Answers:
    write_output(render(stack, ["easybuild"]).files, scratch, ("easybuild/",))
    folder = scratch / "easybuild"
    paths = {build: folder / easyconfig_path(build) for build in stack.for_tool("easybuild")}
    replies = ask_easybuild(list(paths.values()), folder) if paths else {}
    answers = {build: replies[str(path)] for build, path in paths.items()}
    for build, answer in answers.items():
        findings += [_failure(build, f"EasyBuild: {fault}") for fault in answer["faults"]]
    return {build: answer for build, answer in answers.items() if "options" in answer}


def _from_spack(stack: Stack, scratch: Path, findings: list[Finding]) -> Answers:
    recipes = [package.recipe for package in stack.packages.values()]
    if not (names := [each.name_in("spack") for each in recipes if "spack" not in each.skipped]):
        return {}
    spack, site = Spack(), stack.site
    if spack.version.startswith("0.") != site.spack.is_legacy:
        message = f"the site is for Spack {site.spack.version}, but {spack.version} checked it"
        findings.append(Finding("warning", Problem(message)))
        settings = site.spack.model_copy(update={"version": spack.version})
        stack = replace(stack, site=site.model_copy(update={"spack": settings}))
    write_output(render(stack, ["spack"]).files, scratch, ("spack/",))
    specs = {build: spack_spec(build, stack) for build in stack.for_tool("spack")}
    try:
        spack.audit(scratch / "spack", names)
    except ToolError as error:
        findings.append(Finding("failure", Problem(f"spack audit:\n    {error}")))
    try:
        replies = spack.ask(scratch / "spack", list(specs.values())) if specs else {}
    except ToolError as error:
        findings.append(Finding("failure", Problem(f"spack concretize:\n    {error}")))
        return {}
    for build, spec in specs.items():
        # Spack passes over a repository that it cannot read, and takes its own package.
        if (namespace := replies[spec]["namespace"]) != site.spack.namespace:
            findings.append(_failure(build, f"Spack takes this package from {namespace}"))
    return {build: replies[spec] for build, spec in specs.items()}


def _disagreements(
    build: Build, easybuild: dict[str, Any] | None, spack: dict[str, Any] | None
) -> Iterator[str]:
    origin = build.steps.source.origin if build.steps.source else None
    for title, answer in (("EasyBuild", easybuild), ("Spack", spack)):
        if not (answer and origin):
            continue
        url, wanted = str(answer["url"]), str(origin.url or origin.git)
        if url != wanted and not (origin.git and url == f"{wanted}.git"):
            yield f"{title} would fetch {url}, not {wanted}"
        if origin.sha256 and answer["sha256"] != origin.sha256:
            yield f"{title} expects the checksum {answer['sha256']}, not {origin.sha256}"
    if easybuild and spack:
        ours, theirs = _easybuild_options(build, easybuild, spack), _spack_options(spack)
        for title, extra in (("EasyBuild", ours - theirs), ("Spack", theirs - ours)):
            if extra:
                yield f"only {title} passes {' '.join(sorted(extra))}"


def _untyped(option: str) -> str:
    return re.sub(r"^(-D[^=:]+):[A-Z]+=", r"\1=", option)


def _spack_options(spack: dict[str, Any]) -> set[str]:
    return set(map(_untyped, spack["options"]))


def _easybuild_options(build: Build, easybuild: dict[str, Any], spack: dict[str, Any]) -> set[str]:
    """The options as a shell hands them on, if everything were installed where Spack has it."""
    by_configure = build.recipe.build.system not in ("make", "python")
    text = str(easybuild["options"]["configopts" if by_configure else "installopts"])
    env = dict(os.environ)
    for link in build.links:
        name = link.build.recipe.name_in("spack") if link.build else link.name
        if (variable := prefix_variable(link)) and name in spack["prefixes"]:
            env.setdefault(variable, spack["prefixes"][name])
    command = ["bash", "-c", f"printf '%s\\0' {text}"]
    words = subprocess.run(command, env=env, capture_output=True, text=True, check=False).stdout
    words = words.replace(easybuild["prefix"], spack["prefix"])
    words = words.replace(easybuild["source"], spack["source"])
    return set(map(_untyped, filter(None, words.split("\0"))))
