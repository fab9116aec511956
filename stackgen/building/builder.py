"""What running a tool for one build involves, whichever tool it is."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from stackgen.building.diagnosis import BuildError, read_log
from stackgen.building.identity import BuildIdentity
from stackgen.building.smoke import SmokeCase, SmokeVerdict, run_smoke
from stackgen.building.smoke.planning import plan_case
from stackgen.building.usability import check_installed
from stackgen.errors import Problem, StackgenError
from stackgen.model.build import Build, ResolvedDependency, Stack, licence_group
from stackgen.model.ingredients import Ingredients
from stackgen.model.resolved_steps import ResolvedSmokeTest
from stackgen.runtimes import Runtime, shell
from stackgen.runtimes.command import Mount, RuntimeCommand
from stackgen.runtimes.environment import module_path_outside
from stackgen.store import Installation, Store
from stackgen.store.access import tool_logs
from stackgen.store.circumstances import ExternalInput
from stackgen.store.licences import closed_dir, group_id
from stackgen.support.files import ensure_dir

_SANITY_SECONDS = 600


@dataclass(frozen=True)
class BuildJob:
    """One build in progress. Its paths are this machine's."""

    build: Build
    folder: Path
    work: Path
    log: Path
    needs: Mapping[Build, Installation]
    """All of its dependencies."""
    modules: Path
    """Where the tool writes its module: a folder in `folder`, named by the module's inputs."""

    @property
    def module_path(self) -> list[Path]:
        """The folders with its dependencies' modules."""
        return self.module_path_with(())

    def module_path_with(self, more: Iterable[Path]) -> list[Path]:
        """The site's own builds come first, since a tool may have built others of their names."""
        paths = [each.module_path for each in self.needs.values()]
        own, rest = (top for x in paths for top in x[:1]), (top for x in paths for top in x[1:])
        return list(dict.fromkeys((*own, *more, *rest)))


@dataclass(frozen=True)
class BuildOutcome:
    """What only the tool knows about an installation. Its paths are those that builds see."""

    prefix: Path
    modules: Path
    tool_version: str
    more_modules: Sequence[Path] = ()
    build_modules: tuple[str, ...] = ()
    roots: dict[str, Path] = field(default_factory=dict)
    compilers: dict[str, str] = field(default_factory=dict)
    ingredients: Ingredients | None = None
    """For adopted software, where the old tree tells more than the site's entry does."""


class Builder(ABC):
    """Runs one tool, in one runtime, for the builds of one stack."""

    preparing: ClassVar[str] = "preparing"
    """What `prepare` is shown to be doing."""
    own_helpers: ClassVar[tuple[str, ...]] = ()
    """Packages that the tool builds for its own use, and that no installation needs to run."""
    runs_sanity_commands: ClassVar[bool] = True
    """Whether the tool itself runs a recipe's `sanity.commands` while it installs."""

    def __init__(self, identity: BuildIdentity, runtime: Runtime, store: Store) -> None:
        self.identity, self.runtime, self.store = identity, runtime, store
        self.stack, self.settings = identity.stack, identity.settings
        self.reported: list[ExternalInput] = []
        """The site's own code that the tool has named while it was prepared."""

    @staticmethod
    def is_compiler_runtime(package: str) -> bool:
        """Whether a package of the tool's own is only a copy of the compiler's libraries."""
        return False

    @staticmethod
    def refusals(stack: Stack, site_file: str) -> Iterable[Problem]:
        """What the stack asks of this tool that an installation could not honour."""
        return ()

    @abstractmethod
    def prepare(self, keys: Mapping[Build, str], prefixes: Mapping[Build, Path]) -> None:
        """Do what is needed once a run, before any build is installed.

        `keys` has the builds and their dependencies, and `prefixes` those that are built already.
        """

    @abstractmethod
    def install(self, job: BuildJob) -> BuildOutcome: ...

    @abstractmethod
    def adopt(self, job: BuildJob) -> BuildOutcome:
        """Put the module of an adopted installation into the job's folder, and nothing else."""

    @abstractmethod
    def write_module(self, job: BuildJob, prefix: Path) -> BuildOutcome:
        """Have the tool write a module for an installation, which it must leave as it is."""

    @abstractmethod
    def command(self, job: BuildJob, lines: Sequence[str]) -> RuntimeCommand:
        """Shell lines, in the environment in which the tool installs this build."""

    def shared_prefixes(self) -> list[Path]:
        """The finished installations in a tree of the tool's own, to which every build may add."""
        return []

    def module(self, build: Build) -> str:
        return self.identity.module(build)

    @property
    def umask(self) -> int | None:
        """The permissions that installations lack, whatever the tool's own configuration says."""
        return self.store.access.mask if self.store.access else None

    def sources_of(self, build: Build) -> Path:
        """The mirror in which the tool finds the build's downloads."""
        group = licence_group(build)
        return self.store.licensed_sources(group) if group else self.store.sources

    def fetch(self, builds: Iterable[Build], fill: Callable[[list[Build], Path], None]) -> None:
        """Have `fill` put the sources into their mirrors. No other step needs a network."""
        mirrors: dict[Path, list[Build]] = {}
        for build in builds:
            if group := licence_group(build):
                group_id(group)
                closed_dir(self.sources_of(build), group, writable=True)
            mirrors.setdefault(self.sources_of(build), []).append(build)
        for mirror, own in mirrors.items():
            if listed := [each for each in own if not each.collected]:
                fill(listed, mirror)
            # The tool may have these in its own source path or mirrors, and checks them itself.
            if theirs := [each for each in own if each.collected and not each.adopted]:
                with suppress(StackgenError):
                    fill(theirs, mirror)

    def close_logs(self, prefixes: Iterable[Path]) -> None:
        """Keep the tool's logs and its copies of the environment from all but the admins."""
        for prefix in prefixes if self.store.access else ():
            for log in tool_logs(prefix):
                assert self.store.access
                self.store.access.close(log)

    def check(self, job: BuildJob, own: Installation) -> None:
        """Raise `BuildError` if users could not use what the tool has just installed."""
        build, where = job.build, (self.stack.site, self.runtime, self.store, job.work, job.log)
        check_installed(build, own, *where, self._installs_files(build))
        for command in () if self.runs_sanity_commands else build.steps.sanity_commands:
            test = ResolvedSmokeTest("sanity-command", None, (), command, "", None, _SANITY_SECONDS)
            case = self.smoke_case(build, test, own, job.needs)
            (result,) = run_smoke([case], own, self.runtime, self.store)
            if result.verdict is SmokeVerdict.FAILED:
                raise BuildError(f"a sanity command failed: {result.detail}", log=result.log)

    def smoke_case(
        self,
        build: Build,
        test: ResolvedSmokeTest,
        own: Installation,
        needs: Mapping[Build, Installation],
    ) -> SmokeCase:
        def root_of(link: ResolvedDependency) -> Path | str | None:
            return needs[link.build].prefix if link.build else self._provided_root(own, link)

        return plan_case(test, build, own, self.stack.site, partial(self._module_of, own), root_of)

    def shell(self, job: BuildJob, lines: Sequence[str], gpu: bool) -> int:
        """Open a shell where the tool would run, and return its exit code."""
        prompt = shlex.quote(f"({job.build.name}) \\w $ ")
        command = self.command(job, [*lines, f"PS1={prompt} exec bash --norc -i"])
        return self.runtime.interact(replace(command, gpu=gpu))

    def script(
        self,
        job: BuildJob,
        lines: Sequence[str],
        mounts: Iterable[Mount] = (),
        modules: Iterable[Path] = (),
    ) -> RuntimeCommand:
        """A command that can write only to the build's own two folders, and to `mounts`."""
        store, site, scratch = self.store, self.stack.site, self.store.inside(job.work / "tmp")
        env = {
            "TMPDIR": str(scratch),
            "XDG_CACHE_HOME": str(scratch / "cache"),
            # Or `git describe` would answer for a checkout in which the tree happens to lie.
            "GIT_CEILING_DIRECTORIES": str(store.inside(store.root)),
            # Both tools are Python, which would hold back what the progress display reads.
            "PYTHONUNBUFFERED": "1",
        }
        own = [store.mount(folder, writable=True) for folder in (job.folder, job.work)]
        own += map(store.mount, (store.installations, ensure_dir(store.sources)))
        if not self.runtime.isolated:
            own += map(Mount, self._old_trees(job))
            env["MODULEPATH"] = module_path_outside(store.root)
            # Any of these may lie in a temporary folder, which stays writable.
            theirs = [Path(each.path) for each in self.identity.provided_prefixes(job.build)]
            own += map(Mount, (store.root, *theirs))
            own += (Mount(Path(each), writable=True) for each in site.deploy.writable)
        return RuntimeCommand(
            shell.script(*lines, module_path=job.module_path_with(modules)),
            cwd=store.inside(job.work),
            env=env,
            mounts=[*own, *mounts],
            network=site.deploy.allows_network(job.build.name),
            pass_env=site.pass_env,
            group=licence_group(job.build),
            confined=True,
        )

    def _old_trees(self, job: BuildJob) -> set[Path]:
        """The folders around the adopted installations that a build stands on."""
        adopted = (each.adopted for each in job.needs if each.adopted)
        return {Path(each.tree or Path(each.prefix).parent) for each in adopted}

    def _run(self, job: BuildJob, command: RuntimeCommand, summary: str) -> None:
        if self.runtime.run(command, job.log, self.settings.timeout):
            raise BuildError.from_output(summary, self._failure_output(job), job.log)

    def _failure_output(self, job: BuildJob) -> str:
        return read_log(job.log)

    def _installs_files(self, build: Build) -> bool:
        """False for a package that has no source, and only loads its dependencies."""
        return bool(build.steps.downloads)

    def _module_of(self, own: Installation, link: ResolvedDependency) -> str | None:
        """The module that supplies a dependency, if one does."""
        if link.build:
            return self.module(link.build)
        return link.provided.module if link.provided else None

    def _provided_root(self, own: Installation, link: ResolvedDependency) -> Path | str | None:
        """A dependency's prefix, or the name of the variable in which its module gives it."""
        assert link.provided
        if link.provided.prefix:
            return Path(link.provided.prefix)
        return link.provided.prefix_env or own.roots.get(link.name)


def downloading(command: RuntimeCommand) -> RuntimeCommand:
    """The same command for a step in which the tool only downloads. It runs no code of a source."""
    return replace(command, network=True, confined=False)
