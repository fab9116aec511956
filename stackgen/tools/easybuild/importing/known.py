"""What a recipe calls the software that an easyconfig depends on, and whether Spack has it."""

from dataclasses import dataclass

from stackgen.model.spec import package_key
from stackgen.tools.easybuild.importing.dependencies import environment_name
from stackgen.tools.importing.names import NameTable
from stackgen.tools.importing.supply import AvailableSoftware

_SMALL_BUNDLE = 5
"""A larger bundle that a site has only part of is missing as a whole, and not name by name."""


@dataclass(frozen=True, slots=True)
class OwnRecipe:
    """The project's recipe of some software."""

    key: str
    spack_name: str
    is_portable: bool


@dataclass(frozen=True, slots=True)
class Counterpart:
    names: tuple[str, ...]
    """The dependencies that stand for the software: several for a bundle, and perhaps none."""
    obstacle: str = ""
    """Why Spack cannot have them."""


class KnownSoftware:
    """Looks in the project, then in the table of names, then at what the site provides."""

    def __init__(self, names: NameTable, supply: AvailableSoftware, rebase: bool) -> None:
        self.names, self.supply, self.rebase = names, supply, rebase
        self._recipes: dict[str, OwnRecipe | None] = {}
        self._by_variable = {environment_name(software): software for software in names.packages}

    def add(self, software: str, recipe: OwnRecipe) -> None:
        self._by_variable.setdefault(environment_name(software), software)
        self._recipes[software] = recipe

    def counterpart(self, software: str) -> Counterpart:
        key, paired = package_key(software), self.names.packages.get(software)
        own = self._recipe(software)
        if own and self.rebase:
            reason = "" if own.is_portable else f"it needs {software}, which is not portable"
            return Counterpart((own.key,), reason)
        # Spack takes its own package in place of a paired recipe that is not portable.
        if own and (paired == (own.spack_name,) or (paired is None and own.is_portable)):
            return Counterpart((own.key,))
        entry = self.supply.provided.get(key)
        is_installed = bool(entry and entry.is_external)
        lacking = [name for name in paired or () if not self.supply.has(name)]
        if self.rebase and lacking and not is_installed and len(paired or ()) > _SMALL_BUNDLE:
            some = ", ".join(lacking[:3]) + (" and more" if lacking[3:] else "")
            return Counterpart((key,), f"the site lacks {some} of the bundle {software}")
        if paired is not None and not (is_installed and lacking):
            return Counterpart(paired)
        if is_installed and entry and (paired or entry.spack):
            return Counterpart((key,))
        return Counterpart((key,), f"Spack's name for {software} is not known; add it with --names")

    def software_of(self, ending: str) -> str:
        """The software whose prefix is in `$EBROOT` + `ending`; empty if none is known."""
        return self._by_variable.get(ending, "")

    def is_supplied(self, software: str) -> bool:
        return all(map(self.supply.has, self.counterpart(software).names))

    def _recipe(self, software: str) -> OwnRecipe | None:
        if software not in self._recipes:
            package = self.supply.package(package_key(software))
            self._recipes[software] = None
            if package and (recipe := package.recipe).name_in("easybuild") == software:
                is_portable = "spack" not in recipe.skipped
                spack_name = recipe.module_name("spack")
                self.add(software, OwnRecipe(package.name, spack_name, is_portable))
        return self._recipes[software]
