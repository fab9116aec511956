"""The shipped recipes and sites, judged by the real tools."""

import json
import sys

import pytest

from stackgen import load
from stackgen.paths import shipped
from tests.helpers.projects import run
from tests.helpers.tools import LMOD, run_offline

SITES = sorted(file.stem for file in (shipped() / "site").glob("*.yaml"))


def render(site, out):
    done = run("render", "--project", shipped(), "--site", site, "--out", out)
    assert done.exit_code == 0, done.output
    return sorted(out.rglob("*.eb"))


@pytest.mark.parametrize("site", SITES)
def test_easybuild_accepts_every_site(site, tmp_path, real_easybuild):
    easyconfigs = render(site, tmp_path / "out")
    report = real_easybuild("--check-contrib", "--local-var-naming-check=error", *easyconfigs)
    assert "All style checks PASSed" in report
    assert "All SHA256 checksums checks PASSed" in report


@pytest.mark.parametrize(
    ("site", "needed"), [("default", "rocPRIM/6.4.3"), ("nvidia", "CUDA/12.9.1")]
)
def test_easybuild_finds_every_dependency(site, needed, tmp_path, real_easybuild):
    easyconfigs = render(site, tmp_path / "out")
    plan = real_easybuild("-Dr", f"--robot-paths={tmp_path}/out/easybuild:", *easyconfigs)
    plan = "".join(plan.split())  # EasyBuild wraps its lines
    assert f"(module:{needed})" in plan
    assert all(file.name in plan for file in easyconfigs)


def stand_in_modules(site, folder):
    """A module for each that a site expects of its vendors, with a prefix that is empty."""
    tables = [site.provided, *(each.provided for each in site.partitions.values())]
    for entry in (entry for table in tables for entries in table.values() for entry in entries):
        if entry.module:
            prefix, file = folder / "software" / entry.module, folder / "modules" / entry.module
            (prefix / "bin").mkdir(parents=True, exist_ok=True)
            file.parent.mkdir(parents=True, exist_ok=True)
            text = (
                file.read_text() if file.exists() else f"#%Module\nprepend-path PATH {prefix}/bin\n"
            )
            file.write_text(
                text + (f"setenv {entry.prefix_env} {prefix}\n" if entry.prefix_env else "")
            )
    # Spack 1.2 loads a compiler's module to solve.
    return {"MODULEPATH": str(folder / "modules"), "MODULESHOME": str(LMOD.parents[1])}


def lint_natively(site, env, tmp_path, *arguments):
    env = env | stand_in_modules(load(shipped(), site).site, tmp_path)
    command = [sys.executable, "-m", "stackgen", "lint", "--native", "--format=json", *arguments]
    report = run_offline([*command, "--project", shipped(), "--site", site], env)
    return {row["level"] for row in json.loads(report[report.index("{") :])["results"]}


@pytest.mark.long
@pytest.mark.parametrize("site", [each for each in SITES if each != "default"])
def test_easybuild_plans_every_site(site, tmp_path, real_easybuild):
    assert lint_natively(site, real_easybuild.env, tmp_path, "--tool=easybuild") <= {"warning"}


def with_stand_in_compiler(site, folder):
    """Spack 0.23 runs the compiler before it solves, so this machine's takes its place."""
    version = load(shipped(), site).site.compiler.versions.single
    file = folder / "site.yaml"
    file.write_text(
        f"format: 1\nextends: {shipped()}/site/{site}.yaml\n"
        f"provided: {{gcc: {{version: {version}, prefix: /usr}}}}\n"
    )
    return file


@pytest.mark.parametrize("name", [each for each in SITES if each != "default"])
def test_both_tools_plan_every_site_and_agree(name, tmp_path, real_easybuild, real_spack):
    written_for = load(shipped(), name).site.spack
    if written_for.is_legacy != (real_spack.series == "0.23"):
        pytest.skip(f"the site is for Spack {written_for.version}")
    site = with_stand_in_compiler(name, tmp_path) if written_for.is_legacy else name
    assert lint_natively(site, real_easybuild.env | real_spack.env, tmp_path) <= {"warning"}


def test_a_compiler_that_spack_would_run_and_is_absent_is_named(workspace, real_spack):
    workspace.recipe("prims")
    provided = "{gcc: {version: 12.2.0, prefix: /nowhere}, cmake: {version: 3.26, prefix: /usr}}"
    workspace.site("prims", text=f"compiler: gcc@12.2.0\nprovided: {provided}")
    command = [sys.executable, "-m", "stackgen", "lint", "--native", "--tool=spack"]
    is_legacy = real_spack.series == "0.23"
    report = run_offline([*command, "--project", workspace.root], real_spack.env, not is_legacy)
    assert ("/nowhere/bin/gcc is not on this machine" in report) == is_legacy


def test_clblast_gets_the_opencl_of_cuda_whose_licence_is_accepted():
    project = load(shipped(), "nvidia")
    [clblast] = project.builds("clblast")
    assert clblast.link("opencl").provided.easybuild.name == "CUDA"
    assert "--accept-eula-for=CUDA" in project.site.deploy.easybuild_options


def test_each_partition_of_the_gpus_site_builds_for_its_own_architecture():
    matrix = load(shipped(), "gpus").matrix()
    assert not matrix.absent
    assert list(matrix.stacks) == ["gfx90a", "gfx942", "gfx1100", "sm_80", "sm_90"]
    for name, stack in matrix.stacks.items():
        assert {tuple(map(str, build.gpus)) for build in stack.builds} == {(name,)}


def test_both_tools_pass_the_default_site_and_agree(tmp_path, real_easybuild, real_spack):
    site = tmp_path / "site.yaml"
    default = (shipped() / "site" / "default.yaml").read_text()
    site.write_text(f"{default}\nspack: {{version: {real_spack.series}}}\n")
    command = [sys.executable, "-m", "stackgen", "lint", "--native", "--project", shipped()]
    report = run_offline([*command, "--site", site], real_easybuild.env | real_spack.env)
    assert report.endswith("Found warning: 1.\n"), report  # CUDPP's tag has no known commit
