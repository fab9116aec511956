"""The shipped recipes and sites, judged by the real tools."""

import sys

import pytest

from stackgen.paths import shipped
from tests.support.projects import run
from tests.support.tools import run_offline

SITES = sorted(file.stem for file in (shipped() / "site").glob("*.yaml"))


def render(site, out):
    done = run("render", "--project", shipped(), "--site", site, "--out", out)
    assert done.exit_code == 0, done.output
    return sorted((out / "easybuild").rglob("*.eb"))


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


def test_both_tools_pass_the_default_site_and_agree(tmp_path, real_easybuild, real_spack):
    site = tmp_path / "site.yaml"
    default = (shipped() / "site" / "default.yaml").read_text()
    site.write_text(f"{default}\nspack: {{version: {real_spack.series}}}\n")
    command = [sys.executable, "-m", "stackgen", "lint", "--native", "--project", shipped()]
    report = run_offline([*command, "--site", site], real_easybuild.env | real_spack.env)
    assert report.endswith("Found warning: 1.\n"), report  # CUDPP's tag has no known commit
