"""`stackgen import`."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.options import format_option, print_results
from stackgen.cli.variables import variables_options
from stackgen.errors import Exit

if TYPE_CHECKING:
    from stackgen.importing import FileReport, ImportNote, ImportOutcome

_USERS_SHOWN = 5


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="PATH...")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The project to write, or to add to.",
)
@click.option(
    "--site",
    metavar="NAME|FILE",
    help="The site that gets the builds: by default the project's own, or a new default.yaml.",
)
@click.option(
    "--rebase",
    is_flag=True,
    help="Build with the site's toolchain and software, in place of those that the files pin.",
)
@click.option(
    "--robot",
    is_flag=True,
    help="Also import the dependencies that the site lacks, from the tool's own collection.",
)
@click.option(
    "--version",
    "versions",
    multiple=True,
    metavar="RANGE",
    help="Only easyconfigs of these versions: 1.3:, zlib@1.3, or newest.",
)
@click.option(
    "--toolchain",
    "toolchains",
    multiple=True,
    metavar="PATTERN",
    help="Only easyconfigs on this toolchain: system, foss/2025b, or a pattern such as '*/24.03'.",
)
@click.option(
    "--easystack",
    "easystacks",
    multiple=True,
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Only the easyconfigs that it lists, from PATH or else from EasyBuild's collection.",
)
@click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Leave out the folders and files of this name, such as __archive__.",
)
@variables_options
@click.option(
    "--names",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="More pairs of EasyBuild's and Spack's names, besides those in DIR/names.yaml.",
)
@click.option(
    "--force", is_flag=True, help="Replace imported recipes and their builds, unless edited."
)
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@format_option
@click.pass_context
def command(
    ctx: click.Context,
    paths: tuple[Path, ...],
    out: Path,
    site: str | None,
    rebase: bool,
    robot: bool,
    versions: tuple[str, ...],
    toolchains: tuple[str, ...],
    easystacks: tuple[Path, ...],
    exclude: tuple[str, ...],
    variables: dict[str, str],
    names: tuple[Path, ...],
    force: bool,
    dry_run: bool,
    output_format: str,
) -> None:
    """Turn easyconfigs and Spack packages into a project.

    Each PATH is an easyconfig, a package.py, or a tree of them. No file is ever run. For each, the
    report says what was left behind, and whether the other tool can build it too. A file that
    fails exits 1, after the others are written. So does a dependency that nothing supplies, with
    --rebase.

    A package that was imported before is merged with its edits. Where the two conflict, nothing of
    that package is written.

    A PATH may also be an easystack or a spack.yaml, whose entries join the site as `collection`
    entries. Folders beside an easystack are where the site's own easyconfigs are.
    """
    from stackgen.importing import ImportFilter, import_paths
    from stackgen.importing.lists import is_a_list

    if not (paths or easystacks):
        raise click.UsageError("give a PATH to import, or --easystack")
    site = site or (ctx.parent.params.get("site") if ctx.parent else None)
    if lists := [each for each in paths if is_a_list(each)]:
        if any(
            (rebase, versions, toolchains, easystacks, exclude, variables, names, force, dry_run)
        ):
            raise click.UsageError("an easystack or a spack.yaml takes only --out and --site")
        _import_lists(
            lists, [each for each in paths if each not in lists], out, site, output_format
        )
        return
    outcome = import_paths(
        paths,
        out,
        site=site,
        variables=variables,
        names=names,
        overwrite=force,
        rebase=rebase,
        robot=robot,
        exclude=exclude,
        selection=ImportFilter(versions, toolchains, easystacks),
        dry_run=dry_run,
    )
    reports = outcome.reports
    counts = Counter(report.status for report in reports)
    if output_format == "json":
        print_results(_as_json(each, outcome.missing.get(each.path, ())) for each in reports)
    else:
        for edit in outcome.edits:
            click.echo(edit.diff())
        for report in reports:
            _print(report)
        tally = ", ".join(f"{counts[each]} {each}" for each in ("complete", "partial", "failed"))
        click.echo(f"\n{tally}; {sum(report.portable for report in reports)} portable")
        if dry_run:
            click.echo(f"Nothing was written; {len(outcome.edits)} files would change.")
        elif counts["failed"] < len(reports) and not outcome.missing:
            where = f"--project {shlex.quote(str(out))}" + (
                f" --site {shlex.quote(site)}" if site else ""
            )
            step = f"deploy {where} --prefix DIR" if rebase else f"render {where} --out DIR"
            click.echo(f"The builds are in {outcome.site}. Next: stackgen {step}")
    for report in reports:
        if report.error:
            click.echo(report.error, err=True)
    if outcome.missing:
        click.echo(_missing_message(outcome, robot), err=True)
    ctx.exit(Exit.FAILED if counts["failed"] or outcome.missing else Exit.OK)


def _import_lists(
    files: Sequence[Path], folders: Sequence[Path], out: Path, site: str | None, output_format: str
) -> None:
    from stackgen.importing.lists import import_lists

    reports, written = import_lists(files, folders, out, site)
    if output_format == "json":
        print_results(
            asdict(each) | {"path": str(each.path), "status": "complete"} for each in reports
        )
        return
    for each in reports:
        click.echo(f"{each.path}: {len(each.entries)} entries, {len(each.added)} of them new")
        for note in each.notes:
            click.echo(f"    {note}")
    tool = reports[0].tool if len({each.tool for each in reports}) == 1 else "both"
    step = f"deploy --dry-run --tool {tool} --prefix DIR"
    click.echo(f"\nThe entries are in {written}. Next: stackgen {step}")


def _missing_message(outcome: "ImportOutcome", robot: bool) -> str:
    users: dict[str, set[str]] = {}
    for report in outcome.reports:
        for name in outcome.missing.get(report.path, ()):
            users.setdefault(name, set()).add(report.package)
    lines = [f"{outcome.site}: nothing supplies these dependencies:"]
    for name, packages in sorted(users.items()):
        more = f" and {len(packages) - _USERS_SHOWN} more" if len(packages) > _USERS_SHOWN else ""
        lines.append(f"    {name}, needed by {', '.join(sorted(packages)[:_USERS_SHOWN])}{more}")
    other = "write a recipe for it" if robot else "import again with --robot"
    lines.append(f"The recipes are written. Add each under the site's `provided`, or {other}.")
    return "\n".join(lines)


def _as_json(report: "FileReport", missing: Sequence[str]) -> dict[str, object]:
    error = report.error
    return {
        "path": str(report.path),
        "tool": report.tool,
        "package": report.package or None,
        "status": report.status,
        "lossless": report.lossless,
        "portable": report.portable,
        "left_behind": [asdict(note) for note in report.left_behind],
        "not_portable": [asdict(note) for note in report.obstacles],
        "gpu_builds_not_portable": [asdict(note) for note in report.gpu_obstacles],
        "missing": list(missing),
        "environment": dict(report.environment),
        "error": error and {"line": error.line, "reason": error.message, "remedy": error.remedy},
    }


def _print(report: "FileReport") -> None:
    def show(heading: str, notes: "tuple[ImportNote, ...]") -> None:
        for note in notes:
            place = f"line {note.line}: " if note.line else ""
            reason = note.reason if note.reason.isprintable() else ascii(note.reason)
            click.echo(f"    {place}{heading}: {reason}")

    from stackgen.tools import BACKENDS, backend

    if report.error:
        click.echo(f"{report.path}: failed")
        return
    own = backend(report.tool).title
    other = " or ".join(tool.title for tool in BACKENDS if tool.name != report.tool)
    lossless = f"{'lossless' if report.lossless else 'not lossless'} for {own}"
    portable = f"{'portable' if report.portable else 'not portable'} to {other}"
    click.echo(f"{report.path}: {report.status} as {report.package}; {lossless}, {portable}")
    show("left behind", report.left_behind)
    show(f"not for {other}", (*report.obstacles, *report.gpu_obstacles))
    for name, value in report.environment.items():
        click.echo(f"    used {name}" + (", which is not set" if value is None else f"={value!r}"))
