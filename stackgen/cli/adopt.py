"""`stackgen adopt`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stackgen.cli.deployed import chosen_prefix, message_option, prefix_option, print_columns
from stackgen.cli.options import (
    format_option,
    partition_option,
    print_results,
    project_option,
    site_option,
)
from stackgen.errors import Exit, InputError

if TYPE_CHECKING:
    from stackgen.deploy.adoption import AdoptionSurvey


@click.command("adopt")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@prefix_option
@click.option(
    "--modules",
    multiple=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Where EasyBuild's modules are, if not in DIR/modules.",
)
@partition_option
@message_option
@click.option("--dry-run", is_flag=True, help="Show what would be taken in, and stop.")
@format_option
@project_option
@site_option
def command(
    *,
    folder: Path,
    prefix: Path | None,
    modules: tuple[Path, ...],
    partitions: tuple[str, ...],
    message: str,
    dry_run: bool,
    output_format: str,
    project: Path | None,
    site: str | None,
) -> None:
    """Take in what an EasyBuild or Spack tree has installed.

    The installations stay where they are, and nothing is built or written there. They join the
    site and the tree. Run it again for what has been added since. Whatever cannot be taken in is
    named, and exits 1 after the rest is done.
    """
    from stackgen.deploy import Tree
    from stackgen.deploy.adoption import publish_adopted, site_entries, survey
    from stackgen.editing import write_edits
    from stackgen.importing.site_file import SiteFile
    from stackgen.paths import shipped
    from stackgen.projects import load
    from stackgen.support.locks import locked

    loaded, folder = load(project, site, solves=False), Path(os.path.abspath(folder))
    if loaded.root == shipped() or not loaded.site_file:
        raise InputError("adopt adds to a site of your own; `stackgen init` starts one")
    tree = Tree.at(chosen_prefix(prefix or loaded.site.deploy.prefix, project, site))
    if tree.root.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder} is never written to; choose a prefix outside it")
    loaded.partitions(partitions)
    with locked(loaded.root / "recipes"):
        found = survey(
            loaded, tree, folder, [Path(os.path.abspath(each)) for each in modules], partitions
        )
        if found.new and not dry_run:
            file = SiteFile(loaded.root, str(loaded.site_file.absolute()))
            write_edits(file.edits({}, {}, site_entries(found.new, loaded.site, partitions), ()))
    errors = {}
    if found.taken and not dry_run:
        errors = publish_adopted(load(project, site, solves=False), tree, found.taken, message)
    rows = _rows(found, errors)
    for note in found.notes:
        click.echo(f"note: {note}", err=True)
    if output_format == "json":
        print_results(rows)
    else:
        words = {"adopted": "new"} if dry_run else {}
        shown = (each for each in rows if each["status"] != "known")
        print_columns(
            [
                (
                    words.get(x["status"], x["status"]),
                    x["tool"] or "",
                    x["module"] or x["prefix"],
                    x["reason"],
                )
                for x in shown
            ]
        )
        counts = [
            sum(x["status"] == each for x in rows) for each in ("adopted", "known", "refused")
        ]
        verb = "would be" if dry_run else "newly"
        click.echo(f"\n{counts[0]} {verb} adopted, {counts[1]} adopted before, {counts[2]} refused")
        if not dry_run and found.taken:
            click.echo(f"\nUsers get the modules with:\n\n    . {tree.root}/init.sh")
    raise SystemExit(Exit.FAILED if found.refused or errors else Exit.OK)


def _rows(found: "AdoptionSurvey", errors: dict[str, str]) -> list[dict[str, Any]]:
    from stackgen.model import package_key

    known = {each.prefix for each in found.known}
    rows: list[dict[str, Any]] = [
        {
            "status": "refused"
            if each.prefix in errors
            else "known"
            if each.prefix in known
            else "adopted",
            "package": package_key(each.name),
            "version": each.version,
            "tool": each.tool,
            "module": each.module,
            "prefix": each.prefix,
            "reason": errors.get(each.prefix, ""),
        }
        for each in found.taken
    ]
    unknown = dict.fromkeys(("package", "version", "tool", "module"))
    rows += (
        {"status": "refused", **unknown, "prefix": str(each.path), "reason": each.reason}
        for each in found.refused
    )
    return rows
