"""Makes one build of a package whose dependents ask for different versions or variants.

Two builds are merged by trial: the site is resolved again with a build that has what either was
asked for, and that is kept if one build fewer comes out and nothing fails that worked before.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from stackgen.errors import InputError
from stackgen.model.build import Build
from stackgen.model.spec import Setting, Spec
from stackgen.model.versions import VersionRange
from stackgen.resolve.checks import loaded_together
from stackgen.resolve.choice import choose
from stackgen.resolve.requests import Group, group_of
from stackgen.resolve.resolver import Resolver

_Merge = tuple[Group, Spec]


def may_be_merged(build: Build) -> bool:
    """Whether the site's other builds can change this one."""
    recipe = build.package.recipe
    has_choices = bool(recipe.variants) or len(recipe.versions) > 1
    return has_choices and (not build.request or build.package.is_fallback)


def merged(resolver: Resolver, names: Sequence[str] | None) -> Resolver:
    """A resolver under which the builds of `names` have as few builds of each package as can be."""
    tried: set[_Merge] = set()
    while merge := next((m for m in _merges(resolver, names) if m not in tried), None):
        tried.add(merge)
        trial = resolver.with_merge(*merge)
        before, after = (_groups(each, names).get(merge[0], ()) for each in (resolver, trial))
        if len(after) < len(before) and _failed(trial, names) <= _failed(resolver, names):
            resolver = trial
    return resolver


def depends_on_merging(resolver: Resolver) -> set[str]:
    """The packages that have a merged build, or builds that an edit might let be merged."""
    several = (
        x for x, own in _groups(resolver, None).items() if own[1:] and any(map(may_be_merged, own))
    )
    return {str(group[0]) for group in (*resolver.requests.merges, *several)}


def _failed(resolver: Resolver, names: Sequence[str] | None) -> set[object]:
    return {(entry.key, entry.cell.toolchain) for entry, _ in resolver.resolved(names).failures}


def _groups(resolver: Resolver, names: Sequence[str] | None) -> dict[Group, list[Build]]:
    """Dependents come first, since what they ask for changes when they are merged."""
    groups: dict[Group, list[Build]] = {}
    for build in reversed(resolver.resolved(names).builds):
        if wanted := resolver.wanted.get(build):
            groups.setdefault(group_of(build.name, wanted.choice.context), []).append(build)
    return groups


def _merges(resolver: Resolver, names: Sequence[str] | None) -> Iterator[_Merge]:
    builds = resolver.resolved(names).builds
    # Builds that only a project's own recipes ask for are merged only where they could not work.
    wanted = {first.name for _, first, _ in loaded_together(builds)}
    for build in builds:
        if build.package.is_fallback:
            wanted |= {each.name for each in (build, *build.dependencies)}
    for group, own in _groups(resolver, names).items():
        if len(own) < 2 or own[0].name not in wanted:
            continue
        listed = sum(bool(each.request) for each in own)
        mergeable = [
            each for each in own if may_be_merged(each) and not (each.request and listed > 1)
        ]
        for pair in combinations(sorted(mergeable, key=lambda each: each.spec), 2):
            with suppress(InputError):
                yield from ((group, spec) for spec in _suiting(pair, own, resolver))


def _suiting(pair: Sequence[Build], group: Sequence[Build], resolver: Resolver) -> Iterator[Spec]:
    """Specs that may suit the dependents of both builds: one for each of their versions."""
    recipe = pair[0].package.recipe
    variants: dict[str, Setting] = {}
    for build in pair:
        bare = Spec(build.name, VersionRange.exactly(build.version))
        defaults = dict(choose(recipe, [bare], resolver.wanted[build].choice.context).variants)
        for name, setting in build.variants.items():
            if name not in recipe.variants or setting == defaults.get(name):
                continue
            if name not in defaults and setting == recipe.variants[name].default:
                continue
            if recipe.variants[name].multi:
                # One that names no value counts on the default ones.
                chosen = (each.variants.get(name) for each in group)
                setting = tuple(
                    sorted({v for own in chosen if isinstance(own, tuple) for v in own})
                )
            if variants.setdefault(name, setting) != setting:
                return
    listed = [each for each in pair if each.request]
    for version in sorted({each.version for each in listed or pair}):
        yield Spec(recipe.key, VersionRange.exactly(version), tuple(sorted(variants.items())))
