"""A new build system is one file and two lines."""

import subprocess
import sys
from pathlib import Path

from stackgen.model.system_rules import SYSTEM_RULES
from stackgen.systems import SYSTEMS

# The lines are added before the first recipe is read, as they would be in the two tables.
WITH_TOY = """
import toy
from stackgen.cli import main
from stackgen.model.system_rules import SYSTEM_RULES, SystemRules
from stackgen.systems import SYSTEMS

SYSTEM_RULES["toy"] = SystemRules(commands=())
SYSTEMS["toy"] = toy.Toy()
main()
"""


def test_a_system_from_one_file_renders_for_both_tools(workspace, tmp_path):
    build = "build: {system: toy, options: {FAST: {variant: fast}}}"
    workspace.recipe("prims", f"variants: {{fast: {{default: true}}}}\n{build}")
    workspace.site("prims")
    out = tmp_path / "out"
    command = [sys.executable, "-c", WITH_TOY, "render", "--project", workspace.root, "--out", out]
    subprocess.run(command, cwd=Path(__file__).parent, check=True)
    [easyconfig], [package] = out.rglob("*.eb"), out.rglob("package.py")
    assert "configure_cmd = './setup'\nconfigopts = 'FAST=yes'" in easyconfig.read_text()
    assert '"FAST=yes" if self.spec.satisfies("+fast") else "FAST=no"' in package.read_text()


def test_the_rules_name_each_system_and_its_commands():
    stated = {name: set(rules.commands) for name, rules in SYSTEM_RULES.items()}
    assert stated == {name: set(system.commands) for name, system in SYSTEMS.items()}
