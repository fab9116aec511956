"""What `doctor` says of one thing on this machine."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ToolAvailability:
    """One thing that stackgen can use."""

    name: str
    status: Literal["ok", "missing", "broken"]
    detail: str
    remedy: str = ""
    blocks: bool = False
    """Whether `stackgen build` cannot work at all because of it."""
