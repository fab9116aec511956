"""What a project can give a build to depend on, before the import adds to it."""

from collections.abc import Container, Mapping
from contextlib import suppress

from stackgen.errors import InputError
from stackgen.model.package import Package
from stackgen.model.site import Provided, Site


class Supply:
    """The software that the site provides, and the project's recipes but for those `left_out`."""

    def __init__(
        self, site: Site, packages: Mapping[str, Package], left_out: Container[str] = ()
    ) -> None:
        self.site, self._packages, self._left_out = site, packages, left_out
        self.provided: dict[str, Provided] = {}
        """What the site provides, under every name by which a recipe may ask for it."""
        tables = [site.provided, *(each.provided for each in site.toolchains.values())]
        tables += [each.provided for each in site.partitions.values()]
        for key, entries in (item for table in tables for item in table.items()):
            for entry in entries:
                for name in (key, *([entry.spack.name] if entry.spack else []), *entry.provides):
                    self.provided.setdefault(name, entry)

    def has(self, name: str) -> bool:
        return name in self.provided or (name in self._packages and name not in self._left_out)

    def package(self, name: str) -> Package | None:
        """The project's recipe of that name, if it has one that can be read."""
        with suppress(InputError):
            return None if name in self._left_out else self._packages.get(name)
        return None
