"""The whole language, really built by both tools, with the OS's compilers, MPI, BLAS and Python."""

import subprocess
from pathlib import Path

import pytest

from tests.helpers.tools import provided_here
from tests.systems.software import USE, Software, check_files, expected_use

ON_TWO_RANKS = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"]


def check_ranks(prefix):
    command = [*ON_TWO_RANKS, "-n", "2", prefix / "bin" / "ring"]
    assert subprocess.check_output(command, text=True, timeout=120) == "ranks 2 6\nranks 2 6\n"


@pytest.mark.long
@pytest.mark.parametrize("toolchain", ["system", "GCCcore"])
def test_easybuild(tmp_path, real_easybuild, toolchain):
    software = Software(tmp_path)
    if toolchain == "GCCcore":
        # The OS's own compiler, under the module that EasyBuild takes for this toolchain.
        version = provided_here("gcc")["gcc"]["version"]
        toolchain = f"GCCcore/{version}"
        module = real_easybuild.prefix / "modules" / "all" / toolchain
        module.parent.mkdir(parents=True)
        module.write_text(
            f"#%Module\nsetenv EBROOTGCCCORE /usr\nsetenv EBVERSIONGCCCORE {version}\n"
        )
    software.render(toolchain=toolchain)
    folder = software.out / "easybuild"
    real_easybuild("--easystack", folder / "easystack.yaml", "--robot", folder)

    def prefix_of(name):
        [prefix] = (real_easybuild.prefix / "software" / name).iterdir()
        return prefix

    check_files(prefix_of)
    used = real_easybuild.with_module("wave top suite tool bundle", USE)
    assert used.splitlines() == expected_use(prefix_of)
    check_ranks(prefix_of("ring"))


def test_spack(tmp_path, real_spack):
    software = Software(tmp_path)
    software.render(real_spack.series)
    environment = ("-e", software.out / "spack")
    real_spack(*environment, "install")
    found = real_spack(*environment, "find", "--format", "{name}={prefix}")
    prefixes = dict(line.split("=", 1) for line in found.splitlines() if "=/" in line)

    def prefix_of(name):
        return Path(prefixes[name])

    check_files(prefix_of)
    loading = real_spack(
        *environment, "load", "--sh", "wave", "mid", "top", "suite", "tool", "bundle"
    )
    used = subprocess.check_output(["bash", "-ec", loading + USE], text=True)
    assert used.splitlines() == expected_use(prefix_of)
    check_ranks(prefix_of("ring"))
