"""The site's collection entries and adopted installations, with all that they need.

A dependency of one is the first of these that has its address: another entry, the site's build of
a recipe, a provided module, and the tool's own file.
"""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from stackgen.errors import FieldPath, InputError, Problem
from stackgen.model.adopted import AdoptedInstallation
from stackgen.model.build import Build, ResolvedDependency
from stackgen.model.collected import (
    AT_RUN_TIME,
    CollectedBuild,
    CollectedDependency,
    stand_in,
    variants_in,
    version_of,
    virtual_specs,
)
from stackgen.model.fields import TOOLS, Tool
from stackgen.model.origin import Origin
from stackgen.model.resolved_steps import AppliedPatch, Download, Steps
from stackgen.model.site import COMMON, BuildRequest, ProvidedSoftware, Site
from stackgen.model.spec import package_key
from stackgen.model.tools import EasyBuildDependency, Toolchain
from stackgen.resolve.cells import Cell, Cells
from stackgen.resolve.collections import collection_of
from stackgen.resolve.pins import EasyconfigPins
from stackgen.resolve.requests import SiteEntry, WantedBuild, blaming


@dataclass(frozen=True, slots=True)
class CollectedRequest:
    """A build to make of something collected. One that is only needed has no `request`."""

    collected: CollectedBuild
    cell: Cell
    path: FieldPath = ()
    request: BuildRequest | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return self.collected.module


Making = Generator[WantedBuild | CollectedRequest, Build, Build]
"""It yields each build that it waits for."""
Linking = Generator[WantedBuild | CollectedRequest, Build, tuple[ResolvedDependency, ...]]


class CollectedEntries:
    """Those of one partition. `stated` is the site before its builds replaced any `provided`."""

    def __init__(self, pins: EasyconfigPins, stated: Site) -> None:
        self._pins, self._requests, self._stated = pins, pins.requests, stated
        self._cells = pins.requests.cells
        self._by_address: dict[tuple[Tool, str], list[CollectedRequest]] = {}

    @cached_property
    def entries(self) -> list[tuple[SiteEntry, CollectedRequest | InputError]]:
        """Each of the site's entries in each of its cells, with its build or why there is none."""
        listed = [
            SiteEntry(request.spec.name, cell, request, ("builds", index))
            for index, request in enumerate(self._cells.site.builds)
            if request.tool
            for cell in self._cells_of(request)
        ]
        texts: dict[tuple[Tool, Cell], list[str]] = {}
        for each in listed:
            if each.request and each.request.tool and each.request.collection:
                texts.setdefault((each.request.tool, each.cell), []).append(each.request.collection)
        found = {
            (tool, cell): collection_of(self._requests.packages, tool).entries(
                own, self._view(cell)
            )
            for (tool, cell), own in texts.items()
        }
        outcomes: list[tuple[SiteEntry, CollectedRequest | InputError]] = []
        for entry in listed:
            request = entry.request
            assert request
            assert request.tool
            try:
                with blaming(self._requests.site_file, entry.path):
                    if request.adopted:
                        collected = _from_adopted(request.adopted, self._requests.site_file)
                    elif isinstance(
                        own := found[request.tool, entry.cell][request.collection], InputError
                    ):
                        raise own
                    else:
                        collected = own
                outcomes.append(
                    (entry, CollectedRequest(collected, entry.cell, entry.path, request))
                )
            except InputError as error:
                outcomes.append((entry, error))
        return _with_adopted_in_place(outcomes)

    @cached_property
    def all(self) -> list[CollectedRequest]:
        """The entries, and then all that they take from the collections."""
        found = list(dict.fromkeys(x for _, x in self.entries if isinstance(x, CollectedRequest)))
        for each in found:
            self._note(each)
        # What common entries need is common too, and the partition's own entries share it.
        for is_common in (True, False):
            pending = [each for each in found if (each.cell.partition == COMMON) is is_common]
            for taken in pending:
                for need in taken.collected.needs:
                    with suppress(InputError):  # Its build reports that.
                        first = next(self._candidates(need, taken), None)
                        if isinstance(first, CollectedRequest) and not self._known(first):
                            self._note(first)
                            pending.append(first)
                            found.append(first)
        return found

    def named(self, name: str) -> list[tuple[SiteEntry, CollectedRequest | InputError]]:
        """The entries of a package, or else its builds that they need."""
        return self._by_name.get(name, [])

    def member(self, tool: Tool, address: str, cell: Cell) -> CollectedRequest | None:
        return self._seen(tool, address, cell) if self.all else None

    def in_collection(self, tool: Tool, address: str, cell: Cell) -> CollectedBuild | None:
        return collection_of(self._requests.packages, tool).find(address, self._view(cell))

    def own_builds(self, address: str, cell: Cell) -> Iterator[WantedBuild]:
        """The site's builds of recipes that may have this module in EasyBuild."""
        title = address.partition("/")[0]
        for name in self._pins.names(title):
            for wanted in self._requests.wanted(name):
                recipe, choice = self._requests.packages[name].recipe, wanted.choice
                label = choice.context.toolchain.label
                start = f"{title}/{recipe.version_in('easybuild', choice.version)}{label}"
                suffix = wanted.request and wanted.request.suffix
                is_open = label and suffix is None and address.startswith(f"{start}-")
                if (is_open or address == start + (suffix or "")) and cell.sees(
                    choice.context.cell
                ):
                    yield wanted

    def build(self, taken: CollectedRequest) -> Making:
        collected, cell, request = taken.collected, taken.cell, taken.request
        links, _ = [], self.all
        for need in collected.needs:
            links.append((yield from self._link(need, taken)))
        tool, adopted = collected.tool, collected.adopted
        for name, each in collected.externals.items():
            provided = ProvidedSoftware(version=version_of(each.version), prefix=each.prefix)
            links.append(
                ResolvedDependency(
                    name, AT_RUN_TIME, provided=provided, provided_as=name, only=tool
                )
            )
        origin = "it was adopted from" if adopted else "it is from the collection of"
        skipped: dict[Tool, str] = {each: f"{origin} {tool}" for each in TOOLS if each != tool}
        suffix, module = collected.suffix, collected.module
        if request and request.suffix is not None:
            suffix, module = request.suffix, module.removesuffix(suffix) + request.suffix
        if cell.toolchain and request:
            module = f"{module.removesuffix(suffix)}-{cell.toolchain}{suffix}"
        return Build(
            collected.package,
            collected.version,
            collected.variants,
            (),
            collected.toolchain,
            None if adopted or tool == "easybuild" else cell.site.compiler,
            adopted.target if adopted else cell.site.target,
            suffix,
            tuple(links),
            virtual_specs(collected),
            collected.steps,
            skipped | (request.skipped if request else {}),
            request,
            partition=cell.partition,
            toolchain_name=cell.toolchain,
            collected=collected
            if module == collected.module
            else replace(collected, module=module),
        )

    def _link(
        self, need: CollectedDependency, taken: CollectedRequest
    ) -> Generator[WantedBuild | CollectedRequest, Build, ResolvedDependency]:
        tool = taken.collected.tool
        for each in self._candidates(need, taken):
            if isinstance(each, str):
                name, provided = package_key(each.partition("/")[0]), _external(each)
                return ResolvedDependency(
                    name, need.types, provided=provided, provided_as=name, only=tool
                )
            build = yield each
            is_it = build.module in need.addresses and tool not in build.skipped
            if isinstance(each, CollectedRequest) or is_it:
                return ResolvedDependency(build.name, need.types, build, only=tool)
        remedy = "add its easyconfig's folder to the site's `easybuild.robot_paths`"
        if taken.collected.adopted:
            remedy = "adopt its tree again, or remove both entries"
        message = f"{taken} needs {' or '.join(need.addresses)}, which nothing supplies"
        raise InputError(Problem(message, taken.collected.package.file, remedy=remedy))

    def _candidates(
        self, need: CollectedDependency, taken: CollectedRequest
    ) -> Iterator[CollectedRequest | WantedBuild | str]:
        """A text is the name of a module that the site has."""
        tool, cell = taken.collected.tool, taken.cell
        for address in need.addresses:
            if found := self._seen(tool, address, cell):
                yield found
            if taken.collected.adopted:
                continue
            if need.is_external:
                yield address
            if tool == "easybuild":
                yield from self.own_builds(address, cell)
                yield from {address} & _provided_modules(cell.site)
            if collected := self.in_collection(tool, address, cell):
                yield CollectedRequest(collected, cell)
            if need.may_be_external:
                yield address

    def _cells_of(self, request: BuildRequest) -> Iterable[Cell]:
        """Only Spack builds one entry with each toolchain, unless the entry names its compiler."""
        cells = self._cells.of(request)
        if request.tool == "spack" and request.collection and "%" not in request.collection:
            return cells
        return dict.fromkeys(map(self._cells.shared, cells))

    def _view(self, cell: Cell) -> Site:
        return self._stated_cells.like(cell).site

    @cached_property
    def _stated_cells(self) -> Cells:
        return Cells(self._stated, self._cells.partition)

    def _note(self, taken: CollectedRequest) -> None:
        key = taken.collected.tool, taken.collected.address
        self._by_address.setdefault(key, []).append(taken)

    def _known(self, taken: CollectedRequest) -> bool:
        return bool(self._seen(taken.collected.tool, taken.collected.address, taken.cell))

    def _seen(self, tool: Tool, address: str, cell: Cell) -> CollectedRequest | None:
        """Spack's hash says all about a build, so any toolchain's will do."""
        for each in self._by_address.get((tool, address), ()):
            if each.cell.partition in (cell.partition, COMMON):
                return each
        return None

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[SiteEntry, CollectedRequest | InputError]]]:
        found: dict[str, list[tuple[SiteEntry, CollectedRequest | InputError]]] = {}
        for entry, outcome in self.entries:
            own = [outcome.collected.package.name] if isinstance(outcome, CollectedRequest) else []
            for name in {entry.name, *own}:
                found.setdefault(name, []).append((entry, outcome))
        listed = set(found)
        for each in self.all:
            if (name := each.collected.package.name) not in listed:
                found.setdefault(name, []).append((SiteEntry(name, each.cell), each))
        return found


def _with_adopted_in_place(
    outcomes: list[tuple[SiteEntry, CollectedRequest | InputError]],
) -> list[tuple[SiteEntry, CollectedRequest | InputError]]:
    """A collection entry that is adopted already is not built. It gives that its own keys."""
    taken = [each for _, each in outcomes if isinstance(each, CollectedRequest)]
    adopted = {each.collected.address: each for each in taken if each.collected.adopted}
    merged: dict[CollectedRequest, CollectedRequest] = {}
    for each in taken:
        if (old := adopted.get(each.collected.address)) and not each.collected.adopted:
            assert old.request
            assert each.request
            keys: dict[str, object] = {
                "hidden": each.request.hidden,
                "deprecated": each.request.deprecated,
            }
            keys["group"] = each.request.group or old.request.group
            merged[each] = merged[old] = replace(old, request=old.request.model_copy(update=keys))
    return [
        (entry, merged.get(x, x) if isinstance(x, CollectedRequest) else x) for entry, x in outcomes
    ]


def _provided_modules(site: Site) -> set[str]:
    return {each.module for entries in site.provided.values() for each in entries if each.module}


def _external(module: str) -> ProvidedSoftware:
    return ProvidedSoftware(easybuild=EasyBuildDependency.model_construct(module=module))


def _from_adopted(adopted: AdoptedInstallation, site_file: str) -> CollectedBuild:
    about = {
        "description": adopted.description,
        "homepage": adopted.homepage,
        "license": adopted.license,
    }
    origin = Origin(adopted.url or None, sha256=adopted.sha256)
    needs: Sequence[str] = adopted.needs
    return CollectedBuild(
        adopted.tool,
        adopted.address,
        adopted.module,
        stand_in(adopted.tool, adopted.name, adopted.version, about, site_file),
        Steps(
            source=Download(origin, origin.base_name) if adopted.url else None,
            patches=tuple(AppliedPatch(*each, 1, "") for each in adopted.patches.items()),
        ),
        tuple(CollectedDependency((each,)) for each in needs),
        Toolchain.parse(adopted.toolchain),
        adopted.suffix,
        variants_in(adopted.variants),
        adopted.provides,
        adopted.known_as,
        adopted.externals,
        adopted=adopted,
    )
