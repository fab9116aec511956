"""Publish what has passed, for every tool and partition in one step."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from stackgen.deploy.channels import starting_point, successor
from stackgen.deploy.consistency import held_back
from stackgen.deploy.defaults import choose_defaults
from stackgen.deploy.modulefiles import for_users, load_fault, offer
from stackgen.deploy.plan import DeployPlan, PlannedBuild, tests_digest
from stackgen.deploy.planning import Deployment
from stackgen.deploy.snapshot import Snapshot
from stackgen.errors import StackgenError
from stackgen.generations.draft import GenerationDraft
from stackgen.generations.login import login_of
from stackgen.generations.records import PublishedModule, SmokeTests
from stackgen.install import Result, Status
from stackgen.install.results import keep_results
from stackgen.install.schedule import default_jobs
from stackgen.store import Installation, module_file
from stackgen.store.licences import closed_file
from stackgen.store.records import write
from stackgen.support.files import replacing
from stackgen.tools import BACKENDS


@dataclass
class _PlanPublication:
    """What one plan offers, and what comes of that. Each mapping goes by module."""

    plan: DeployPlan
    results: Sequence[Result]
    entries: dict[str, PublishedModule] = field(default_factory=dict)
    texts: dict[str, Mapping[str, bytes]] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)
    held: dict[str, str] = field(default_factory=dict)
    is_settled: bool = False
    """Whether the slot now has something of the plan's, or had all of it."""


def publish(
    deployment: Deployment, made: Sequence[tuple[DeployPlan, Sequence[Result]]], ticket: int
) -> list[Result]:
    """Publish as many of the pending builds that passed as can be."""
    tree, parts = deployment.tree, [_PlanPublication(plan, results) for plan, results in made]
    for part in parts:
        _collect_offers(deployment, part, ticket)
    with tree.locked(), tree.draft() as draft:
        snapshot = tree.snapshot()
        for part in parts:
            _write_slot(deployment, part, snapshot, draft)
        _write_login(deployment, parts, snapshot, draft)
        if draft.has_changes:
            draft.publish(deployment.change)
    final = []
    for part in parts:
        results, pending = _judged(part), {item.build for item in part.plan.pending}
        if not tree.channel:
            keep_results(deployment.project, [r for r in results if r.build in pending], "deploy")
        final += results
    return final


def _collect_offers(deployment: Deployment, part: _PlanPublication, ticket: int) -> None:
    pending = {item.build: item for item in part.plan.pending}
    for result in part.results:
        if result.status is Status.PASSED and result.installation and result.build in pending:
            try:
                entry, texts = _offer(deployment, part.plan, pending[result.build], result)
            except StackgenError as error:
                part.broken[result.module] = str(error)
            else:
                part.entries[result.module] = entry.model_copy(update={"ticket": ticket})
                part.texts[result.module] = texts


def _write_slot(
    deployment: Deployment, part: _PlanPublication, snapshot: Snapshot, draft: GenerationDraft
) -> None:
    tree, plan, slot = deployment.tree, part.plan, part.plan.slot
    old, stack = starting_point(tree, snapshot, slot), plan.installer.stack
    unchanged = [item.module for item in plan.items if not item.is_pending]
    # A channel's module counts as deployed anew, unless the live one has changed in the meantime.
    if tree.channel:
        unchanged = [m for m in unchanged if old.entries.get(m) == plan.published.entries.get(m)]
    completed, completions = ({}, {}) if tree.channel else _offered_to_users(plan, old.entries)
    while True:
        sound = {module: each for module, each in part.entries.items() if module not in part.broken}
        part.held = held_back(old.entries, sound)
        taken = {module: entry for module, entry in sound.items() if module not in part.held}
        part.is_settled = bool(taken) or not plan.pending
        entries = old.entries | completed | taken
        new = old.with_entries(entries, choose_defaults(stack, entries.values(), old))
        new, texts = successor(tree, snapshot, slot, new, [*taken, *unchanged])
        is_new_to_channel = tree.channel and new.entries and slot not in draft.slots
        if not (taken or is_new_to_channel) and new == snapshot.modules(slot):
            return
        if taken:
            new = new.model_copy(
                update={"site": plan.place.site, "target": stack.site.target or ""}
            )
        if taken or completed:
            facts = {tool.name: tool.offered_by_site(stack.site) for tool in BACKENDS}
            new = new.model_copy(update={"site_facts": facts})
        # What a tool has built from its own collection never replaces a module of the site's.
        owners = {entry.placement.file: module for module, entry in entries.items()}
        texts |= completions
        for module in taken:
            texts |= {
                n: t for n, t in part.texts[module].items() if owners.get(n, module) == module
            }
        built = [each for each in taken.values() if each.installation.origin == "built"]
        faults = _load_faults(plan, draft.write(slot, new, texts), built)
        if not faults:
            return
        part.broken |= faults
        draft.discard(slot)


def _offered_to_users(
    plan: DeployPlan, entries: Mapping[str, PublishedModule]
) -> tuple[dict[str, PublishedModule], dict[str, bytes]]:
    """The unchanged entries that lack what users' own builds need, with that and its files."""
    completed: dict[str, PublishedModule] = {}
    texts: dict[str, bytes] = {}
    for item in plan.items:
        entry, found = entries.get(item.module), item.installation
        if entry and found and not (entry.reuse or item.is_pending) and entry.key == found.key:
            # An admin outside a licence group leaves that group's software to its members.
            with suppress(PermissionError):
                reuse, files = for_users(plan.installer.finder, item.build, found)
                update = {"reuse": reuse, "files": (*entry.files, *files)}
                completed[item.module] = entry.model_copy(update=update)
                texts |= files
    return completed, texts


def _write_login(
    deployment: Deployment,
    parts: Sequence[_PlanPublication],
    snapshot: Snapshot,
    draft: GenerationDraft,
) -> None:
    """The site's partitions. One that did not get its modules asks of a node what it did."""
    wanted, settled = (
        login_of(deployment.project.site),
        {p.plan.slot for p in parts if p.is_settled},
    )
    if settled.isdisjoint([*draft.slots, *snapshot.slots()]):
        return
    names = {slot.partition for slot in settled}
    kept = {
        n: kind
        for n, kind in draft.login.partitions.items()
        if n in wanted.partitions.keys() - names
    }
    draft.login = wanted.model_copy(update={"partitions": wanted.partitions | kept})
    if deployment.tree.channel and snapshot.base:
        draft.live_login = snapshot.base.manifest.login


def _judged(part: _PlanPublication) -> list[Result]:
    faults = {m: f"it passed its tests, but is held back: {why}" for m, why in part.held.items()}
    # Where no failure explains why a module is held back, that is the failure.
    explained = part.broken or any(result.exit_code for result in part.results)
    final = []
    for result in part.results:
        if fault := part.broken.get(result.module) or faults.get(result.module):
            status = Status.SKIPPED if explained and result.module in part.held else Status.FAILED
            result = replace(result, status=status, error=fault, log=None)
        final.append(result)
    return final


def _load_faults(
    plan: DeployPlan, folder: Path, entries: Sequence[PublishedModule]
) -> dict[str, str]:
    def fault(entry: PublishedModule) -> str:
        path, installer = [folder, *entry.site_modules], plan.installer
        return load_fault(entry.placement.load, path, installer.runtime, installer.store)

    with ThreadPoolExecutor(default_jobs()) as pool:
        faults = zip(entries, pool.map(fault, entries), strict=True)
        return {entry.module: text for entry, text in faults if text}


def _offer(
    deployment: Deployment, plan: DeployPlan, item: PlannedBuild, result: Result
) -> tuple[PublishedModule, dict[str, bytes]]:
    """Keep an installation's tests beside it; return its entry and its module files."""
    installer, build, installation = plan.installer, item.build, result.installation
    assert installation
    cases = installer.smoke_cases(build)
    module = offer(installer.finder, build, installation, cases)
    # What the recipe says about it may have changed since it was built.
    described = {**dict(installer.finder.describe(build)), "has_exact_ingredients": True}
    described = {} if build.adopted else described
    entry = PublishedModule(
        module=item.module,
        installation=installation.model_copy(update={**described, "module_path": ()}),
        partition=plan.slot.partition,
        toolchain_name=build.toolchain_name,
        needs=module.needs,
        collected=_collected(plan, installation),
        placement=module.placement,
        files=tuple(module.files),
        checksum=module.checksum,
        site_modules=module.site_modules,
        tests=tests_digest(build),
        smoke=result.smoke,
        reuse=module.reuse,
        place=plan.place,
        planned=deployment.planned,
        user=deployment.change.user,
    )
    if not (file := deployment.tree.tests_file(entry)).exists():
        with replacing(file) as new:
            if installation.group:
                closed_file(new, installation.group)  # They may quote its source.
            write(new, SmokeTests(cases=cases))
    return entry, module.files


def _collected(plan: DeployPlan, installation: Installation) -> dict[str, Path]:
    """What the tool has built into the tree from its own collection, for this installation."""
    if installation.origin == "adopted":
        return {}
    store, helpers = plan.installer.store.installations, plan.installer.builder.own_helpers
    ours = {store / key for key in (installation.key, *installation.dependencies)}
    folders = [
        folder
        for folder in installation.module_path
        if folder.is_relative_to(store) and ours.isdisjoint(folder.parents)
    ]
    modules = ((n, module_file(top, n)) for n in installation.build_modules for top in folders)
    found = {name: file for name, file in modules if file}
    built = plan.installer.store.prefixes(installation.dependencies if installation.roots else ())
    for name, prefix in installation.roots.items():
        # A root may also go by a virtual name, such as `mpi`.
        is_package = prefix.name.startswith(f"{name}-") and name not in helpers
        if is_package and prefix.is_relative_to(store) and prefix not in built:
            found[prefix.name.rpartition("-")[0].replace(f"{name}-", f"{name}/", 1)] = prefix
    return found
