"""The share of each public collection's GPU builds that the importer calls portable.

For EasyBuild that is each easyconfig which depends on CUDA or HIP. For Spack it is each package
with each platform that it has, in its default version.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from stackgen import load
from stackgen.importing import import_paths

_EASYCONFIG = re.compile(rb"\(\s*'(CUDA|CUDAcore|HIP)',")
_PACKAGE = re.compile(rb"CudaPackage|ROCmPackage")
_REASONS_SHOWN = 6


def _show(title: str, reasons: list[str]) -> None:
    portable = reasons.count("")
    print(f"{title}: {portable} of {len(reasons)} ({portable / max(len(reasons), 1):.0%})")
    for reason, count in Counter(filter(None, reasons)).most_common(_REASONS_SHOWN):
        print(f"    {count:>4} {reason[:110]}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu_imports", description=__doc__)
    parser.add_argument("--packages", type=Path, help="the packages of Spack's collection")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(sys.prefix, "easybuild/easyconfigs").glob("?/*/*.eb")
        chosen = sorted(each for each in files if _EASYCONFIG.search(each.read_bytes()))
        reports = import_paths(chosen, Path(scratch, "eb"), variables={"HOME": "/home"}).reports
        _show(
            "easyconfigs",
            ["" if x.portable else x.reasons[0].reason if x.reasons else "failed" for x in reports],
        )
        files = options.packages.glob("*/package.py") if options.packages else iter(())
        if chosen := sorted(each for each in files if _PACKAGE.search(each.read_bytes())):
            # Rebased, the judgement is of the package alone, whatever EasyBuild's collection has.
            out = Path(scratch, "spack")
            reports = import_paths(chosen, out, variables={"HOME": "/home"}, rebase=True).reports
            project, reasons = load(out), []
            for report in (each for each in reports if each.package):
                recipe = project[report.package].recipe
                for platform in recipe.gpus:
                    own = (
                        x.reason
                        for x in report.gpu_obstacles
                        if x.reason.startswith(f"+{platform}")
                    )
                    reasons.append(recipe.skipped.get("easybuild") or next(own, ""))
            _show("Spack's packages, for each platform", reasons)
    return 0


if __name__ == "__main__":
    sys.exit(main())
