from pathlib import Path

import pytest

from stackgen.model import GpuArch
from stackgen.model.gpu import known_architectures
from stackgen.model.machine import power_generation, why_not_runnable

CPUINFO = Path(__file__).parents[1] / "data/cpuinfo"


def test_a_generic_amd_target_stands_for_its_members():
    assert GpuArch.parse("gfx9-4-generic:xnack+").members == ("gfx942", "gfx950")
    assert GpuArch.parse("gfx90a:xnack-").members == ("gfx90a",)
    assert GpuArch.parse("9.0a").members == ("sm_90a",)
    members = {name for each in known_architectures("rocm") for name in each.members}
    assert not [name for name in members if "generic" in GpuArch.parse(name).name]


def test_only_power_has_a_generation():
    targets = ("power9le", "power10le", "power8", "ppc64le", "zen4")
    assert list(map(power_generation, targets)) == [9, 10, 8, None, None]


@pytest.mark.parametrize(
    ("cpuinfo", "target", "reason"),
    [
        ("power9", "ppc64le", ""),
        ("power9", "power8le", ""),
        ("power9", "power9le", ""),
        ("power9", "power10le", "it is a POWER9"),
        ("zen2", "power8le", "it names no generation of POWER"),
    ],
)
def test_power_runs_its_own_generation_and_older_ones(monkeypatch, cpuinfo, target, reason):
    monkeypatch.setattr("platform.machine", lambda: "ppc64le")
    assert why_not_runnable(target, CPUINFO / cpuinfo).partition(": ")[2] == reason
