"""What installing a build involves, whichever tool does it."""

import os
import shlex
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from stackgen.errors import InputError, Problem
from stackgen.install.contents import leaked_paths, survey
from stackgen.install.diagnosis import BuildError, read_log
from stackgen.install.identity import file_inputs, module_inputs
from stackgen.install.inventory import has_files
from stackgen.install.licences import close_all, closed_dir, group_id, licence_group
from stackgen.install.scripts import script_faults
from stackgen.install.smoke import SmokeCase, Verdict, run_smoke
from stackgen.install.store import FORMAT, Installation, Store, module_file
from stackgen.model.build import Build, Link, Smoke, Stack, with_dependencies
from stackgen.model.deployment import Deploy
from stackgen.model.fields import Tool
from stackgen.model.site import Site
from stackgen.model.text import Placeholder, Text
from stackgen.runtimes import Runtime, shell
from stackgen.runtimes.command import Command, Mount
from stackgen.runtimes.environment import module_path_outside
from stackgen.support.digests import digest
from stackgen.support.files import ensure_dir, remove_dir, reset_dir, write_tree
from stackgen.support.locks import locked
from stackgen.support.processes import TimedOutError

_LEAKS_SHOWN = 8
_SANITY_SECONDS = 600
_KEYS_FOR_EACH_IDENTITY = 256
_COMPILER_VARIABLES = {"c": "CC", "cxx": "CXX", "fortran": "FC"}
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
    deep: bool = False
    """Whether every byte of an installation is checked before it is reused."""
    run_tests: bool = False
    """Whether a build also runs its package's own test suite. This is no part of the hash."""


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
    own_helpers: ClassVar[tuple[str, ...]] = ()
    """Packages that the tool builds for its own use, and that no installation needs to run."""
    runs_sanity_commands: ClassVar[bool] = True
    """Whether the tool itself runs a recipe's `sanity.commands` while it installs."""

    def __init__(self, stack: Stack, runtime: Runtime, store: Store, settings: Settings) -> None:
        if settings.run_tests:
            deploy = stack.site.deploy.model_copy(update={"run_tests": True})
            stack = replace(stack, site=stack.site.model_copy(update={"deploy": deploy}))
        self.stack, self.runtime, self.settings = stack, runtime, settings
        self.store = store if runtime.isolated else replace(store, seen_at=None)
        self.builds = stack.for_tool(self.tool)
        self.sources = store.sources
        self._keys: dict[Build, str] = {}
        self._identities: dict[Build, str] = {}
        self._module_folders: dict[Build, str] = {}
        self._released: dict[Build, Installation] = {}
        self._made: set[str] = set()
        self._builds_by_key: dict[str, Build] = {}
        self._current_folders: dict[Path, Path] = {}

    @staticmethod
    def site_arguments(deploy: Deploy) -> Sequence[str]:
        """The arguments that a site's `deploy:` section has for this tool."""
        return ()

    @staticmethod
    def refusals(stack: Stack, site_file: str) -> Iterable[Problem]:
        """What the stack asks of this tool that an installation could not honour."""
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
        pending = [build]
        while build not in self._keys:
            if unknown := [each for each in pending[-1].dependencies if each not in self._keys]:
                pending += unknown
            elif (ready := pending.pop()) not in self._keys:
                self._keys[ready] = key = self._choose_key(ready)
                self._builds_by_key[key] = ready
        return self._keys[build]

    def group(self, build: Build) -> str | None:
        """The licence group whose members alone may read the build, its source and its logs."""
        return licence_group(build)

    def sources_of(self, build: Build) -> Path:
        """The mirror in which the tool finds the build's downloads."""
        group = self.group(build)
        return self.store.licensed_sources(group) if group else self.sources

    def is_built(self, build: Build) -> bool:
        """Whether the build's files are in the store, so that at most its module is missing."""
        return bool(self._built(build))

    def find(self, build: Build) -> Installation | None:
        """The build's installation, if it needs no work."""
        found = self._built(build) and self._with_module(build)
        return found and self._with_current_modules(found)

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

    def _choose_key(self, build: Build) -> str:
        """The key of a sound installation with the build's identity, or else an unused one.

        A damaged installation stays as it is, since jobs may be using what is left of it. The key
        of its successor differs in the last two digits, so that its dependents are rebuilt too.
        """
        system = (self.tool, self.runtime.image_id, self.store.seen_at)
        own = (file_inputs(build, self.tool, self._keys), *self._inputs(build))
        licence = filter(None, [self.group(build)])
        identity = self._identities[build] = digest(system, self.settings.inputs, *own, *licence)
        stem = f"{build.name}-{build.version}"
        start, others = f"{stem}-{identity[:-2]}", self._stored.get(stem, [])
        finished = [key for key in others if key[:-2] == start and self.store.was_finished(key)]
        # The first release hashed rendered text. Its installations stay where they are.
        candidates = finished or [key for key in others if self._is_released(build, key)]
        sound = [key for key in candidates if not self.store.damage(key, self.settings.deep)]
        first, count = int(identity[-2:], 16), _KEYS_FOR_EACH_IDENTITY
        if len(sound) > 1:
            # Dates have whole seconds, so of two with one date the successor is the newer.
            records = filter(None, map(self.store.read, sound))
            return max(
                records, key=lambda r: (r.created, (int(r.key[-2:], 16) - first) % count)
            ).key
        if sound:
            return sound[0]
        self._released.pop(build, None)
        for key in (f"{start}{number % count:02x}" for number in range(first, first + count)):
            if key not in finished:
                return key
        raise InputError(f"{build.spec} has {count} damaged installations; remove the unused ones")

    def _is_released(self, build: Build, key: str) -> bool:
        """Whether `key` is an installation of the first release that stands for the build."""
        modules = (each.name for each in self.store.folder(key).glob("modules-*"))
        records = filter(None, (self.store.read(key, name) for name in ("", *modules)))
        identity = self._identities[build]
        return not self.store.has_inventory(key) and any(
            old.identity == identity or (not old.identity and self._adopts(build, old))
            for old in records
        )

    def _adopts(self, build: Build, old: Installation) -> bool:
        """Whether an installation of the first release provably has the build's files."""
        if self.group(build):
            return False  # That release left licensed software open to everyone.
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

    def _with_current_modules(self, found: Installation) -> Installation:
        """A dependency's module may have been written again since this one was."""
        path = (found.modules, *map(self._current_folder, found.module_path[1:]))
        return found.model_copy(update={"module_path": tuple(dict.fromkeys(path))})

    def _current_folder(self, folder: Path) -> Path:
        if folder not in self._current_folders:
            store = self.store.inside(self.store.installations)
            key, modules, *_ = (*folder.parts[len(store.parts) :], "", "")
            build = self._builds_by_key.get(key)
            if not build or modules == self._module_folder(build):
                self._current_folders[folder] = folder
            elif current := self._with_module(build):
                self._current_folders[folder] = current.modules
        return self._current_folders.get(folder, folder)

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
            network=may_use_network(job.build, self.stack.site),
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
        if not built:
            self._check_files(job, prefix)
            if group := self.group(build):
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
        elif not self.runs_sanity_commands:
            self._run_sanity_commands(job, installation)
        store.write_module(installation, job.modules.name)
        if not built:
            store.write(installation, survey(prefix, self.runtime, store))
        return installation

    def _check_files(self, job: Job, prefix: Path) -> None:
        """Refuse an installation that the tool accepts, and that users could not use."""
        work, store = self.store.inside(job.work), self.store.inside(self.store.installations)
        if self._installs_files(job.build) and not has_files(prefix):
            hint = "check that its install step honours the prefix"
            raise BuildError("the installation has no files", hint=hint, log=job.log)
        if leaks := leaked_paths(prefix, work, store):
            raise BuildError(
                "installed CMake or pkg-config files name a build or temporary path",
                "\n".join(leaks[:_LEAKS_SHOWN]),
                "for EasyBuild's RPATH wrappers, set `toolchainopts: {rpath: false}` under the "
                "recipe's easybuild.parameters; otherwise patch the file's template",
                job.log,
            )
        provided = {link.provided.prefix for link in job.build.links if link.provided}
        is_private = sys.prefix != sys.base_prefix and sys.prefix not in provided
        if faults := list(
            script_faults(prefix, [work, Path(sys.prefix)] if is_private else [work])
        ):
            raise BuildError(
                "installed scripts could not start",
                "\n".join(faults[:_LEAKS_SHOWN]),
                "deploy under a shorter prefix, or make the line `#!/usr/bin/env NAME` in a step "
                "after the install; a Python package needs `python` among its dependencies",
                job.log,
            )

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
                return own.prefix
            if root := self._root_of(own, build.link(placeholder.name)):
                return root
            raise InputError(
                f"{build.name}: {placeholder} needs a prefix or prefix_env in the site"
            )

        texts = [*test.arguments, *filter(None, [test.run])]
        named = {each.name for text in texts for each in text.placeholders if each.kind == "root"}
        compiling = {*_SMOKE_TOOLS, test.device} if test.cmake else set()
        tools = [link for link in build.links if link.name in named | compiling or link.at_run_time]
        # What the installation needs at run time, its module must load: that is under test.
        tools = [link for link in tools if not (link.at_run_time and self._module_of(own, link))]
        modules = [self._module_of(own, link) for link in tools]
        roots = [self._root_of(own, link) for link in tools if not self._module_of(own, link)]
        site = self.stack.site
        compiler = site.provided_compiler(build.compiler) if own.compilers else None
        return SmokeCase(
            name=test.name,
            files=build.package.files_under(test.cmake) if test.cmake else {},
            arguments=tuple("".join(spell(text, quoted=True)) for text in test.arguments),
            run="".join(spell(test.run, quoted=False)) if test.run else "",
            expect=test.expect,
            device=test.device,
            timeout=test.timeout,
            modules=tuple(filter(None, (compiler and compiler.module, *modules))),
            programs=tuple(shell.program_folders(root for root in roots if isinstance(root, Path))),
            compiler_expected=any(link.name == test.device for link in build.links),
            ranks=test.ranks,
            pass_env=site.pass_env,
            network=may_use_network(build, site),
        )


def may_use_network(build: Build, site: Site) -> bool:
    """Whether the site lets the build and its tests reach the network, as for a licence server."""
    return not {"all", build.name}.isdisjoint(site.deploy.network)


def _module_path(installations: Iterable[Installation]) -> list[Path]:
    return list(dict.fromkeys(folder for each in installations for folder in each.module_path))
