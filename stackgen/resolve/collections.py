"""What the resolver asks of a tool's own collection. `stackgen.tools` answers."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from stackgen.errors import InputError
from stackgen.model.collected import CollectedBuild
from stackgen.model.fields import Tool
from stackgen.model.package import Package
from stackgen.model.site import Site
from stackgen.model.tools import Toolchain


class Collection(ABC):
    """A tool's own files, with those of the site's robot path or repositories."""

    @abstractmethod
    def entries(
        self, texts: Sequence[str], site: Site
    ) -> Mapping[str, CollectedBuild | InputError]:
        """What each entry means on `site`, which is seen as one partition and toolchain."""

    @abstractmethod
    def find(self, address: str, site: Site) -> CollectedBuild | None:
        """A dependency of one of those."""

    def successor(
        self, module: str, toolchain: Toolchain, old: Toolchain, site: Site
    ) -> str | None:
        """The entry for the software of `module`, which is on `old`, on another toolchain."""
        return None


class Packages(Mapping[str, Package]):
    """Recipes by name, and the way to the tools' collections."""

    @abstractmethod
    def collection(self, tool: Tool) -> Collection: ...


def collection_of(packages: Mapping[str, Package], tool: Tool) -> Collection:
    if not isinstance(packages, Packages):
        raise InputError("a site with `collection` entries needs a project from `stackgen.load`")
    return packages.collection(tool)
