"""Each field of `--format json` is still printed, with the same type.

`test_tree.py` has the commands for a deployed tree, and `test_cache.py` has `build`.
"""

import shlex

import pytest

from tests.compatibility.released import TODAY
from tests.compatibility.shapes import assert_same_fields, missing_fields


@pytest.mark.parametrize(
    "line",
    [
        "doctor",
        "list",
        "show prims",
        "show loose",
        "lint",
        "lint {foreign} {broken}",
        "verify prims loose wrong gone",
        "verify {foreign}",
        "mirror --out {out}",
        "outdated prims gone",
        "bump prims --dry-run",
        "bump prims 7.0 --dry-run",
        "pin prims loose wrong --dry-run",
        "import {foreign} {broken} --out {out}",
    ],
)
def test_a_command_prints_the_released_fields(released, project, foreign, tmp_path, line):
    broken = project.write("Broken-1.0.eb", "name = (\n")

    def run(release, folder):
        places = {"foreign": foreign, "broken": broken, "out": folder / "out"}
        words = [word.format(**places) for word in shlex.split(line)]
        return release.run(*words, "--format=json", cwd=project.root, cache=folder, code=None)

    assert_same_fields(run(released, tmp_path / "released"), run(TODAY, tmp_path / "today"))


def test_fields_may_be_added_and_not_removed_or_retyped():
    before = {"rows": [{"a": 1, "b": ["x"]}]}
    assert missing_fields(before, {"rows": [{}, {"a": 2.5, "b": ["y"], "c": 0}], "d": 0}) == []
    assert missing_fields(before, {"rows": [{"b": ["x"]}]}) == ["$.rows[0].a is gone"]
    assert missing_fields(before, {"rows": [{"a": True, "b": []}]}) == [
        "$.rows[0].a is bool, not number",
        "$.rows[0].b[0] is gone",
    ]
