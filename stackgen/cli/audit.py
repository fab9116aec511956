"""`stackgen audit`: which modules security advisories apply to, and how to mend them."""

import json
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stackgen.cli.deployed import channel_option
from stackgen.cli.fetching import hiding_credentials
from stackgen.cli.inventory import chosen_items, tree_option
from stackgen.cli.options import names_argument, partition_option, project_option, site_option
from stackgen.errors import InputError, worst

if TYPE_CHECKING:
    from stackgen.audit.fixing import Fix


@click.command("audit")
@names_argument
@click.option(
    "--advisories",
    "dumps",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    help="OSV records, in a zip file or a folder; may be repeated. Without it, OSV's service.",
)
@click.option(
    "--service",
    metavar="URL",
    help="A server of your own that has OSV's interface. It is told of private software too.",
)
@click.option("--strict", is_flag=True, help="Fail where a status is unknown.")
@click.option("--fix", is_flag=True, help="Bump each affected recipe to its lowest fixed release.")
@click.option("--dry-run", is_flag=True, help="With --fix, show the change and write nothing.")
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["text", "json", "junit"]),
    default="text",
    help="How to print the results.",
)
@click.option(
    "--junit",
    "junit_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write the results to FILE as JUnit XML.",
)
@tree_option
@channel_option
@partition_option
@project_option
@site_option
def command(
    names: tuple[str, ...],
    dumps: tuple[Path, ...],
    service: str | None,
    strict: bool,
    fix: bool,
    dry_run: bool,
    output_format: str,
    junit_file: Path | None,
    prefix: Path | None,
    channel: str,
    partitions: tuple[str, ...],
    project: Path | None,
    site: str | None,
) -> None:
    """Match installations against security advisories.

    Exits 1 where one is affected, and 3 where the records to match are missing or old. With
    --fix, it exits 0 once the recipes need nothing more; a tree changes only when you deploy.
    """
    from stackgen import audit
    from stackgen.audit import report
    from stackgen.audit.findings import exit_code, with_dependents_among
    from stackgen.audit.fixing import fix_all
    from stackgen.audit.service import SERVICE
    from stackgen.projects import load
    from stackgen.sources import Downloader
    from stackgen.support.files import replace_file

    if dumps and service:
        raise InputError("give --advisories or --service, not both")
    with hiding_credentials():
        loaded = load(project, site)
        items = chosen_items(loaded, names, prefix, partitions, channel)
        own = loaded.site.audit
        findings, records = audit.audit(items, dumps, own.waivers, service or SERVICE, own.public)
        if names and (prefix or loaded.site.builds):
            try:
                whole = chosen_items(loaded, (), prefix, partitions, channel)
            except InputError:
                remedy = "`stackgen lint` says why"
                message = "the other builds do not resolve, so dependents may be missing"
                click.echo(f"warning: {message}; {remedy}", err=True)
            else:
                findings = with_dependents_among(findings, whole)
    fixes = []
    if fix:
        with Downloader() as net:
            fixes = fix_all(findings, records, partial(load, project, site), net, write=not dry_run)
    given = {"--prefix": prefix, "--project": project, "--site": site}
    where = [word for flag, value in given.items() if value for word in (flag, str(value))]
    commands = _next_commands(fixes, channel or "testing", where, bool(prefix))
    if output_format == "json":
        document = {"results": [each.to_json() for each in findings], "records": records.to_json()}
        more = {"fixes": [each.to_json() for each in fixes], "commands": commands} if fix else {}
        click.echo(json.dumps(document | more, indent=2))
    elif output_format == "junit":
        click.echo(report.junit(findings, strict), nl=False)
    else:
        for status in ("unknown", "waived", "affected"):
            for finding in findings:
                if finding.status == status:
                    click.echo(report.describe(finding))
        click.echo(report.summary(findings, records))
        _print_fixes(fixes, commands, dry_run)
    if junit_file:
        replace_file(junit_file, report.junit(findings, strict))
    if not records.is_live and (records.total.age_in_days or 0) > report.STALE_AFTER_DAYS:
        click.echo("warning: these records are old; download the dump again", err=True)
    if unknown := sum(each.status == "unknown" for each in findings):
        remedy = "`identity:` says what a package is, and a waiver accepts what stays unknown"
        click.echo(f"warning: {unknown} could not be decided; {remedy}", err=True)
    code = exit_code(findings, records, strict, is_fixed=fix and not dry_run)
    raise SystemExit(worst([code, *(each.exit_code for each in fixes)]))


def _next_commands(
    fixes: "Sequence[Fix]", channel: str, where: list[str], is_deployed: bool
) -> list[str]:
    if not (moved := [each for each in fixes if each.new]):
        return []
    old = sorted({module for each in moved for module in each.superseded}) if is_deployed else []
    steps = [
        ["deploy", "--channel", channel],
        *([["remove", *old, "--channel", channel]] if old else []),
        ["promote", channel],
    ]
    return [shlex.join(["stackgen", *step, *where]) for step in steps]


def _print_fixes(fixes: "Sequence[Fix]", commands: list[str], dry_run: bool) -> None:
    from stackgen.sources import printable, redact

    for fix in fixes:
        click.echo()
        for edit in fix.edits:
            click.echo(redact(edit.diff()))
        verb = "would move" if dry_run else "moves"
        outcome = f"{verb} to {fix.new}" if fix.new else "was not moved"
        lines = [f"{fix.package} {fix.old} {outcome}"]
        if fix.new and fix.rebuilds:
            lines.append(f"to be rebuilt: {', '.join(fix.rebuilds)}")
        lines += [line for note in fix.notes for line in note.splitlines()]
        click.echo("\n    ".join(map(printable, lines)))
    if commands and not dry_run:
        click.echo("\nNo tree was changed. To build, test and publish the fix:\n")
        for line in commands:
            click.echo(f"    {line}")
