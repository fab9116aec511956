"""Install, test and publish."""

import getpass
from collections.abc import Mapping, Sequence
from dataclasses import replace

from stackgen.deploy.consistency import held_back
from stackgen.deploy.defaults import choose_defaults
from stackgen.deploy.manifest import Entry, Manifest, SmokeTests, write
from stackgen.deploy.modulefiles import load_fault, with_loaded
from stackgen.deploy.plan import Item, Plan, State, patches_of, sources_of, tests_digest
from stackgen.install import Checks, Result, Status, Watch, keep_results, run_stack
from stackgen.model import with_dependencies
from stackgen.support.digests import digest

_Offer = tuple[Entry, dict[str, bytes]]


def deploy(
    plan: Plan, *, require_gpu: bool = False, jobs: int | None = None, watch: Watch | None = None
) -> list[Result]:
    """Carry out a plan on this machine. A result has passed only if its module is published."""
    settings = plan.project.site.deploy
    plan.tree.create(settings.group, settings.umask)
    done = [item for item in plan.items if item.state is State.UP_TO_DATE]
    passed = {item.key: item.published.smoke for item in done if item.published}
    checks = Checks(gpu=True, require_gpu=require_gpu, reuse_verdicts=False, passed=passed)
    with plan.tree.in_use():
        return publish(plan, run_stack([plan.installer], checks, jobs, watch))


def publish(plan: Plan, results: Sequence[Result]) -> list[Result]:
    """Publish, in one step, as many of the pending builds that passed as can be."""
    pending = {item.build: item for item in plan.pending}
    for result in results:
        # Also where a test failed, so that another admin can delete it.
        if (made := result.installation) and result.build in pending:
            plan.tree.access.apply(plan.tree.store.folder(made.key))
            plan.tree.access.apply(made.prefix)
    offers = {
        result.module: _offer(plan, pending[result.build], result)
        for result in results
        if result.status is Status.PASSED and result.build in pending
    }
    with plan.tree.locked():
        broken, held = _switch(plan, offers)
    faults = {
        module: f"it passed its tests, but is held back: {why}" for module, why in held.items()
    }
    # Where no failure explains why a module is held back, that is the failure.
    explained = broken or any(result.exit_code for result in results)
    final = []
    for result in results:
        if error := broken.get(result.module) or faults.get(result.module):
            status = Status.SKIPPED if explained and result.module in held else Status.FAILED
            result = replace(result, status=status, error=error, log=None)
        final.append(result)
    keep_results(plan.project, [each for each in final if each.build in pending], "deploy")
    return final


def _switch(plan: Plan, offers: Mapping[str, _Offer]) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the modules that do not load and those that are held back, each with the reason."""
    tree, runtime = plan.tree, plan.installer.runtime
    old = tree.manifest(plan.tool)
    broken: dict[str, str] = {}
    while True:
        sound = {module: entry for module, (entry, _) in offers.items() if module not in broken}
        held = held_back(old.entries, sound)
        taken = {module: entry for module, entry in sound.items() if module not in held}
        entries = dict(sorted((old.entries | taken).items()))
        defaults = choose_defaults(plan.installer.stack, entries.values(), old)
        if not taken and defaults == old.defaults:
            return broken, held
        files = {name: text for module in taken for name, text in offers[module][1].items()}
        with tree.draft(plan.tool, Manifest(entries=entries, defaults=defaults), files) as draft:
            for module, entry in taken.items():
                if fault := load_fault(module, [draft, *entry.site_modules], runtime, tree.store):
                    broken[module] = fault
            if not broken.keys() & taken.keys():
                tree.switch(plan.tool, draft)
                return broken, held


def _offer(plan: Plan, item: Item, result: Result) -> _Offer:
    """Keep an installation's records beside it; return its entry and its module files."""
    installer, tree, build = plan.installer, plan.tree, item.build
    installation = result.installation
    assert installation
    cases = installer.smoke_cases(build)
    staged = [each for each in installation.module_path if each.is_relative_to(tree.root / "store")]
    loaded = with_loaded([item.module, *(name for case in cases for name in case.modules)], staged)
    keys = {
        installer.module(each): installer.key(each)
        for each in with_dependencies(build.dependencies)
    }
    files = {name: file.read_bytes() for name, file in loaded.items() if name not in keys}
    entry = Entry(
        module=item.module,
        key=item.key,
        prefix=installation.prefix,
        tool=plan.tool,
        tool_version=installation.tool_version,
        package=build.name,
        version=str(build.version),
        spec=build.spec,
        variants=dict(build.variants),
        recipe=plan.project[build.name].fingerprint,
        revision=plan.project.site.deploy.revision,
        sources=sources_of(build),
        patches=patches_of(build),
        dependencies=installation.dependencies,
        needs={module: key for module, key in keys.items() if module in loaded},
        files=tuple(files),
        checksum=digest(files[item.module]),
        site_modules=tuple(each for each in installation.module_path if each not in staged),
        tests=tests_digest(build),
        smoke=result.smoke,
        place=plan.place,
        planned=plan.made,
        user=getpass.getuser(),
    )
    if not tree.tests_file(entry).exists():
        write(tree.tests_file(entry), SmokeTests(cases=cases))
    if not (provenance := tree.store.folder(item.key) / "provenance.json").exists():
        write(provenance, entry)
    return entry, files
