"""What one build downloads, runs and must leave behind, with every condition decided."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stackgen.model.components import Component
from stackgen.model.installed import Device
from stackgen.model.options import BuildSettings, Copy
from stackgen.model.origin import Origin
from stackgen.model.relations import Library
from stackgen.model.text import Text


@dataclass(frozen=True, slots=True)
class Download:
    """Something that a build downloads."""

    origin: Origin
    file_name: str
    """Its unique name in EasyBuild's source folder."""
    name: str = ""
    """An extra source's name in the recipe."""
    path: str = ""
    """Where in the source tree an extra source goes."""


@dataclass(frozen=True, slots=True)
class AppliedPatch:
    """A patch that a build applies: one of the package's `files`, or a download."""

    file_name: str
    """Its name for EasyBuild, which ends in `.patch`."""
    sha256: str
    level: int
    subdir: str
    file: str | None = None
    url: str | None = None
    guess_level: bool = False


@dataclass(frozen=True, slots=True)
class ResolvedSmokeTest:
    """A smoke test that applies to a build."""

    name: str
    cmake: str | None
    """The project's folder: `package.files_under(cmake)` has its files."""
    arguments: tuple[Text, ...]
    """CMake's arguments, such as `-DNAME=value`."""
    run: Text | None
    expect: str
    device: Device | None
    timeout: int
    ranks: int | None = None
    """How many MPI ranks `run` is started on; nothing for a command that runs by itself."""


@dataclass(frozen=True, slots=True)
class Steps:
    """What a build does, and what it must leave behind."""

    source: Download | None = None
    subdir: str = ""
    extra_sources: tuple[Download, ...] = ()
    patches: tuple[AppliedPatch, ...] = ()
    arguments: tuple[Text, ...] = ()
    """The options, as the build system spells them."""
    env: Mapping[str, Text] = field(default_factory=dict)
    copies: tuple[Copy, ...] = ()
    sanity_files: tuple[tuple[str, ...], ...] = ()
    """Each entry lists paths of which one must exist."""
    sanity_dirs: tuple[tuple[str, ...], ...] = ()
    sanity_commands: tuple[Text, ...] = ()
    smoke: tuple[ResolvedSmokeTest, ...] = ()
    module_env: Mapping[str, Text] = field(default_factory=dict)
    module_paths: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    module_prepend: Mapping[str, Text] = field(default_factory=dict)
    """Text for the front of variables that hold words."""
    settings: BuildSettings | None = None
    """The recipe's `build`, with its conditions decided; nothing where that `is_plain`."""
    components: Mapping[str, Component] = field(default_factory=dict)
    """The components, in order, with their conditions decided."""
    component_sources: tuple[Download, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    """The checksums of the files beside the recipe that those two name."""
    libraries: tuple[Library, ...] = ()

    @property
    def downloads(self) -> tuple[Download, ...]:
        """The source, the extra sources, the components and the patches that have a URL."""
        patches = [
            Download(Origin(patch.url, sha256=patch.sha256), patch.file_name)
            for patch in self.patches
            if patch.url
        ]
        return (
            *filter(None, [self.source]),
            *self.extra_sources,
            *self.component_sources,
            *patches,
        )
