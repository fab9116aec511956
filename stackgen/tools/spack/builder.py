"""Installing with Spack: one solve for the run, then one `spack install` for each build."""

import glob
import json
import os
import shlex
import shutil
import stat
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import yaml

from stackgen.building.builder import Builder, BuildJob, BuildOutcome, downloading
from stackgen.building.diagnosis import BuildError, read_log
from stackgen.building.identity import BuildIdentity
from stackgen.errors import Problem
from stackgen.model.adopted import AdoptedInstallation
from stackgen.model.build import Build, Stack, licence_group, with_dependencies
from stackgen.runtimes import Runtime
from stackgen.runtimes.command import Mount, RuntimeCommand
from stackgen.store import Store
from stackgen.support.digests import digest
from stackgen.support.files import ensure_dir, replace_file, reset_dir, write_tree
from stackgen.support.locks import locked
from stackgen.tools.spack import left_out, modules, refusals
from stackgen.tools.spack.absent_variants import REMEDY, explanation, with_absent_variants
from stackgen.tools.spack.collection import adopting
from stackgen.tools.spack.config import (
    WRAPPER,
    Solution,
    is_runtime,
    permission_settings,
    read_solutions,
    store_settings,
)
from stackgen.tools.spack.host import (
    INQUIRY,
    answer,
)
from stackgen.tools.spack.identity import user_cache
from stackgen.tools.spack.invocation import SpackInvocation
from stackgen.tools.spack.render.collection import upstreams
from stackgen.tools.spack.render.compilers import INPUTS, is_compiler
from stackgen.tools.spack.render.environment import licensed_permissions, loaded_twins, spack_spec
from stackgen.tools.spack.render.files import package_folder, render_spack
from stackgen.tools.spack.solution_checks import check_package, check_variants
from stackgen.tools.spack.unsolvable import Attempt, solve_what_can_be

SOLUTIONS = "solutions.json"
_MOST_MOUNTS = 2000


class SpackBuilder(Builder):
    """Spack keeps one install tree for each image; a build's own folder has its modules."""

    own_helpers = (WRAPPER,)
    preparing = "solving"
    runs_sanity_commands = False
    _plan: Path
    """The solved environment."""
    _keys: Mapping[Build, str] = {}
    _solutions: Mapping[Build, Solution] = {}
    _unsolved: Mapping[Build, BuildError] = {}

    def __init__(self, identity: BuildIdentity, runtime: Runtime, store: Store) -> None:
        super().__init__(identity, runtime, store)
        self._to_adopt: Sequence[AdoptedInstallation] = ()
        self._old_modules: dict[str, bytes] = {}
        self._adopting = threading.Lock()

    @staticmethod
    def is_compiler_runtime(package: str) -> bool:
        return is_runtime(package)

    @staticmethod
    def refusals(stack: Stack, site_file: str) -> Iterator[Problem]:
        return refusals.refusals(stack, site_file)

    def prepare(self, keys: Mapping[Build, str], prefixes: Mapping[Build, Path]) -> None:
        from stackgen.tools.mirror.fetched import stack_as_fetched

        builds, stack, self._keys = [each for each in keys if not each.collected], self.stack, keys
        self._to_adopt = [each.adopted for each in keys if each.adopted and each not in prefixes]
        if not builds:
            return
        for mirror in {self.sources_of(build) for build in builds}:
            stack = stack_as_fetched(stack, mirror)
        files = render_spack(stack, self._spack.setup.having).files
        environment = self._adapt(yaml.safe_load(files.pop("spack.yaml"))["spack"])
        for build in builds:
            # Spack's own hash misses some inputs, such as extra sources, so it is given ours.
            file = f"{package_folder(build.package, self.stack.site)}/package.py"
            files[file] += f"\n_STACKGEN_KEY = {keys[build]!r}\n".encode()
            files[file] += left_out.package_ending(build)
        attempt = partial(self._find_plan, environment=environment, prefixes=prefixes)
        try:
            self._unsolved = {}
            attempt(builds, files)
        except BuildError as error:
            loosen = partial(_stop_unifying, environment["concretizer"])
            failed = {builds[0]: error}
            if len(builds) > 1:
                failed = solve_what_can_be(builds, partial(attempt, files=files), error, loosen)
            lenient = partial(attempt, files=with_absent_variants(files, stack))
            self._unsolved = self._explained(failed, lenient) if failed else {}
            if len(builds) == 1:
                raise self._unsolved[builds[0]] from None
        self._fetch_collection()

    def _explained(
        self, failed: Mapping[Build, BuildError], lenient: Attempt
    ) -> dict[Build, BuildError]:
        """The errors, with a clear one for each build that needs a variant which is absent."""
        errors, kept = dict(failed), (self._plan, self._solutions)
        with suppress(BuildError):
            lenient(with_dependencies(failed))
            for build, error in failed.items():
                if asked := self._solutions[build].absent_variants:
                    errors[build] = BuildError(explanation(asked), hint=REMEDY, log=error.log)
        self._plan, self._solutions = kept
        return errors

    def _find_plan(
        self,
        builds: Sequence[Build],
        files: Mapping[str, bytes],
        environment: dict[str, Any],
        prefixes: Mapping[Build, Path],
    ) -> None:
        """Solve `builds`, which include their dependencies, unless that has been done."""
        self._solutions, builds = {}, [each for each in builds if not each.collected]
        built = {each: prefixes[each] for each in builds if each in prefixes}
        setup = (
            self._spack.found,
            self._spack.setup.config if self.settings.site_config else "",
            os.getuid(),
        )
        wanted = [spack_spec(build, self.stack) for build in builds]
        inputs = digest(setup, environment, wanted, list(files), *files.values(), self._spack.tree)
        specs = [_pinned_spec(build, self.stack, built, self._keys[build]) for build in builds]
        # The jobs of one run share a solve, for as long as it agrees with what is installed.
        for name in (inputs, digest(inputs, specs)):
            self._plan = self.store.root / "plans" / f"spack-{name}"
            with locked(self._plan, self.runtime.cancelled):
                if not (self._plan / SOLUTIONS).exists():
                    # It may have the patches of licensed software, which quote its source.
                    reset_dir(self._plan).chmod(stat.S_IRWXU | stat.S_ISGID)
                    write_tree(self._plan, files)
                    self._solve(environment, specs)
            solved = read_solutions(self._plan / SOLUTIONS)
            self._solutions = dict(zip(builds, solved, strict=True))
            if all(self._solutions[build].prefix == built[build] for build in built):
                break

    def shared_prefixes(self) -> list[Path]:
        # Spack writes this file last. Another group's installations cannot be written anyway.
        found = glob.glob(f"{glob.escape(str(self._spack.tree))}/*/.spack/install_manifest.json")
        return [Path(each).parent.parent for each in found]

    def install(self, job: BuildJob) -> BuildOutcome:
        solution = self._solution(job.build)
        self._check_permissions(job, solution)
        check_package(job.build, solution, self.stack.site.spack.namespace)
        check_variants(job.build, solution)
        if not solution.prefix.is_relative_to(self.store.inside(self._spack.tree)):
            summary = f"Spack already has this build in {solution.prefix}, outside the store"
            raise BuildError(summary, hint="uninstall it there", log=job.log)
        flags = ["--only-concrete", "--verbose", "--fail-fast", *self.settings.arguments]
        if self.settings.cores:
            flags.append(f"--jobs={self.settings.cores}")
        if _downloads_by_itself(job.build):
            self._configure(job)
            line = f"spack fetch {shlex.quote(solution.node.spec)}"
            fetch = downloading(self.command(job, [line]))
            self._run(job, fetch, "Spack could not fetch the sources")
        line = f"spack install {shlex.join([*flags, solution.node.spec])} || exit"
        return self._run_spack(job, [line], "spack install failed")

    def write_module(self, job: BuildJob, prefix: Path) -> BuildOutcome:
        return self._run_spack(job, [], "Spack could not write the module")

    def adopt(self, job: BuildJob) -> BuildOutcome:
        site, adopted = self.stack.site, job.build.adopted
        assert adopted
        # Spack takes seconds to start, so the first job has it write the modules of all.
        with self._adopting:
            if adopted.address not in self._old_modules:
                others = () if self._old_modules else self._to_adopt
                wanted = list({each.address: each for each in (adopted, *others)}.values())
                self._old_modules |= adopting.written_by_spack(self._spack.found, site, wanted)
        text = self._old_modules.get(adopted.address)
        outcome = adopting.adopt(job, text, site, self._spack.found.version)
        return replace(outcome, modules=self.store.inside(outcome.modules))

    def _solution(self, build: Build) -> Solution:
        if build in self._unsolved:
            raise self._unsolved[build]
        return self._solutions[build]

    def _check_permissions(self, job: BuildJob, solution: Solution) -> None:
        """Refuse what the site's Spack keeps from others, where the tree would open it to them."""
        if (mask := self.umask) is None or mask & stat.S_IROTH:
            return
        licensed = {self._solutions[b].node.hash for b in self._solutions if licence_group(b)}
        for node in (solution.node, *solution.needed):
            is_restricted = self._spack.setup.restricts(node.name) and not node.external
            if is_restricted and node.hash not in licensed:
                raise BuildError(
                    f"Spack's configuration has `permissions` that keep {node.name} from others, "
                    "and this tree is open to all",
                    hint="give its build a `group` in the site, or set deploy.umask to 027",
                )

    def _configure(self, job: BuildJob) -> str:
        """Write the configuration of one build, and return the command that writes its module."""
        work, node = self.store.inside(job.work), self._solution(job.build).node
        settings, refresh = modules.refresh(self, job, self._solutions)
        packages = {} if self.umask is None else permission_settings(self.umask)
        if group := licence_group(job.build):
            packages[node.name] = {"permissions": licensed_permissions(group)}
        elif self.umask is not None:
            # For admins alone, until its logs are closed and it has been inspected.
            others = stat.S_IRWXO | (stat.S_IRWXG if self.umask & stat.S_IWGRP else 0)
            packages[node.name] = permission_settings(self.umask | others)["all"]
        scope = {
            "config": {"build_stage:": [f"{work}/stage"], "source_cache": f"{work}/downloads"},
            "modules": settings,
            "packages": packages,
        }
        for name, section in scope.items():
            write_tree(job.work / "config", {f"{name}.yaml": _dump({name: section}).encode()})
        return refresh

    def _run_spack(self, job: BuildJob, lines: Sequence[str], summary: str) -> BuildOutcome:
        """Run `lines`, and then have Spack write the build's module."""
        solution, refresh = self._solution(job.build), self._configure(job)
        self._run(job, self.command(job, [*lines, refresh]), summary)
        modules.finish(self, job)
        return BuildOutcome(
            solution.prefix,
            self.store.inside(job.modules),
            self._spack.found.version,
            roots=solution.roots,
            compilers=solution.compilers,
        )

    def command(self, job: BuildJob, lines: Sequence[str]) -> RuntimeCommand:
        (job.work / "config").mkdir(exist_ok=True)
        define = self._spack.define(
            self._plan, f"--config-scope={self.store.inside(job.work)}/config"
        )
        command = self.script(
            job, [define, *lines], [*self._spack.mounts(self._plan), *self._kept_whole(job)]
        )
        return replace(command, env={**self._spack.env(), **command.env})

    def _kept_whole(self, job: BuildJob) -> Iterator[Mount]:
        """What is installed is read-only, and Spack may write where it keeps its own state."""
        finished = self.shared_prefixes()
        if self.runtime.isolated:
            # A container takes only so many mounts, so those that the build can name come first.
            needed = {self.store.outside(each.prefix) for each in job.needs.values()}
            finished = sorted(finished, key=lambda each: each not in needed)[:_MOST_MOUNTS]
        else:
            state = (ensure_dir(user_cache()), self._spack.found.root / "opt/spack/gpg")
            yield from (Mount(folder, writable=True) for folder in state)
        yield from map(self.store.mount, finished)

    @cached_property
    def _spack(self) -> SpackInvocation:
        return SpackInvocation(self.stack, self.settings, self.runtime, self.store)

    def _adapt(self, environment: dict[str, Any]) -> dict[str, Any]:
        """The rendered environment, without its specs, and pointed at the store."""
        inside, setup = self.store.inside, self._spack.setup
        mirrors = {
            "stackgen": self.store.sources,
            "stackgen-collection": self._spack.cache / "mirror",
        }
        for build in filter(licence_group, self.identity.builds):
            mirrors[f"stackgen-{digest(licence_group(build))}"] = self.sources_of(build)
        urls = {name: f"file://{inside(folder)}" for name, folder in mirrors.items()}
        # An installation of an older recipe satisfies the same spec, so ours are never reused.
        reuse = (
            {"roots": False, "exclude": self._spack.names} if self.settings.site_config else False
        )
        for package in environment.get("packages", {}).values():
            package.pop("permissions", None)  # Each build gets its own, when its turn comes.
        environment = {key: each for key, each in environment.items() if key != "upstreams:"}
        adapted: dict[str, Any] = environment | {
            "specs": [],
            "view": False,
            "concretizer": {**environment.get("concretizer", {}), "reuse": reuse},
            "mirrors" if self.settings.site_config else "mirrors:": urls,
        }
        if self.runtime.isolated or not self.settings.site_config:
            own = adapted.pop("repos", [] if self._spack.found.is_legacy else {})
            theirs = {name: str(root) for name, root in setup.repos.items()}
            theirs.pop(self.stack.site.spack.namespace, None)
            adapted["repos:"] = [*own, *theirs.values()] if isinstance(own, list) else own | theirs
        trees = upstreams(self.stack.site)
        own_tree = {"install_tree": str(setup.install_tree)}
        has_own = "repos:" not in adapted and (setup.install_tree / ".spack-db/index.json").exists()
        if has_own and own_tree not in trees.values():
            trees["stackgen-site"] = own_tree
        adapted |= {"upstreams": trees} if trees else {}
        if self.runtime.isolated:
            # Spack 0.23 solves specs one by one only if it may bootstrap, though it never needs to.
            adapted["bootstrap"] = {"enable": adapted["concretizer"]["unify"] is False}
        return adapted

    def _solve(self, environment: dict[str, Any], specs: list[str]) -> None:
        concretizer, has_hashes = environment["concretizer"], any("/" in each for each in specs)
        is_lost = has_hashes and concretizer.get("unify") == "when_possible"
        if not is_lost or self.stack.site.spack.is_legacy:
            return self._concretize(environment, specs)
        # In that mode Spack 1 silently drops each spec that has a hash in it.
        together, apart = ({"concretizer": concretizer | {"unify": x}} for x in (True, False))
        with suppress(BuildError):
            return self._concretize(environment | together, specs)
        return self._concretize(environment | apart, specs)

    def _write_environment(self, environment: dict[str, Any], specs: list[str]) -> None:
        # Each plan has its own indexes, since Spack trusts file times to tell two versions of our
        # repository apart. Those of other repositories take minutes to make, and are shared.
        indexes, shared = self._plan / "indexes", self._spack.cache / "indexes"
        self._copy_indexes(shared if shared.is_dir() else self._spack.setup.indexes, indexes)
        config = store_settings(self.store.inside(self._spack.tree), self.store.inside(indexes))
        config = {**environment.get("config", {}), **config}
        environment = environment | {"specs": list(dict.fromkeys(specs))}
        replace_file(self._plan / "spack.yaml", _dump({"spack": {**environment, "config": config}}))
        write_tree(self._plan, {INQUIRY.name: INQUIRY.read_bytes()})

    def _concretize(self, environment: dict[str, Any], specs: list[str]) -> None:
        self._write_environment(environment, specs)
        indexes, shared = self._plan / "indexes", self._spack.cache / "indexes"
        log = self.store.new_log(self._plan.name)
        ask = shlex.join(["spack", "python", INQUIRY.name, "solution", *specs])
        # On this machine Spack may have to fetch its solver, or the index of a build cache.
        command = self._spack.in_plan(self._plan, ["spack concretize || exit", ask])
        if self.runtime.run(replace(command, network=not self.runtime.isolated), log):
            raise BuildError.from_output("Spack could not solve it", read_log(log), log)
        with locked(shared, self.runtime.cancelled):
            self._copy_indexes(indexes, shared)
        replace_file(self._plan / SOLUTIONS, json.dumps(answer(read_log(log))))

    def _copy_indexes(self, source: Path, target: Path) -> None:
        for name in self._spack.setup.repos.keys() - {self.stack.site.spack.namespace}:
            for file in source.glob(f"*/{name}-*index.json"):
                (target / file.parent.name).mkdir(parents=True, exist_ok=True)
                copy = target / file.parent.name / file.name
                copy.unlink(missing_ok=True)
                shutil.copy2(file, copy)
                # Spack 1.2 makes them for their owner alone, and other admins need them too.
                copy.chmod(copy.parent.stat().st_mode & 0o666)

    def _fetch_collection(self) -> None:
        """Download what Spack will build from its own packages, while there is a network."""
        namespace = self.stack.site.spack.namespace
        nodes = {node for each in self._solutions.values() for node in (each.node, *each.needed)}
        specs = sorted(n.spec for n in nodes if n.has_source and n.namespace != namespace)
        if specs:
            # A source that cannot be had fails the builds that need it, when their turn comes.
            mirror = f"config:source_cache:{self.store.inside(self._spack.cache)}/mirror"
            line = shlex.join(["spack", "-c", mirror, "fetch", "--missing", *specs])
            command = replace(self._spack.in_plan(self._plan, [line]), network=True)
            self.runtime.run(command, self.store.new_log("spack-fetch"))


def _pinned_spec(build: Build, stack: Stack, built: Mapping[Build, Path], key: str) -> str:
    """A build's spec, which names by its hash whatever is installed in `built` already.

    Spack hashes the code of `package.py`, so it would build again for a new module setting.
    """

    def installed(each: Build) -> str:
        own = each.collected.address if each.collected else built[each].name.rpartition("-")[2]
        return f"{each.recipe.name_in('spack')}/{own}"

    if build in built:
        return installed(build)
    used = (x.build for x in build.links if build.recipe.compiled_languages or not x.compiles)
    named = filter(None, dict.fromkeys([*used, *loaded_twins(build, stack)]))
    pinned = [each for each in named if each in built or each.collected]
    node, *rest = spack_spec(build, stack, pinned).split(" ", 1)
    if is_compiler(build.recipe, stack.site):
        node += f" {INPUTS}={digest(key)}"
    return " ^".join([" ".join([node, *rest]), *map(installed, pinned)])


def _stop_unifying(concretizer: dict[str, Any]) -> bool:
    """Let builds have different versions of one dependency. Such a solve takes much longer."""
    was_unified = concretizer.get("unify") is True
    if was_unified:
        concretizer["unify"] = "when_possible"
    return was_unified


def _downloads_by_itself(build: Build) -> bool:
    """Whether `package.py` may name downloads that are not the recipe's, and so in no mirror."""
    section = build.recipe.spack
    code = f"{section.before}{section.code}{section.after}" if section else ""
    has_own = bool(section and (section.bases or section.omit) and not build.steps.source)
    return has_own or any(word in code for word in ("://", "resource("))


def _dump(data: object) -> str:
    return yaml.safe_dump(data, sort_keys=False)
