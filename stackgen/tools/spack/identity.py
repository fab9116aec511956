"""What a build is to Spack."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from stackgen.building.identity import BuildIdentity
from stackgen.model.build import Build
from stackgen.model.deployment import DeploySettings
from stackgen.store.circumstances import ExternalInput
from stackgen.tools.spack.host import configuration_files
from stackgen.tools.spack.render.files import spack_module


class SpackIdentity(BuildIdentity):
    tool = "spack"
    harmless_options = frozenset(
        """cache-only concurrent-packages fail-fast jobs keep-prefix keep-stage log-file log-format
        no-cache no-check-signature show-log-on-error use-buildcache use-cache verbose yes-to-all
        """.split()  # noqa: SIM905
    )

    @staticmethod
    def site_arguments(deploy: DeploySettings) -> Sequence[str]:
        return deploy.spack_options

    def module(self, build: Build) -> str:
        return spack_module(build)

    def _tool_settings(self, build: Build) -> dict[str, object]:
        if build.collected:
            return {}
        site, section = self.stack.site, build.recipe.spack
        # Spack chooses, and may build, each dependency that is no build of ours.
        provided = {link.name for link in build.links if link.provided}
        is_native, dependencies = build.recipe.is_native, build.recipe.dependencies
        return {
            "spack_series": "0.23" if site.spack.is_legacy else "1",
            "namespace": site.spack.namespace,
            "spack": section,
            "spack_files": {file: build.package.files[file] for file in section.files}
            if section
            else {},
            "provided_compiler": site.provided_compiler(build.compiler),
            "asked": tuple(each for each in dependencies if is_native or each.name in provided),
        }

    def _module_settings(self, build: Build) -> object:
        return self.stack.site.modules.syntax

    def _configuration(self) -> Iterator[ExternalInput]:
        for path in configuration_files() if self.settings.site_config else ():
            yield ExternalInput(kind="files", name="Spack's configuration", path=path)


def user_cache() -> Path:
    """Where Spack keeps its solver, its repositories and their locks."""
    named = os.environ.get("SPACK_USER_CACHE_PATH")
    return Path(named or os.path.expanduser("~/.spack")).absolute()
