"""`stackgen build`: builds and smoke-tests in a container."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stackgen.cli.options import (
    changed_since_option,
    format_option,
    names_argument,
    narrowed,
    partition_option,
    print_older_targets,
    print_results,
    project_option,
    site_option,
)
from stackgen.errors import InputError, worst

if TYPE_CHECKING:
    from stackgen.install import Result
    from stackgen.model.container import Container

_COUNT = click.IntRange(min=1)


@dataclass(frozen=True)
class _BuildOptions:
    names: tuple[str, ...]
    revision: str | None
    tool: str
    runtime: str | None
    image: str | None
    root: Path | None
    gpu: bool
    require_gpu: bool
    smoke: bool
    run_tests: bool
    partitions: tuple[str, ...]
    compare: bool
    rebuild: bool
    jobs: int | None
    cores: int | None
    timeout: float | None
    shell: bool
    definitions: Path | None
    junit: Path | None
    output_format: str
    project: Path | None
    site: str | None


@click.command("build")
@names_argument
@click.option(
    "--tool",
    type=click.Choice(["easybuild", "spack", "both"]),
    default="easybuild",
    show_default=True,
    help="The tool that builds. With both, the two installations are compared too.",
)
@click.option(
    "--runtime",
    type=click.Choice(["auto", "bubblewrap", "podman", "apptainer", "docker"]),
    help="The container runtime; by default the site's, or the first that works here.",
)
@click.option("--image", metavar="NAME|FILE", help="A ready image, in place of the site's.")
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="A ready system in a folder, in place of the site's image.",
)
@click.option("--gpu", is_flag=True, help="Give the smoke tests this machine's NVIDIA or AMD GPUs.")
@click.option(
    "--require-gpu",
    is_flag=True,
    help="As --gpu, and fail each test that is meant for a device and does not run on a GPU.",
)
@click.option("--smoke/--no-smoke", default=True, help="Whether to run the smoke tests.")
@click.option(
    "--run-tests", is_flag=True, help="Also run each package's own test suite while it builds."
)
@click.option(
    "--compare/--no-compare",
    default=True,
    help="Whether a difference between the tools' headers or libraries fails the run.",
)
@click.option("--rebuild", is_flag=True, help="Build again, even if nothing has changed.")
@click.option(
    "--jobs", "-j", type=_COUNT, metavar="N", help="Builds at a time; by default up to 4."
)
@click.option("--cores", type=_COUNT, metavar="N", help="Compiler processes for each build.")
@click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    metavar="SECONDS",
    help="Stop each build that takes longer.",
)
@click.option(
    "--shell",
    is_flag=True,
    help="Build nothing: open a shell in NAME's container, where its last failure is kept.",
)
@click.option(
    "--definitions",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Build nothing: write the image's Containerfile and Apptainer definition to DIR.",
)
@click.option(
    "--junit",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write the results to FILE as JUnit XML.",
)
@changed_since_option
@partition_option
@format_option
@project_option
@site_option
@click.pass_context
def command(ctx: click.Context, /, **given: Any) -> None:
    """Build with the real tools in a container, then compile and run each smoke test.

    With no NAME, every build of the site is made, for each partition. Sources are verified first,
    and the build has no network. An unchanged build is reused. Exits 1 where a build, a smoke test
    or the comparison fails, and 3 where a tool or a source could not be had, or where this machine
    cannot run a partition's code.
    """
    from stackgen.install.checks import InstallationChecks
    from stackgen.install.containers import ContainerBuild, with_image
    from stackgen.install.progress import live_progress
    from stackgen.model import TOOLS
    from stackgen.projects import load
    from stackgen.render.stack import require_tool
    from stackgen.runtimes.gpus import find_gpus

    options = _BuildOptions(**given)
    if options.image and options.root:
        raise InputError("give --image or --root, not both")
    project, typed = load(options.project, options.site), options.root or options.image
    image = image_or_root(str(typed)) if typed else None
    if options.definitions:
        for partition in project.partitions(options.partitions):
            container = with_image(project.site.for_partition(partition).container, image)
            _write_definitions(container, options.definitions / partition)
        return
    names = narrowed(project, options.names, options.revision, options.output_format == "json")
    matrix = project.matrix(names, partitions=options.partitions)
    print_older_targets(matrix)
    named = project.names(options.names) if options.names else []
    tools = [tool for tool in TOOLS if options.tool in (tool, "both")]
    if len(tools) == 1:
        require_tool(matrix.overview, tools[0], named)
    passed_on = ("runtime", "jobs", "cores", "timeout", "run_tests", "rebuild")
    how = {name: getattr(options, name) for name in passed_on}
    work = ContainerBuild(project, matrix, tools, image=image, **how)
    if options.shell:
        if len(named) != 1 or len(tools) != 1 or len(matrix.stacks) > 1:
            partition = ", one --partition" if len(matrix.stacks) > 1 else ""
            raise InputError(f"--shell takes one NAME{partition} and one --tool")
        ctx.exit(work.shell(named[0], gpu=options.gpu or options.require_gpu))
    if options.gpu and not find_gpus():
        click.echo("warning: --gpu, and this machine has no NVIDIA or AMD GPU", err=True)
    checks = InstallationChecks(
        gpu=options.gpu, require_gpu=options.require_gpu, smoke=options.smoke
    )
    with live_progress() as watch:
        results = work.run(checks, watch, compare=options.compare)
    _report(results, options)
    ctx.exit(worst(result.exit_code for result in results))


def image_or_root(typed: str) -> dict[str, str]:
    """The key of a `container` section for a folder, a file or an image's name."""
    value = os.path.abspath(typed) if os.path.exists(typed) else typed
    if value.startswith("-"):
        raise InputError(f'"{value}" is not an image\'s name')
    return {"root" if os.path.isdir(typed) else "image": value}


def _write_definitions(container: "Container", folder: Path) -> None:
    from stackgen.runtimes.images import definitions

    for name, text in definitions(container).items():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
        click.echo(folder / name)


def _report(results: "list[Result[Any]]", options: _BuildOptions) -> None:
    from stackgen.install.reports import junit_report, text_report

    def advice(result: "Result") -> str:
        if not result.log:
            return ""
        words = ["stackgen", "build", result.build.name, "--tool", result.tool, "--shell"]
        words += ["--partition", result.partition] if result.partition else []
        for flag in ("runtime", "image", "root", "project", "site"):
            if value := getattr(options, flag):
                words += [f"--{flag}", str(value)]
        words += ["--gpu"] if options.gpu or options.require_gpu else []
        words += ["--run-tests"] if options.run_tests else []
        return f"shell: {shlex.join(words)}"

    if options.output_format == "json":
        print_results(result.as_json() for result in results)
        if failed := [result for result in results if result.exit_code]:
            click.echo(text_report(failed, advice), err=True)
    else:
        click.echo(text_report(results, advice))
    if options.junit:
        options.junit.parent.mkdir(parents=True, exist_ok=True)
        options.junit.write_text(junit_report(results), encoding="utf-8")
