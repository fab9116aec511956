"""`stackgen show`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stackgen.cli.options import (
    complete_recipes,
    format_option,
    matrix_fields,
    partition_option,
    print_absent,
    print_results,
    print_table,
    project_option,
    site_option,
)

if TYPE_CHECKING:
    from stackgen.model import Build, ResolvedDependency, Stack


@click.command("show")
@click.argument(
    "spec", nargs=-1, required=True, metavar="NAME|SPEC", shell_complete=complete_recipes
)
@format_option
@partition_option
@project_option
@site_option
def command(
    spec: tuple[str, ...],
    output_format: str,
    partitions: tuple[str, ...],
    project: Path | None,
    site: str | None,
) -> None:
    """Show what the site's builds of a package resolve to.

    Given a spec, such as 'kokkos@4.7.01 +openmp', show the build that it would be on this site.
    """
    from stackgen.projects import load

    name, matrix = load(project, site).matrix_of(" ".join(spec), partitions)
    print_absent(matrix)
    results = [
        _describe(build, stack)
        for stack in matrix.stacks.values()
        for build in stack.builds_of(name)
    ]
    if output_format == "json":
        print_results(results)
        return
    if not results:
        click.echo(f"The site does not build {name} on {', '.join(matrix.stacks)}.")
    for index, result in enumerate(_joined(results)):
        if index:
            click.echo()
        click.echo(result.pop("spec"))
        rows = []
        for key, value in result.items():
            if key not in ("package", "version", "variants"):
                lines = (
                    [f"{k}: {v}" for k, v in value.items()] if isinstance(value, dict) else value
                )
                for row, line in enumerate(lines if isinstance(lines, list) else [lines]):
                    rows += [("", "" if row else key, line)] if line else []
        print_table(rows)


def _joined(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One result for a build that is the same on several partitions."""
    joined: dict[str, dict[str, Any]] = {}
    for result in results:
        first = joined.setdefault(repr(result | {"partition": None}), result)
        if first is not result and result["partition"]:
            first["partition"] += f", {result['partition']}"
    return list(joined.values())


def _describe(build: "Build", stack: "Stack") -> dict[str, Any]:
    from stackgen.model import TOOLS
    from stackgen.tools.overrides import overrides

    steps = build.steps
    without = {tool for tool, each in overrides(build) if each.topic == "options"}
    has_options = not without or len({*without, *build.skipped}) < len(TOOLS)
    origin = steps.source.origin if steps.source else None
    return {
        "package": build.name,
        "version": str(build.version),
        "spec": build.spec,
        "variants": dict(build.variants),
        "module": build.module,
        **matrix_fields(build, stack),
        "compiler": build.compiler and str(build.compiler),
        "target": build.target,
        "gpus": list(map(str, build.gpus)),
        "url": origin and (origin.url or origin.git),
        "sha256": origin and origin.sha256,
        "revision": origin and (origin.commit or origin.tag or origin.branch),
        "subdir": steps.subdir,
        "patches": [patch.file or patch.url for patch in steps.patches],
        "dependencies": {_label(link, build): _supplier(link) for link in build.links},
        "options": [argument.plain for argument in steps.arguments] if has_options else [],
        "environment": {name: text.plain for name, text in steps.env.items()},
        "sanity": [" or ".join(paths) for paths in steps.sanity_files + steps.sanity_dirs],
        "overridden": _overridden(build),
        "smoke": [test.name for test in steps.smoke],
        "skipped": dict(build.skipped),
        "recipe": build.package.file,
    }


def _overridden(build: "Build") -> list[str]:
    """What a tool gets in place of the rows above."""
    from stackgen.tools import backend
    from stackgen.tools.overrides import overrides

    topics: dict[tuple[str, str], list[str]] = {}
    for tool, each in overrides(build):
        instead = f"{each} = {each.value}" if each.value else str(each)
        topics.setdefault((backend(tool).title, instead), []).append(each.topic)
    return [f"{tool}'s {', '.join(own)}, by {instead}" for (tool, instead), own in topics.items()]


def _label(link: "ResolvedDependency", build: "Build") -> str:
    return f"{link.name} ({link.only})" if link.only and not build.collected else link.name


def _supplier(link: "ResolvedDependency") -> str:
    needed = "" if link.at_run_time else ", to build only"
    if link.build:
        return link.build.module + needed
    assert link.provided
    place = link.provided.module or link.provided.prefix or "each tool's collection"
    return f"{link.version or 'any version'} from {place}{needed}"
