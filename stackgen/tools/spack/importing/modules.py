"""Finds, in EasyBuild's own collection, the modules for what Spack packages depend on."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from stackgen.errors import UnavailableError
from stackgen.model.spec import Spec, package_key
from stackgen.model.toolchains import subtoolchains
from stackgen.model.tools import Toolchain
from stackgen.model.versions import Version
from stackgen.tools.easybuild.importing.lookup import public_files
from stackgen.tools.importing.names import NameTable, collections

_USUAL_SUFFIX = r"-fb|-R-[\d.]+|-Java-\d+"
"""Suffixes that say what all builds of the software are like, and pick no special one."""
_WRAPPERS = ("Java", "OpenSSL")
"""Software that every toolchain takes from a wrapper such as `Java/21`, on the system toolchain."""


@dataclass(frozen=True)
class SupplyingEasyconfig:
    """An easyconfig that supplies a Spack name."""

    software: str
    label: str
    suffix: str
    toolchain: Toolchain
    version: Version | None
    """That of the Spack package, which in a bundle is not the easyconfig's. None if not known."""

    def fits(self, spec: Spec) -> bool:
        if not (spec.versions and self.version):
            return True
        # A wrapper stands for the newest release of its series.
        newest = f"{self.version}.999" if self.software in _WRAPPERS else self.version.text
        return Version.parse(newest) in spec.versions

    @property
    def pin(self) -> Any:
        """How a site names it."""
        if not self.suffix and not self.toolchain.is_system:
            return f"{self.software}/{self.label}"
        details = {"suffix": self.suffix, "toolchain": "system" if self.toolchain.is_system else ""}
        stated = {key: value for key, value in details.items() if value}
        return {"name": self.software, "version": self.label, **stated}


def generations() -> list[Toolchain]:
    """The releases of `foss` that the collection builds on, the newest first."""
    labels = (re.fullmatch(r"foss-(\d{4}([ab]|\.[12]))\.eb", file.name) for file in _files("foss"))
    return [Toolchain("foss", each) for each in sorted((m[1] for m in labels if m), reverse=True)]


def _files(software: str) -> Sequence[Path]:
    try:
        return public_files(software)
    except UnavailableError:
        return ()


def _version(label: str) -> Version | None:
    with suppress(ValueError):
        return Version.parse(label)
    return None


def _squeezed(name: str) -> str:
    return package_key(name).replace("-", "")


@lru_cache(maxsize=256)
def _members(file: Path) -> dict[str, str]:
    """The versions of an easyconfig's extensions and components."""
    lists = file.read_text(encoding="utf-8").partition("\nexts_list")[2] or file.read_text("utf-8")
    found = re.findall(r"^    \('([^']+)', '([^']+)'", lists, re.MULTILINE)
    return {_squeezed(name): version for name, version in found}


class ToolchainEasyconfigs:
    """What the collection has for builds on one toolchain."""

    def __init__(self, toolchain: Toolchain, names: NameTable) -> None:
        self.toolchain, self._names = toolchain, names
        self.hierarchy = () if toolchain.is_system else (toolchain, *subtoolchains(toolchain))
        self._by_ending = {f"-{each.name}-{each.version}": each for each in self.hierarchy}
        endings = "|".join(map(re.escape, self._by_ending))
        self._pattern = re.compile(rf"-([\w.]+)({endings})?({_USUAL_SUFFIX})?\.eb")
        self._easyconfigs: dict[str, list[tuple[SupplyingEasyconfig, Path]]] = {}
        self._offers: dict[str, list[SupplyingEasyconfig]] = {}

    def best(self, name: str, specs: Sequence[Spec]) -> SupplyingEasyconfig | None:
        """The first of the offers that fit the most `specs`."""
        if name not in self._offers:
            self._offers[name] = list(self._find(name)) if self.hierarchy else []
        offers = self._offers[name]
        return max(offers, key=lambda offer: sum(map(offer.fits, specs)), default=None)

    def _find(self, name: str) -> Iterator[SupplyingEasyconfig]:
        names, paired = self._names, self._names.in_easybuild(name)
        holders = collections().holders.get(name, ())
        bundled = [o for each in names.bundles if each in holders for o in self._inside(each, name)]
        own = [offer for offer, _ in self._of(paired)] if paired else []
        # A build has one interpreter, which is the one that the bundles are for.
        yield from own[:1] if paired in names.bundles else []
        yield from bundled
        yield from own if paired not in names.bundles else []
        if not (own or bundled) and name in names.suppliers:
            for offer, _ in self._of(names.suppliers[name])[:1]:
                yield SupplyingEasyconfig(
                    offer.software, offer.label, offer.suffix, offer.toolchain, None
                )

    def _inside(self, bundle: str, name: str) -> Iterator[SupplyingEasyconfig]:
        member = _squeezed(collections().members[bundle][name])
        for offer, file in self._of(bundle)[:1]:
            if label := _members(file).get(member):
                yield SupplyingEasyconfig(
                    bundle, offer.label, offer.suffix, offer.toolchain, _version(label)
                )

    def _of(self, software: str) -> list[tuple[SupplyingEasyconfig, Path]]:
        """The easyconfigs of one software, the best first."""
        if software not in self._easyconfigs:
            found = []
            for file in _files(software):
                match = self._pattern.fullmatch(file.name.removeprefix(software))
                if match and (version := _version(match[1])):
                    toolchain = self._by_ending.get(match[2], Toolchain())
                    offer = SupplyingEasyconfig(
                        software, match[1], match[3] or "", toolchain, version
                    )
                    found.append((offer, file))
            # One on the system toolchain may be there only to bootstrap a compiler.
            if software not in _WRAPPERS and any(
                _is_compiled(software, file) for file in _files(software)
            ):
                found = [each for each in found if not each[0].toolchain.is_system]
            self._easyconfigs[software] = sorted(found, key=lambda e: _rank(e[0]), reverse=True)
        return self._easyconfigs[software]


def _is_compiled(software: str, file: Path) -> bool:
    return bool(re.search(r"-(GCC(core)?|foss|gompi|gfbf)-", file.name.removeprefix(software)))


def _rank(offer: SupplyingEasyconfig) -> tuple[bool, bool, Version | None]:
    """The newest wins, but CMake 4 refuses many older projects, and wrappers are usual."""
    is_too_new = offer.software == "CMake" and offer.label >= "4"
    return (
        not is_too_new,
        offer.software in _WRAPPERS and "." not in offer.label,
        (offer.version),
    )
