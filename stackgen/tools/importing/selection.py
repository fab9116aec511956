"""Which of the easyconfigs that are found an import takes."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ImportFilter:
    """A file is taken if it meets one entry of each field that has any."""

    versions: tuple[str, ...] = ()
    """Ranges such as `1.3:`, specs such as `zlib@1.3:`, or `newest`."""
    toolchains: tuple[str, ...] = ()
    """Shell patterns such as `foss/2025b` or `cpe*/24.03`."""
    easystacks: tuple[Path, ...] = ()
    """Easystack files, which list easyconfigs by name."""

    def __bool__(self) -> bool:
        return bool(self.versions or self.toolchains or self.easystacks)
