"""`stackgen sbom`: a software bill of materials."""

import json
from pathlib import Path

import click

from stackgen.cli.deployed import channel_option
from stackgen.cli.fetching import hiding_credentials
from stackgen.cli.inventory import chosen_items, tree_option
from stackgen.cli.options import names_argument, partition_option, project_option, site_option


@click.command("sbom")
@names_argument
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write it here, in place of printing it.",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["cyclonedx", "spdx"]),
    default="cyclonedx",
    help="CycloneDX 1.6 or SPDX 2.3, both as JSON.",
)
@tree_option
@channel_option
@partition_option
@project_option
@site_option
def command(
    names: tuple[str, ...],
    out: Path | None,
    output_format: str,
    prefix: Path | None,
    channel: str,
    partitions: tuple[str, ...],
    project: Path | None,
    site: str | None,
) -> None:
    """Write a bill of materials: every installation, its sources and what it was built with."""
    from stackgen.audit.cyclonedx import cyclonedx
    from stackgen.audit.spdx import spdx
    from stackgen.projects import load
    from stackgen.support.files import replace_file

    with hiding_credentials():
        loaded = load(project, site)
        items = chosen_items(loaded, names, prefix, partitions, channel)
    write = {"cyclonedx": cyclonedx, "spdx": spdx}[output_format]
    text = json.dumps(write(items, (prefix or loaded.root).absolute().name), indent=2) + "\n"
    if not out:
        click.echo(text, nl=False)
    elif out.exists() and not out.is_file():
        out.write_text(text)
    else:
        replace_file(out.resolve(), text)
        provided = sum(item.is_provided for item in items)
        click.echo(f"Wrote {out}: {len(items) - provided} built and {provided} provided.")
