"""Finds, in EasyBuild's own collection, the modules for what Spack packages depend on."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from stackgen.errors import UnavailableError
from stackgen.model.spec import Spec
from stackgen.model.versions import Version
from stackgen.tools.easybuild.importing.tables import tables
from stackgen.tools.importing.names import Names

Offers = dict[str, list[Version]]
"""The versions of one software, by the version of GCC that they are built with."""


def _offers(software: str) -> Offers:
    try:
        collections = tables().collections
    except UnavailableError:
        return {}
    pattern = re.compile(rf"{re.escape(software)}-([\w.]+)-GCC(?:core)?-([\d.]+)\.eb")
    found: Offers = {}
    for collection in collections:
        for file in collection.glob(f"?/{software}/*.eb"):
            if match := pattern.fullmatch(file.name):
                with suppress(ValueError):
                    found.setdefault(match[2], []).append(Version.parse(match[1]))
    return found


def _best(name: str, versions: list[Version]) -> Version:
    """The newest, but for CMake 4, which refuses many projects that are older than it."""
    return max(versions, key=lambda each: (name != "cmake" or each < Version.parse("4"), each))


def find_modules(
    needs: Mapping[str, Sequence[Spec]], names: Names, toolchain: str | None
) -> tuple[str, dict[str, str]]:
    """A toolchain, and for as many of `needs` as it can, a module as in `zlib/1.3.1`.

    Without a `toolchain`, it takes the newest GCC of those that meet the most needs.
    """
    fitting: dict[str, dict[str, str]] = {}
    for name, specs in needs.items():
        paired = names.in_easybuild(name)
        software = names.suppliers.get(name) or paired
        # A supplier's own version says nothing about that of what it supplies.
        ranges = [spec.versions for spec in specs if spec.versions and software == paired]
        fitting[name] = {
            compiler: f"{software}/{_best(name, fit)}"
            for compiler, versions in (_offers(software) if software else {}).items()
            if (fit := [each for each in versions if all(each in span for span in ranges)])
        }
    if toolchain is None:
        counts = Counter(compiler for modules in fitting.values() for compiler in modules)
        best = max(counts, key=lambda each: (counts[each], Version.parse(each)), default=None)
        toolchain = f"GCC/{best}" if best else "system"
    chosen = toolchain.removeprefix("GCC/")
    return toolchain, {name: found[chosen] for name, found in fitting.items() if chosen in found}
