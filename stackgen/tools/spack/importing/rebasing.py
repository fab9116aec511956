"""Tells what imported packages need from a site as it is, and whether EasyBuild can build there."""

from collections.abc import Mapping, Sequence

from stackgen.errors import InputError
from stackgen.model.package import Package
from stackgen.model.site import ProvidedSoftware, Site
from stackgen.model.spec import Spec
from stackgen.resolve.choice import BuildChoice
from stackgen.tools.importing.supply import AvailableSoftware
from stackgen.tools.spack.importing.needs import MAX_DEPTH, ConditionDecider, SpackDependency


class Rebase:
    """`imported` are the packages of this import. It may grow between calls of `needs`."""

    def __init__(
        self, site: Site, supply: AvailableSoftware, imported: Mapping[str, Package]
    ) -> None:
        self._chooser, self._supply, self._imported = ConditionDecider(site), supply, imported
        self._reasons: dict[BuildChoice, str] = {}

    def needs(self, package: Package, spec: Spec) -> list[SpackDependency]:
        """Nothing for a build whose conditions the site cannot decide."""
        try:
            choice = self._chooser.choose(package.recipe, [spec])
            return self._chooser.needs(package, choice, self._describe, for_easybuild=False)
        except InputError:
            return []

    def obstacle(self, package: Package, specs: Sequence[Spec], depth: int = 0) -> str:
        """Why EasyBuild cannot make this build, even once the site has all that it lacks."""
        if "easybuild" in package.recipe.skipped:
            return package.recipe.skipped["easybuild"]
        try:
            choice = self._chooser.choose(package.recipe, specs)
            if choice not in self._reasons:
                self._reasons[choice] = (
                    f"{package.name} depends on itself, or the chain is too long"
                )
                if depth < MAX_DEPTH:
                    needs = self._chooser.needs(package, choice, self._describe, with_steps=True)
                    lacks = (self._lack(need, depth) for need in needs)
                    self._reasons[choice] = next(filter(None, lacks), "")
        except InputError as error:
            return error.problems[0].message
        return self._reasons[choice]

    def _describe(self, name: str) -> ProvidedSoftware:
        return self._supply.provided.get(name) or ProvidedSoftware()

    def _lack(self, need: SpackDependency, depth: int) -> str:
        package = self._imported.get(need.name)
        is_provided = need.name in self._supply.provided
        if not package and is_provided:
            return self._chooser.misfit(need, self._supply.provided[need.name])
        package = package or self._supply.package(need.name)
        reason = self.obstacle(package, need.specs, depth + 1) if package else ""
        return reason and f"it needs {need}: {reason}"
