"""A script is as safe as the tool's own class: the same flawed projects, built both ways."""

import re
from pathlib import Path

import pytest

from tests.systems.hazards import Hazards


@pytest.mark.long
def test_easybuild(tmp_path, real_easybuild):
    hazards = Hazards(tmp_path)
    folder = hazards.render() / "easybuild"
    real_easybuild("--keep-going", *folder.glob("*/*/*.eb"), check=False)
    modules = [each.parent for each in real_easybuild.prefix.glob("modules/all/*/1.0.lua")]
    hazards.check({m.name: real_easybuild.prefix / "software" / m.name / "1.0" for m in modules})
    for name, refusal in hazards.refused.items():
        [log] = Path(real_easybuild.env["TMPDIR"]).glob(f"eb-*/easybuild-{name}-1.0-*.log")
        assert re.search(f"(?i)error.*{re.escape(refusal)}", log.read_text()), name


def test_spack(tmp_path, real_spack):
    hazards = Hazards(tmp_path)
    environment = ("-e", hazards.render(real_spack.series) / "spack")
    said = real_spack(*environment, "install", "--verbose", check=False)
    found = real_spack("find", "--format", "{name}={prefix}").splitlines()
    prefixes = dict(line.split("=", 1) for line in found if str(tmp_path) in line)
    hazards.check(
        {n: Path(p) for n, p in prefixes.items() if n in (*hazards.built, *hazards.refused)}
    )
    for name, refusal in hazards.refused.items():
        lines = [line for line in said.splitlines() if refusal in line and "error" in line.lower()]
        assert lines, name
