import resource
import shlex
import subprocess
import sys

import pytest
from archspec.cpu import TARGETS

from stackgen import load
from stackgen.deploy.init import Machine, site_text
from stackgen.deploy.init.machine import amd_gpus
from stackgen.deploy.init.nodes import read_nodes
from stackgen.deploy.init.software import find_software
from stackgen.loading import parse_site
from stackgen.model.machine import host_target, why_not_runnable
from tests.deploy.cluster import MODULE_TOOLS, module_init
from tests.helpers.projects import Workspace, run
from tests.helpers.tools import PATH, provided_here


@pytest.fixture
def machine(workspace, monkeypatch):
    """This machine's own programs, behind a folder for those that a test adds."""
    monkeypatch.setenv("PATH", f"{workspace.root}/bin:/usr/bin:/bin")
    for name in ("CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "HIP_PATH", "MODULEPATH", "MODULESHOME"):
        monkeypatch.delenv(name, raising=False)
    program(workspace, "bin/sinfo", "exit 1")
    return workspace


def program(machine, path, text):
    machine.write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)


def start(tmp_path):
    root = tmp_path / "new projéct"
    result = run("init", root)
    assert result.exit_code == 0, result.output
    assert run("lint", "--project", root).exit_code == 0
    return load(root).site, result.stdout


def test_the_site_passes_lint_and_the_next_command_works(machine, tmp_path, monkeypatch):
    site, printed = start(tmp_path)
    for name, entry in provided_here("gcc", "cmake").items():
        assert [(str(each.version), each.prefix) for each in site.provided[name]] == [
            (entry["version"], "/usr")
        ]
    assert site.builds == ()
    file = tmp_path / "new projéct/site/default.yaml"
    file.write_text(file.read_text().replace("\nbuilds:\n", "\nbuilds:\n  - kokkos\n"))
    monkeypatch.chdir(tmp_path)
    plan = run(*shlex.split(printed.splitlines()[-1])[1:])
    assert (plan.exit_code, "new  easybuild  Kokkos/" in plan.stdout) == (0, True)


def test_a_site_is_never_overwritten(machine):
    site = machine.write("site/default.yaml", "mine")
    result = run("init", machine.root)
    assert (result.exit_code, site.read_text()) == (2, "mine")
    assert run("init", machine.root, "--site", "other").exit_code == 0
    assert (machine.root / "site/other.yaml").exists()


def test_toolkits_and_gpus(machine, tmp_path, monkeypatch):
    cuda, rocm = machine.root / "cuda-12.4", machine.root / "rocm-6.4.3"
    program(machine, cuda / "bin/nvcc", "echo 'Cuda compilation tools, release 12.4, V12.4.131'")
    program(machine, "bin/nvcc", f'exec "{cuda}/bin/nvcc"')
    program(machine, "bin/nvidia-smi", "echo 9.0; echo 9.0")
    program(machine, rocm / "bin/hipconfig", "echo 6.4.43484-123eb5128")
    machine.write(rocm / ".info/version", "6.4.3-128\n")
    for file in (cuda / "include/cuda_runtime.h", rocm / "include/hip/hip_runtime.h"):
        machine.write(file, "")
    machine.write(rocm / "share/rocm/cmake/ROCMConfig.cmake", "")
    (machine.root / "bin/hipconfig").symlink_to(rocm / "bin/hipconfig")
    monkeypatch.setenv("CUDA_HOME", str(cuda))
    own = Workspace(tmp_path / "new projéct")
    own.recipe("prims", "variants: {cuda: }\ndependencies: [{spec: cuda, when: +cuda}]")
    own.recipe("waves", "dependencies: [hip@6]")

    site, _ = start(tmp_path)
    found = {name: (str(each.version), each.prefix) for name, [each] in site.provided.items()}
    assert (found["cuda"], found["hip"]) == (("12.4.131", str(cuda)), ("6.4.3", str(rocm)))
    assert [each.name for each in site.gpus] == ["sm_90"]
    assert [str(each.spec) for each in site.builds] == ["prims@1.0 +cuda", "waves@1.0"]


@pytest.mark.long
@pytest.mark.parametrize("tool", MODULE_TOOLS)
def test_existing_modules(tmp_path, monkeypatch, request, tool):
    home = module_init(tool).parent.parent
    machine = request.getfixturevalue("machine")
    for version in ("6.0.3", "6.4.3"):
        machine.write(tmp_path / f"modules/rocm/{version}", "#%Module\nsetenv ROCM_PATH /r\n")
    machine.write(tmp_path / "modules/GCC/14.3.0", "#%Module\n")
    monkeypatch.setenv("MODULESHOME", str(home))
    monkeypatch.setenv("MODULEPATH", str(tmp_path / "modules"))
    site, _ = start(tmp_path)
    [hip] = site.provided["hip"]
    assert (hip.module, hip.prefix_env) == ("rocm/6.4.3", "ROCM_PATH")
    assert "# or GCC/14.3.0" in (tmp_path / "new projéct/site/default.yaml").read_text()


def test_amd_gpus_are_read_from_the_drivers_files(workspace):
    for node, number in enumerate([0, 90010, 90402, 110000]):
        workspace.write(f"{node}/properties", f"simd_count 4\ngfx_target_version {number}\n")
    assert list(amd_gpus(workspace.root)) == ["gfx90a", "gfx942", "gfx1100"]


def test_libraries_count_only_with_their_headers(workspace):
    usr = workspace.root / "usr"
    workspace.write("usr/lib64/pkgconfig/zlib.pc", "v=1.3.1\nVersion: ${v}\n")
    workspace.write("usr/lib/x86_64-linux-gnu/pkgconfig/libevent.pc", "Version: 2.1.12-stable\n")
    workspace.write("usr/include/boost/version.hpp", "#define BOOST_VERSION 108300\n")
    for name in ("openblas", "flexiblas"):
        workspace.write(f"usr/lib64/pkgconfig/{name}.pc", "Version: 3.4\n")
    program(workspace, "usr/bin/bzip2", "echo 'bzip2.  Version 1.0.8, 13-Jul-2019.' >&2")

    def found():
        entries = find_software((usr,)).items()
        return {n: (e["version"], e.get("provides")) for n, e in entries if e["prefix"] == str(usr)}

    assert found() == {
        "zlib": ("1.3.1", ["zlib-api"]),
        "libevent": ("2.1.12", None),
        "boost": ("1.83.0", None),
        "openblas": ("3.4", ["blas", "lapack"]),
        "flexiblas": ("3.4", None),
    }
    workspace.write("usr/include/bzlib.h", "")
    assert found()["bzip2"] == ("1.0.8", None)


def test_the_python_is_the_systems_and_not_that_of_an_active_environment(machine, monkeypatch):
    monkeypatch.setenv("PATH", PATH)
    found = find_software()
    assert found["python"] == provided_here("python")["python"]
    assert {entry["prefix"] for name, entry in found.items() if name.startswith("py-")} <= {"/usr"}


def test_partitions_are_drafted_from_slurms_features_and_resources(machine, tmp_path):
    rows = """
        debug|(null)|amd,rome
        standard*|(null)|amd,rome
        large|(null)|intel,avx512,Sapphire-Rapids
        large|(null)|amd,genoa
        common|gpu:nvidia_a100:4(S:0-1)|avx2
    """
    site = with_slurm(machine, tmp_path, *rows.split())
    drafted = {
        name: (each.target, [gpu.name for gpu in each.gpus or ()], each.slurm.partition)
        for name, each in site.partitions.items()
    }
    assert drafted == {
        "standard": ("zen2", [], "standard"),
        "large-sapphirerapids": ("sapphirerapids", [], "large"),
        "large-zen4": ("zen4", [], "large"),
        "common-2": ("x86_64_v3", ["sm_80"], "common"),
    }
    assert site.partitions["large-zen4"].slurm.options == ("--constraint=genoa",)


def with_slurm(machine, tmp_path, *rows):
    program(machine, "bin/sinfo", f"printf '%s\\n' {shlex.join(rows)}")
    return start(tmp_path)[0]


def test_the_site_states_a_target_that_this_machine_runs(machine, tmp_path):
    site, _ = start(tmp_path)
    assert site.target == host_target()
    assert not why_not_runnable(site.target)


@pytest.mark.parametrize(
    ("feature", "can_run", "target"),
    [("rome", True, "zen2"), ("rome", False, "x86_64_v3"), ("power9", False, "power9le")],
)
def test_nodes_of_one_kind_give_the_target(monkeypatch, feature, can_run, target):
    monkeypatch.setattr(
        sys.modules[site_text.__module__], "why_not_runnable", lambda _: "" if can_run else "no"
    )
    found = Machine(target="x86_64_v4", nodes=tuple(read_nodes(f"all|(null)|{feature}")))
    assert parse_site(site_text(found, {}, []), "site").target == target


def test_a_power_machine_names_its_generation(monkeypatch):
    monkeypatch.setattr("archspec.cpu.host", lambda: TARGETS["power9le"])
    assert host_target() == "power9le"


@pytest.mark.parametrize(
    ("features", "target"),
    [
        ("nvme_m2,m1,core2,alderlake,x60,k10,arm,ppc64", ""),
        ("nvme_m2,amd_milan", "zen3"),
        ("ibm,power9", "power9le"),
        ("ppc64le,POWER10", "power10le"),
        ("avx2,no_avx512,non-skylake", "x86_64_v3"),
        ("aarch64,Neoverse-V2", "neoverse_v2"),
    ],
)
def test_only_a_servers_processor_is_read_from_features(features, target):
    assert read_nodes(f"all|(null)|{features}")[0].target == target


def test_each_kind_of_gpu_in_a_partition_is_tested_on_its_own_kind(machine, tmp_path):
    site = with_slurm(
        machine,
        tmp_path,
        "gpu*|gpu:a100:4(S:0,1),gpumem:40G|rome,row_t4",
        "gpu*|gpu:nvidia_h100_80gb_hbm3:4|rome",
        "gpu*|gpu:2|rome,V100",
        "gpu*|nogpu:1,gpu:0|rome,rack_a10",
    )
    tests = {
        "+".join(map(str, site.for_partition(name).gpus)): site.for_partition(name).slurm.for_tests
        for name in site.partitions
    }
    assert {name: (each.gpus, *each.options) for name, each in tests.items()} == {
        "sm_80": ("a100:1", "--constraint=rome"),
        "sm_90": ("nvidia_h100_80gb_hbm3:1", "--constraint=rome"),
        "sm_70": ("1", "--constraint=rome&V100"),
        "": (None, "--constraint=rome"),
    }


def test_partitions_that_look_alike_are_left_as_a_comment(machine, tmp_path):
    program(machine, "bin/sinfo", "echo 'short*|(null)|(null)'; echo 'long|(null)|(null)'")
    site, _ = start(tmp_path)
    assert (site.partitions, site.slurm.partition) == ({}, "short")
    assert "#   long: {" in (tmp_path / "new projéct/site/default.yaml").read_text()


def test_nothing_stays_on_a_full_disk(machine, tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    command = [sys.executable, "-B", "-m", "stackgen", "init", tmp_path / "new/project"]
    done = subprocess.run(command, preexec_fn=no_room, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (3, "File too large\n")
    assert not (tmp_path / "new").exists()
