"""A command that prints its last output again says what a fresh run would."""

import subprocess
import sys

import pytest

from tests.deploy.conftest import quick, stack  # noqa: F401

PROGRAM = """
import sys
from stackgen.cli import main
try:
    main()
finally:
    print("stackgen.model" in sys.modules, file=sys.stderr)
"""


def run(tree, *arguments):
    """What the program printed, its exit code, and whether it did the work."""
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            PROGRAM,
            *arguments,
            *(["--prefix", tree.prefix] * (arguments != ("lint",))),
        ],
        cwd=tree.project.root,
        capture_output=True,
        text=True,
    )
    *errors, worked = done.stderr.splitlines()
    return (done.stdout, errors, done.returncode), worked == "True"


@pytest.mark.parametrize("command", ["lint", "status --check", "deploy --dry-run", "deploy"])
def test_unchanged_work_is_skipped_until_a_recipe_is_broken(stack, command):  # noqa: F811
    first, _ = run(stack, *command.split())
    assert run(stack, *command.split()) == (first, False)
    stack.project.write("recipes/base/recipe.yaml", "format: 1\nname: base\n")
    (out, errors, code), worked = run(stack, *command.split())
    assert worked and code == 2 and "recipes/base/recipe.yaml" in out + "".join(errors)


@pytest.mark.parametrize(
    "change",
    [
        lambda tree: (tree.prefix_of("base") / "bin/base").write_text(""),
        lambda tree: (tree.prefix_of("base") / "bin/more").touch(),
        lambda tree: (tree.prefix_of("base") / "bin").chmod(0o700),
        lambda tree: next(tree.tree.modules("easybuild").glob("top/*")).unlink(),
        lambda tree: tree.package("base", 2),
        lambda tree: tree.run("remove", "other"),
    ],
    ids=["emptied", "added", "closed", "module", "recipe", "removed"],
)
def test_status_sees_every_change(stack, change):  # noqa: F811
    (_, _, code), _ = run(stack, "status", "--check")
    assert code == 0
    change(stack)
    (out, _, code), _ = run(stack, "status", "--check")
    assert (out, code) == (stack.run("status", "--check", code=1).stdout, 1)


def test_a_project_that_needs_easybuild_imported_is_remembered(quick):  # noqa: F811
    quick.project.site({"collection": "zlib-1.3.1.eb"})
    first, _ = run(quick, "lint")
    assert run(quick, "lint") == (first, False)


def test_a_closed_output_is_no_error(workspace):
    workspace.site()
    script = f"{sys.executable} -m stackgen lint >&-"
    assert subprocess.run(["bash", "-c", script], cwd=workspace.root).returncode == 0
