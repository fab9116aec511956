"""`stackgen init`: a project for this machine."""

import re
import shlex
from pathlib import Path

import click

from stackgen.cli.options import print_table, project_option, site_option
from stackgen.errors import InputError


@click.command("init")
@click.argument(
    "folder", required=False, type=click.Path(file_okay=False, path_type=Path), metavar="[DIR]"
)
@project_option
@site_option
def command(folder: Path | None, project: Path | None, site: str | None) -> None:
    """Start a project, in DIR or the current folder, from what this machine has.

    It finds compilers, CMake, CUDA, ROCm, OpenCL, GPUs, modules and Slurm partitions, and writes
    them to site/default.yaml, or to the site that --site names. It never overwrites a file.
    """
    from stackgen.deploy.init import site_text, survey_machine
    from stackgen.loading import Project

    root, name = folder or project or Path(), site or "default"
    if not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(f'"{name}" cannot name a site: use letters, digits, - and _')
    packages = Project(root)
    if taken := packages.site_files.get(name):
        raise InputError(f"{taken} exists; edit it, or start another site with --site NAME")
    machine = survey_machine()
    text = site_text(machine, packages, list(packages.own or packages))
    file = root / "site" / f"{name}.yaml"
    for part in ("site", "recipes"):
        (root / part).mkdir(parents=True, exist_ok=True)
    with file.open("x", encoding="utf-8") as stream:
        stream.write(text)

    found = {
        key: f"{entry['version']}  {entry.get('module') or entry['prefix']}"
        for key, entry in machine.provided.items()
    }
    rows = dict.fromkeys(("gcc", "cmake", "cuda", "hip", "opencl"), "") | found
    rows |= {"GPUs": ", ".join(machine.gpus), "modules": str(len(machine.modules) or "")}
    rows |= {"EasyBuild": "yes" * machine.has_easybuild, "Spack": machine.spack}
    rows["Slurm"] = ", ".join(machine.partitions)
    print_table([(key, value or "not found") for key, value in rows.items()])
    words = ["stackgen", "deploy", "--prefix", "DIR", "--dry-run"]
    words += ["--project", str(root)] if root != Path() else []
    words += ["--site", name] if site else []
    click.echo(f"\nWrote {file}. Choose its builds, then see the plan:\n\n    {shlex.join(words)}")
