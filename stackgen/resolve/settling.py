"""Settles what depends on a site's builds taken together, whichever of them are asked for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from stackgen.model.build import Build, ResolvedDependency
from stackgen.model.package import Package
from stackgen.model.providers import DEFAULT_PROVIDERS
from stackgen.model.site import Partition, ProvidedSoftware, Site, SiteToolchain
from stackgen.model.spec import Spec
from stackgen.resolve.merging import depends_on_merging, may_be_merged, merged
from stackgen.resolve.requests import Merges, OtherNames
from stackgen.resolve.resolver import Resolver

_Place = TypeVar("_Place", Site, Partition, SiteToolchain)


@dataclass(frozen=True)
class Settlement:
    """What a whole site has decided. With it, a few builds resolve without reading the others."""

    site: Site
    merges: Mapping[str, Merges]
    """By partition."""
    names: Mapping[str, OtherNames]
    entangled: set[str]
    """The packages that can change these decisions, or builds that do not depend on them."""

    @classmethod
    def of(
        cls, site: Site, resolvers: Mapping[str, Resolver], chosen: Iterable[str]
    ) -> "Settlement":
        """From the resolvers that have made all builds of the `chosen` partitions."""
        requests = next(iter(resolvers.values())).requests
        names = {
            each: requests.other_names(each)
            for each in requests.listed
            if each in requests.packages
        }
        entangled = {name for name, others in names.items() if others.virtuals}
        for resolver in (resolvers[each] for each in chosen):
            builds = resolver.resolved(None).builds
            entangled |= {each.name for each in builds if each.recipe.provides}
            entangled |= resolver.requests.sought | depends_on_merging(resolver)
        merges = {name: each.requests.merges for name, each in resolvers.items()}
        return cls(site, merges, names, entangled)

    def resolvers(
        self, stated: Site, packages: Mapping[str, Package], site_file: str
    ) -> dict[str, Resolver]:
        return {
            name: Resolver(self.site, name, packages, site_file, merges, stated, self.names)
            for name, merges in self.merges.items()
        }


def settle(
    site: Site,
    packages: Mapping[str, Package],
    site_file: str,
    partitions: Iterable[str] = (),
    names: Sequence[str] | None = None,
    also: Sequence[str] = (),
) -> tuple[Site, dict[str, Resolver]]:
    """The site without what its builds replace, and a resolver for each of its partitions.

    The rest of the site is looked at only if it can change the builds of `names` on `partitions`.
    """

    def start() -> dict[str, Resolver]:
        own = site.partitions or [""]
        return {name: Resolver(site, name, packages, site_file, stated=stated) for name in own}

    stated = site
    resolvers = start()
    asked = (resolvers[name].resolved(names, also) for name in partitions or resolvers)
    if not any(_is_open(build) for each in asked for build in each.builds):
        return site, resolvers
    whole = None if names is None else [*(each.spec.name for each in site.builds), *names]
    while True:
        resolvers = {name: merged(resolver, whole) for name, resolver in resolvers.items()}
        made = (build for each in resolvers.values() for build in each.resolved(whole).builds)
        builds = [build for build in made if not build.collected]
        if (settled := _with_one_provider(_without_replaced(site, builds), builds)) is site:
            return site, resolvers
        site = settled
        resolvers = start()


def _is_open(build: Build) -> bool:
    if build.collected:
        return False
    return may_be_merged(build) or any(
        (link.provided.replaceable or link.implied) if link.provided else _is_default(link)
        for link in build.links
    )


def _is_default(link: ResolvedDependency) -> bool:
    build = link.build
    is_unlisted = build and not (build.request or build.collected)
    return bool(build and is_unlisted and build.name == DEFAULT_PROVIDERS.get(link.name))


def _without_replaced(site: Site, builds: Sequence[Build]) -> Site:
    """No build takes a `replaceable` entry once another has something else in its place."""
    built = {build.name for build in builds}
    others = {spec.name for build in builds for spec in build.provides}
    others |= {link.name for build in builds for link in build.links if link.implied}

    def without(place: _Place) -> _Place:
        table: dict[str, tuple[ProvidedSoftware, ...]] = {}
        for key, entries in place.provided.items():
            rivals = others | {v for v, spec in site.providers.items() if spec.name != key}
            table[key] = tuple(
                each.model_copy(update={"provides": ()})
                if each.replaceable and rivals.intersection(each.provides)
                else each
                for each in entries
                if not (each.replaceable and key in built)
            )
        if table == place.provided:
            return place
        return place.model_copy(update={"provided": {k: own for k, own in table.items() if own}})

    partitions = {name: without(each) for name, each in site.partitions.items()}
    toolchains = {name: without(each) for name, each in site.toolchains.items()}
    if (partitions, toolchains) != (site.partitions, site.toolchains):
        site = site.model_copy(update={"partitions": partitions, "toolchains": toolchains})
    return without(site)


def _with_one_provider(site: Site, builds: Sequence[Build]) -> Site:
    """A provider that a recipe asks for by name takes the default one's place."""
    links = [link for build in builds for link in build.links]
    defaulted = {link.name for link in links if _is_default(link)} - site.providers.keys()
    named = {
        virtual.name: Spec(link.name)
        for link in links
        if link.build and link.at_run_time and link.name == link.build.name and not link.only
        for virtual in link.build.provides
        if virtual.name in defaulted and link.name != DEFAULT_PROVIDERS[virtual.name]
    }
    return site.model_copy(update={"providers": site.providers | named}) if named else site
