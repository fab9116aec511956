"""The cells of one partition: each pairs the partition, or `common`, with one toolchain."""

from dataclasses import dataclass
from functools import cached_property

from stackgen.model.machine import compiler_name
from stackgen.model.site import COMMON, BuildRequest, Site
from stackgen.model.spec import Spec
from stackgen.model.tools import Toolchain


@dataclass(frozen=True, eq=False)
class Cell:
    """Where a build is made. There is one object for each, so cells compare by identity."""

    partition: str
    toolchain: str
    """A name under the site's `toolchains`, or nothing for the site's own toolchain."""
    whole: Site
    """The site as the partition sees it, with all of its toolchains."""

    @cached_property
    def site(self) -> Site:
        """The site as the builds of this cell see it."""
        if self.toolchain or self.whole.compiler or not self.whole.toolchains:
            return self.whole.for_toolchain(self.toolchain)
        # Spack has no default compiler, so what is built once takes the first toolchain's.
        first = next(iter(self.whole.toolchains.values()))
        return self.whole.model_copy(update={"compiler": first.compiler})

    @cached_property
    def views(self) -> list[Site]:
        """The site as it is by itself, and then with each of its toolchains."""
        return [self.whole.for_toolchain(name) for name in ("", *self.whole.toolchains)]

    @cached_property
    def label(self) -> str:
        """The start of a version suffix, where EasyBuild's toolchain does not tell cells apart."""
        if not self.toolchain:
            return ""
        own = self.site.easybuild.toolchain
        others = (name for name in ("", *self.whole.toolchains) if name != self.toolchain)
        shared = any(self.whole.for_toolchain(name).easybuild.toolchain == own for name in others)
        return f"-{self.toolchain}" if shared or Toolchain.parse(own).is_system else ""

    def sees(self, other: "Cell") -> bool:
        """Whether a build of this cell can depend on one of `other`."""
        return other.partition in (self.partition, COMMON) and other.toolchain in (
            self.toolchain,
            "",
        )


class Cells:
    """Says which cells of a partition an entry of the site is built in."""

    def __init__(self, site: Site, partition: str) -> None:
        self.partition = partition
        self.site = site.for_partition(partition)
        views = {partition: self.site}
        if partition:
            views[COMMON] = site.common_with(partition)
        self._cells = {
            (name, toolchain): Cell(name, toolchain, view)
            for name, view in views.items()
            for toolchain in ("", *site.toolchains)
        }

    @property
    def usual(self) -> list[Cell]:
        """The cells of an entry that is not narrowed."""
        return [self._cells[self.partition, name] for name in self.site.toolchains or [""]]

    def shared(self, cell: Cell) -> Cell:
        """The cell beside `cell` for what is built once for all toolchains."""
        return self._cells[cell.partition, ""]

    def like(self, cell: Cell) -> Cell:
        """The one with the names of another site's `cell`."""
        return self._cells[cell.partition, cell.toolchain]

    def of(self, request: BuildRequest) -> list[Cell]:
        if request.is_common:
            partition = COMMON if self.partition else ""
        elif request.partitions is None or self.partition in request.partitions:
            partition = self.partition
        else:
            return []
        return [self._cells[partition, name] for name in self._toolchains(request) or [""]]

    def _toolchains(self, request: BuildRequest) -> list[str]:
        if request.toolchains:
            return list(dict.fromkeys(request.toolchains))
        if request.toolchain or request.is_common:
            return []
        wanted = request.spec.compiler
        return [
            name
            for name in self.site.toolchains
            if not wanted or is_compiler(self._cells[self.partition, name].site.compiler, wanted)
        ]


def is_compiler(compiler: Spec | None, wanted: Spec) -> bool:
    """Whether `%wanted` in a spec means `compiler`."""
    if not compiler or compiler_name(compiler.name) != compiler_name(wanted.name):
        return False
    return wanted.versions in (None, compiler.versions)
