"""What each build is. This needs no store and runs no tool."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from stackgen.building.encoding import OF_THE_MODULE, Encoder, counted_fields
from stackgen.building.settings import BuilderSettings, BuildPlatform
from stackgen.errors import UnavailableError
from stackgen.model.adopted import AdoptedInstallation
from stackgen.model.build import Build, ResolvedDependency, Stack, licence_group
from stackgen.model.deployment import DeploySettings
from stackgen.model.fields import Tool
from stackgen.model.ingredients import ingredients_of
from stackgen.model.origin import Origin
from stackgen.store.circumstances import ExternalInput
from stackgen.store.installation import (
    INPUTS_FORMAT,
    BuildDescription,
    DependencyInput,
    Inputs,
)
from stackgen.support.credentials import redact
from stackgen.support.digests import digest

_COMPILER_VARIABLES = {"c": "CC", "cxx": "CXX", "fortran": "FC"}
_SOURCES = ("source", "extra_sources", "component_sources")
# These are the operating system, whose release is among the inputs.
_SYSTEM_PREFIXES = (Path("/"), Path("/usr"))


class BuildIdentity(ABC):
    """The inputs of the builds that one tool makes of one stack."""

    tool: ClassVar[Tool]
    harmless_options: ClassVar[frozenset[str]] = frozenset()
    """The tool's options that cannot change what it installs."""

    def __init__(self, stack: Stack, system: BuildPlatform, settings: BuilderSettings) -> None:
        if settings.run_tests:
            deploy = stack.site.deploy.model_copy(update={"run_tests": True})
            stack = replace(stack, site=stack.site.model_copy(update={"deploy": deploy}))
        self.stack, self.system, self.settings = stack, system, settings
        self.builds = stack.for_tool(self.tool)
        if unread := [x.module for x in self.builds if x.collected and not x.collected.is_solved]:
            raise UnavailableError(f"{self.tool} is not installed, and {unread[0]} is its own")
        self.encode = Encoder(self.tool)
        self._hashes: dict[Build, str] = {}

    @staticmethod
    def site_arguments(deploy: DeploySettings) -> Sequence[str]:
        """The options that a site's `deploy:` section has for this tool."""
        return ()

    @abstractmethod
    def module(self, build: Build) -> str:
        """The flat name by which other builds load it. `deploy` may publish it under another."""

    @abstractmethod
    def _tool_settings(self, build: Build) -> Mapping[str, object]:
        """What only this tool knows that can change the build's files, by name."""

    @abstractmethod
    def _module_settings(self, build: Build) -> object:
        """The same for its module."""

    def _configuration(self) -> Iterable[ExternalInput]:
        """The files and the variables from which the tool takes settings and code."""
        return ()

    def hash(self, build: Build) -> str:
        """The build's identity."""
        pending = [build]
        while build not in self._hashes:
            if unknown := [each for each in pending[-1].dependencies if each not in self._hashes]:
                pending += unknown
            elif (ready := pending.pop()) not in self._hashes:
                self._hashes[ready] = self.inputs(ready).hash
        return self._hashes[build]

    def inputs(self, build: Build) -> Inputs:
        if build.adopted:
            return self._of_adopted(build, build.adopted)
        recipe, steps, group = build.recipe, build.steps, licence_group(build)
        name, label = recipe.module_name(self.tool), recipe.version_in(self.tool, build.version)
        settings: Any = self.encode(
            {
                "name": name if name != build.name else None,
                "label": label if str(label) != str(build.version) else None,
                "languages": recipe.languages,
                "gpus": tuple(map(str, build.gpus)),
                "system": recipe.build.system,
                "targets": recipe.build.targets,
                "install_targets": recipe.build.install_targets,
                **counted_fields(steps, (*OF_THE_MODULE, *_SOURCES, "patches", "arguments")),
                **(build.collected.inputs if build.collected else {}),
                **self._tool_settings(build),
            }
        )
        sources = (*filter(None, [steps.source]), *steps.extra_sources, *steps.component_sources)
        is_compiled = recipe.compiled_languages or recipe.is_native
        return Inputs(
            format=INPUTS_FORMAT,
            tool=self.tool,
            package=build.name,
            version=str(build.version),
            system=self.system.image,
            revision=self.settings.revision,
            variants=dict(sorted(build.variants.items())),
            toolchain=str(build.toolchain),
            compiler=str(build.compiler or ""),
            target=build.target or "",
            processor=self.system.processor if is_compiled and not build.target else "",
            group=group,
            sources=tuple(map(self.encode, sources)),
            patches=tuple(map(self.encode, steps.patches)),
            options=tuple(self.encode.string(str(each)) for each in steps.arguments),
            tool_options=self.tool_options,
            dependencies=tuple(map(self._dependency, build.links)),
            # Edits and steps can quote the source.
            settings={
                name: digest(value) if group else value
                for name, value in settings.items()
                if value not in (None, [], {})
            },
        )

    def _of_adopted(self, build: Build, adopted: AdoptedInstallation) -> Inputs:
        """Nothing that the site says can change its files."""
        return Inputs(
            format=INPUTS_FORMAT,
            tool=self.tool,
            package=build.name,
            version=str(build.version),
            system="",
            variants=dict(sorted(build.variants.items())),
            toolchain=str(build.toolchain),
            target=build.target or "",
            group=licence_group(build),
            dependencies=tuple(map(self._dependency, build.links)),
            settings={"adopted": adopted.prefix},
        )

    def describe(self, build: Build, keys: Mapping[Build, str]) -> BuildDescription:
        """`keys` has those of the installations that it is to be built on."""
        return BuildDescription(
            inputs=self.inputs(build),
            spec=build.spec,
            recipe=build.package.fingerprint,
            sources=tuple(_public(download.origin) for download in build.steps.downloads),
            patches={patch.file_name: patch.sha256 for patch in build.steps.patches},
            ingredients=ingredients_of(build),
            direct_dependencies={self.module(each): keys[each] for each in build.dependencies},
        )

    def module_folder(self, build: Build) -> str:
        """The name of the folder for its module, from all that can change only that."""
        recipe, steps = build.recipe, counted_fields(build.steps)
        parts = (
            tuple(self.module(each) for each in (build, *build.dependencies)),
            (recipe.summary, recipe.description, recipe.homepage, recipe.docs),
            (recipe.module.category, recipe.module.whatis),
            {name: steps[name] for name in OF_THE_MODULE if name in steps},
            self._module_settings(build),
            *([build.collected.module_inputs] if build.collected else []),
        )
        return f"modules-{digest(self.encode(parts))}"

    @cached_property
    def tool_options(self) -> tuple[str, ...]:
        return tuple(
            self.encode.string(option)
            for option in self.settings.arguments
            if not self.is_harmless(option.partition("=")[0].removeprefix("--"))
        )

    def is_harmless(self, option: str) -> bool:
        return option.removeprefix("disable-") in self.harmless_options

    def compilers(self, build: Build) -> dict[str, str]:
        """The build's compiler, by variable. Fortran's may be absent unless the build needs it."""
        programs = self.stack.site.compiler_programs(build.compiler)
        languages = {"c", "cxx", *build.recipe.compiled_languages} & programs.keys()
        return {
            name: programs[key] for key, name in _COMPILER_VARIABLES.items() if key in languages
        }

    def circumstances(
        self, build: Build, heads: Callable[[Build], Mapping[str, str]] | None = None
    ) -> list[ExternalInput]:
        """Those of a build. `heads` gives each branch's commit, in place of today's upstream.

        Its files and prefixes are not read yet. A branch that cannot be looked up has no commit.
        """
        if build.adopted:
            return []
        found = [*self._configured, *self.provided_prefixes(build)]
        origins = [each.origin for each in build.steps.downloads if each.origin.git]
        if any(not (each.commit or each.tag) for each in origins):
            from stackgen.sources import SourceRef, branch_heads

            commits: Mapping[str, str] = {}
            with suppress(UnavailableError):
                commits = (heads or branch_heads)(build)
            refs = (SourceRef.of(each, build.name, str(build.version)) for each in origins)
            found += (
                ExternalInput(kind="branch", name=ref.label, fingerprint=commits.get(ref.label, ""))
                for ref in refs
                if ref.follows_branch
            )
        return found

    def provided_prefixes(self, build: Build) -> Iterator[ExternalInput]:
        """The site's own software that it is built with, if it is in this machine's folders."""
        site = self.stack.site
        used = {link.name: (link.provided, link.at_run_time) for link in build.links}
        if build.compiler and build.recipe.compiled_languages:
            used.setdefault(build.compiler.name, (site.provided_compiler(build.compiler), False))
        for name, (provided, at_run_time) in used.items():
            if not (provided and provided.prefix) or Path(provided.prefix) in _SYSTEM_PREFIXES:
                continue
            path = Path(provided.prefix)
            if not self.system.is_container or any(map(path.is_relative_to, site.container.mounts)):
                yield ExternalInput(
                    kind="prefix", name=name, path=str(path), at_run_time=at_run_time
                )

    @cached_property
    def _configured(self) -> list[ExternalInput]:
        return list(self._configuration())

    def _dependency(self, link: ResolvedDependency) -> DependencyInput:
        return DependencyInput(
            name=link.name,
            types=tuple(sorted(link.types)),
            identity=self.hash(link.build) if link.build else "",
            provided=self.encode(link.provided),
            pinned=link.pinned,
        )


def has_test_suite(build: Build) -> bool:
    """Whether `--run-tests` changes what the build does."""
    parts = (build.steps.settings or build.recipe.build, *build.steps.components.values())
    options = [build.recipe.build.options, build.request.options if build.request else {}]
    follows = (case.follows for table in options for cases in table.values() for case in cases)
    suites = (case.run.plain != "false" for each in parts for case in each.test_suite)
    return any(suites) or any(follows)


def _public(origin: Origin) -> Origin:
    url, git = (each and redact(each) for each in (origin.url, origin.git))
    return replace(origin, url=url, git=git, mirrors=())
