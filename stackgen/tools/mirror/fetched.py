"""What the files in a mirror tell about a build that its recipe does not."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from stackgen.model.build import Build, Stack
from stackgen.model.components import Component
from stackgen.model.origin import Origin, component_origin, pinned_origin
from stackgen.model.package import Package
from stackgen.model.resolved_steps import Download
from stackgen.model.source import SourcePin, Upstream
from stackgen.model.versions import Version
from stackgen.sources.pins import (
    pin_of_file,
    stack_without_credentials,
    unpinned,
    without_credentials,
)
from stackgen.sources.shapes import missing_facts
from stackgen.tools.mirror.layout import easybuild_place

_Pin = TypeVar("_Pin", bound=SourcePin)


def fetched_pins(build: Build, mirror: Path) -> dict[str, str]:
    """The sha256 or the commit that `mirror` has for each of the build's unpinned downloads."""
    pins = {}
    for download, ref in unpinned(build).items():
        if pin := pin_of_file(ref, mirror / easybuild_place(build, download)):
            pins[ref.label] = pin
    return pins


def as_fetched(build: Build, mirror: Path) -> Build:
    """`build`, with the type and shape that its downloads in `mirror` turn out to have.

    The tool finds them there, so its URLs hold no credentials.
    """
    build = without_credentials(build)
    origins = _detect([build], mirror)
    return replace(build, steps=_with_origins(build.steps, origins)) if origins else build


def stack_as_fetched(stack: Stack, mirror: Path) -> Stack:
    """`stack`, with recipes that state the types and shapes which the downloads in `mirror` have.

    The tool finds them there, so its URLs hold no credentials.
    """
    stack = stack_without_credentials(stack)
    origins = _detect(stack.builds, mirror)

    def typed(pin: _Pin, versions: Iterable[Version], upstream: Upstream | None = None) -> _Pin:
        for version in versions:
            if (origin := pinned_origin(pin, version, upstream)) in origins:
                found = origins[origin]
                # Of the shapes, Spack stumbles over this one alone.
                shape = "macos" if found.shape == "macos" else pin.shape
                return pin.model_copy(update={"type": found.type, "shape": shape})
        return pin

    def typed_component(case: Component) -> Component:
        found = origins.get(component_origin(case))
        return case.model_copy(update={"type": found.type}) if found else case

    def known(package: Package) -> Package:
        recipe, built = package.recipe, [each.version for each in stack.builds_of(package.name)]
        changes = {
            "versions": {v: typed(pin, [v], recipe.source) for v, pin in recipe.versions.items()},
            "extra_sources": {name: typed(e, built) for name, e in recipe.extra_sources.items()},
            "components": {
                name: tuple(map(typed_component, cases))
                for name, cases in recipe.components.items()
            },
        }
        return replace(package, recipe=recipe.model_copy(update=changes))

    if not origins:
        return stack
    return replace(stack, packages={name: known(each) for name, each in stack.packages.items()})


def _detect(builds: Iterable[Build], mirror: Path) -> dict[Origin, Origin]:
    origins = {}
    for build in builds:
        patches = {patch.file_name for patch in build.steps.patches}
        for download in build.steps.downloads:
            file = mirror / easybuild_place(build, download)
            recipe = build.recipe if download is build.steps.source else None
            if download.file_name in patches or not file.is_file():
                continue
            if facts := missing_facts(download.origin, file, recipe):
                origins[download.origin] = replace(download.origin, **facts)
    return origins


def _with_origins(value: Any, origins: dict[Origin, Origin]) -> Any:
    if isinstance(value, Download):
        return replace(value, origin=origins.get(value.origin, value.origin))
    if isinstance(value, tuple):
        new = tuple(_with_origins(each, origins) for each in value)
        return value if new == value else new
    if is_dataclass(value) and not isinstance(value, type):
        own = {each.name: getattr(value, each.name) for each in fields(value)}
        changes = {
            name: new for name in own if (new := _with_origins(own[name], origins)) != own[name]
        }
        return replace(value, **changes) if changes else value
    return value
