"""The version that `module load NAME` gives."""

from collections.abc import Iterable, Iterator, Mapping

from stackgen.errors import Problem, suggest
from stackgen.generations.records import ModuleSet, PublishedModule
from stackgen.loading import Project
from stackgen.model import Build, Spec, Stack, Version
from stackgen.model.spec import Setting


def choose_defaults(
    stack: Stack, entries: Iterable[PublishedModule], old: ModuleSet
) -> dict[str, str]:
    """The default module of each package. One stays until its successor has been published."""
    wanted = stack.site.deploy.defaults
    deployed = {build.name for build in stack.builds}
    chosen = {name: module for name, module in old.defaults.items() if name not in deployed}
    chosen |= {name: module for name, module in old.defaults.items() if name in wanted}
    # Of several that fit, the plainest name comes last and wins.
    for entry in sorted(entries, key=lambda each: (len(each.module), each.module), reverse=True):
        text = wanted.get(entry.name)
        if text and _fits(text, Version.parse(entry.version), entry.installation.inputs.variants):
            chosen[entry.name] = entry.module
    return dict(sorted(chosen.items()))


def check_defaults(
    project: Project, builds: Iterable[Build], entries: Iterable[PublishedModule]
) -> Iterator[Problem]:
    """The site's defaults that name neither a build nor a published module."""
    choices: dict[str, list[tuple[Version, Mapping[str, Setting], str]]] = {}
    for build in builds:
        choices.setdefault(build.name, []).append((build.version, build.variants, build.spec))
    planned = set(choices)
    for entry in entries:
        choice = (Version.parse(entry.version), entry.installation.inputs.variants, entry.spec)
        choices.setdefault(entry.name, []).append(choice)
    for name, text in project.site.deploy.defaults.items():
        place = (str(project.site_file), ("deploy", "defaults", name))
        if name not in project and name not in choices:
            yield Problem(f'no recipe named "{name}"', *place, suggest(name, project))
        elif name in planned and not any(_fits(text, *each[:2]) for each in choices[name]):
            specs = dict.fromkeys(spec.partition("@")[2] for *_, spec in choices[name])
            yield Problem(f"no build of {name} is {text}", *place, f"there is: {'; '.join(specs)}")


def _fits(text: str, version: Version, variants: Mapping[str, Setting]) -> bool:
    spec = Spec.parse(f"@{text}")
    assert spec.versions
    return spec.versions.single == version and all(
        _has(variants.get(name), value) for name, value in spec.variants
    )


def _has(actual: Setting | None, wanted: Setting) -> bool:
    if isinstance(actual, tuple) and isinstance(wanted, tuple):
        return set(wanted) <= set(actual)
    return actual == wanted
