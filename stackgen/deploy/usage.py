"""Which published modules depend on something."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stackgen.deploy.selection import means
from stackgen.errors import InputError, Problem, suggest
from stackgen.generations.records import PublishedModule
from stackgen.install.results import naming_fields
from stackgen.model import package_key
from stackgen.model.ingredients import IngredientDependency


@dataclass(frozen=True)
class DependentModule:
    """One module that depends on what was asked for."""

    entry: PublishedModule
    is_direct: bool
    at_run_time: bool
    """False where it was needed only for building."""
    through: tuple[str, ...]
    """The modules among its dependencies that depend on it too."""

    def __str__(self) -> str:
        how = "directly" if self.is_direct else f"through {', '.join(self.through)}"
        return how if self.at_run_time else f"{how}, only to be built"

    def as_json(self) -> dict[str, object]:
        entry = self.entry
        how = {"direct": self.is_direct, "at_run_time": self.at_run_time, "through": self.through}
        return naming_fields(entry, entry.tool, entry.module, entry.partition) | how


def users_of(entries: Sequence[PublishedModule], name: str) -> list[DependentModule]:
    """The entries that were built with `name`: a module, a package, or provided software."""
    named = {entry.key: entry for entry in entries if means(name, entry)}
    provided_to = {entry.key: at for entry in entries if (at := [*_provided(entry, name)])}
    if not (named or provided_to):
        known = sorted({each for entry in entries for each in _names(entry)})
        raise InputError(Problem(f'"{name}" is not deployed', remedy=suggest(name, known)))
    sources = named.keys() | provided_to.keys()
    users = [
        e
        for e in entries
        if e.key in provided_to or not sources.isdisjoint(e.installation.dependencies)
    ]
    modules = {entry.key: entry.module for entry in users}
    loading = {key for key, at_run_time in provided_to.items() if any(at_run_time)}
    uses = []
    for entry in users:
        through = tuple(
            sorted(modules[key] for key in entry.installation.dependencies if key in modules)
        )
        specs = {named[key].spec for key in entry.installation.dependencies if key in named}
        is_direct = entry.key in provided_to or any(need.spec in specs for need in _needs(entry))
        loads = any(key in named or key in loading for key in entry.needs.values())
        uses.append(
            DependentModule(entry, is_direct or not through, loads or entry.key in loading, through)
        )
    return uses


def _provided(entry: PublishedModule, name: str) -> Iterator[bool]:
    """For each provided dependency that `name` means, whether it is needed at run time."""
    package, _, version = name.replace("/", "@").partition("@")
    if name in entry.collected:
        yield True
    for need in _needs(entry):
        is_meant = package_key(need.part.name) == package_key(package)
        if not need.spec and is_meant and version in ("", need.part.version):
            yield "link" in need.types or "run" in need.types


def _needs(entry: PublishedModule) -> Sequence[IngredientDependency]:
    return entry.installation.ingredients.needs


def _names(entry: PublishedModule) -> Iterator[str]:
    yield from (entry.module, entry.name, *entry.collected)
    yield from (need.part.name for need in _needs(entry))
