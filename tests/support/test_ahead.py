"""Each test runs a program of its own, since a process that has other threads does not fork."""

import json
import os
import subprocess
import sys
from textwrap import dedent

import pytest

from stackgen.support.ahead import FEWEST_ITEMS
from tests.helpers.tools import needs_two_cores

pytestmark = needs_two_cores

START = """
import json, os, signal, threading, time
from stackgen.support.ahead import FEWEST_ITEMS, map_ahead, second_process_allowed
here, items = os.getpid(), range(FEWEST_ITEMS)
def is_here(item): return os.getpid() == here
"""


def result_of(program):
    """What the program leaves in `result`. Its output ends only when all its processes have."""
    argv = [sys.executable, "-c", f"{START}{dedent(program)}\nprint(json.dumps(result))"]
    done = subprocess.run(argv, capture_output=True, text=True, timeout=300)
    assert not done.stderr
    return json.loads(done.stdout)


def test_the_results_come_in_order_from_a_process_that_is_then_gone():
    results, children = result_of("""
        with second_process_allowed():
            found = list(map_ahead(lambda item: (item, is_here(item)), items))
        result = found, open(f"/proc/self/task/{here}/children").read()
    """)
    assert (results, children) == ([[n, False] for n in range(FEWEST_ITEMS)], "")


@pytest.mark.parametrize(
    "obstacle",
    [
        "items = items[1:]",
        "second_process_allowed = __import__('contextlib').nullcontext",
        "threading.Thread(target=threading.Event().wait, daemon=True).start()",
        "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])",
        "def fork(): raise BlockingIOError(11, 'too many processes')\nos.fork = fork",
    ],
    ids=["few-items", "library-call", "another-thread", "one-core", "no-more-processes"],
)
def test_where_it_must_not_or_cannot_fork_the_work_is_done_here(obstacle):
    work = "with second_process_allowed(): result = [*map_ahead(is_here, items)], len(items)"
    results, count = result_of(f"{obstacle}\n{work}")
    assert results == [True] * count


def test_what_a_killed_process_leaves_undone_is_done_here():
    results = result_of("""
        def work(item):
            if item == 7 and not is_here(item):
                os.kill(os.getpid(), signal.SIGKILL)
            return item, is_here(item)
        with second_process_allowed():
            result = list(map_ahead(work, items))
    """)
    assert results == [[n, n >= 7] for n in range(FEWEST_ITEMS)]


def test_an_error_is_raised_here_at_its_item():
    assert result_of("""
        result = []
        try:
            with second_process_allowed():
                for each in map_ahead(lambda item: item if item < 3 else open("/"), items):
                    result.append(each)
        except IsADirectoryError as error:
            result.append(error.filename)
    """) == [0, 1, 2, "/"]


@pytest.mark.parametrize(
    "end", ["raise SystemExit", "os.kill(here, signal.SIGKILL)"], ids=["stops", "is-killed"]
)
def test_the_work_ends_when_the_caller_does(end, tmp_path):
    log = tmp_path / "log"
    assert result_of(f"""
        def work(item):
            with open({str(log)!r}, "a") as log:
                log.write("x")
            return bytes(2**20)
        with second_process_allowed():
            for each in map_ahead(work, items):
                print("true", flush=True)
                {end}
    """)
    assert log.read_text() in ("x", "xx")


def test_a_large_project_reads_as_it_does_on_one_core(workspace):
    for number in range(FEWEST_ITEMS):
        workspace.recipe(f"lib{number}", "build: {system: cmake, options: {A: on, B: 'on', C: no}}")

    def render(*cores):
        out = f"out{len(cores)}"
        argv = [sys.executable, "-m", "stackgen", "render", "--out", out]
        pin = ["taskset", "--cpu-list", ",".join(map(str, cores))]
        done = subprocess.run([*pin, *argv], cwd=workspace.root, capture_output=True, text=True)
        files = sorted((workspace.root / out).rglob("*.eb"))
        return done.returncode, done.stderr, [file.read_text() for file in files]

    first, second, *_ = os.sched_getaffinity(0)
    code, _, files = alone = render(first)
    assert (code, len(files), render(first, second)) == (0, FEWEST_ITEMS, alone)

    workspace.write("recipes/lib10/recipe.yaml", "name: [")
    workspace.write("recipes/lib20/recipe.yaml", "")
    workspace.recipe("lib30", "homepag: x")
    code, errors, _ = alone = render(first)
    assert (code, render(first, second)) == (2, alone)
    assert all(f"lib{number}/recipe.yaml:" in errors for number in (10, 20, 30))
