"""Deploy the shipped core stack on this machine, and run every smoke test.

The mirror holds the archives by checksum, as `stackgen mirror` lays them out. Where an entry in
benchmarks/core/packages names Debian's repack, that takes the place of upstream's archive. A second
run in the same folder builds only what is missing or has changed.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.core.against_eb import compare
from benchmarks.core.deployment import deploy
from benchmarks.core.entries import chain_of, read_entries
from benchmarks.core.project import Bench
from stackgen.model import TOOLS


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.core", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="a folder for the tree; use one for each kind of site")
    add("names", nargs="*", metavar="NAME", help="only these, with what they need")
    add("--mirror", type=Path, required=True, help="the folder with the archives")
    add("--tool", choices=TOOLS, help="only this tool")
    add("--unoptimised", action="store_true", help="compile with -O0 -g0, and through ccache")
    add("--chain", action="store_true", help="only zlib to netCDF-C, on the machine's MPI")
    add("--compiler", choices=("gcc", "llvm"), default="gcc")
    add("--own-toolchain", action="store_true", help="build a stand-in for GCCcore, and use that")
    add("--hierarchy", action="store_true", help="publish a hierarchy of Lua modules")
    add("--jobs", type=int, default=1, help="builds at a time")
    add("--against-eb", action="store_true", help="time a deploy from nothing beside bare eb")
    add("--dry-run", action="store_true", help="show what would be built, and stop")
    add("--write-project", type=Path, metavar="DIR", help="write the project there, and stop")
    return parser


def main() -> int:
    options = _parser().parse_intermixed_args()
    bench = Bench(
        options.folder.absolute(),
        options.mirror.absolute(),
        chain_of(read_entries()) if options.chain else read_entries(),
        options.unoptimised,
        options.compiler,
        options.hierarchy,
        options.own_toolchain,
        ccache=not options.against_eb,
    )
    tools = ["easybuild"] if options.against_eb else [options.tool] if options.tool else TOOLS
    if options.write_project:
        bench.write_project(options.write_project, tools[0])
        return 0
    verdicts = []
    with tempfile.TemporaryDirectory() as name:
        for tool in tools:
            bench.write_project(project := Path(name), tool)
            if options.dry_run:
                plan = ["deploy", "--dry-run", f"--tool={tool}", *options.names]
                done = bench.stackgen(project, *plan)
                print(done.stdout, end="")
                verdicts.append(not done.returncode)
            elif options.against_eb:
                verdicts.append(compare(bench, project, options.names))
            else:
                arguments = [f"--jobs={options.jobs}", *options.names]
                verdicts.append(deploy(bench, project, tool, arguments))
    if bench.unoptimised:
        kept = ", ".join(name for name, entry in bench.entries.items() if entry.optimised)
        print(f"Compiled with -O0 -g0{kept and f', but for {kept}'}. Real builds take longer.")
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main())
