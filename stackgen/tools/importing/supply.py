"""What a project can give a build to depend on, before the import adds to it."""

from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from stackgen.errors import InputError
from stackgen.model.fields import Tool
from stackgen.model.gpu import PARTS_OF_HIP
from stackgen.model.package import Package
from stackgen.model.site import ProvidedSoftware, Site
from stackgen.model.tools import Toolchain
from stackgen.resolve.collections import Collection, Packages, collection_of
from stackgen.resolve.toolchains import provided_by


class _JoinedPackages(Packages):
    def __init__(self, upper: Mapping[str, Package], lower: Mapping[str, Package]) -> None:
        self._upper, self._lower = upper, lower

    def __getitem__(self, name: str) -> Package:
        return self._upper[name] if name in self._upper else self._lower[name]

    def __contains__(self, name: object) -> bool:
        return name in self._upper or name in self._lower

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._upper, *self._lower]))

    def __len__(self) -> int:
        return len({*self._upper, *self._lower})

    def collection(self, tool: Tool) -> Collection:
        return collection_of(self._lower, tool)


class AvailableSoftware:
    """The software that the site provides, and the project's recipes but for those `left_out`."""

    def __init__(
        self, site: Site, packages: Mapping[str, Package], left_out: Container[str] = ()
    ) -> None:
        self.site, self._packages, self._left_out = site, packages, left_out
        self.provided: dict[str, ProvidedSoftware] = {}
        """What the site provides, under every name by which a recipe may ask for it."""
        tables = [site.provided, *(each.provided for each in site.toolchains.values())]
        tables += [each.provided for each in site.partitions.values()]
        for key, entries in (item for table in tables for item in table.items()):
            for entry in entries:
                for name in (key, *([entry.spack.name] if entry.spack else []), *entry.provides):
                    self.provided.setdefault(name, entry)
        views = map(site.for_toolchain, ("", *site.toolchains))
        for toolchain in (Toolchain.parse(each.easybuild.toolchain) for each in views):
            self.provided = provided_by(toolchain) | self.provided
        if (hip := self.provided.get("hip")) and hip.is_external:
            self.provided = dict.fromkeys(PARTS_OF_HIP, hip.as_part) | self.provided

    def is_shipped(self, name: str) -> bool:
        """Whether it is one of the shipped recipes that serve where nothing else does."""
        with suppress(InputError):
            return name in self._packages and self._packages[name].is_fallback
        return False

    def package_in(self, file: str) -> Package | None:
        """The recipe that has this file, or this name."""
        with suppress(InputError):
            return self._packages.get(Path(file).parent.name or file)
        return None

    def with_recipes(self, more: Mapping[str, Package]) -> Mapping[str, Package]:
        return _JoinedPackages(more, self._packages)

    def has(self, name: str) -> bool:
        return name in self.provided or (name in self._packages and name not in self._left_out)

    def package(self, name: str) -> Package | None:
        """The project's recipe of that name, if it has one that can be read."""
        with suppress(InputError):
            return None if name in self._left_out else self._packages.get(name)
        return None
