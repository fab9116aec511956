"""How a tool is run, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from stackgen.runtimes import Runtime


@dataclass(frozen=True)
class BuilderSettings:
    """How a tool is run."""

    site_config: bool = False
    """Whether the user's and the site's own configuration of the tool applies."""
    cores: int | None = None
    """For each build; by default, the tool's own choice."""
    timeout: float | None = None
    """Seconds for each build."""
    arguments: Sequence[str] = ()
    """More arguments for `eb` or `spack install`."""
    revision: str = ""
    """Any text, which is part of every build's inputs."""
    run_tests: bool = False
    """Whether a build also runs its package's own test suite."""


@dataclass(frozen=True)
class BuildPlatform:
    """What builds run on, as far as it is part of their inputs."""

    image: str
    is_container: bool
    processor: str
    """It counts only for a site that has no target."""

    @classmethod
    def of(cls, runtime: Runtime) -> "BuildPlatform":
        return cls(runtime.image_id, runtime.isolated, host_processor())


@cache
def host_processor() -> str:
    """This machine's processor, by its archspec name."""
    from archspec.cpu import host

    return str(host().name)
