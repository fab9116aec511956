"""What the builds of recipes take from the site's collection entries and adopted installations."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from stackgen.errors import InputError
from stackgen.model.adopted import runs_on
from stackgen.model.build import ResolvedDependency
from stackgen.model.collected import AT_RUN_TIME, CollectedBuild
from stackgen.model.fields import TOOLS, Tool
from stackgen.model.spec import Spec
from stackgen.model.toolchains import ToolchainModule, virtuals_of, with_subtoolchains
from stackgen.model.tools import EasyBuildDependency, Toolchain
from stackgen.resolve.cells import Cell
from stackgen.resolve.choice import InheritedChoices
from stackgen.resolve.collected import CollectedEntries, CollectedRequest, Linking
from stackgen.resolve.conditions import has_setting
from stackgen.resolve.pins import pins_as_links
from stackgen.resolve.requests import Requests, WantedBuild
from stackgen.resolve.suppliers import FromSite, Supplier


class CollectedSuppliers:
    def __init__(self, members: CollectedEntries, requests: Requests) -> None:
        self._members, self._requests = members, requests
        self._below: dict[tuple[tuple[str, ...], Cell], list[CollectedRequest]] = {}

    def in_place_of(
        self,
        usual: Supplier | InputError,
        name: str,
        specs: Sequence[Spec],
        context: InheritedChoices,
        at_run_time: bool,
    ) -> dict[Tool, CollectedRequest]:
        """For each tool, what meets a dependency before the `usual` supplier does.

        An entry ranks as one of the site's builds does. What an entry needs comes only before a
        shipped recipe.
        """
        if name not in self._by_name:
            return {}
        is_unlisted = isinstance(usual, WantedBuild) and not usual.request
        is_last = isinstance(usual, InputError) or (
            isinstance(usual, WantedBuild)
            and is_unlisted
            and self._requests.packages[usual.choice.name].is_fallback
        )
        is_replaceable = isinstance(usual, FromSite) and usual.provided.replaceable and at_run_time
        found = {}
        for tool in TOOLS if is_last or is_unlisted or is_replaceable else ():
            # Unless nothing else can supply it, it is not trusted to have a variant.
            taken = self.best(tool, name, specs, context, isinstance(usual, InputError))
            if taken and (is_last or taken.request):
                found[tool] = taken
        return found

    def best(
        self,
        tool: Tool,
        name: str,
        specs: Sequence[Spec],
        context: InheritedChoices,
        is_trusted: bool,
    ) -> CollectedRequest | None:
        toolchains = (*with_subtoolchains(context.toolchain), Toolchain())
        fitting = [
            each
            for each in self._by_name.get(name, ())
            if each.collected.tool == tool
            and each.collected.toolchain in toolchains
            and context.cell.sees(each.cell)
            and runs_on(each.collected.adopted, context.target)
            and all(_meets(each.collected, spec, is_trusted) for spec in specs)
        ]

        def rank(each: CollectedRequest) -> tuple[object, ...]:
            own = each.collected
            nearness = -toolchains.index(own.toolchain)
            return bool(each.request), nearness, not own.suffix, own.version, own.module

        return max(fitting, key=rank, default=None)

    def misfits(self, name: str) -> list[str]:
        """The modules that have this name, for a message."""
        return [each.collected.module for each in self._by_name.get(name, ())]

    def below(self, wanted: WantedBuild, links: Sequence[ResolvedDependency]) -> Linking:
        """Links to those that EasyBuild would otherwise build again from its own collection."""
        if not self._has_easybuild:
            return ()
        context = wanted.choice.context
        needs: list[tuple[str, ...]] = (
            [] if context.toolchain.is_system else [(str(context.toolchain),)]
        )
        for link in (*links, *(pins_as_links(wanted.request) if wanted.request else ())):
            if (pin := link.provided and link.provided.easybuild) and pin.name:
                needs.append(addresses_of(pin, context.toolchain))
        found = []
        for taken in dict.fromkeys(t for each in needs for t in self._reach(each, context.cell)):
            build = yield taken
            if all(link.build is not build for link in links):
                found.append(
                    ResolvedDependency(build.name, AT_RUN_TIME, build, pinned=True, implied=True)
                )
        return tuple(found)

    def _reach(self, addresses: tuple[str, ...], cell: Cell) -> list[CollectedRequest]:
        if (key := (addresses, cell)) not in self._below:
            self._below[key] = []
            self._below[key] = list(dict.fromkeys(self._walk(addresses, cell)))
        return self._below[key]

    def _walk(self, addresses: Iterable[str], cell: Cell) -> Iterator[CollectedRequest]:
        for address in addresses:
            if taken := self._members.member("easybuild", address, cell):
                yield taken
                return
            if any(self._members.own_builds(address, cell)):
                return
            if found := self._members.in_collection("easybuild", address, cell):
                for need in found.needs:
                    yield from self._reach(need.addresses, cell)
                return

    @cached_property
    def _has_easybuild(self) -> bool:
        return any(each.collected.tool == "easybuild" for each in self._members.all)

    @cached_property
    def _by_name(self) -> dict[str, list[CollectedRequest]]:
        found: dict[str, list[CollectedRequest]] = {}
        for each in self._members.all:
            own = each.collected
            for name in {own.package.name, *own.known_as, *own.provides}:
                found.setdefault(name, []).append(each)
        return found


def addresses_of(pin: EasyBuildDependency, toolchain: Toolchain) -> tuple[str, ...]:
    """The modules that may be `pin` for a build on `toolchain`, in EasyBuild's order."""
    own = [Toolchain.parse(pin.toolchain)] if pin.toolchain else with_subtoolchains(toolchain)
    parts = (
        ToolchainModule(str(pin.name), str(pin.version), each, pin.suffix)
        for each in own or [toolchain]
    )
    return tuple(part.module for part in parts)


def _meets(collected: CollectedBuild, spec: Spec, is_trusted: bool) -> bool:
    if not collected.is_solved:
        return True
    is_virtual = spec.name in collected.provides and spec.name != collected.package.name
    if spec.versions and not is_virtual and collected.version not in spec.versions:
        return False
    known = dict(collected.variants)
    if collected.tool == "easybuild":
        known["mpi"] = "mpi" in virtuals_of(collected.toolchain)
    return all(
        has_setting(known[name], wanted) if name in known else is_trusted
        for name, wanted in spec.variants
    )
