"""What installing a build involves, whichever tool does it."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from stackgen.errors import InputError
from stackgen.install.contents import leaked_paths, survey
from stackgen.install.diagnosis import BuildError, read_log
from stackgen.install.identity import file_inputs, module_inputs
from stackgen.install.smoke import SmokeCase
from stackgen.install.store import FORMAT, Installation, Store, module_file
from stackgen.model.build import Build, Link, Smoke, Stack, with_dependencies
from stackgen.model.deployment import Deploy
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


class Installer(ABC):
    """Installs the builds of one stack into a store, with one tool."""

    tool: ClassVar[Tool]
    preparing: ClassVar[str] = "preparing"
    """What `prepare` is shown to be doing."""

    def __init__(self, stack: Stack, runtime: Runtime, store: Store, settings: Settings) -> None:
        self.stack, self.runtime, self.settings = stack, runtime, settings
        self.store = store if runtime.isolated else replace(store, seen_at=None)
        self.builds = stack.for_tool(self.tool)
        self.sources = store.root / "sources"
        self._keys: dict[Build, str] = {}
        self._identities: dict[Build, str] = {}
        self._module_folders: dict[Build, str] = {}
        self._released: dict[Build, Installation] = {}
        self._made: set[str] = set()

    @staticmethod
    def site_arguments(deploy: Deploy) -> Sequence[str]:
        """The arguments that a site's `deploy:` section has for this tool."""
        return ()

    @abstractmethod
    def module(self, build: Build) -> str:
        """The name that users load."""

    @abstractmethod
    def prepare(self, builds: Sequence[Build]) -> None:
        """Do what is needed once a run, before any of `builds` is installed."""

    @abstractmethod
    def _inputs(self, build: Build) -> Iterable[object]:
        """What only this tool knows that can change the build's files, as JSON."""

    @abstractmethod
    def _module_inputs(self, build: Build) -> Iterable[object]:
        """The same for its module."""

    def _format_1_inputs(self, build: Build, prefix: Path, module: bool) -> Iterable[object]:
        """What the first release hashed for `prefix`, if it has the files that `build` would get.

        With `module`, it must have the same module too.
        """
        return ()

    @abstractmethod
    def _install(self, job: Job) -> Outcome: ...

    @abstractmethod
    def _write_module(self, job: Job, prefix: Path) -> Outcome:
        """Have the tool write a module for an installation, which it must leave as it is."""

    @abstractmethod
    def _command(self, job: Job, lines: Sequence[str]) -> Command:
        """Shell lines, in the environment in which the tool installs this build."""

    def key(self, build: Build) -> str:
        """The name of the build's folder in the store."""
        for each in () if build in self._keys else with_dependencies([build]):
            if each not in self._keys:
                self._keys[each] = self._choose_key(each)
        return self._keys[build]

    def is_built(self, build: Build) -> bool:
        """Whether the build's files are in the store, so that at most its module is missing."""
        return bool(self._built(build))

    def find(self, build: Build) -> Installation | None:
        """The build's installation, if it needs no work."""
        found = self._built(build) and self._with_module(build)
        return found and self._with_current_modules(build, found)

    def fetch(self, builds: Iterable[Build]) -> None:
        """Download and verify the sources. This is the only step that needs a network."""
        from stackgen.sources import prepare_mirror

        prepare_mirror(builds, self.sources)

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
            (reset_dir(job.work) / "tmp").mkdir()
            self.store.new_log(job.log.stem)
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
        return tuple(self._smoke_case(build, test) for test in build.steps.smoke)

    def _choose_key(self, build: Build) -> str:
        system = (self.tool, self.runtime.image_id, self.store.seen_at)
        own = (file_inputs(build, self.tool, self._keys), *self._inputs(build))
        identity = self._identities[build] = digest(system, self.settings.inputs, *own)
        stem = f"{build.name}-{build.version}"
        others = self._stored.get(stem, [])
        # The first release hashed rendered text. Its installations stay where they are.
        for key in () if f"{stem}-{identity}" in others else others:
            modules = (each.name for each in self.store.folder(key).glob("modules-*"))
            for old in filter(None, (self.store.read(key, name) for name in ("", *modules))):
                if old.identity == identity or (not old.identity and self._adopts(build, old)):
                    return key
        return f"{stem}-{identity}"

    def _adopts(self, build: Build, old: Installation) -> bool:
        """Whether an installation of the first release provably has the build's files."""
        prefix = self.store.outside(old.prefix)
        if not (inputs := list(self._format_1_inputs(build, prefix, module=False))):
            return False
        system = (FORMAT, self.tool, self.runtime.image_id, self.store.seen_at)
        needed = sorted(self._keys[each] for each in build.dependencies)
        if not old.key.endswith(
            digest(system, (old.module, self.settings.inputs), needed, *inputs)
        ):
            return False
        modules = {self._keys[each]: self.module(each) for each in build.dependencies}
        modules[old.key] = self.module(build)
        records = filter(None, map(self.store.read, modules))
        same_names = all(each.module == modules[each.key] for each in records)
        if same_names and any(self._format_1_inputs(build, prefix, module=True)):
            self._released[build] = old
        return True

    @cached_property
    def _stored(self) -> dict[str, list[str]]:
        """The keys in the store, by package and version."""
        keys: dict[str, list[str]] = {}
        for folder in sorted(self.store.installations.glob("*")):
            keys.setdefault(folder.name.rpartition("-")[0], []).append(folder.name)
        return keys

    def _built(self, build: Build) -> Installation | None:
        key = self.key(build)
        return None if self.settings.rebuild and key not in self._made else self.store.read(key)

    def _module_folder(self, build: Build) -> str:
        if build not in self._module_folders:
            names = [self.module(each) for each in (build, *build.dependencies)]
            inputs = digest(names, module_inputs(build, self.tool), *self._module_inputs(build))
            self._module_folders[build] = f"modules-{inputs}"
        return self._module_folders[build]

    def _with_module(self, build: Build) -> Installation | None:
        found = self.store.read(self.key(build), self._module_folder(build))
        return found or self._released.get(build)

    def _with_current_modules(self, build: Build, found: Installation) -> Installation:
        """A dependency's module may have been written again since this one was."""
        needed = {self.key(each): each for each in with_dependencies(build.dependencies)}
        store, path = self.store.inside(self.store.installations), list(found.module_path)
        for index, folder in enumerate(path):
            key, modules, *_ = (*folder.parts[len(store.parts) :], "", "")
            if key in needed and modules != self._module_folder(needed[key]):
                current = self._with_module(needed[key])
                path[index] = current.modules if current else folder
        return found.model_copy(update={"module_path": tuple(dict.fromkeys(path))})

    def _installed(self, build: Build) -> Installation:
        if installation := self._with_module(build):
            return installation
        raise InputError(f"{build.spec} is not installed yet")

    def _job(self, build: Build) -> Job:
        key = self.key(build)
        needs = [self._installed(each) for each in with_dependencies(build.dependencies)]
        folder, work = self.store.folder(key), self.store.work / key
        return Job(build, folder, work, self.log(build), needs, folder / self._module_folder(build))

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

    def _finish(self, job: Job, outcome: Outcome, built: Installation | None) -> Installation:
        build, store, module = job.build, self.store, self.module(job.build)
        prefix = store.outside(outcome.prefix)
        if not (prefix.is_dir() and module_file(store.outside(outcome.modules), module)):
            summary = f"{self.tool} reported success, but did not make the module {module}"
            raise BuildError.from_output(summary, read_log(job.log), job.log)
        own = store.inside(store.installations)
        if not built and (leaks := leaked_paths(prefix, store.inside(job.work), own)):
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
            compilers=outcome.compilers,
        )
        if built:
            of_the_module = ("identity", "module", "modules", "module_path")
            changes = {name: getattr(installation, name) for name in of_the_module}
            installation = built.model_copy(update=changes)
        store.write_module(installation, job.modules.name)
        if not built:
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
