"""`stackgen init`: a project for this machine."""

import re
import shlex
from contextlib import ExitStack
from pathlib import Path

import click

from stackgen.cli.options import print_table, project_option, site_option
from stackgen.errors import InputError
from stackgen.support.files import flush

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

    root, name = folder or project or Path(), site or "default"
    if not re.fullmatch(r"\w[\w-]*", name):
        raise InputError(f'"{name}" cannot name a site: use letters, digits, - and _')
    packages = Project(root)
    if taken := packages.site_files.get(name):
        raise InputError(f"{taken} exists; edit it, or start another site with --site NAME")
    machine = survey_machine()
    text = site_text(machine, packages, list(packages.own or packages))
    file = root / "site" / f"{name}.yaml"
    _create(file, text, [root, root / "site", root / "recipes"])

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
    words += ["--site", name] if site else []
    click.echo(f"\nWrote {file}. Choose its builds, then see the plan:\n\n    {shlex.join(words)}")


def _create(file: Path, text: str, folders: list[Path]) -> None:
    """Make the folders and a new file. If that fails, as on a full disk, nothing stays."""
    with ExitStack() as undo:
        for folder in (*reversed(folders[0].parents), *folders):
            if not folder.is_dir():
                folder.mkdir()
                undo.callback(folder.rmdir)
        with file.open("x", encoding="utf-8") as stream:
            undo.callback(file.unlink)
            stream.write(text)
        flush(file)
        undo.pop_all()
