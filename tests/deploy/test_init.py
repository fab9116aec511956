import shlex

import pytest

from stackgen import load
from stackgen.deploy.init.machine import amd_gpus
from tests.deploy.cluster import MODULE_TOOLS, module_init
from tests.support.projects import run
from tests.support.tools import provided_here


@pytest.fixture
def machine(workspace, monkeypatch):
    """This machine's own programs, behind a folder for those that a test adds."""
    monkeypatch.setenv("PATH", f"{workspace.root}/bin:/usr/bin:/bin")
    for name in ("CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "HIP_PATH", "MODULEPATH", "MODULESHOME"):
        monkeypatch.delenv(name, raising=False)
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

    site, _ = start(tmp_path)
    found = {name: (str(each.version), each.prefix) for name, [each] in site.provided.items()}
    assert (found["cuda"], found["hip"]) == (("12.4.131", str(cuda)), ("6.4.3", str(rocm)))
    assert [each.name for each in site.gpus] == ["sm_90"]
    assert any("+cuda" in str(each.spec) for each in site.builds)
    assert {"rocprim@6.4.3", "hipcub@6.4.3"} <= {str(each.spec) for each in site.builds}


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
