"""Where a module is in a generation, and how users load it."""

from typing import TYPE_CHECKING

from stackgen.install.store import Record

if TYPE_CHECKING:
    from stackgen.deploy.manifest import Entry


class Placement(Record):
    """How one module is published."""

    file: str
    """Its file, below the modules' folder."""
    load: tuple[str, ...]
    """The modules to load, in order: its compiler and its MPI in a hierarchy, and then itself."""
    root: str = ""
    """The subfolder that users put on their module path, such as `Core`."""
    hidden: bool = False
    deprecated: str = ""
    names: dict[str, str] = {}
    """The published names of the builds that it loads, where they are not the flat ones."""
    openers: str = ""
    """A digest of the compiler's and the MPI's modules that stackgen wrote for it."""

    @property
    def name(self) -> str:
        return self.load[-1]


def placement_of(entry: "Entry") -> Placement:
    """The first release had flat Tcl modules only, and kept no placement."""
    return entry.placement or Placement(file=entry.module, load=(entry.module,))
