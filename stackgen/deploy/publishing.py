"""Install, test and publish."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from stackgen.deploy.channels import starting_point, successor
from stackgen.deploy.consistency import held_back
from stackgen.deploy.defaults import choose_defaults
from stackgen.deploy.health import ProvidedSoftware
from stackgen.deploy.login import write_login_scripts
from stackgen.deploy.manifest import Entry, SmokeTests, write
from stackgen.deploy.modulefiles import load_fault, offer, placement_of
from stackgen.deploy.plan import Item, Plan, State, patches_of, sources_of, tests_digest
from stackgen.errors import StackgenError
from stackgen.install import (
    Checks,
    Installation,
    Result,
    Status,
    Watch,
    default_jobs,
    keep_results,
    run_stack,
    steps,
)
from stackgen.install.store import module_file
from stackgen.model.ingredients import ingredients_of

_Offer = tuple[Entry, dict[str, bytes]]


def deploy(
    plan: Plan, *, require_gpu: bool = False, jobs: int | None = None, watch: Watch | None = None
) -> list[Result]:
    """Carry out a plan on this machine. A result has passed only if its module is published.

    A partition whose code this machine cannot run is skipped.
    """
    settings = plan.project.site.deploy
    plan.tree.create(settings.group, settings.umask)
    plan = plan.requiring_gpu() if require_gpu else plan
    if plan.pending and (reason := plan.obstacle):
        remedy = "deploy on one of that partition's nodes, or with --slurm"
        return unattempted(plan, f"{reason}; {remedy}")
    done = [item for item in plan.items if item.state is State.UP_TO_DATE]
    passed = {item.key: item.published.smoke for item in done if item.published}
    checks = Checks(gpu=True, require_gpu=require_gpu, reuse_verdicts=False, passed=passed)
    with plan.tree.in_use():
        results = _nothing_to_do(plan) or run_stack([plan.installer], checks, jobs, watch)
        return publish(plan, results)


def _nothing_to_do(plan: Plan) -> list[Result]:
    """The results of a plan that needs no step at all; none for any other."""
    # An installation of the first release has yet to be adopted.
    if plan.pending or not all(x.installation and x.installation.identity for x in plan.items):
        return []
    return [
        replace(result, installation=item.installation, log=plan.installer.log(item.build))
        for item, result in zip(plan.items, as_published(plan), strict=True)
    ]


def as_published(plan: Plan) -> list[Result]:
    """Each build as passed, with the verdicts that its published module has."""
    return [
        replace(
            steps.result_of(plan.installer, item.build),
            reused=True,
            smoke=item.published.smoke if item.published else (),
        )
        for item in plan.items
    ]


def unattempted(plan: Plan, reason: str) -> list[Result]:
    """The results of a plan that could not be started: what is pending is skipped."""
    changes = {item.build: item for item in plan.pending}
    return [
        replace(result, status=Status.SKIPPED, reused=False, smoke=(), error=reason, unchecked=True)
        if result.build in changes
        else result
        for result in as_published(plan)
    ]


def publish(plan: Plan, results: Sequence[Result]) -> list[Result]:
    """Publish, in one step, as many of the pending builds that passed as can be."""
    tree, pending = plan.tree, {item.build: item for item in plan.pending}
    access, provided = tree.access, ProvidedSoftware()
    licensed = set(tree.store.restricted_paths()) if pending else set()
    offers: dict[str, _Offer] = {}
    broken: dict[str, str] = {}
    for result in results:
        if (made := result.installation) and result.build in pending:
            # Also where a test failed, so that another admin can delete it.
            for folder in (tree.store.folder(made.key), made.prefix):
                if not licensed.intersection(folder.parents):
                    access.apply(folder, spare=licensed)
            try:
                if result.status is Status.PASSED:
                    offers[result.module] = _offer(plan, pending[result.build], result, provided)
            except StackgenError as error:
                broken[result.module] = str(error)
    with tree.locked():
        held = _switch(plan, offers, broken)
        # A channel must not change what other users get.
        if tree.generation(plan.tool) and not (tree.channel and (tree.root / "init.sh").exists()):
            write_login_scripts(tree.root, plan.project.site)
    faults = {
        module: f"it passed its tests, but is held back: {why}" for module, why in held.items()
    }
    # Where no failure explains why a module is held back, that is the failure.
    explained = broken or any(result.exit_code for result in results)
    final = []
    for result in results:
        if fault := broken.get(result.module) or faults.get(result.module):
            status = Status.SKIPPED if explained and result.module in held else Status.FAILED
            result = replace(result, status=status, error=fault, log=None)
        final.append(result)
    if not tree.channel:
        keep_results(plan.project, [each for each in final if each.build in pending], "deploy")
    return final


def _switch(plan: Plan, offers: Mapping[str, _Offer], broken: dict[str, str]) -> dict[str, str]:
    """Returns the modules that are held back, and adds to `broken` those that do not load."""
    tree, tool, stack = plan.tree, plan.tool, plan.installer.stack
    old = starting_point(tree, tool)
    unchanged = [item.module for item in plan.items if item.state is State.UP_TO_DATE]
    # A channel's module counts as deployed anew, unless the live one has changed in the meantime.
    if old is not plan.published:
        unchanged = [m for m in unchanged if old.entries.get(m) == plan.published.entries.get(m)]
    while True:
        sound = {module: entry for module, (entry, _) in offers.items() if module not in broken}
        held = held_back(old.entries, sound)
        taken = {module: entry for module, entry in sound.items() if module not in held}
        entries = old.entries | taken
        new = old.with_entries(entries, choose_defaults(stack, entries.values(), old))
        new, files = successor(tree, tool, new, [*taken, *unchanged])
        is_new_channel = tree.channel and new.entries and not tree.series(tool).current
        if not (taken or is_new_channel) and new == tree.manifest(tool):
            return held
        if taken:
            new = new.model_copy(
                update={"site": plan.place.site, "target": stack.site.target or ""}
            )
        files |= {name: text for module in taken for name, text in offers[module][1].items()}
        change = plan.change.model_copy(update={"date": datetime.now(UTC)})
        with tree.draft(tool, new, files, change) as draft:
            faults = _load_faults(plan, draft, list(taken.values()))
            if not faults:
                tree.switch(tool, draft)
                return held
        broken |= faults


def _load_faults(plan: Plan, draft: Path, entries: Sequence[Entry]) -> dict[str, str]:
    def fault(entry: Entry) -> str:
        path = [draft, *entry.site_modules]
        return load_fault(placement_of(entry).load, path, plan.installer.runtime, plan.tree.store)

    with ThreadPoolExecutor(default_jobs()) as pool:
        faults = zip(entries, pool.map(fault, entries), strict=True)
        return {entry.module: text for entry, text in faults if text}


def _offer(plan: Plan, item: Item, result: Result, provided: ProvidedSoftware) -> _Offer:
    """Keep an installation's records beside it; return its entry and its module files."""
    installer, tree, build = plan.installer, plan.tree, item.build
    installation = result.installation
    assert installation
    module = offer(installer, build, installation)
    entry = Entry(
        module=item.module,
        key=item.key,
        prefix=installation.prefix,
        tool=plan.tool,
        tool_version=installation.tool_version,
        package=build.name,
        version=str(build.version),
        spec=build.spec,
        partition=tree.partition,
        toolchain=str(build.toolchain),
        toolchain_name=build.toolchain_name,
        compiler=str(build.compiler or ""),
        target=build.target or "",
        options=tuple(argument.plain for argument in build.steps.arguments),
        variants=dict(build.variants),
        group=installation.group,
        recipe=plan.project[build.name].fingerprint,
        revision=plan.project.site.deploy.revision,
        sources=sources_of(build),
        patches=patches_of(build),
        ingredients=ingredients_of(build),
        dependencies=installation.dependencies,
        needs=module.needs,
        provided={} if plan.place.container else provided.of(build),
        collected=_collected(plan, installation),
        placement=module.placement,
        files=tuple(module.files),
        checksum=module.checksum,
        site_modules=module.site_modules,
        tests=tests_digest(build),
        smoke=result.smoke,
        place=plan.place,
        planned=plan.made,
        user=plan.change.user,
    )
    if not tree.tests_file(entry).exists():
        write(tree.tests_file(entry), SmokeTests(cases=installer.smoke_cases(build)))
    if not (provenance := tree.store.folder(item.key) / "provenance.json").exists():
        write(provenance, entry)
    return entry, module.files


def _collected(plan: Plan, installation: Installation) -> dict[str, Path]:
    """What the tool has built into the tree from its own collection, for this installation."""
    store = plan.tree.store.installations
    ours = {store / key for key in (installation.key, *installation.dependencies)}
    folders = [
        folder
        for folder in installation.module_path
        if folder.is_relative_to(store) and ours.isdisjoint(folder.parents)
    ]
    modules = ((n, module_file(top, n)) for n in installation.build_modules for top in folders)
    found = {name: file for name, file in modules if file}
    built = plan.tree.store.prefixes(installation.dependencies)
    for name, prefix in installation.roots.items():
        # A root may also go by a virtual name, such as `mpi`.
        is_package = prefix.name.startswith(f"{name}-") and name not in plan.installer.own_helpers
        if is_package and prefix.is_relative_to(store) and prefix not in built:
            found[prefix.name.rpartition("-")[0].replace(f"{name}-", f"{name}/", 1)] = prefix
    return found
