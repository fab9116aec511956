"""What installing a build involves, whichever tool does it."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

from stackgen.errors import InputError
from stackgen.install.contents import leaked_paths, survey
from stackgen.install.diagnosis import BuildError, read_log
from stackgen.install.smoke import SmokeCase
from stackgen.install.store import FORMAT, Installation, Store
from stackgen.model.build import Build, Link, Smoke, Stack, with_dependencies
from stackgen.model.fields import Tool
from stackgen.model.text import Placeholder, Text
from stackgen.runtimes import Runtime, shell
from stackgen.runtimes.command import Command, Mount
from stackgen.support.digests import digest
from stackgen.support.files import ensure_dir, remove_dir, reset_dir, write_tree
from stackgen.support.locks import locked
from stackgen.support.processes import TimedOutError

_LEAKS_SHOWN = 8
_SMOKE_TOOLS = ("cmake", "gmake")


@dataclass(frozen=True)
class Settings:
    """How a tool is run."""

    site_config: bool = False
    """Whether the user's and the site's own configuration of the tool applies."""
    cores: int | None = None
    """For each build; by default, the tool's own choice."""
    timeout: float | None = None
    """Seconds for each build."""
    arguments: Sequence[str] = ()
    """More arguments for `eb` or `spack install`."""
    inputs: Sequence[str] = ()
    """More facts that an installation depends on, and so belong in its hash."""
    rebuild: bool = False
    """Whether to replace what is in the store. Never for a store that others use."""
    umask: int | None = None
    """The permissions that installations lack, whatever the tool's own configuration says."""


@dataclass(frozen=True)
class Job:
    """One build in progress. Its paths are this machine's."""

    build: Build
    folder: Path
    work: Path
    log: Path
    needs: Sequence[Installation]
    """All of its dependencies."""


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


class Installer(ABC):
    """Installs the builds of one stack into a store, with one tool."""

    tool: ClassVar[Tool]

    def __init__(self, stack: Stack, runtime: Runtime, store: Store, settings: Settings) -> None:
        self.stack, self.runtime, self.settings = stack, runtime, settings
        self.store = store if runtime.isolated else replace(store, seen_at=None)
        self.builds = stack.for_tool(self.tool)
        self.sources = store.root / "sources"
        self._keys: dict[Build, str] = {}
        self._made: set[str] = set()

    @abstractmethod
    def module(self, build: Build) -> str:
        """The name that users load."""

    @abstractmethod
    def prepare(self, builds: Sequence[Build]) -> None:
        """Do what is needed once a run, before any of `builds` is installed."""

    @abstractmethod
    def _inputs(self, build: Build) -> Iterable[object]:
        """All that the tool is told about this build."""

    @abstractmethod
    def _install(self, job: Job) -> Outcome: ...

    @abstractmethod
    def _command(self, job: Job, lines: Sequence[str]) -> Command:
        """Shell lines, in the environment in which the tool installs this build."""

    def key(self, build: Build) -> str:
        """The name of the build's folder in the store."""
        for each in () if build in self._keys else with_dependencies([build]):
            if each not in self._keys:
                inputs = digest(
                    (FORMAT, self.tool, self.runtime.image_id, self.store.seen_at),
                    (self.module(each), self.settings.inputs),
                    sorted(self._keys[needed] for needed in each.dependencies),
                    *self._inputs(each),
                )
                self._keys[each] = f"{each.name}-{each.version}-{inputs}"
        return self._keys[build]

    def find(self, build: Build) -> Installation | None:
        """The build's installation, if it needs no work."""
        key = self.key(build)
        return None if self.settings.rebuild and key not in self._made else self.store.read(key)

    def fetch(self, builds: Iterable[Build]) -> None:
        """Download and verify the sources. This is the only step that needs a network."""
        from stackgen.sources import prepare_mirror

        prepare_mirror(builds, self.sources)

    def log(self, build: Build) -> Path:
        return self.store.logs / f"{self.key(build)}.log"

    def install(self, build: Build) -> Installation:
        """Install a build whose dependencies are installed, unless it is already."""
        key = self.key(build)
        folder = self.store.folder(key)
        with locked(self.store.work / key, self.runtime.cancelled):
            if done := self.find(build):
                return done
            job = self._job(build)
            reset_dir(folder)
            (reset_dir(job.work) / "tmp").mkdir()
            self.store.new_log(key)
            try:
                installation = self._finish(job, self._install(job))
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
        if done := self.store.read(job.folder.name):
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
        return tuple(self._smoke_case(build, test) for test in build.steps.smoke)

    def _installed(self, build: Build) -> Installation:
        if installation := self.store.read(self.key(build)):
            return installation
        raise InputError(f"{build.spec} is not installed yet")

    def _job(self, build: Build) -> Job:
        key = self.key(build)
        needs = [self._installed(each) for each in with_dependencies(build.dependencies)]
        return Job(build, self.store.folder(key), self.store.work / key, self.log(build), needs)

    def _script(self, job: Job, lines: Sequence[str], mounts: Iterable[Mount]) -> Command:
        """A command that can write only to the build's own two folders, and to `mounts`."""
        store = self.store
        ensure_dir(self.sources)
        if not self.runtime.isolated:
            # A published module that the admin has loaded would stand in for its successor.
            lines = [shell.without_modules_in(store.root / "modules"), *lines]
        return Command(
            shell.script(*lines, module_path=_module_path(job.needs)),
            cwd=store.inside(job.work),
            # Both tools are Python, which would hold back what the progress display reads.
            env={"TMPDIR": str(store.inside(job.work / "tmp")), "PYTHONUNBUFFERED": "1"},
            mounts=[
                *map(store.mount, (store.installations, self.sources)),
                *(store.mount(folder, writable=True) for folder in (job.folder, job.work)),
                *mounts,
            ],
        )

    def _run(self, job: Job, command: Command, summary: str) -> None:
        if self.runtime.run(command, job.log, self.settings.timeout):
            raise BuildError.from_output(summary, self._failure_output(job), job.log)

    def _failure_output(self, job: Job) -> str:
        return read_log(job.log)

    def _finish(self, job: Job, outcome: Outcome) -> Installation:
        build, store, module = job.build, self.store, self.module(job.build)
        prefix = store.outside(outcome.prefix)
        if not (prefix.is_dir() and (store.outside(outcome.modules) / module).is_file()):
            summary = f"{self.tool} reported success, but did not make the module {module}"
            raise BuildError.from_output(summary, read_log(job.log), job.log)
        own = store.inside(store.installations)
        if leaks := leaked_paths(prefix, store.inside(job.work), own):
            raise BuildError(
                "installed CMake or pkg-config files name a build or temporary path",
                "\n".join(leaks[:_LEAKS_SHOWN]),
                "for EasyBuild's RPATH wrappers, set `toolchainopts: {rpath: false}` under the "
                "recipe's easybuild.parameters; otherwise patch the file's template",
                job.log,
            )
        folders = (outcome.modules, *_module_path(job.needs), *outcome.more_modules)
        installation = Installation(
            key=job.folder.name,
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
            compilers=outcome.compilers,
        )
        store.write(installation, survey(prefix, self.runtime, store))
        return installation

    def _module_of(self, build: Build, link: Link) -> str | None:
        """The module that supplies a dependency, if one does."""
        if link.build:
            return self.module(link.build)
        return link.provided.module if link.provided else None

    def _root_of(self, build: Build, link: Link) -> Path | str | None:
        """A dependency's prefix, or the name of the variable in which its module gives it."""
        if link.build:
            return self._installed(link.build).prefix
        assert link.provided
        if link.provided.prefix:
            return Path(link.provided.prefix)
        return link.provided.prefix_env or self._installed(build).roots.get(link.name)

    def _smoke_case(self, build: Build, test: Smoke) -> SmokeCase:
        prefix = self._installed(build).prefix

        def spell(text: Text, quoted: bool) -> Iterator[str]:
            for part in text.parts:
                value = lookup(part) if isinstance(part, Placeholder) else part
                if isinstance(part, Placeholder) and isinstance(value, str):
                    yield f'"${{{value}}}"' if quoted else f"${{{value}}}"
                else:
                    yield shlex.quote(os.fspath(value)) if quoted else os.fspath(value)

        def lookup(placeholder: Placeholder) -> Path | str:
            if placeholder.kind == "env":
                return placeholder.name
            if placeholder.kind != "root":
                return prefix
            if root := self._root_of(build, build.link(placeholder.name)):
                return root
            raise InputError(
                f"{build.name}: {placeholder} needs a prefix or prefix_env in the site"
            )

        texts = [*test.arguments, *filter(None, [test.run])]
        named = {each.name for text in texts for each in text.placeholders if each.kind == "root"}
        compiling = {*_SMOKE_TOOLS, test.device} if test.cmake else set()
        tools = [link for link in build.links if link.name in named | compiling]
        # What the installation needs at run time, its module must load: that is under test.
        tools = [link for link in tools if not (link.at_run_time and self._module_of(build, link))]
        modules = {link: self._module_of(build, link) for link in tools}
        roots = [self._root_of(build, link) for link in tools if not modules[link]]
        return SmokeCase(
            name=test.name,
            files=build.package.files_under(test.cmake) if test.cmake else {},
            arguments=tuple("".join(spell(text, quoted=True)) for text in test.arguments),
            run="".join(spell(test.run, quoted=False)) if test.run else "",
            expect=test.expect,
            device=test.device,
            timeout=test.timeout,
            modules=tuple(filter(None, modules.values())),
            programs=tuple(shell.program_folders(root for root in roots if isinstance(root, Path))),
            compiler_expected=any(link.name == test.device for link in build.links),
        )


def _module_path(installations: Iterable[Installation]) -> list[Path]:
    return list(dict.fromkeys(folder for each in installations for folder in each.module_path))
