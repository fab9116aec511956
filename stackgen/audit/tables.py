"""What is known about public projects without asking anyone.

`scripts/repository-table` writes `repositories.json` and `public.json` from both tools' public
collections. `mirrors.json` is model-written; run that script again after editing it.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

REPOSITORIES, PUBLIC, MIRRORS = (
    Path(__file__).with_name(f"{name}.json") for name in ("repositories", "public", "mirrors")
)


@cache
def _read(table: Path) -> Any:
    return json.loads(table.read_bytes())


def repositories_behind(download: str) -> list[str]:
    """Of a project that publishes on a server of its own, by the key of one of its downloads."""
    more = (each["git"] for each in _read(MIRRORS) if download in each.get("downloads", ()))
    return [*_read(REPOSITORIES).get(download, ()), *next(more, [])[:1]]


def mirrors() -> list[list[str]]:
    """For each project that has several repositories or has moved, all of them."""
    return [each["git"] for each in _read(MIRRORS)]


def public_spellings(ecosystem: str, name: str) -> list[str]:
    """How the public collections spell a name; nothing for one that they do not have."""
    return _public_names(ecosystem).get(name.lower(), [])


@cache
def _public_names(ecosystem: str) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in _read(PUBLIC).get(ecosystem, ()):
        spellings.setdefault(name.lower(), []).append(name)
    return spellings
