"""Writing a large catalogue beside rendering the same stack, and typing in its search field.

Both commands run in fresh processes, into empty folders; each figure is the best of three runs.
Every package has records to read, and the search gets 100 made-up names of files for each.
A keystroke is timed in Chromium, to the end of the next frame.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import stackgen
from benchmarks.render import BIN, seconds
from benchmarks.synthetic import write_project
from stackgen import install, sources
from stackgen.catalog import search
from stackgen.install.results import keep_results
from stackgen.model import TOOLS
from stackgen.records import ResultStore

PACKAGES, MOST_TIMES, MOST_MILLISECONDS = 3000, 5, 100
TYPED = ("lib2999", "scans sorts", "primitives number 12", "nothing", "tool2999_7", "part12.h")

TIMER = """
window.delays = [];
addEventListener("keydown", (key) => requestAnimationFrame(() =>
  setTimeout(() => delays.push(performance.now() - key.timeStamp))));
addEventListener("DOMContentLoaded", () => requestAnimationFrame(() =>
  setTimeout(() => window.usable = performance.now())));
"""


def make_up_records(folder: Path) -> int:
    """A result for each source, and for each build with each tool. Returns their number."""
    project = stackgen.load(folder)
    stack, records = project.resolve(), ResultStore()
    passed = install.Status.PASSED
    results = [install.Result(b, tool, b.module, passed) for b in stack.builds for tool in TOOLS]
    keep_results(project, results)
    refs = [
        (each, ref) for each in stack.packages.values() for ref in sources.refs_of_package(each)
    ]
    for package, ref in refs:
        row = sources.SourceResult(ref, sources.SourceStatus.OK, ref.url, ref.pin).to_json()
        records.write("verify", package.name, package.fingerprint, ref.record_key, row)
    return len(results) + len(refs)


def make_up_files(script: Path) -> None:
    """In place of a tree with as many real installations."""
    start, _, text = script.read_text(encoding="utf-8").partition(" = ")
    index = json.loads(text.rstrip(";\n"))
    for number, (_, modules) in enumerate(index):
        names = [f"tool{number}_{each}" for each in range(20)]
        names += [f"lib{number}/part{each}.h" for each in range(70)]
        names += [f"liblib{number}_{each}.so" for each in range(10)]
        modules[f"lib{number}/1.0"] = " ".join(names)
    script.write_text(f"{start} = {json.dumps(index)};\n", encoding="utf-8")


def typing(front_page: Path) -> tuple[float, list[float]]:
    """Milliseconds until the page can be used, and those that each keystroke takes."""
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[offline]
        )
        page = browser.new_page()
        page.add_init_script(TIMER)
        page.goto(front_page.as_uri())
        usable = page.wait_for_function("window.usable").json_value()
        page.get_by_role("searchbox").focus()
        keys = [key for text in TYPED for key in (*text, *["Backspace"] * len(text))]
        for count, key in enumerate(keys, 1):
            page.keyboard.press(key)
            page.wait_for_function(f"delays.length >= {count}")
        return usable, page.evaluate("delays")


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        project = scratch / "project"
        write_project(project, PACKAGES)
        os.environ["STACKGEN_CACHE"] = str(scratch / "cache")
        results = make_up_records(project)

        def run(command: str, *more: object) -> float:
            for folder in (scratch / command, *scratch.glob("cache/commands-*")):
                shutil.rmtree(folder, ignore_errors=True)
            words = [command, "--project", project, "--out", scratch / command, *more]
            return seconds([BIN / "stackgen", *words], STACKGEN_CACHE=os.environ["STACKGEN_CACHE"])

        pairs = [
            (run("render"), run("catalog", "--records", ResultStore().folder)) for _ in range(3)
        ]
        entries = json.loads((scratch / "catalog/index.json").read_bytes())["packages"]
        assert (
            sum(e["builds"][0]["tools"]["spack"]["status"] == "passed" for e in entries) == PACKAGES
        )
        make_up_files(scratch / "catalog" / search.FILE)
        size = (scratch / "catalog/index.html").stat().st_size
        usable, delays = typing(scratch / "catalog/index.html")
    render, catalog = map(min, zip(*pairs, strict=True))
    times = catalog / render
    slow = statistics.quantiles(delays, n=20)[-1]
    checks = {
        f"{PACKAGES} packages, {results} results: catalog {catalog:.2f} s; render {render:.2f} s: "
        f"{times:.1f} times as long (target {MOST_TIMES})": times <= MOST_TIMES,
        f"{len(delays)} keystrokes: median {statistics.median(delays):.0f} ms, longest "
        f"{max(delays):.0f} ms, 95% within {slow:.0f} ms (target {MOST_MILLISECONDS})": (
            slow <= MOST_MILLISECONDS
        ),
    }
    for line, met in checks.items():
        print("met   " if met else "MISSED", line)
    print(f"       the front page has {size / 1e6:.1f} MB, and is usable after {usable:.0f} ms")
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main())
