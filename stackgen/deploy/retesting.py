"""Run the smoke tests of published modules again, as they were when each was deployed."""

from collections.abc import Iterable
from datetime import UTC, datetime

from stackgen.deploy.manifest import Entry, Retest, SmokeTests, read, write
from stackgen.deploy.modulefiles import load_fault
from stackgen.deploy.selection import select
from stackgen.deploy.tree import Tree
from stackgen.install import Result, Runtime, Status, Watch, find_gpus, open_runtime
from stackgen.install.checks import judge
from stackgen.install.smoke import SmokeResult, Verdict, run_smoke
from stackgen.model import Tool
from stackgen.runtimes.images import Say


class Retested(Result[Entry]):
    """The result of a published module, for which the tree's entry stands in place of the build."""

    def __init__(
        self, entry: Entry, status: Status, smoke: tuple[SmokeResult, ...] = (), error: str = ""
    ) -> None:
        log = next((test.log for test in smoke if test.verdict is Verdict.FAILED), None)
        names, unchecked = (entry, entry.tool, entry.module), status is Status.SKIPPED
        super().__init__(*names, status, smoke=smoke, error=error, log=log, unchecked=unchecked)

    @property
    def entry(self) -> Entry:
        return self.build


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
    status, error, _ = judge(
        tests.cases, smoke, require_gpu=require_gpu, before=entry.smoke, has_gpu=bool(find_gpus())
    )
    return Retested(entry, status, smoke, error)
