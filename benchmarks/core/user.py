"""A user's own program, built after `module load`, that solves with PETSc and writes netCDF."""

import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchmarks.core.project import Bench
from stackgen.runtimes import shell
from stackgen.runtimes.environment import host_environment

_SOURCE = shlex.quote(str(Path(__file__).with_name("program")))
_SOLUTION = "temperature = 1, 2, 3, 4, 5, 6, 7, 8 ;"
# The machine may have these too, and the program must not get them from there.
_OF_THE_STACK = re.compile(
    r"^\s*(lib(?:mpi|hwloc|z|sz|hdf5|netcdf|petsc|openblas|blas|lapack)\.so\S*) => (\S+)", re.M
)


def build_and_run(bench: Bench, tool: str, modules: Mapping[str, str]) -> bool:
    """`modules` has those that were deployed, by package. Without PETSc, nothing is solved."""
    has_petsc = "petsc" in modules
    work = "solves with PETSc and writes netCDF" if has_petsc else "writes netCDF"
    load = [f"module load {name} || exit" for name in _to_load(bench, modules)]
    verdicts = []
    for way, command in _build_commands(has_petsc).items():
        run = f"{command} && mpirun -n 2 ./heat && ncdump heat.nc && ldd heat"
        fault = _fault(
            bench,
            [f"STACKGEN_TOOL={tool}; . {bench.tree}/init.sh", *load, run],
            "openmpi" in modules,
        )
        print(fault, end="", file=sys.stderr)
        print(
            "MISSED" if fault else "met   ",
            f"a program built with {way} on {tool}'s modules {work} on two ranks",
        )
        verdicts.append(not fault)
    return all(verdicts)


def _build_commands(has_petsc: bool) -> dict[str, str]:
    define, packages = ("-DWITH_PETSC", "netcdf PETSc") if has_petsc else ("", "netcdf")
    flags = f"{define} $(pkg-config --cflags --libs {packages})"
    return {
        "mpicc and pkg-config": f"mpicc -o heat {_SOURCE}/heat.c {flags}",
        "CMake": f"cmake -S {_SOURCE} -B . -DWITH_PETSC={has_petsc} && cmake --build .",
    }


def _to_load(bench: Bench, modules: Mapping[str, str]) -> Iterator[str]:
    if bench.hierarchy:
        yield bench.compiler
        yield from () if "openmpi" in modules else ["openmpi"]
    for package in ("openmpi", "netcdf-c", "petsc"):
        if module := modules.get(package):
            yield module.partition("/")[0] if bench.hierarchy else module


def _fault(bench: Bench, lines: list[str], has_own_mpi: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        argv, env = shell.script(*lines), host_environment()
        done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode or _SOLUTION not in done.stdout:
        return done.stdout + done.stderr or "it printed nothing\n"
    found = _OF_THE_STACK.findall(done.stdout)
    found = [
        each for each in found if has_own_mpi or not each[0].startswith(("libmpi", "libhwloc"))
    ]
    return "".join(
        f"{name} is {path}\n" for name, path in found if not Path(path).is_relative_to(bench.tree)
    )
