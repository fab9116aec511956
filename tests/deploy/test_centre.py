"""A whole centre: three partitions and two compilers, through a real Slurm."""

import json
import shutil

import pytest
import yaml

from stackgen.model.machine import why_not_runnable
from tests.deploy.cluster import module_init
from tests.helpers.tools import provided_here

pytestmark = pytest.mark.long

_SOURCE = {
    "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.16)
project(report C)
add_executable(report report.c)
install(TARGETS report)
""",
    "report.c": """\
#include <stdio.h>
int main(void) {
#ifdef __clang__
    printf("clang ");
#else
    printf("gcc ");
#endif
#if defined __AVX2__
    puts("x86_64_v3");
#elif defined __SSE4_2__
    puts("x86_64_v2");
#else
    puts("x86_64");
#endif
}
""",
}
TARGETS = {"login": "x86_64", "cpu": "x86_64_v2", "fast": "x86_64_v3"}
QUEUES = {"login": "build", "cpu": "build", "fast": "gpu"}


def write_centre(cluster):
    if reason := why_not_runnable("x86_64_v3"):
        pytest.skip(reason)
    recipe = {
        "languages": ["c"],
        "versions": {"1.0": {"sha256": cluster.source(_SOURCE, "report-1.0")}},
        "sanity": {"files": ["bin/report"]},
        "smoke": {"speak": {"run": "report", "expect": "x86_64"}},
    }
    cluster.project.recipe("report", yaml.safe_dump(recipe))
    if not shutil.which("clang", path="/usr/bin"):
        pytest.skip("clang is not installed in /usr/bin")
    gcc, clang = provided_here("gcc", "clang").values()
    # The jobs must find the file that the site extends, outside the project.
    partitions = {
        name: {"target": target, "slurm": {"partition": QUEUES[name]}}
        for name, target in TARGETS.items()
    }
    machine = yaml.safe_dump({"format": 1, "partitions": partitions}, sort_keys=False)
    (cluster.folder / "machine.yaml").write_text(machine)
    toolchains = {
        "gnu": {"compiler": f"gcc@{gcc['version']}"},
        "llvm": {"compiler": f"llvm@{clang['version']}", "provided": {"llvm": clang}},
    }
    cluster.site("report", extends="../../machine.yaml", toolchains=toolchains)


def reports(cluster, partition):
    """What the programs say after a login on that partition; with none, on this machine."""
    script = f"""
        . {module_init("lmod")}; . {cluster.prefix}/init.sh
        for each in gnu llvm; do module load report/1.0-$each 2>/dev/null && report; done; true
    """
    env = {"STACKGEN_PARTITION": partition} if partition else {}
    return cluster.node.run("carol", "bash", "-c", script, env=env).stdout.splitlines()


def check_centre(cluster, slurm):
    slurm.partition("gpu", "DOWN")
    rows = json.loads(cluster.run("deploy", "--slurm", "--format=json").stdout)["results"]
    assert [(row["partition"], row["toolchain"], row["status"]) for row in rows] == [
        (partition, toolchain, "submitted")
        for partition in TARGETS
        for toolchain in ("gnu", "llvm")
    ]
    assert {(name.partition("-")[0], queue) for name, queue in slurm.jobs("%P").items()} == {
        *QUEUES.items()
    }

    # The partition that is down holds no other back.
    slurm.wait("build")
    for partition in ("login", "cpu"):
        assert reports(cluster, partition) == [
            f"{cc} {TARGETS[partition]}" for cc in ("gcc", "clang")
        ]
    assert "not on fast" in cluster.run("status", "--check", code=1).stdout

    slurm.partition("gpu", "UP")
    slurm.wait()
    cluster.run("status", "--check")
    assert reports(cluster, "") == reports(cluster, "fast") == ["gcc x86_64_v3", "clang x86_64_v3"]
    history = json.loads(cluster.run("history", "--format=json").stdout)["results"]
    assert sorted(each["partitions"] for each in history) == [[name] for name in sorted(TARGETS)]


def test_with_easybuild(cluster, slurm):
    write_centre(cluster)
    check_centre(cluster, slurm)


def test_with_spack(cluster, slurm, real_spack):
    cluster.use_spack(real_spack)
    write_centre(cluster)
    check_centre(cluster, slurm)
