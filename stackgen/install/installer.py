"""Puts one tool's builds into a store: the builder makes what the finder does not find."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from stackgen.building.builder import Builder, BuildJob
from stackgen.building.contents import survey
from stackgen.building.diagnosis import BuildError
from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.building.smoke import SmokeCase
from stackgen.errors import InputError, UnavailableError, truncate_list
from stackgen.install.adopting import adopt
from stackgen.install.finder import InstallationFinder, ReusePolicy
from stackgen.install.staging import staged_module
from stackgen.legacy import CompatibleStore
from stackgen.model.build import Build, Stack, licence_group, with_dependencies
from stackgen.model.fields import Tool
from stackgen.paths import cache_dir
from stackgen.runtimes import Runtime
from stackgen.store import Installation, Store
from stackgen.store.circumstances import ExternalInput, ExternalInputs, Fingerprints
from stackgen.store.health import HealthChecker, HealthCondition
from stackgen.store.licences import closed_dir
from stackgen.support.files import ensure_dir, remove_dir, reset_dir, write_tree
from stackgen.support.locks import locked
from stackgen.support.processes import TimedOutError
from stackgen.tools import backend


def build_store() -> Store:
    """The store of `stackgen build`. Its path in containers is plain, whatever the cache's is."""
    return CompatibleStore(cache_dir() / "builds-v1", seen_at=Path("/stackgen"))


def make_installer(
    tool: Tool,
    stack: Stack,
    runtime: Runtime,
    store: Store,
    settings: BuilderSettings | None = None,
    reuse: ReusePolicy | None = None,
) -> "Installer":
    """An installer for the builds of `stack` that `tool` can make. This runs nothing."""
    store = store if runtime.isolated else replace(store, seen_at=None)
    identity = backend(tool).identity()(
        stack, BuildPlatform.of(runtime), settings or BuilderSettings()
    )
    return Installer(
        InstallationFinder(identity, store, reuse),
        backend(tool).builder()(identity, runtime, store),
    )


class Installer:
    """Installs the builds of one stack, with one tool."""

    def __init__(self, finder: InstallationFinder, builder: Builder) -> None:
        self.finder, self.builder, self.identity = finder, builder, finder.identity
        self.store, self.runtime, self.stack = builder.store, builder.runtime, self.identity.stack
        self.tool, self.builds = self.identity.tool, self.identity.builds
        self._adopted: dict[Build, Installation] = {}

    def log(self, build: Build) -> Path:
        return self.store.logs / f"{self.finder.key(build)}.log"

    def has_secrets(self, build: Build) -> bool:
        """Whether its output can quote licensed source, or a variable that the site passes on."""
        return bool(self.stack.site.pass_env) or build in self._licensed

    def prepare(self, builds: Sequence[Build]) -> None:
        """Do what is needed once a run, before any of `builds` is installed."""
        keys = {each: self.finder.key(each) for each in with_dependencies(builds)}
        built = {each: found.prefix for each in keys if (found := self.finder.built(each))}
        self.runtime.check()
        self.builder.close_logs(self.builder.shared_prefixes())
        self.builder.prepare(keys, built)

    def install(self, build: Build) -> Installation:
        """Install a build whose dependencies are installed, or write the module that it lacks."""
        if (health := self.finder.choice(build).health) and health.is_broken:
            raise BuildError(health.reason, hint="restore it, or correct the site's `provided`")
        if (done := self.finder.find(build)) and done.inputs.is_complete:
            return done
        if build.adopted:
            self._adopted[build] = adopt(self._job(build), self.finder, self.builder)
            return self._adopted[build]
        with locked(self.store.work / self.finder.key(build), self.runtime.cancelled):
            self._complete_record(build)
            if done := self.finder.find(build):
                return done
            job, built = self._job(build), self.finder.built(build)
            try:
                installation = self._write_module(job, built) if built else self._build(job)
            except TimedOutError as error:
                raise BuildError(f"the build was {error}", log=job.log) from None
            remove_dir(job.work)
            return installation

    def accept(self, build: Build) -> None:
        """Record that a build's installation is fine under today's circumstances."""
        with locked(self.store.work / self.finder.key(build), self.runtime.cancelled):
            self._complete_record(build)
            if found := self.finder.built(build):
                today = self.identity.circumstances(build)
                if unknown := [str(x) for x in today if x.kind == "branch" and not x.fingerprint]:
                    raise UnavailableError(f"{unknown[0]} could not be looked up")
                reported = (each for each in found.circumstances.items if each.is_reported)
                taken = _taken([*reported, *today])
                self.store.write(found.model_copy(update={"circumstances": taken}))

    def shell(self, build: Build, *, gpu: bool = False) -> int:
        """Open a shell in the build's container, and return its exit code.

        It starts among what a failed build left. Where the build is installed, its module is loaded
        and its smoke tests' projects are under `smoke`.
        """
        job, lines = self._job(build), []
        self.prepare([build])
        if done := self.finder.find(build):
            job = replace(
                job, folder=reset_dir(job.work / "scratch"), needs={build: done, **job.needs}
            )
            for case in self.smoke_cases(build):
                write_tree(job.work / "smoke" / case.name, case.files)
            lines.append(f"module load {shlex.quote(done.module)}")
        ensure_dir(job.folder)
        ensure_dir(job.work / "tmp")
        return self.builder.shell(job, lines, gpu)

    def smoke_cases(self, build: Build) -> tuple[SmokeCase, ...]:
        """The smoke tests of an installed build."""
        if not build.steps.smoke:
            return ()
        own, needs = self._installed(build), {x: self._installed(x) for x in build.dependencies}
        return tuple(self.builder.smoke_case(build, test, own, needs) for test in build.steps.smoke)

    def _build(self, job: BuildJob) -> Installation:
        build, store, builder = job.build, self.store, self.builder
        group, has_network = licence_group(build), self.stack.site.deploy.allows_network(build.name)
        self._check_adopted_are_in_view(job)
        self._open_work(job)
        is_isolated = self.runtime.can_isolate(builder.script(job, ()))
        if not (is_isolated or has_network):
            raise UnavailableError(
                "this machine gives no namespace in which to keep a build off the network and out "
                "of other folders; allow user namespaces, build in a container, or name "
                f"{build.name} in the site's deploy.network"
            )
        store.start(job.folder.name, group)
        # Taken first, so that a hook which is edited during the build leaves it stale.
        today = self.identity.circumstances(build, self._fetched_pins)
        circumstances, shared = _taken([*builder.reported, *today]), set(builder.shared_prefixes())
        try:
            outcome = builder.install(job)
        finally:
            builder.close_logs(set(builder.shared_prefixes()) - shared)
        if not is_isolated:
            self._check_untouched(job)
        installation = Installation(
            **dict(self.finder.describe(build)),
            **staged_module(self.builder, job, outcome).model_dump(exclude={"format"}),
            key=job.folder.name,
            identity=self.identity.hash(build),
            tool_version=outcome.tool_version,
            created=datetime.now(UTC),
            prefix=outcome.prefix,
            dependencies=tuple(each.key for each in job.needs.values()),
            build_modules=outcome.build_modules,
            roots=outcome.roots,
            compilers=self.identity.compilers(build) | outcome.compilers,
            group=group,
            has_closed_recipes=build in self._licensed and not group,
            network=has_network,
            test_suite=self.stack.site.deploy.run_tests,
            circumstances=circumstances,
        )
        builder.check(job, installation)
        store.write_module(installation, job.modules.name)
        store.finish(installation, survey(store.outside(outcome.prefix), self.runtime, store))
        return installation

    def _write_module(self, job: BuildJob, built: Installation) -> Installation:
        job = replace(job, log=self.store.logs / f"{built.key}.module.log")
        self._open_work(job)
        reset_dir(job.modules)
        try:
            outcome = self.builder.write_module(job, built.prefix)
        finally:
            self.builder.close_logs([job.modules])
        installation = staged_module(self.builder, job, outcome).onto(built)
        self.store.write_module(installation, job.modules.name)
        self.store.set_module_modes(job.modules)
        return installation

    def _check_adopted_are_in_view(self, job: BuildJob) -> None:
        mounts = self.stack.site.container.mounts
        for each in job.needs.values() if self.runtime.isolated else ():
            if each.origin == "adopted" and not any(map(each.prefix.is_relative_to, mounts)):
                hint = "add its tree to the site's `container.mounts`"
                raise BuildError(f"the container lacks the adopted {each.prefix}", hint=hint)

    def _open_work(self, job: BuildJob) -> None:
        reset_dir(job.work)
        if group := licence_group(job.build):
            closed_dir(job.work, group)
        (job.work / "tmp").mkdir()
        self.store.new_log(job.log.stem, group)

    def _check_untouched(self, job: BuildJob) -> None:
        """Where nothing kept the build to its own folders."""
        judge = HealthChecker(self.store)
        found = {each.module: judge.health(each.key) for each in job.needs.values()}
        if faults := [f"{m}: {health.reason}" for m, health in found.items() if health.is_damaged]:
            raise BuildError(f"it changed what it depends on: {truncate_list(faults)}", log=job.log)

    def _fetched_pins(self, build: Build) -> dict[str, str]:
        from stackgen.tools.mirror.fetched import fetched_pins

        return fetched_pins(build, self.builder.sources_of(build))

    def _complete_record(self, build: Build) -> None:
        """Once the inputs are on record, no later change of stackgen's can undo their proof."""
        (_, health, proof), found = self.finder.choice(build), self.finder.built(build)
        if not (found and proof) or found.inputs.is_complete:
            return
        if proof.module:
            self.store.write_module(proof.module.onto(found), self.finder.module_folder(build))
        changes = dict(self.finder.describe(build))
        changes |= {"identity": self.identity.hash(build), "has_exact_ingredients": True}
        if health and health.condition <= HealthCondition.UNCHECKED:
            today = self.identity.circumstances(build, self._fetched_pins)
            changes["circumstances"] = _taken(today)
        self.store.write(found.model_copy(update=changes))

    def _job(self, build: Build) -> BuildJob:
        key, store = self.finder.key(build), self.store
        needs = {each: self._installed(each) for each in with_dependencies(build.dependencies)}
        modules = store.folder(key) / self.finder.module_folder(build)
        return BuildJob(build, store.folder(key), store.work / key, self.log(build), needs, modules)

    def _installed(self, build: Build) -> Installation:
        if installation := self._adopted.get(build) or self.finder.find(build):
            return installation
        raise InputError(f"{build.spec} is not installed yet")

    @cached_property
    def _licensed(self) -> set[Build]:
        """The builds that are licensed, or are built on one that is."""
        found: set[Build] = set()
        for build in self.builds:
            if licence_group(build) or not found.isdisjoint(build.dependencies):
                found.add(build)
        return found


def _taken(items: Iterable[ExternalInput]) -> ExternalInputs:
    fingerprints, unique = Fingerprints(), {str(each): each for each in items}
    return ExternalInputs.here(map(fingerprints.taken, unique.values()))
