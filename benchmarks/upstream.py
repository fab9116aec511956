"""The upstream-style files of a deployed project, judged by each public collection's own checks.

    python -m benchmarks.upstream PROJECT TREE SPACK_PACKAGES NAME...

`benchmarks.pool` leaves such projects and trees. SPACK_PACKAGES is a checkout of that collection,
whose ruff settings are used. Spack is that of SPACK_ROOT.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.render import AS_USER, BIN, ENV
from tests.importing import measuring

# The collection's settings add to these defaults of ruff. Its own files fail the newer ones.
_LINT, _RULES = "[tool.ruff.lint]\n", 'select = ["E4", "E7", "E9", "F"]\n'


def passes(*command: object, cwd: Path | None = None) -> bool:
    words = list(map(str, command))
    done = subprocess.run(words, cwd=cwd, env=ENV, capture_output=True, text=True)
    if done.returncode:
        print(done.stdout[-6000:], done.stderr[-2000:], file=sys.stderr)
    return not done.returncode


def audit_passes(packages: Path, work: Path) -> bool:
    repository = work / "spack_repo" / measuring.NAMESPACE
    shutil.copytree(packages, repository / "packages")
    (repository / "repo.yaml").write_text(f"repo: {{namespace: {repository.name}, api: v2.0}}\n")
    names = [each.name.lstrip("_").replace("_", "-") for each in packages.iterdir()]
    complaints = measuring.audit(Path(os.environ["SPACK_ROOT"]), repository, names, work / "audit")
    print(*complaints, sep="\n", end="", file=sys.stderr)
    return not complaints


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("project", "tree", "spack_packages"):
        parser.add_argument(name, type=Path)
    parser.add_argument("names", nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        out = Path(name)
        places = ["--project", options.project, "--prefix", options.tree, "--out", out]
        if not passes(BIN / "stackgen", "render", "--style=upstream", *places, *options.names):
            return 1
        easyconfigs = sorted(out.glob("easybuild/*/*/*.eb"))
        packages = out / "spack/repos/spack_repo/builtin/packages"
        settings = (options.spack_packages / "pyproject.toml").read_text()
        (out / "spack/pyproject.toml").write_text(settings.replace(_LINT, _LINT + _RULES))
        count = len(list(packages.iterdir()))
        checks = {
            f"eb --check-contrib on {len(easyconfigs)} easyconfigs": passes(
                *AS_USER, BIN / "eb", "--check-contrib", *easyconfigs
            ),
            f"spack audit on {count} packages": audit_passes(packages, out),
            "ruff check on them": passes(BIN / "ruff", "check", cwd=out / "spack"),
            "ruff format on them": passes(BIN / "ruff", "format", "--diff", cwd=out / "spack"),
        }
    for line, met in checks.items():
        print("met   " if met else "MISSED", line)
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main())
