"""Which imported packages EasyBuild can build on one toolchain, and with which of its modules.

It looks for a dependency as the resolver does, first among the site's builds and then in what is
provided. Unlike the resolver, it knows the versions inside bundles.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from stackgen.errors import InputError
from stackgen.model.package import Package
from stackgen.model.site import ProvidedSoftware, Site
from stackgen.model.spec import Spec
from stackgen.model.versions import Version
from stackgen.resolve.choice import BuildChoice
from stackgen.resolve.conditions import meets
from stackgen.tools.importing.supply import AvailableSoftware
from stackgen.tools.spack.importing.modules import SupplyingEasyconfig, ToolchainEasyconfigs
from stackgen.tools.spack.importing.needs import MAX_DEPTH, ConditionDecider, SpackDependency


@dataclass
class Buildability:
    reason: str = ""
    """Why EasyBuild cannot make the build; empty if it can."""
    needs: list[SpackDependency] = field(default_factory=list)


class RebasePlan:
    """`requests` has the spec of each build that EasyBuild is to make, by its recipe's name.
    `asked` has what they ask of each dependency, and `versioned` those that conditions ask about.
    """

    def __init__(
        self,
        site: Site,
        packages: Mapping[str, Package],
        requests: Mapping[str, Spec],
        asked: Mapping[str, list[Spec]],
        versioned: Collection[str],
        modules: ToolchainEasyconfigs,
    ) -> None:
        self.site, self.modules = site, modules
        self._packages, self._requests, self._asked = packages, requests, asked
        self._chooser, self._supply = ConditionDecider(site), AvailableSoftware(site, {})
        self._versioned = versioned
        self._offers: dict[str, SupplyingEasyconfig | None] = {}
        self._described: dict[str, ProvidedSoftware] = {}
        self._choices: dict[str, BuildChoice | str] = {}
        self._verdicts: dict[BuildChoice, Buildability] = {}
        self._open: set[BuildChoice] = set()

    def offer(self, name: str) -> SupplyingEasyconfig | None:
        """The module for a dependency that the site does not provide."""
        if name not in self._offers:
            is_wanted = name not in self._supply.provided
            best = self.modules.best(name, self._asked.get(name, ())) if is_wanted else None
            self._offers[name] = best
        return self._offers[name]

    def stated_version(self, name: str) -> Version | None:
        """The version for the site to state, if conditions ask for it.

        Spack is held to it too, so it is only the series unless Spack is known to have this one.
        """
        offer = self.offer(name) if name in self._versioned else None
        if not offer or not offer.version:
            return None
        if name in self._packages and offer.version in self._packages[name].recipe.versions:
            return offer.version
        return Version.parse(".".join(offer.version.text.split(".")[:2]))

    def is_at_odds(self, name: str, spec: Spec) -> bool:
        """Whether a build that only Spack makes wants another version than the site states."""
        package = self._packages[name]
        try:
            choice = self._chooser.choose(package.recipe, [spec])
            needs = self._chooser.needs(package, choice, self._describe, for_easybuild=False)
        except InputError:
            return False
        return not all(map(self._fits_the_site, needs))

    def _fits_the_site(self, need: SpackDependency) -> bool:
        version = self.stated_version(need.name)
        return not version or all(version in each.versions for each in need.specs if each.versions)

    def verdict(self, name: str) -> Buildability:
        """On the site's build of a package."""
        choice = self._choice(name)
        return Buildability(choice) if isinstance(choice, str) else self._verdict(choice)

    def pins(self, name: str) -> dict[str, list[SupplyingEasyconfig]] | None:
        """A package's dependencies by when they are needed, if modules alone meet them all."""
        verdict = self.verdict(name)
        pins: dict[str, list[SupplyingEasyconfig]] = {"dependencies": [], "build_dependencies": []}
        for need in verdict.needs:
            if not (offer := self.offer(need.name)) or not all(map(offer.fits, need.specs)):
                return None
            pins["dependencies" if need.at_run_time else "build_dependencies"].append(offer)
        return None if verdict.reason else pins

    def _choice(self, name: str) -> BuildChoice | str:
        if name not in self._choices:
            try:
                found = self._chooser.choose(self._packages[name].recipe, [self._requests[name]])
                self._choices[name] = found
            except InputError as error:
                self._choices[name] = error.problems[0].message
        return self._choices[name]

    def _verdict(self, choice: BuildChoice) -> Buildability:
        if choice in self._open or len(self._open) > MAX_DEPTH:
            return Buildability(f"{choice.name} depends on itself, or the chain is too long")
        if choice not in self._verdicts:
            verdict = Buildability()
            self._open.add(choice)
            try:
                package = self._packages[choice.name]
                verdict.needs = self._chooser.needs(package, choice, self._describe)
                verdict.reason = next(filter(None, map(self._lack, verdict.needs)), "")
            except InputError as error:
                verdict.reason = error.problems[0].message
            self._open.remove(choice)
            self._verdicts[choice] = verdict
        return self._verdicts[choice]

    def _describe(self, name: str) -> ProvidedSoftware:
        if name not in self._described:
            known = self._supply.provided.get(name)
            self._described[name] = known or ProvidedSoftware(version=self.stated_version(name))
        return self._described[name]

    def _lack(self, need: SpackDependency) -> str:
        """Why nothing meets `need`; empty if something does."""
        name, offer = need.name, self.offer(need.name)
        choice = self._choice(name) if name in self._requests else None
        if (
            isinstance(choice, BuildChoice)
            and _meets(choice, need)
            and not self._verdict(choice).reason
        ):
            return ""
        if name in self._supply.provided:
            return self._chooser.misfit(need, self._supply.provided[name])
        if offer:
            there = f"{offer.version} on {self.modules.toolchain}"
            fits = all(map(offer.fits, need.specs)) and self._fits_the_site(need)
            return "" if fits else f"it needs {need}, and EasyBuild's collection has {there}"
        whose = "is not portable as that, and " if name in self._packages else ""
        return f"it needs {need}, which {whose}has no easyconfig on {self.modules.toolchain}"


def _meets(choice: BuildChoice, need: SpackDependency) -> bool:
    return all(meets(spec, choice.version, dict(choice.variants)) for spec in need.specs)
