"""Which Spack package an EasyBuild name stands for, and the other way round."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from stackgen.loading.document import read_bytes
from stackgen.loading.validation import parse_model
from stackgen.model.fields import FORMAT, Format, Key, Many, Model, Name, Table
from stackgen.model.spec import package_key

SHIPPED = Path(__file__).with_name("names.yaml")
COLLECTIONS = Path(__file__).with_name("collections.json")


class NameTable(Model):
    """A table of names."""

    format: Format
    """The version of this file format."""
    packages: Table[Name, Many[Key]] = {}
    """For EasyBuild's name, Spack's; a list for a bundle, which is empty if Spack needs nothing."""
    toolchains: Table[Name, Many[Key]] = {}
    """For a toolchain, the Spack packages that it brings besides compilers."""
    suppliers: Table[Key, Name] = {}
    """For a Spack name with no pair, such as a virtual package, the easyconfig that supplies it."""
    bundles: Many[Name] = ()
    """The easyconfigs whose extensions or components may supply a Spack name, the best first."""

    @cached_property
    def _by_spack_name(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for easybuild, spack in self.packages.items():
            if len(spack) == 1:
                alike = spack[0].removeprefix("py-") == package_key(easybuild)
                if alike or spack[0] not in found:
                    found[spack[0]] = easybuild
        return found

    @cached_property
    def keys_in_easybuild(self) -> frozenset[str]:
        """EasyBuild's names, without what tells `Foo` from `foo`."""
        return frozenset(map(package_key, self.packages))

    def in_easybuild(self, spack: str) -> str | None:
        return self._by_spack_name.get(spack)


def load_names(extensions: Iterable[Path] = ()) -> NameTable:
    """The table that stackgen ships, with each of `extensions` over it."""
    tables = [
        parse_model(NameTable, read_bytes(file), str(file)) for file in (SHIPPED, *extensions)
    ]
    # Later entries come first, so that they also win from Spack's name to EasyBuild's.
    packages: dict[str, tuple[str, ...]] = {}
    for table in reversed(tables):
        packages = {**packages, **table.packages, **packages}
    return NameTable.model_construct(
        format=FORMAT,
        packages=packages,
        toolchains={name: each for table in tables for name, each in table.toolchains.items()},
        suppliers={name: each for table in tables for name, each in table.suppliers.items()},
        bundles=tuple(dict.fromkeys(name for table in reversed(tables) for name in table.bundles)),
    )


@dataclass(frozen=True)
class PublicCollections:
    """What the two tools' public collections hold, as `scripts/name-table` found it."""

    spack: frozenset[str]
    """The names of Spack's own packages."""
    virtuals: frozenset[str]
    """The names of its virtual packages, such as `mpi`."""
    members: Mapping[str, Mapping[str, str]]
    """For an EasyBuild name, the Spack packages that any of its easyconfigs installs as
    extensions or components, each with the name that it has there."""

    @cached_property
    def holders(self) -> Mapping[str, list[str]]:
        """For a Spack name, the EasyBuild names that have it among their members."""
        found: dict[str, list[str]] = {}
        for software, members in self.members.items():
            for name in members:
                found.setdefault(name, []).append(software)
        return found


@cache
def collections() -> PublicCollections:
    data = json.loads(COLLECTIONS.read_bytes())
    return PublicCollections(frozenset(data["spack"]), frozenset(data["virtuals"]), data["members"])
