"""Installing with `eb`."""

import os
import re
import shlex
import stat
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from stackgen.errors import UnavailableError
from stackgen.install.diagnosis import read_log
from stackgen.install.installer import Installer, Job, Outcome
from stackgen.model.build import Build, Link, with_dependencies
from stackgen.model.deployment import Deploy
from stackgen.runtimes import shell
from stackgen.runtimes.bootstrap import toolbox
from stackgen.runtimes.command import Command, Mount
from stackgen.runtimes.images import EASYBUILD
from stackgen.support.digests import digest
from stackgen.support.files import ensure_dir, write_tree
from stackgen.support.locks import locked
from stackgen.tools.easybuild import identity, modules
from stackgen.tools.easybuild.render.commands import prefix_variable
from stackgen.tools.easybuild.render.files import easybuild_files, easyconfig_path

_NO_CONFIG = 'unset "${!EASYBUILD_@}"; export XDG_CONFIG_HOME=/nowhere XDG_CONFIG_DIRS=/nowhere'
_MODULES_TOOL = '[ -n "$LMOD_CMD" ] || export EASYBUILD_MODULES_TOOL=EnvironmentModules'
_SETTING = re.compile(r"^([\w-]+) +\(\w\) = (.*)$", re.MULTILINE)
_COMMAND_OUTPUT = re.compile(r"output \(stdout \+ stderr\) +-> +(\S.*)")


@dataclass(frozen=True)
class _Eb:
    """How `eb` is started in one runtime."""

    argv: Sequence[str]
    mounts: Sequence[Mount] = ()


class EasyBuildInstaller(Installer):
    """Gives each build an installation path of its own, with its dependencies' modules in view."""

    tool = "easybuild"
    _site_modules: Sequence[Path] = ()
    _site_sources: Sequence[str] = ()

    @staticmethod
    def site_arguments(deploy: Deploy) -> Sequence[str]:
        return deploy.easybuild_options

    def module(self, build: Build) -> str:
        return modules.module_name(build, self.stack.site)

    def prepare(self, builds: Sequence[Build]) -> None:
        _ = self._eb
        with tempfile.TemporaryDirectory(dir=ensure_dir(self.store.work)) as name:
            work = Path(name)
            (work / "tmp").mkdir()
            log = self.store.new_log("easybuild-prepare")
            job = Job(builds[0], ensure_dir(work / "none"), work, log, (), work / "none")
            ensure_dir(self.store.installations)
            if self.settings.site_config:
                self._read_site_config(job)
            if missing := self._missing(job, builds):
                # A source that cannot be had fails the builds that need it, when their turn comes.
                command = self._collection_command(job, ["--fetch", *missing])
                self.runtime.run(replace(command, network=True), log)

    def _files(self, build: Build) -> dict[str, bytes]:
        """The easyconfig, then the files that go beside it, by name."""
        easyconfig = Path(easyconfig_path(build))
        files = easybuild_files(build, self.stack.site).files
        beside = {str(Path(path).relative_to(easyconfig.parent)): files[path] for path in files}
        return {easyconfig.name: beside[easyconfig.name], **beside}

    def _inputs(self, build: Build) -> Iterable[object]:
        return identity.file_inputs(build, self.stack.site)

    def _module_inputs(self, build: Build) -> Iterable[object]:
        return modules.inputs(build, self.stack.site)

    def _format_1_inputs(self, build: Build, prefix: Path, module: bool) -> Iterable[object]:
        return identity.format_1_inputs(self._files(build), self.stack.site, prefix, module)

    def _install(self, job: Job) -> Outcome:
        if missing := self._missing(job, [job.build]):
            with locked(self._collection, self.runtime.cancelled):
                summary = f"eb failed on a dependency ({', '.join(missing)})"
                self._run(job, self._collection_command(job, missing), summary)
        prefix = self.store.inside(job.folder) / "software" / job.build.module
        return self._run_eb(job, prefix, modules.install)

    def _write_module(self, job: Job, prefix: Path) -> Outcome:
        return self._run_eb(job, prefix, modules.rewrite)

    def _run_eb(self, job: Job, prefix: Path, action: modules.Action) -> Outcome:
        files = self._files(job.build)
        write_tree(job.work, files)

        def eb(arguments: Sequence[str], first: Sequence[str]) -> None:
            # --rebuild, or eb would stop at a published module of the same name.
            line = self._line(job, job.folder, [*arguments, next(iter(files)), "--rebuild"])
            self._run(job, self._command(job, [*first, f"exec {line}"]), "eb failed")

        built_with = re.search(r"EasyBuild version (\S+)", action(self, job, prefix, eb))
        return Outcome(
            prefix=prefix,
            modules=self.store.inside(job.modules) / "all",
            tool_version=built_with[1] if built_with else "",
            build_modules=tuple(
                name
                for file in (job.folder / "software").glob("*/*/easybuild/reprod/*.env")
                for name in re.findall(r"^module load (\S+)", read_log(file), re.MULTILINE)
            ),
            more_modules=self._more_modules if _uses_the_collection(job.build) else (),
        )

    def _command(self, job: Job, lines: Sequence[str]) -> Command:
        first = [_MODULES_TOOL] if self.settings.site_config else [_NO_CONFIG, _MODULES_TOOL]
        first.insert(0, f'{shell.HAS_MODULES} || echo "ERROR: there is no module command"')
        first += [f"module use --append {shlex.quote(str(path))}" for path in self._more_modules]
        first += [shell.first_on_path(folder) for folder in _programs_of_the_system(job.build)]
        return self._script(job, [*first, *lines], self._eb.mounts)

    def _failure_output(self, job: Job) -> str:
        """eb only names the file that has the compiler's words; bring them into the log."""
        output = read_log(job.log)
        named = [Path(path.strip()) for path in _COMMAND_OUTPUT.findall(output)]
        if named and named[-1].is_relative_to(self.store.inside(job.work)):
            output = read_log(self.store.outside(named[-1]))
            with job.log.open("a", encoding="utf-8") as log:
                log.write(f"\n== output of the command that failed:\n{output}")
        return output

    def _module_of(self, build: Build, link: Link) -> str | None:
        known = link.provided and link.provided.easybuild
        if not known or known.module:
            return known.module if known else super()._module_of(build, link)
        # Only eb knows which subtoolchain it took the dependency from.
        start = f"{known.name}/{known.version}"
        loaded = self._installed(build).build_modules
        return next((name for name in loaded if name.startswith(start)), start + known.suffix)

    def _root_of(self, build: Build, link: Link) -> Path | str | None:
        if link.provided and link.provided.easybuild and link.provided.easybuild.name:
            return prefix_variable(link)
        return super()._root_of(build, link)

    @cached_property
    def _eb(self) -> _Eb:
        probe = shell.script(f"{shell.HAS_MODULES} || exit 2", "command -v eb >/dev/null")
        code, _ = self.runtime.capture(Command(probe))
        if code == 2:
            where = "the image" if self.runtime.isolated else "this machine"
            raise UnavailableError(f"EasyBuild needs Lmod or Environment Modules; {where} has none")
        if code == 0:
            return _Eb(["eb"])
        if self.runtime.isolated:
            tools = toolbox(self.runtime, "easybuild.main", EASYBUILD)
            return _Eb(_beside(tools.python), tools.mounts)
        if Path(sys.executable).with_name("eb").exists():
            return _Eb(_beside(Path(sys.executable)))
        raise UnavailableError("eb is not on PATH; load its module, or `pip install easybuild`")

    @property
    def _collection(self) -> Path:
        """Where dependencies from EasyBuild's own easyconfigs go, for all builds to share."""
        return self.store.folder(f"easybuild-{digest(self.runtime.image_id, self.store.seen_at)}")

    @property
    def _more_modules(self) -> list[Path]:
        own = self._collection / "modules/all"
        return [*([self.store.inside(own)] if own.is_dir() else []), *self._site_modules]

    def _line(self, job: Job, target: Path, arguments: Iterable[str]) -> str:
        store = self.store
        work, into = store.inside(job.work), store.inside(target)
        shared = target == self._collection
        downloads = store.inside(self._downloads) if shared else work / "downloads"
        sources = [downloads, store.inside(self.sources), *self._site_sources]
        flags = [
            f"--installpath={into}",
            f"--installpath-software={into}/software",
            f"--installpath-modules={into}/modules",
            "--suffix-modules-path=all",
            *modules.options(self, job),
            f"--sourcepath={':'.join(map(str, sources))}",
            f"--buildpath={work}/build",
            f"--tmpdir={work}/tmp",
            f"--locks-dir={work}/locks",
            "--repository=FileRepository",
            f"--repositorypath={work}/archive",
            "--output-style=no_color",
        ]
        if self.settings.cores:
            flags.append(f"--max-parallel={self.settings.cores}")
        if (mask := self.settings.umask) is not None:
            flags.append(f"--umask={mask:03o}")
            flags += [] if mask & stat.S_IWGRP else ["--group-writable-installdir"]
        if os.getuid() == 0:
            flags.append("--allow-use-as-root-and-accept-consequences")
        return shlex.join([*self._eb.argv, *flags, *self.settings.arguments, *arguments])

    @property
    def _downloads(self) -> Path:
        return self.store.root / "downloads" / "easybuild"

    def _read_site_config(self, job: Job) -> None:
        flags = ["--module-syntax=Tcl", *self.settings.arguments, "--show-config"]
        line = shlex.join([*self._eb.argv, *flags])
        allow = "export EASYBUILD_ALLOW_USE_AS_ROOT_AND_ACCEPT_CONSEQUENCES=1"
        code, output = self.runtime.capture(self._command(job, [allow, line]))
        if code:
            raise UnavailableError(f"eb does not start:\n{output.strip()}")
        config = dict(_SETTING.findall(output))
        modules.check_site_config(config, self.stack.site)
        root = config.get("installpath-modules", "")
        root = root or f"{config['installpath']}/{config.get('subdir-modules', 'modules')}"
        folder = Path(root, config.get("suffix-modules-path", "all").strip("'"))
        self._site_modules = [folder] if folder.is_dir() else []
        self._site_sources = config["sourcepath"].split(", ")

    def _missing(self, job: Job, builds: Sequence[Build]) -> list[str]:
        """The easyconfigs of EasyBuild's own that `builds` need, and that are not installed."""
        if not any(map(_uses_the_collection, builds)):
            return []
        ours = {build: self._files(build) for build in with_dependencies(builds)}
        for files in ours.values():
            write_tree(job.work / "stack", files)
        names = [next(iter(files)) for files in ours.values()]
        arguments = ["--missing-modules", "--terse", "--robot=stack"]
        line = self._line(job, job.folder, [*arguments, *(f"stack/{name}" for name in names)])
        # If this fails, so will the build, which then says why.
        listed = self.runtime.capture(self._command(job, [line]))[1].splitlines()
        return [name for name in listed if re.fullmatch(r"\S+\.eb", name) and name not in names]

    def _collection_command(self, job: Job, arguments: Iterable[str]) -> Command:
        line = self._line(job, self._collection, ["--robot", *arguments])
        folders = map(ensure_dir, (self._collection, self._downloads))
        command = self._command(job, [f"exec {line}"])
        shared = [self.store.mount(folder, writable=True) for folder in folders]
        return replace(command, mounts=[*command.mounts, *shared])


def _beside(python: Path) -> list[str]:
    """The `eb` of a Python environment. It finds its own files by where that script is."""
    return ["env", f"EB_PYTHON={python}", str(python.with_name("eb"))]


def _programs_of_the_system(build: Build) -> list[Path]:
    """Where the dependencies that have only a prefix keep programs. Spack looks there by itself."""
    provided = (link.provided for link in build.links if link.provided)
    bare = (each.prefix for each in provided if each.prefix and not (each.module or each.easybuild))
    return shell.program_folders(map(Path, bare))


def _uses_the_collection(build: Build) -> bool:
    pinned = build.request and build.request.easybuild.pins_dependencies
    known = any(link.provided and link.provided.easybuild for link in build.links)
    return bool(pinned or known or build.recipe.is_native or not build.toolchain.is_system)
