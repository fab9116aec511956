"""`stackgen init`: a project for this machine."""

import shlex
from pathlib import Path

import click

from stackgen.cli.new_site import create_site, new_site_file
from stackgen.cli.options import print_table, project_option, site_option

_SHOWN = ("gcc", "llvm", "cmake", "python", "mpi", "blas", "cuda", "hip", "opencl")


@click.command("init")
@click.argument(
    "folder", required=False, type=click.Path(file_okay=False, path_type=Path), metavar="[DIR]"
)
@project_option
@site_option
def command(folder: Path | None, project: Path | None, site: str | None) -> None:
    """Start a project, in DIR or the current folder, from what this machine has.

    It finds compilers, build tools, Python, MPI, common libraries, CUDA, ROCm, GPUs, modules and
    Slurm's kinds of node, and writes them to site/default.yaml, or to the site that --site names.
    It never overwrites a file.
    """
    from stackgen.deploy.init import site_text, survey_machine
    from stackgen.loading import Project

    root = folder or project or Path()
    remedy = "edit it, or start another site with --site NAME"
    file = new_site_file(root, site or "default", remedy)
    packages = Project(root)
    machine = survey_machine()
    text = site_text(machine, packages, list(packages.own))
    create_site(file, text, root / "recipes")

    found = {
        virtual: f"{key} {entry['version']}  {entry.get('module') or entry['prefix']}"
        for key, entry in machine.provided.items()
        for virtual in (key, *entry.get("provides", ()))
    }
    rows = {name: found.get(name, "").removeprefix(f"{name} ") for name in _SHOWN}
    rows |= {
        "fortran": machine.fortran,
        "in all": f"{len(machine.provided)} programs and libraries",
    }
    rows |= {"GPUs": ", ".join(machine.gpus), "modules": str(len(machine.modules) or "")}
    rows |= {"EasyBuild": "yes" if machine.has_easybuild else "", "Spack": machine.spack}
    rows["Slurm"] = ", ".join(machine.partitions)
    print_table([(key, value or "not found") for key, value in rows.items()])
    words = ["stackgen", "deploy", "--prefix", "DIR", "--dry-run"]
    words += ["--project", str(root)] if root != Path() else []
    words += ["--site", site] if site else []
    click.echo(f"\nWrote {file}. Choose its builds, then see the plan:\n\n    {shlex.join(words)}")
