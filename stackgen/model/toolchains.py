"""How EasyBuild's toolchains build on each other.

`toolchains.json` lists the subtoolchains of those in EasyBuild 5.4's collection, as EasyBuild's own
`get_toolchain_hierarchy` gives them.
"""

import json
from functools import cache
from pathlib import Path

from stackgen.model.tools import Toolchain


@cache
def _table() -> dict[str, list[str]]:
    table: dict[str, list[str]] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return table


@cache
def known_toolchains() -> tuple[Toolchain, ...]:
    """Those of EasyBuild's releases, with their subtoolchains."""
    names = dict.fromkeys(name for top, below in _table().items() for name in (top, *below))
    return tuple(map(Toolchain.parse, names))


@cache
def subtoolchains(toolchain: Toolchain) -> tuple[Toolchain, ...]:
    """The toolchains in which EasyBuild looks for a dependency next, the nearest first.

    `system` is not among them: EasyBuild looks there only for a dependency that names it.
    """
    if toolchain.name == "GCC":
        return (Toolchain("GCCcore", toolchain.version),)
    return tuple(map(Toolchain.parse, _table().get(str(toolchain), ())))
