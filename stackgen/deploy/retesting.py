"""Run the smoke tests of published modules again, as they were when each was deployed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from stackgen.deploy.manifest import Entry, Retest, SmokeTests, read, write
from stackgen.deploy.modulefiles import load_fault
from stackgen.deploy.selection import select
from stackgen.deploy.tree import Tree
from stackgen.errors import Exit
from stackgen.install import Runtime, Status, Watch, find_gpus, open_runtime
from stackgen.install.smoke import SmokeCase, SmokeResult, Verdict, run_smoke
from stackgen.model import Tool
from stackgen.runtimes.images import Say

_BEST_FIRST = (Verdict.RAN_ON_GPU, Verdict.RAN_ON_CPU, Verdict.COMPILED, Verdict.NOT_RUN)


@dataclass(frozen=True)
class Retested:
    """What came of one module's tests."""

    entry: Entry
    status: Status
    smoke: tuple[SmokeResult, ...] = ()
    error: str = ""

    @property
    def exit_code(self) -> Exit:
        codes = {Status.FAILED: Exit.FAILED, Status.SKIPPED: Exit.COULD_NOT_CHECK}
        return codes.get(self.status, Exit.OK)

    def as_json(self) -> dict[str, object]:
        row = self.entry.model_dump(include={"package", "version", "spec", "tool", "module"})
        smoke = [each.model_dump(mode="json") for each in self.smoke]
        return {**row, "status": self.status.value, "smoke": smoke, "error": self.error}


def retest(
    tree: Tree,
    names: Iterable[str] = (),
    tool: Tool | None = None,
    *,
    runtime: str | None = None,
    require_gpu: bool = False,
    watch: Watch | None = None,
    say: Say = lambda message: None,
) -> list[Retested]:
    """Test every published module, or those of `names`. A failure unpublishes nothing."""
    names, watch, results = list(names), watch or Watch(), []
    runtimes: dict[str, Runtime] = {}
    with tree.in_use():
        entries = tree.entries(tool)
        for entry in select(entries, names) if names else entries:
            place, task = entry.place, f"{entry.tool} {entry.module}"
            if place.image not in runtimes:
                chosen = runtime or ("auto" if place.container else "host")
                runtimes[place.image] = open_runtime(chosen, place.container, place.project, say)
            watch.started(task, "smoke-testing")
            result = _retest(tree, entry, runtimes[place.image], require_gpu)
            watch.ended(task)
            results.append(result)
            if result.status is not Status.SKIPPED:
                record = Retest(date=datetime.now(UTC), error=result.error, smoke=result.smoke)
                write(tree.retest_file(entry), record)
    return results


def _retest(tree: Tree, entry: Entry, runtime: Runtime, require_gpu: bool) -> Retested:
    store, path = tree.store, [tree.modules(entry.tool), *entry.site_modules]
    installation, tests = store.read(entry.key), read(tree.tests_file(entry), SmokeTests)
    if not (installation and tests):
        return Retested(entry, Status.FAILED, error=f"{tree.damage(entry)}; deploy it again")
    if fault := load_fault(entry.module, path, runtime, store):
        return Retested(entry, Status.FAILED, error=fault)
    smoke = run_smoke(tests.cases, installation, runtime, store, gpu=True, module_path=path)
    status, error = judge(tests.cases, entry.smoke, smoke, require_gpu, has_gpu=bool(find_gpus()))
    return Retested(entry, status, smoke, error)


def judge(
    cases: Iterable[SmokeCase],
    before: Iterable[SmokeResult],
    now: Iterable[SmokeResult],
    require_gpu: bool,
    has_gpu: bool,
) -> tuple[Status, str]:
    """A test must get as far as it did when deployed: a broken driver often fails no test."""
    wanted = {each.name: each.verdict for each in before}
    required = {case.name for case in cases if case.device and require_gpu}
    shortfalls = [each for test in now for each in _shortfall(test, wanted, required, has_gpu)]
    statuses = {status for status, _ in shortfalls} or {Status.PASSED}
    status = Status.FAILED if Status.FAILED in statuses else statuses.pop()
    return status, "\n".join(text for _, text in shortfalls)


def _shortfall(
    test: SmokeResult, wanted: dict[str, Verdict], required: set[str], has_gpu: bool
) -> Iterator[tuple[Status, str]]:
    name, was = f"smoke test {test.name}", wanted.get(test.name, Verdict.NOT_RUN)
    if test.verdict is Verdict.FAILED:
        yield Status.FAILED, f"{name}: {test.detail}\nlog: {test.log}"
    elif test.name in required and test.verdict is not Verdict.RAN_ON_GPU:
        yield Status.FAILED, f"{name}: --require-gpu, and the verdict is {test.verdict}"
    elif _BEST_FIRST.index(test.verdict) > _BEST_FIRST.index(was):
        text = f"{name}: {was} when it was deployed, and now {test.verdict}"
        if was is Verdict.RAN_ON_GPU and not has_gpu:
            yield Status.SKIPPED, f"{text}; this machine shows no GPU, so test on a GPU node"
        else:
            yield Status.FAILED, f"{text} ({test.detail or test.device})"
