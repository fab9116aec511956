"""`adopt` of a large tree, beside `eb --missing-modules` on the same easyconfigs.

This writes the old tree itself, since EasyBuild would need hours: each installation has its
easyconfig, a file and a module, and needs up to three others. An argument scales its size.
"""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.deploying import measure, stackgen
from benchmarks.render import AS_USER, BIN
from stackgen.support.files import write_tree

INSTALLATIONS, LIBRARIES, MOST_MEGABYTES = 3000, 200, 500
_EASYCONFIG = """\
easyblock = 'ConfigureMake'
name = '{name}'
version = '1.0'
homepage = 'https://example.org/{name}'
description = 'A library.'
toolchain = SYSTEM
source_urls = ['https://example.org/{name}']
sources = [SOURCE_TAR_GZ]
checksums = ['{checksum:064x}']
dependencies = {dependencies}
moduleclass = 'lib'
"""


def write_old_tree(top: Path, count: int) -> list[Path]:
    """Returns the easyconfigs, in the folder in which EasyBuild archives them."""
    rng, files = random.Random(1), {}
    for number in range(count):
        name, below = f"lib{number}", range(min(number, LIBRARIES))
        needs = [f"lib{each}" for each in rng.sample(below, min(3, len(below)))]
        fields = {"checksum": number, "dependencies": [(each, "1.0") for each in needs]}
        easyconfig = _EASYCONFIG.format(name=name, **fields)
        loads = "".join(f'depends_on("{each}/1.0")\n' for each in needs)
        root = f'local root = "{top}/software/{name}/1.0"\nconflict("{name}")\n'
        files |= {
            f"software/{name}/1.0/easybuild/{name}-1.0.eb": easyconfig,
            f"software/{name}/1.0/lib/{name}.so": "",
            f"modules/all/{name}/1.0.lua": f'{root}{loads}setenv("EBROOT{name.upper()}", root)\n',
            f"ebfiles_repo/{name}-1.0.eb": easyconfig,
        }
    write_tree(top, {path: text.encode() for path, text in files.items()})
    return sorted(top.glob("ebfiles_repo/*.eb"))


def main(scale: str = "1") -> int:
    count = round(INSTALLATIONS * float(scale))
    with tempfile.TemporaryDirectory() as name:
        old, project = Path(name, "old"), Path(name, "project")
        files = write_old_tree(old, count)
        write_tree(project, {"site/default.yaml": b"format: 1\nbuilds: []\n"})
        ours, megabytes = stackgen(project, "adopt", str(old), runs=1)
        status, _ = stackgen(project, "status", "--check", runs=1)
        eb = [*AS_USER, BIN / "eb", "--missing-modules", f"--robot={old}/ebfiles_repo", *files]
        theirs, _ = measure(*eb, runs=1, MODULEPATH=f"{old}/modules/all")
    is_met = ours <= theirs and megabytes < MOST_MEGABYTES
    print(
        "met   " if is_met else "MISSED",
        f"adopt of {count} installations: {ours:.1f} s and {megabytes:.0f} MB (target "
        f"{MOST_MEGABYTES}); eb --missing-modules: {theirs:.1f} s; status: {status:.1f} s",
    )
    return not is_met


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
