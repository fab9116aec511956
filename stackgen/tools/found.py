"""What a look at an old tree gives, whichever tool made it."""

from dataclasses import dataclass
from pathlib import Path

from stackgen.model.adopted import AdoptedInstallation
from stackgen.support.credentials import strip_credentials

_LONGEST_LINE = 400


@dataclass(frozen=True)
class AdoptableInstallation:
    """An installation that can be taken in."""

    adopted: AdoptedInstallation
    hidden: bool = False


@dataclass(frozen=True)
class RefusedInstallation:
    """One that cannot."""

    path: Path
    reason: str


def one_line(text: object) -> str:
    words = "".join(x if x.isprintable() else " " for x in str(text or "")).split()
    return strip_credentials(" ".join(words))[:_LONGEST_LINE]
