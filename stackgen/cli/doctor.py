"""`stackgen doctor`: what works on this machine."""

from dataclasses import asdict
from pathlib import Path

import click

from stackgen.cli.options import (
    format_option,
    print_results,
    print_table,
    project_option,
    site_option,
)
from stackgen.errors import Exit


@click.command("doctor")
@format_option
@project_option
@site_option
@click.pass_context
def command(ctx: click.Context, output_format: str, project: Path | None, site: str | None) -> None:
    """Say what works on this machine, and how to fix what does not.

    It tries each container runtime, and looks for the site's image, both tools, a module command,
    GPUs and Slurm. Exits 3 only where `stackgen build` could not run at all.
    """
    from stackgen.doctor import examine
    from stackgen.projects import load

    loaded = load(project, site)
    findings = examine(loaded.site, loaded.root)
    if output_format == "json":
        print_results(map(asdict, findings))
    else:
        rows: list[tuple[str, ...]] = []
        for each in findings:
            rows.append((each.status, each.name, each.detail))
            rows += [("", "", f"-> {each.remedy}")] if each.remedy else []
        print_table(rows)
    ctx.exit(Exit.COULD_NOT_CHECK if any(each.blocks for each in findings) else Exit.OK)
