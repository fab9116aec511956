"""Where stackgen finds what it ships, and where it keeps what it makes."""

import os
from pathlib import Path

from stackgen.errors import InputError


def shipped() -> Path:
    """The folder that holds `recipes/`, `site/` and `templates/`, in a wheel or a checkout."""
    package = Path(__file__).resolve().parent
    return package / "shipped" if (package / "shipped").is_dir() else package.parent


def cache_dir() -> Path:
    """`STACKGEN_CACHE`, else `stackgen` in the user's cache folder."""
    if chosen := os.environ.get("STACKGEN_CACHE"):
        return Path(chosen).absolute()
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "stackgen"
    except RuntimeError:
        raise InputError("there is no home folder; set HOME or STACKGEN_CACHE") from None
