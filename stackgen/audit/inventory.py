"""The software of a deployed tree, or of what a site would build, as one graph."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from stackgen.audit.identity import identify
from stackgen.audit.installed import Distributions, distributions_in, has_static_program, kinds_in
from stackgen.deploy.tree import Tree
from stackgen.generations.records import PublishedModule
from stackgen.model.build import Build, licence_group
from stackgen.model.ingredients import (
    Ingredient,
    IngredientDependency,
    Ingredients,
    ingredients_of,
    package_part,
)
from stackgen.model.package import Package
from stackgen.model.spec import package_key
from stackgen.model.versions import Version
from stackgen.store import Installation
from stackgen.store.health import HealthChecker
from stackgen.support.digests import digest


@dataclass(eq=False)
class InventoryItem:
    """One installation, or one piece of software that the site provides."""

    key: str
    ingredients: Ingredients
    modules: list[tuple[str, str]] = field(default_factory=list)
    """Each module that offers it, with the partition."""
    is_provided: bool = False
    is_published: bool = True
    """False for what only other installations were built with."""
    tool: str = ""
    spec: str = ""
    prefix: Path | None = None
    patches: Mapping[str, str] = field(default_factory=dict)
    """The sha256 of each, by name."""
    needs: dict["InventoryItem", IngredientDependency] = field(default_factory=dict, repr=False)
    """Its direct dependencies."""
    group: str | None = None
    """The licence group, which alone can read it."""

    def __post_init__(self) -> None:
        self.patches = {**self.patches, **dict(self.ingredients.component_patches)}

    @property
    def part(self) -> Ingredient:
        return self.ingredients.package

    def has_built_in(self, needed: "InventoryItem") -> bool:
        """Whether a dependency's code is in this one's own files: static, or headers alone."""
        need = self.needs[needed]
        if needed.is_provided or not {"build", "link"} & set(need.types):
            return False
        if need.static:
            return True
        kinds = needed.libraries
        if "shared" in kinds:
            # A shared library that is not there at run time cannot have been the one linked.
            return "static" in kinds and (need.types == ("build",) or self._has_static_program)
        is_a_tool = "programs" in kinds and "link" not in need.types
        return "static" in kinds or ("headers" in kinds and not is_a_tool)

    @cached_property
    def libraries(self) -> set[str]:
        """Which of `shared`, `static`, `headers` and `programs` it has installed."""
        return kinds_in(self.prefix) if self.prefix and not self.is_provided else set()

    @cached_property
    def distributions(self) -> Distributions:
        if not self.prefix or self.is_provided:
            return Distributions()
        return distributions_in(self.prefix)

    @cached_property
    def _has_static_program(self) -> bool:
        return bool(self.prefix and has_static_program(self.prefix))


def items_of_builds(builds: Iterable[Build]) -> list[InventoryItem]:
    """What a site would build. `builds` come after those that they need."""
    items: dict[str, InventoryItem] = {}
    of_build: dict[Build, InventoryItem] = {}
    for build in builds:
        key = f"{build.name}-{build.version}-{digest(build.module, build.spec, build.partition)}"
        patches = {patch.file_name: patch.sha256 for patch in build.steps.patches}
        own = InventoryItem(
            key, ingredients_of(build), [(build.module, build.partition)], patches=patches
        )
        own.spec, own.group = build.spec, licence_group(build)
        others = {each.spec: of_build[each] for each in build.dependencies}
        for need in own.ingredients.needs:
            own.needs[others[need.spec] if need.spec else _provided(need, items)] = need
        of_build[build] = items.setdefault(key, own)
    return list(items.values())


def items_of_tree(
    tree: Tree, entries: Iterable[PublishedModule], recipes: Mapping[str, Package]
) -> list[InventoryItem]:
    """What `entries` publish, and all that they were built with, each after what it needs.

    Where an entry does not say what its package is, a recipe with the same source may.
    """
    published: dict[str, list[PublishedModule]] = {}
    for entry in entries:
        published.setdefault(entry.key, []).append(entry)
    known: dict[str, Installation | None] = {k: own[0].installation for k, own in published.items()}
    judge = HealthChecker(tree.store)
    for key in {key for found in published.values() for key in found[0].installation.dependencies}:
        known[key] = known.get(key) or judge.record(key)
    below = {key: found.dependencies if found else () for key, found in known.items()}
    items: dict[str, InventoryItem] = {}
    # A record names all that is below it, so it names more than any of those does.
    for key in sorted(known, key=lambda key: (len(below[key]), key)):
        if not (recorded := known[key]):
            items[key] = _unrecorded(key)
            continue
        offers, package = published.get(key, []), _identified(recorded.ingredients.package, recipes)
        ingredients = replace(recorded.ingredients, package=package)
        item = InventoryItem(key, ingredients, is_published=bool(offers), patches=recorded.patches)
        item.modules = [(each.module, each.partition) for each in offers] or [(recorded.module, "")]
        item.tool, item.spec, item.prefix = recorded.tool, recorded.spec, recorded.prefix
        item.group = recorded.group
        item.needs = dict(_needs(recorded, offers[0].collected if offers else (), items))
        items[key] = item
    return list(items.values())


def _needs(
    installation: Installation, collected: Iterable[str], items: dict[str, InventoryItem]
) -> Iterator[tuple[InventoryItem, IngredientDependency]]:
    needs = installation.ingredients.needs
    stated = {(each.part.name, each.part.version): each for each in needs if each.spec}
    for needed in filter(None, map(items.get, installation.dependencies)):
        if need := stated.get((needed.part.name, needed.part.version)):
            yield needed, need
    yield from ((_provided(need, items), need) for need in needs if not need.spec)
    for module in collected:
        name, _, version = module.partition("/")
        if all(package_key(name) != each.part.name for each in needs):
            need = IngredientDependency(
                Ingredient(package_key(name), version), ("link",), place=module
            )
            yield _provided(need, items), need


def _provided(need: IngredientDependency, items: dict[str, InventoryItem]) -> InventoryItem:
    key = f"provided-{need.part.name}-{digest(need.part.version, need.place, need.part)}"
    if key not in items:
        is_prefix = need.place.startswith("/")
        items[key] = InventoryItem(
            key, Ingredients(need.part), [("" if is_prefix else need.place, "")], True
        )
        items[key].prefix = Path(need.place) if is_prefix else None
    return items[key]


def _unrecorded(key: str) -> InventoryItem:
    """A dependency whose record is gone."""
    name, version = re.split(r"-(?=\d)|$", key.rpartition("-")[0], maxsplit=1)
    return InventoryItem(
        key, Ingredients(Ingredient(name, version)), [("", "")], is_published=False
    )


def _identified(part: Ingredient, recipes: Mapping[str, Package]) -> Ingredient:
    if part.name not in recipes or identify(part).names:
        return part
    recipe, version = recipes[part.name].recipe, Version.parse(part.version)
    release, origin = recipe.versions.get(version), part.origin
    if not release or (
        origin and (release.sha256, release.commit) != (origin.sha256, origin.commit)
    ):
        return part
    return package_part(recipe, version, origin)
