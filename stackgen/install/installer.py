"""What installing a build involves, whichever tool does it."""

import shlex
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import ClassVar

from stackgen.errors import Problem
from stackgen.install.contents import survey
from stackgen.install.diagnosis import BuildError, read_log
from stackgen.install.finder import Finder, Settings
from stackgen.install.licences import close_all, closed_dir, group_id
from stackgen.install.smoke import SmokeCase, Verdict, run_smoke
from stackgen.install.smoke.planning import plan_case
from stackgen.install.store import Installation, Store, module_file
from stackgen.install.usability import check_installed
from stackgen.model.build import Build, Link, Smoke, Stack, with_dependencies
from stackgen.model.deployment import Deploy
from stackgen.runtimes import Runtime, shell
from stackgen.runtimes.command import Command, Mount
from stackgen.runtimes.environment import module_path_outside
from stackgen.support.files import ensure_dir, remove_dir, reset_dir, write_tree
from stackgen.support.locks import locked
from stackgen.support.processes import TimedOutError

_SANITY_SECONDS = 600
_COMPILER_VARIABLES = {"c": "CC", "cxx": "CXX", "fortran": "FC"}


@dataclass(frozen=True)
class Job:
    """One build in progress. Its paths are this machine's."""

    build: Build
    folder: Path
    work: Path
    log: Path
    needs: Sequence[Installation]
    """All of its dependencies."""
    modules: Path
    """Where the tool writes its module: a folder in `folder`, named by the module's inputs."""


@dataclass(frozen=True)
class Outcome:
    """What only the tool knows about an installation. Its paths are those that builds see."""

    prefix: Path
    modules: Path
    tool_version: str
    more_modules: Sequence[Path] = ()
    build_modules: tuple[str, ...] = ()
    roots: dict[str, Path] = field(default_factory=dict)
    compilers: dict[str, str] = field(default_factory=dict)


class Installer(Finder):
    """Installs the builds of one stack into a store, with one tool."""

    preparing: ClassVar[str] = "preparing"
    """What `prepare` is shown to be doing."""
    own_helpers: ClassVar[tuple[str, ...]] = ()
    """Packages that the tool builds for its own use, and that no installation needs to run."""
    runs_sanity_commands: ClassVar[bool] = True
    """Whether the tool itself runs a recipe's `sanity.commands` while it installs."""

    def __init__(self, stack: Stack, runtime: Runtime, store: Store, settings: Settings) -> None:
        if settings.run_tests:
            deploy = stack.site.deploy.model_copy(update={"run_tests": True})
            stack = replace(stack, site=stack.site.model_copy(update={"deploy": deploy}))
        super().__init__(stack, runtime, store, settings)
        self.sources = store.sources

    @staticmethod
    def is_compiler_runtime(package: str) -> bool:
        """Whether a package of the tool's own is only a copy of the compiler's libraries."""
        return False

    @staticmethod
    def site_arguments(deploy: Deploy) -> Sequence[str]:
        """The arguments that a site's `deploy:` section has for this tool."""
        return ()

    @staticmethod
    def refusals(stack: Stack, site_file: str) -> Iterable[Problem]:
        """What the stack asks of this tool that an installation could not honour."""
        return ()

    @abstractmethod
    def prepare(self, builds: Sequence[Build]) -> None:
        """Do what is needed once a run, before any of `builds` is installed."""

    @abstractmethod
    def _install(self, job: Job) -> Outcome: ...

    @abstractmethod
    def _write_module(self, job: Job, prefix: Path) -> Outcome:
        """Have the tool write a module for an installation, which it must leave as it is."""

    @abstractmethod
    def _command(self, job: Job, lines: Sequence[str]) -> Command:
        """Shell lines, in the environment in which the tool installs this build."""

    def sources_of(self, build: Build) -> Path:
        """The mirror in which the tool finds the build's downloads."""
        group = self.group(build)
        return self.store.licensed_sources(group) if group else self.sources

    def fetch(self, builds: Iterable[Build]) -> None:
        """Download and verify the sources. This is the only step that needs a network."""
        from stackgen.sources import prepare_mirror

        mirrors: dict[Path, list[Build]] = {}
        for build in builds:
            if group := self.group(build):
                group_id(group)
                closed_dir(self.sources_of(build), group, writable=True)
            mirrors.setdefault(self.sources_of(build), []).append(build)
        for mirror, own in mirrors.items():
            prepare_mirror(own, mirror)

    def log(self, build: Build) -> Path:
        return self.store.logs / f"{self.key(build)}.log"

    def install(self, build: Build) -> Installation:
        """Install a build whose dependencies are installed, or write the module that it lacks."""
        key = self.key(build)
        with locked(self.store.work / key, self.runtime.cancelled):
            if done := self.find(build):
                if not done.identity:
                    # Once this is on record, no change to our templates can undo the proof.
                    adopted = done.model_copy(update={"identity": self._identities[build]})
                    self.store.write_module(adopted, self._module_folder(build))
                return done
            job, built = self._job(build), self._built(build)
            if built:
                job = replace(job, log=self.store.logs / f"{key}.module.log")
            reset_dir(job.modules if built else job.folder)
            reset_dir(job.work)
            if group := self.group(build):
                self.store.restrict(key, group)
            (job.work / "tmp").mkdir()
            self.store.new_log(job.log.stem, group)
            try:
                outcome = self._write_module(job, built.prefix) if built else self._install(job)
                installation = self._finish(job, outcome, built)
            except TimedOutError as error:
                raise BuildError(f"the build was {error}", log=job.log) from None
            remove_dir(job.work)
            self._made.add(key)
            return installation

    def shell(self, build: Build, *, gpu: bool = False) -> int:
        """Open a shell in the build's container, and return its exit code.

        It starts among what a failed build left. Where the build is installed, its module is loaded
        and its smoke tests' projects are under `smoke`.
        """
        job, lines = self._job(build), []
        if done := self._with_module(build):
            job = replace(job, folder=reset_dir(job.work / "scratch"), needs=[done, *job.needs])
            for case in self.smoke_cases(build):
                write_tree(job.work / "smoke" / case.name, case.files)
            lines.append(f"module load {shlex.quote(done.module)}")
        ensure_dir(job.folder)
        ensure_dir(job.work / "tmp")
        prompt = shlex.quote(f"({build.name}) \\w $ ")
        command = self._command(job, [*lines, f"PS1={prompt} exec bash --norc -i"])
        return self.runtime.interact(replace(command, gpu=gpu))

    def smoke_cases(self, build: Build) -> tuple[SmokeCase, ...]:
        """The smoke tests of an installed build."""
        own = self._installed(build)
        return tuple(self._smoke_case(build, own, test) for test in build.steps.smoke)

    def _job(self, build: Build) -> Job:
        key = self.key(build)
        needs = [self._installed(each) for each in with_dependencies(build.dependencies)]
        folder, work = self.store.folder(key), self.store.work / key
        return Job(build, folder, work, self.log(build), needs, folder / self._module_folder(build))

    def _script(self, job: Job, lines: Sequence[str], mounts: Iterable[Mount]) -> Command:
        """A command that can write only to the build's own two folders, and to `mounts`."""
        store = self.store
        ensure_dir(self.sources)
        # Both tools are Python, which would hold back what the progress display reads.
        env = {"TMPDIR": str(store.inside(job.work / "tmp")), "PYTHONUNBUFFERED": "1"}
        if not self.runtime.isolated:
            env["MODULEPATH"] = module_path_outside(store.root)
        return Command(
            shell.script(*lines, module_path=_module_path(job.needs)),
            cwd=store.inside(job.work),
            env=env,
            mounts=[
                *map(store.mount, (store.installations, self.sources)),
                *(store.mount(folder, writable=True) for folder in (job.folder, job.work)),
                *mounts,
            ],
            network=self.stack.site.deploy.allows_network(job.build.name),
            pass_env=self.stack.site.pass_env,
            group=self.group(job.build),
        )

    def _run(self, job: Job, command: Command, summary: str) -> None:
        if self.runtime.run(command, job.log, self.settings.timeout):
            raise BuildError.from_output(summary, self._failure_output(job), job.log)

    def _failure_output(self, job: Job) -> str:
        return read_log(job.log)

    def _finish(self, job: Job, outcome: Outcome, built: Installation | None) -> Installation:
        build, store, module = job.build, self.store, self.module(job.build)
        prefix = store.outside(outcome.prefix)
        if not (prefix.is_dir() and module_file(store.outside(outcome.modules), module)):
            summary = f"{self.tool} reported success, but did not make the module {module}"
            raise BuildError.from_output(summary, read_log(job.log), job.log)
        if not built and (group := self.group(build)):
            close_all(prefix, group)
        folders = (outcome.modules, *_module_path(job.needs), *outcome.more_modules)
        installation = Installation(
            key=job.folder.name,
            identity=self._identities[build],
            tool=self.tool,
            tool_version=outcome.tool_version,
            package=build.name,
            version=str(build.version),
            spec=build.spec,
            module=module,
            image=self.runtime.image_id,
            created=datetime.now(UTC).replace(microsecond=0),
            prefix=outcome.prefix,
            modules=outcome.modules,
            module_path=tuple(dict.fromkeys(folders)),
            dependencies=tuple(each.key for each in job.needs),
            build_modules=outcome.build_modules,
            roots=outcome.roots,
            compilers=self._compilers(build) | outcome.compilers,
            network=self.runtime.has_network(self._script(job, (), ())),
            test_suite=self.stack.site.deploy.run_tests,
            group=self.group(build),
        )
        if built:
            of_the_module = ("identity", "module", "modules", "module_path")
            changes = {name: getattr(installation, name) for name in of_the_module}
            installation = built.model_copy(update=changes)
        else:
            where = (self.stack.site, self.runtime, store, job.work, job.log)
            check_installed(build, installation, *where, self._installs_files(build))
            if not self.runs_sanity_commands:
                self._run_sanity_commands(job, installation)
        store.write_module(installation, job.modules.name)
        if not built:
            store.write(installation, survey(prefix, self.runtime, store))
        return installation

    def _run_sanity_commands(self, job: Job, own: Installation) -> None:
        for command in job.build.steps.sanity_commands:
            test = Smoke("sanity-command", None, (), command, "", None, _SANITY_SECONDS)
            case = self._smoke_case(job.build, own, test)
            (result,) = run_smoke([case], own, self.runtime, self.store)
            if result.verdict is Verdict.FAILED:
                raise BuildError(f"a sanity command failed: {result.detail}", log=result.log)

    def _compilers(self, build: Build) -> dict[str, str]:
        """The build's compiler, by variable. Fortran's may be absent unless the build needs it."""
        programs = self.stack.site.compiler_programs(build.compiler)
        languages = {"c", "cxx", *build.recipe.compiled_languages} & programs.keys()
        return {
            name: programs[key] for key, name in _COMPILER_VARIABLES.items() if key in languages
        }

    def _installs_files(self, build: Build) -> bool:
        """False for a package that has no source, and only loads its dependencies."""
        return bool(build.steps.downloads)

    def _module_of(self, own: Installation, link: Link) -> str | None:
        """The module that supplies a dependency, if one does."""
        if link.build:
            return self.module(link.build)
        return link.provided.module if link.provided else None

    def _root_of(self, own: Installation, link: Link) -> Path | str | None:
        """A dependency's prefix, or the name of the variable in which its module gives it."""
        if link.build:
            return self._installed(link.build).prefix
        assert link.provided
        if link.provided.prefix:
            return Path(link.provided.prefix)
        return link.provided.prefix_env or own.roots.get(link.name)

    def _smoke_case(self, build: Build, own: Installation, test: Smoke) -> SmokeCase:
        module_of, root_of = partial(self._module_of, own), partial(self._root_of, own)
        return plan_case(test, build, own, self.stack.site, module_of, root_of)


def _module_path(installations: Iterable[Installation]) -> list[Path]:
    return list(dict.fromkeys(folder for each in installations for folder in each.module_path))
