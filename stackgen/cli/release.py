"""`stackgen release`."""

import shlex
from dataclasses import asdict
from pathlib import Path

import click

from stackgen.cli.new_site import create_site, new_site_file
from stackgen.cli.options import format_option, print_results, print_table, project_option


@click.command("release")
@click.argument("new")
@click.option("--from", "old", required=True, metavar="NAME|FILE", help="The site to start from.")
@click.option(
    "--toolchain",
    "toolchains",
    multiple=True,
    metavar="[NAME=]TOOLCHAIN",
    help="The new EasyBuild toolchain, as in gnu=foss/2026.1. May be repeated.",
)
@click.option(
    "--compiler",
    "compilers",
    multiple=True,
    metavar="[NAME=]COMPILER",
    help="The new compiler, as in gnu=gcc@15.2.0, where it is not the toolchain's.",
)
@click.option("--dry-run", is_flag=True, help="Say what would move, and write nothing.")
@format_option
@project_option
def command(
    new: str,
    old: str,
    toolchains: tuple[str, ...],
    compilers: tuple[str, ...],
    dry_run: bool,
    output_format: str,
    project: Path | None,
) -> None:
    """Start next year's site from this year's.

    It writes site/NEW.yaml with new toolchains and the newest version of each build that fits
    them, and lists what could not move, with the reason. Each toolchain moves to the generation
    that NEW names, such as 2025b, or else to the newest that stackgen knows.
    """
    from stackgen.projects import load
    from stackgen.upkeep.release import plan_release

    file = new_site_file(project or Path(), new, "choose another name")
    release = plan_release(load(project, old), file, toolchains, compilers)
    if not dry_run:
        create_site(file, release.text)
    for note in release.notes:
        click.echo(f"note: {note}", err=True)
    if output_format == "json":
        print_results(map(asdict, release.moves))
        return
    rows: list[tuple[str, str]] = []
    for move in release.moves:
        named = "" if move.kind == "build" else f"{move.kind} {move.name}".strip() + ": "
        change = move.old if move.new in (None, move.old) else f"{move.old} -> {move.new}"
        rows.append((move.status, named + change))
        if move.reason:
            rows.append(("", f"    {move.reason}"))
    print_table(rows)
    stuck = sum(move.status == "stuck" for move in release.moves)
    summary = f"{stuck} could not move" if stuck else "everything has its place"
    if dry_run:
        click.echo(f"\nWould write {file}; {summary}.")
    else:
        words = [
            "stackgen",
            "lint",
            "--site",
            new,
            *(["--project", str(project)] if project else []),
        ]
        click.echo(f"\nWrote {file}; {summary}. Read it, then:\n\n    {shlex.join(words)}")
