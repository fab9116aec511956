"""Finds the site's own builds among a build's exact EasyBuild dependencies."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache

from stackgen.errors import InputError
from stackgen.model.build import ResolvedDependency
from stackgen.model.site import BuildRequest, ProvidedSoftware
from stackgen.model.spec import package_key
from stackgen.model.system_rules import DependencyType
from stackgen.model.toolchains import subtoolchains
from stackgen.model.tools import EasyBuildDependency, Toolchain
from stackgen.model.versions import Version
from stackgen.resolve.requests import Requests, WantedBuild

_Types = frozenset[DependencyType]


class EasyconfigPins:
    def __init__(self, requests: Requests) -> None:
        self.requests, self.packages = requests, requests.packages

    def candidates(
        self, wanted: WantedBuild
    ) -> Iterator[tuple[EasyBuildDependency, _Types, list[WantedBuild]]]:
        """Each pin with the builds that may be it, in the order in which EasyBuild looks.

        A suffix that the entry does not state is known only once the build is resolved.
        """
        assert wanted.request
        context = wanted.choice.context
        for pin, types in _pins(wanted.request).items():
            if not (pin.name and self.names(pin.name)):
                continue
            toolchains = [context.toolchain, *subtoolchains(context.toolchain)]
            if pin.toolchain:
                toolchains = [Toolchain.parse(pin.toolchain)]
            found = [
                each
                for each in self.matching(pin, toolchains)
                if each != wanted and context.cell.sees(each.choice.context.cell)
            ]
            order = {toolchain: place for place, toolchain in enumerate(toolchains)}
            yield pin, types, sorted(found, key=lambda each: order[each.choice.context.toolchain])

    def matching(self, pin: EasyBuildDependency, toolchains: list[Toolchain]) -> list[WantedBuild]:
        """The site's builds that may be `pin` on one of `toolchains`, in any cell."""
        return [
            each
            for name in self.names(pin.name or "")
            for each in self.requests.wanted(name)
            if each.choice.context.toolchain in toolchains and self._is(each, pin)
        ]

    def _is(self, wanted: WantedBuild, pin: EasyBuildDependency) -> bool:
        recipe = self.packages[wanted.choice.name].recipe
        assert wanted.request
        return (
            recipe.name_in("easybuild") == pin.name
            and recipe.version_in("easybuild", wanted.choice.version) == pin.version
            and wanted.request.suffix in (None, pin.suffix)
        )

    def names(self, title: str) -> list[str]:
        """The site's packages that EasyBuild may know by this name."""
        key = package_key(title)
        names = [key] if key in self.requests.listed else self._renamed.get(title, [])
        self.requests.sought.update(names)
        return names

    @cached_property
    def _renamed(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.requests.listed:
            with suppress(InputError):  # A recipe's faults are reported with its own builds.
                if name in self.packages:
                    names.setdefault(self.requests.other_names(name).easybuild, []).append(name)
        return names


def pins_as_links(request: BuildRequest) -> tuple[ResolvedDependency, ...]:
    """A build's exact EasyBuild dependencies, as far as conditions can ask about them."""
    return tuple(map(_as_link, _pins(request)))


@lru_cache(maxsize=2**14)
def _as_link(pin: EasyBuildDependency) -> ResolvedDependency:
    name, version = package_key(pin.name or ""), None
    with suppress(ValueError):
        version = Version.parse(pin.version or "")
    provided = ProvidedSoftware(version=version, easybuild=pin)
    return ResolvedDependency(name, frozenset(["link"]), provided=provided, provided_as=name)


def _pins(request: BuildRequest) -> dict[EasyBuildDependency, _Types]:
    section = request.easybuild
    pins: dict[EasyBuildDependency, _Types] = {}
    for pin in section.dependencies or ():
        pins[pin] = frozenset(["build", "link"])
    for pin in section.build_dependencies or ():
        pins.setdefault(pin, frozenset(["build"]))
    return pins
