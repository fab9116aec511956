"""How Spack is started for a store: its program, its variables and the folders that it sees."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stackgen.building.settings import BuilderSettings
from stackgen.errors import UnavailableError
from stackgen.model.build import Stack
from stackgen.runtimes import Runtime, shell
from stackgen.runtimes.bootstrap import Toolbox, toolbox
from stackgen.runtimes.command import Mount, RuntimeCommand
from stackgen.runtimes.environment import module_path_outside
from stackgen.runtimes.images import CLINGO
from stackgen.store import Store
from stackgen.support.digests import digest
from stackgen.support.files import ensure_dir
from stackgen.tools.spack.host import (
    SpackInstallation,
    SpackSetup,
    configuration,
    find_spack,
    user_config,
)


@dataclass(frozen=True)
class SpackInvocation:
    """The user's Spack, on the host or in a container."""

    stack: Stack
    settings: BuilderSettings
    runtime: Runtime
    store: Store

    @cached_property
    def found(self) -> SpackInstallation:
        spack, wanted = find_spack(), self.stack.site.spack
        if spack.is_legacy != wanted.is_legacy:
            raise UnavailableError(
                f"the site is for Spack {wanted.version}, and {spack.root} is {spack.version}; "
                "set SPACK_ROOT to another Spack, or change spack.version in the site"
            )
        return spack

    @property
    def names(self) -> list[str]:
        """Those of the stack's packages, which take the place of Spack's own."""
        return sorted({each.recipe.name_in("spack") for each in self.stack.packages.values()})

    @cached_property
    def setup(self) -> SpackSetup:
        return self.found.describe(local_config=self.settings.site_config)

    @cached_property
    def _toolbox(self) -> Toolbox | None:
        return toolbox(self.runtime, "clingo", CLINGO) if self.runtime.isolated else None

    @property
    def tree(self) -> Path:
        legacy = self.stack.site.spack.is_legacy
        revision = [self.settings.revision] if self.settings.revision else []
        inputs = digest(self.runtime.image_id, self.store.seen_at, legacy, revision)
        return self.store.folder(f"spack-{inputs}")

    @property
    def cache(self) -> Path:
        return self.store.root / "downloads" / f"spack-{digest(self.found)}"

    def define(self, plan: Path, *flags: str) -> str:
        """A shell function that runs Spack in the environment `plan`."""
        argv = [
            str(self.found.program),
            "--color=never",
            f"--env-dir={self.store.inside(plan)}",
        ]
        if self._toolbox:
            # Spack is read-only here, and would otherwise be compiled again at each start.
            compiled = f"pycache_prefix={self.store.inside(self.cache)}/python"
            argv = [str(self._toolbox.python), "-X", compiled, *argv]
        return f'spack() {{ {shlex.join([*argv, *flags])} "$@"; }}; export -f spack'

    def env(self) -> dict[str, str]:
        env = {} if self.settings.site_config else {"SPACK_DISABLE_LOCAL_CONFIG": "1"}
        if not self.runtime.isolated:
            env = configuration() | env
            env["SPACK_PYTHON"] = self.setup.python
            env["MODULEPATH"] = module_path_outside(self.store.root)
        else:
            env["SPACK_USER_CACHE_PATH"] = f"{self.store.inside(self.cache)}/user"
            env["SPACK_USER_CONFIG_PATH"] = str(user_config())
        return env

    def mounts(self, plan: Path) -> list[Mount]:
        folders = (plan, self.tree, self.cache)
        for folder in (*folders, self.cache / "mirror"):
            folder.mkdir(parents=True, exist_ok=True)
        return [
            *self.found.mounts(),
            *(self.found.config_mounts() if self.settings.site_config else ()),
            *map(Mount, self.setup.repos.values()),
            *(self._toolbox.mounts if self._toolbox else ()),
            *(self.store.mount(folder, writable=True) for folder in folders),
        ]

    def in_plan(self, plan: Path, lines: Sequence[str]) -> RuntimeCommand:
        ensure_dir(self.store.sources)
        return RuntimeCommand(
            shell.script(self.define(plan), *lines),
            cwd=self.store.inside(plan),
            env=self.env(),
            mounts=[*self.mounts(plan), self.store.mount(self.store.sources)],
            pass_env=self.stack.site.pass_env,
        )
