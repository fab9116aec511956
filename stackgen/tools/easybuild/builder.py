"""Installing with `eb`."""

import os
import re
import shlex
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

from stackgen.building.builder import Builder, BuildJob, BuildOutcome, downloading
from stackgen.building.diagnosis import BuildError, read_log
from stackgen.errors import FieldPath, InputError, Problem, UnavailableError
from stackgen.model.build import Build, ResolvedDependency, Stack, licence_group, with_dependencies
from stackgen.runtimes import shell
from stackgen.runtimes.command import RuntimeCommand
from stackgen.store import Installation
from stackgen.support.files import ensure_dir, write_tree
from stackgen.support.locks import locked
from stackgen.tools.easybuild import modules, refusals
from stackgen.tools.easybuild.configuration import code_named
from stackgen.tools.easybuild.identity import files_by_name, is_gcc
from stackgen.tools.easybuild.layers import ModuleLayers, folders, own_parts
from stackgen.tools.easybuild.program import EbProgram, configuration, eb_version, find_eb
from stackgen.tools.easybuild.real_toolchain import REMEDY, why_it_needs_one
from stackgen.tools.easybuild.refusals import is_alias
from stackgen.tools.easybuild.render.commands import prefix_variable
from stackgen.tools.easybuild.render.files import (
    build_environment,
    easyblock_variables,
    easyconfig_path,
)
from stackgen.tools.easybuild.render.parameters import stated_parameters
from stackgen.tools.easybuild.site_options import site_options

_NO_CONFIG = 'unset "${!EASYBUILD_@}"; export XDG_CONFIG_HOME=/nowhere XDG_CONFIG_DIRS=/nowhere'
_MODULES_TOOL = '[ -n "$LMOD_CMD" ] || export EASYBUILD_MODULES_TOOL=EnvironmentModules'
_SETTING = re.compile(r"^([\w-]+) +\(\w\) = (.*)$", re.MULTILINE)
_COMMAND_OUTPUT = re.compile(r"output \(stdout \+ stderr\) +-> +(\S.*)")
# eb would set this to 1. Python then finds none of the bytecode that pip compiled, and a
# package's tests run without their assertions.
_PLAIN_PYTHON = {"PYTHONOPTIMIZE": "0"}
_OURS_FIRST = "--robot=stack"
_OURS_IN_VIEW = "--robot-paths=stack:"
_LISTED = re.compile(r"^(?:[-xFR] .*/)?([^\s/]+\.eb)$", re.MULTILINE)
_KNOWS_AMD_GPUS = (5, 1, 2)
_DOWNLOADS = ("sources", "source_urls", "data_sources", "exts_list", "components", "crates")
_SEARCHED = (
    *(("PATH", "bin"), ("CMAKE_PREFIX_PATH", ""), ("CPATH", "include")),
    *(("LIBRARY_PATH", folder) for folder in ("lib64", "lib")),
    *(("PKG_CONFIG_PATH", f"{folder}/pkgconfig") for folder in ("share", "lib64", "lib")),
)
# Their compilers find their own headers, which must not come before a newer Thrust or rocPRIM.
_TOOLKITS = ("cuda", "hip")


class EasyBuildBuilder(Builder):
    """Gives each build an installation path of its own, with its dependencies' modules in view."""

    _site_modules: Sequence[Path] = ()
    _site_sources: Sequence[str] = ()

    @staticmethod
    def refusals(stack: Stack, site_file: str) -> Iterator[Problem]:
        site = stack.site
        for index, reason in refusals.option_refusals(site.deploy.easybuild_options):
            yield Problem(reason, site_file, ("deploy", "easybuild_options", index))
        for build in (each for each in stack.for_tool("easybuild") if not each.adopted):
            has_network = site.deploy.allows_network(build.name)
            for name, reason in refusals.build_refusals(build, site, has_network):
                path: FieldPath = ("easybuild", "parameters", name) if name else ("easybuild",)
                if build.request and name in build.request.easybuild.parameters:
                    place = site_file, ("builds", site.builds.index(build.request), *path)
                else:
                    place = build.package.file, path
                yield Problem(f"{build.spec}: {reason}", *place)

    def prepare(self, keys: Mapping[Build, str], prefixes: Mapping[Build, Path]) -> None:
        if not (builds := [each for each in keys if not each.adopted]):
            return
        _ = self._eb
        with tempfile.TemporaryDirectory(dir=ensure_dir(self.store.work)) as name:
            work = Path(name)
            (work / "tmp").mkdir()
            log = self.store.new_log("easybuild-prepare")
            job = BuildJob(builds[0], ensure_dir(work / "none"), work, log, {}, work / "none")
            ensure_dir(self.store.installations)
            if self.settings.site_config:
                self._read_site_config(job)
            if missing := self._missing(job, builds):
                # A source that cannot be had fails the builds that need it, when their turn comes.
                shared = ModuleLayers(self, job).shared
                arguments = [_robot(builds), "--fetch", *missing]
                command = self._collection_command(job, shared, arguments)
                self.runtime.run(downloading(command), log)

    def shared_prefixes(self) -> list[Path]:
        return [each.parent for top in folders(self) for each in top.glob("software/*/*/easybuild")]

    def _files(self, build: Build) -> dict[str, bytes]:
        from stackgen.tools.mirror.fetched import as_fetched

        if build.adopted:
            return _copy_in(Path(build.adopted.prefix), build)
        return files_by_name(as_fetched(build, self.sources_of(build)), self.stack.site)

    def install(self, job: BuildJob) -> BuildOutcome:
        if is_alias(job.build):
            return modules.write_alias(self, job)
        if reason := why_it_needs_one(job.build):
            raise BuildError(reason, hint=REMEDY)
        easyconfig = next(iter(self._files(job.build).values()))
        if b"\namdgcn_capabilities =" in easyconfig and () < self._version < _KNOWS_AMD_GPUS:
            raise UnavailableError(
                f"EasyBuild {'.'.join(map(str, self._version))} does not know amdgcn_capabilities, "
                "and would not build for the site's AMD GPUs; upgrade it to 5.1.2 or newer"
            )
        self._install_missing(job)
        if _downloads_by_itself(job.build):
            # With its credentials, and so only in the job's folder, which is closed.
            files = files_by_name(job.build, self.stack.site)
            if job.build.collected:
                files[next(iter(files))] = job.build.collected.content
            write_tree(job.work, files)
            flags = self._stack_options(job)
            line = self._line(job, job.folder, [*flags, "--fetch", "--rebuild", next(iter(files))])
            fetch = downloading(self.command(job, [f"exec {line}"]))
            self._run(job, fetch, "eb could not fetch the sources")
        prefix = self.store.inside(job.folder) / "software" / job.build.module
        return self._run_eb(job, prefix, modules.install)

    def _install_missing(self, job: BuildJob) -> None:
        """Build what a job needs from EasyBuild's own easyconfigs."""
        if job.build.collected:
            return
        collection, missing = ModuleLayers(self, job), self._missing(job, [job.build])
        if collection.parts:
            needed = self._listed(job, [job.build], "--dry-run")
            missing = [name for name in needed if name in missing or collection.lacks(name)]
        for folder, group in groupby(missing, collection.folder_of):
            with locked(folder, self.runtime.cancelled):
                names, flags = list(group), [_robot([job.build])]
                if folder != collection.shared:
                    names, flags = list(filter(collection.lacks, names)), [*flags, "--rebuild"]
                if names:
                    summary = f"eb failed on a dependency ({', '.join(names)})"
                    self._run(job, self._collection_command(job, folder, flags + names), summary)

    def write_module(self, job: BuildJob, prefix: Path) -> BuildOutcome:
        if is_alias(job.build):
            return modules.write_alias(self, job)
        return self._run_eb(job, prefix, modules.rewrite)

    def adopt(self, job: BuildJob) -> BuildOutcome:
        from stackgen.tools.easybuild.collection.adopting import adopt

        outcome = adopt(job)
        return replace(outcome, modules=self.store.inside(outcome.modules))

    def _stack_options(self, job: BuildJob) -> list[str]:
        """eb reads easyconfigs to learn a toolchain's subtoolchains, and each dependency's own."""
        build, flags = job.build, []
        if ModuleLayers(self, job).parts:
            self._write_stack(job, build.dependencies)
            flags.append(_OURS_IN_VIEW if build.collected else _OURS_FIRST)
        if build.collected:
            own = site_options(build, self.stack.site) | {"hide-deps": "", "hide-toolchains": ""}
            stated = {each[2:].partition("=")[0] for each in self.settings.arguments}
            flags += (f"--{name}={value}" for name, value in own.items() if name not in stated)
        return flags

    def _run_eb(self, job: BuildJob, prefix: Path, action: modules.Action) -> BuildOutcome:
        files = self._files(job.build)
        write_tree(job.work, files)
        setup, flags = self._use_compiler(job)
        flags += self._stack_options(job)

        def eb(arguments: Sequence[str], first: Sequence[str]) -> None:
            # --rebuild, or eb would stop at a published module of the same name.
            arguments = [*flags, *arguments, next(iter(files)), "--rebuild"]
            line = self._line(job, job.folder, arguments)
            self._run(job, self.command(job, [*setup, *first, f"exec {line}"]), "eb failed")

        built_with = re.search(r"EasyBuild version (\S+)", action(self, job, prefix, eb))
        return BuildOutcome(
            prefix=prefix,
            modules=self.store.inside(job.modules) / "all",
            tool_version=built_with[1] if built_with else "",
            build_modules=tuple(
                name
                for file in (job.folder / "software").glob("*/*/easybuild/reprod/*.env")
                for name in re.findall(r"^module load (\S+)", read_log(file), re.MULTILINE)
            ),
            more_modules=self._more_modules(job) if _uses_the_collection(job.build) else (),
        )

    def _use_compiler(self, job: BuildJob) -> tuple[list[str], list[str]]:
        """Shell lines and flags without which the system toolchain would mean any gcc on PATH."""
        build = job.build
        compilers = self.identity.compilers(build)
        variables = easyblock_variables(build)
        if not (build.toolchain.is_system and build.recipe.compiled_languages and compilers):
            return [], [f"--minimal-build-env={build_environment(variables)}"] if variables else []
        lines, flags = [], []
        provided = self.stack.site.provided_compiler(build.compiler)
        own = build.own_compiler
        if module := own.module if own else provided and provided.module:
            lines.append(f"module load {shlex.quote(module)} || exit")
            flags.append("--detect-loaded-modules=ignore")
        if own:
            # One that it lacks would otherwise be the system's.
            programs = self.stack.site.compiler_programs(build.compiler)
            paths = (
                job.needs[own].prefix / "bin" / programs[x] for x in build.recipe.compiled_languages
            )
            lines += (_needing(str(path)) for path in paths)
        if is_gcc(compilers):
            # By their bare names, since EasyBuild puts its RPATH wrappers on PATH.
            bins = dict.fromkeys(Path(each).parent for each in compilers.values() if "/" in each)
            lines += [shell.first_on_path(each) for each in bins if each != Path("/usr/bin")]
            compilers = {name: Path(path).name for name, path in compilers.items()}
        else:
            flags.append("--disable-rpath")  # It has wrappers for GCC alone.
        lines += map(_needing, compilers.values())
        if "FC" in compilers:
            compilers |= dict.fromkeys(("F77", "F90"), compilers["FC"])
        return lines, [*flags, f"--minimal-build-env={build_environment(compilers | variables)}"]

    def _installs_files(self, build: Build) -> bool:
        return super()._installs_files(build) or _downloads_by_itself(build)

    def command(self, job: BuildJob, lines: Sequence[str]) -> RuntimeCommand:
        first = [_MODULES_TOOL] if self.settings.site_config else [_NO_CONFIG, _MODULES_TOOL]
        first.insert(0, f'{shell.HAS_MODULES} || echo "ERROR: there is no module command"')
        first += [shell.append("MODULEPATH", folder) for folder in self._more_modules(job)]
        collection = ModuleLayers(self, job)
        layers = collection.module_path() if collection.parts else ()
        lines = [*first, *_search_paths(job.build), *lines]
        command = self.script(job, lines, self._eb.mounts, layers)
        own = configuration() if self.settings.site_config and not self.runtime.isolated else {}
        return replace(command, env={**own, **_PLAIN_PYTHON, **self._eb.env, **command.env})

    def _failure_output(self, job: BuildJob) -> str:
        """eb only names the file that has the compiler's words; bring them into the log."""
        output = read_log(job.log)
        named = [Path(path.strip()) for path in _COMMAND_OUTPUT.findall(output)]
        if named and named[-1].is_relative_to(self.store.inside(job.work)):
            output = read_log(self.store.outside(named[-1]))
            with job.log.open("a", encoding="utf-8") as log:
                log.write(f"\n== output of the command that failed:\n{output}")
        return output

    def _module_of(self, own: Installation, link: ResolvedDependency) -> str | None:
        known = link.provided and link.provided.easybuild
        if not known or known.module:
            return known.module if known else super()._module_of(own, link)
        return modules.provided_module(self, own, known)

    def _provided_root(self, own: Installation, link: ResolvedDependency) -> Path | str | None:
        if link.provided and link.provided.easybuild and link.provided.easybuild.name:
            return prefix_variable(link)
        return super()._provided_root(own, link)

    @cached_property
    def _eb(self) -> EbProgram:
        return find_eb(self.runtime)

    @cached_property
    def _version(self) -> tuple[int, ...]:
        return eb_version(self.runtime, self._eb)

    def _more_modules(self, job: BuildJob) -> list[Path]:
        return [*ModuleLayers(self, job).module_path(), *self._site_modules]

    def _line(self, job: BuildJob, target: Path, arguments: Iterable[str]) -> str:
        store = self.store
        work, into = store.inside(job.work), store.inside(target)
        shared = target != job.folder
        downloads = store.inside(self._downloads) if shared else work / "downloads"
        sources = [downloads, store.inside(self.sources_of(job.build)), *self._site_sources]
        flags = [
            f"--installpath={into}",
            f"--installpath-software={into}/software",
            f"--installpath-modules={into}/modules",
            "--suffix-modules-path=all",
            *modules.options(self, job),
            f"--sourcepath={':'.join(map(str, sources))}",
            f"--buildpath={work}/build",
            f"--tmpdir={work}/tmp",
            f"--tmp-logdir={work}/tmp",
            f"--locks-dir={work}/locks",
            "--repository=FileRepository",
            f"--repositorypath={work}/archive",
            "--output-style=no_color",
        ]
        if self.settings.cores:
            flags.append(f"--max-parallel={self.settings.cores}")
        if (mask := self.umask) is not None:
            if licence_group(job.build) and not shared:
                mask |= stat.S_IWGRP
            flags.append(f"--umask={mask:03o}")
            flags += [] if mask & stat.S_IWGRP else ["--group-writable-installdir"]
        if os.getuid() == 0:
            flags.append("--allow-use-as-root-and-accept-consequences")
        return shlex.join([str(self._eb.program), *flags, *self.settings.arguments, *arguments])

    @property
    def _downloads(self) -> Path:
        return self.store.root / "downloads" / "easybuild"

    def _read_site_config(self, job: BuildJob) -> None:
        flags = ["--module-syntax=Tcl", *self.settings.arguments, "--show-config"]
        line = shlex.join([str(self._eb.program), *flags])
        allow = "export EASYBUILD_ALLOW_USE_AS_ROOT_AND_ACCEPT_CONSEQUENCES=1"
        code, output = self.runtime.capture(self.command(job, [allow, line]))
        if code:
            raise UnavailableError(f"eb does not start:\n{output.strip()}")
        config = dict(_SETTING.findall(output))
        if not self.runtime.isolated:
            self.reported = [x.model_copy(update={"is_reported": True}) for x in code_named(config)]
        modules.check_site_config(config, self.stack.site)
        refusals.check_configured_group(config, self.stack.site.deploy, self.umask)
        root = config.get("installpath-modules", "")
        root = root or f"{config['installpath']}/{config.get('subdir-modules', 'modules')}"
        folder = Path(root, config.get("suffix-modules-path", "all").strip("'"))
        self._site_modules = [folder] if folder.is_dir() else []
        self._site_sources = config["sourcepath"].split(", ")

    def _missing(self, job: BuildJob, builds: Sequence[Build]) -> list[str]:
        """The easyconfigs of EasyBuild's own that `builds` need, and that are not installed."""
        builds = [each for each in builds if not each.collected]
        needs_any = any(map(_uses_the_collection, builds))
        return self._listed(job, builds, "--missing-modules") if needs_any else []

    def _listed(self, job: BuildJob, builds: Sequence[Build], question: str) -> list[str]:
        """Those of its own easyconfigs that eb names for `builds`, each after what it needs."""
        names = self._write_stack(job, builds)
        arguments = [question, "--terse", _OURS_FIRST, *(f"stack/{name}" for name in names)]
        line = self._line(job, job.folder, arguments)
        # If this fails, so will the build, which then says why.
        listed = _LISTED.findall(self.runtime.capture(self.command(job, [line]))[1])
        return [name for name in listed if name not in names]

    def _write_stack(self, job: BuildJob, builds: Sequence[Build]) -> list[str]:
        """Put the easyconfigs of `builds` and their dependencies where `_OURS_FIRST` looks."""
        ours = [self._files(build) for build in with_dependencies(builds)]
        for files in ours:
            write_tree(job.work / "stack", files)
        return [name for files in ours for name in list(files)[:1]]

    def _collection_command(
        self, job: BuildJob, target: Path, arguments: Iterable[str]
    ) -> RuntimeCommand:
        line = self._line(job, target, arguments)
        own = map(ensure_dir, (target, self._downloads))
        command = self.command(job, [f"exec {line}"])
        shared = [self.store.mount(folder, writable=True) for folder in own]
        finished = map(self.store.mount, self.shared_prefixes())
        return replace(command, mounts=[*command.mounts, *shared, *finished])


def _copy_in(prefix: Path, build: Build) -> dict[str, bytes]:
    """The easyconfig that an adopted installation has, if this user may read it."""
    from stackgen.tools.easybuild.collection.trees import easyconfig_in

    with suppress(OSError, InputError):
        return {Path(easyconfig_path(build)).name: easyconfig_in(prefix).read_bytes()}
    return {}


def _robot(builds: Sequence[Build]) -> str:
    return _OURS_FIRST if own_parts(with_dependencies(builds)) else "--robot"


def _needing(program: str) -> str:
    missing = shlex.quote(f"ERROR: the site's compiler has no program {program}")
    return f"command -v {shlex.quote(program)} >/dev/null || {{ echo {missing}; exit 1; }}"


def _search_paths(build: Build) -> Iterator[str]:
    """Shell lines for the dependencies that have only a prefix. Spack looks there by itself."""
    for link in build.links:
        known = link.provided
        if not known or known.module or known.easybuild or known.prefix in (None, "/usr"):
            continue
        is_library = "link" in link.types and link.name not in _TOOLKITS
        for variable, folder in _SEARCHED if is_library else _SEARCHED[:1]:
            yield shell.prepend(variable, Path(str(known.prefix), folder))


def _downloads_by_itself(build: Build) -> bool:
    """Whether the easyconfig names downloads that are not the recipe's, and so in no mirror."""
    stated = stated_parameters(build)
    return any(stated.get(name) for name in _DOWNLOADS)


def _uses_the_collection(build: Build) -> bool:
    pinned = build.request and build.request.easybuild.pins_dependencies
    known = any(link.provided and link.provided.easybuild for link in build.links)
    return bool(pinned or known or build.recipe.is_native or not build.toolchain.is_system)
