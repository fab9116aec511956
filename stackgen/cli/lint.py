"""`stackgen lint`."""

from pathlib import Path

import click

from stackgen.cli.options import (
    changed_since_option,
    narrowed,
    partition_option,
    print_results,
    project_option,
    site_option,
)
from stackgen.cli.replay import replayed
from stackgen.cli.variables import variables_options
from stackgen.errors import worst


@click.command("lint")
@click.argument("names", nargs=-1, metavar="[NAME|PATH]...")
@click.option("--native", is_flag=True, help="Also ask the real EasyBuild and Spack.")
@click.option(
    "--tool",
    type=click.Choice(["easybuild", "spack", "both"]),
    default="both",
    help="Which tool --native asks.",
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@changed_since_option
@variables_options
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="How to print the results; github is text with annotations for GitHub Actions.",
)
@partition_option
@project_option
@site_option
@replayed
def command(
    names: tuple[str, ...],
    native: bool,
    tool: str,
    strict: bool,
    revision: str | None,
    variables: dict[str, str],
    output_format: str,
    partitions: tuple[str, ...],
    project: Path | None,
    site: str | None,
) -> None:
    """Check recipes and the site, offline.

    With --native, each tool runs its own checks and says which URL, checksum and options it would
    use for every build; a disagreement fails. A PATH is an easyconfig, a package.py or a tree of
    them, which is read but not run.
    """
    from stackgen.lint import LintFinding, lint
    from stackgen.model import TOOLS
    from stackgen.projects import load
    from stackgen.sources import printable

    loaded = load(project, site)
    paths = [Path(name) for name in names if loaded.is_foreign_path(name)]
    recipes = [name for name in names if not loaded.is_foreign_path(name)]
    if revision is not None and paths:
        raise click.UsageError("--changed-since goes with recipes, not with a PATH")
    recipes = list(narrowed(loaded, tuple(recipes), revision, output_format == "json"))
    findings: list[LintFinding] = []
    if recipes or not paths:
        tools = [each for each in TOOLS if native and tool in (each, "both")]
        findings += lint(loaded, recipes, tools, partitions)
    if paths:
        from stackgen.importing import lint_paths

        failures, warnings = lint_paths(paths, variables)
        findings += [LintFinding("failure", problem) for problem in failures]
        findings += [LintFinding("warning", problem) for problem in warnings]
    if output_format == "json":
        print_results(finding.as_json() for finding in findings)
    else:
        for finding in findings:
            if output_format == "github":
                click.echo(finding.annotation(strict))
            click.echo("\n".join(map(printable, str(finding).split("\n"))))
        levels = [finding.level for finding in findings]
        counts = ", ".join(f"{level}: {levels.count(level)}" for level in dict.fromkeys(levels))
        click.echo(f"Found {counts}." if counts else "No problems found.")
    raise SystemExit(worst(finding.exit_code(strict) for finding in findings))
