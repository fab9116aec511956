"""What must hold for a stack's builds taken together."""

from collections import Counter
from collections.abc import Iterator, Sequence

from stackgen.model.build import Build

Fault = tuple[Build, str, str, str]
"""The build at fault, the message, the remedy, and the package that has two builds."""


def shared_modules(builds: Sequence[Build]) -> Iterator[Fault]:
    """Two builds of recipes with one module name."""
    seen: dict[str, Build] = {}
    for build in (each for each in builds if not each.collected):
        if (first := seen.setdefault(build.module, build)) is not build:
            remedy = "remove one, or give it a `suffix`"
            differing = [x.spec for x in build.dependencies if x not in first.dependencies]
            if first.spec == build.spec and differing:
                remedy = (
                    f'one stands on "{differing[0]}"; give its users the same variants, or list '
                    f"{build.name} with that as a ^ part, and with a `suffix`"
                )
            if first.partition != build.partition:
                remedy = f"one is common, or a common build needs it; make {build.name} common only"
            yield (
                build,
                f'"{first.spec}" and "{build.spec}" are two builds with one module, {build.module}',
                remedy,
                build.name,
            )


def split_dependencies(builds: Sequence[Build]) -> Iterator[Fault]:
    """A build whose module would load two builds of one package; `builds` are in order."""
    for build, first, other in loaded_together(builds):
        yield (
            build,
            f"{build.name} would load both {first.module} and {other.module}",
            f"list a build of {first.name} that suits all its users, or pin it with ^{first.name}",
            first.name,
        )


def loaded_together(builds: Sequence[Build]) -> Iterator[tuple[Build, Build, Build]]:
    """Each such build, with the two that it would load."""
    counts = Counter(build.name for build in builds)
    loads: dict[Build, dict[str, Build]] = {}
    for build in builds:
        mine = loads[build] = {}
        for link in build.links:
            is_loaded = link.at_run_time or (link.compiles and not link.implied)
            if link.pinned or link.only or not (link.build and is_loaded):
                continue
            for name, other in loads[link.build].items():
                if (first := mine.setdefault(name, other)) is not other:
                    yield build, first, other
        if counts[build.name] > 1:
            mine[build.name] = build
