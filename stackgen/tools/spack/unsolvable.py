"""Finding the builds that Spack cannot solve, so that they hold no others back."""

import re
from collections.abc import Callable, Sequence

from stackgen.building.diagnosis import BuildError
from stackgen.model.build import Build, with_dependencies

Attempt = Callable[[Sequence[Build]], None]
"""Solves some builds, which include their dependencies, or raises `BuildError`."""

_ALL_THE_SPECS = re.compile(r"failed to concretize .*")
_SAME_ERRORS = 3
"""So many builds in a row with one error that names none of them point to the site."""


def solve_what_can_be(
    builds: Sequence[Build], attempt: Attempt, error: BuildError, loosen: Callable[[], bool]
) -> dict[Build, BuildError]:
    """The builds that cannot be solved, given the `error` of solving all. Each follows its needs.

    The last attempt is that of all the others, unless there are none. A solve takes many seconds,
    so the builds that an error names are tried first. Next, `loosen` may allow more, and say so,
    since builds can each be sound and yet not fit together. A search by halves comes last.
    """
    failed: dict[Build, BuildError] = {}
    unnamed: list[str] = []
    remaining = list(builds)
    fault: BuildError | None = error
    while fault:
        found: dict[Build, BuildError] = {}
        for build in _named(remaining, fault.excerpt):
            needs = with_dependencies([build])
            if found.keys().isdisjoint(needs) and (own := _fault(attempt, needs)):
                found[build] = own
        if not (found or loosen()):
            culprit, fault = _first_to_fail(remaining, attempt, fault)
            found[culprit] = fault
            unnamed.append(fault.excerpt)
            if unnamed.count(fault.excerpt) == _SAME_ERRORS:
                found = dict.fromkeys(remaining, fault)
        failed |= found
        for build in remaining:
            if causes := [failed[each] for each in build.dependencies if each in failed]:
                failed.setdefault(build, causes[0])
        remaining = [build for build in remaining if build not in failed]
        fault = _fault(attempt, remaining) if remaining else None
    return failed


def _fault(attempt: Attempt, builds: Sequence[Build]) -> BuildError | None:
    try:
        attempt(builds)
    except BuildError as error:
        return error
    return None


def _named(builds: Sequence[Build], message: str) -> list[Build]:
    words = set(re.findall(r"[\w-]+", _ALL_THE_SPECS.sub("", message)))
    return [build for build in builds if build.recipe.name_in("spack") in words]


def _first_to_fail(
    builds: Sequence[Build], attempt: Attempt, fault: BuildError
) -> tuple[Build, BuildError]:
    good, bad = 0, len(builds)
    while bad - good > 1:
        middle = (good + bad) // 2
        if found := _fault(attempt, builds[:middle]):
            bad, fault = middle, found
        else:
            good = middle
    return builds[good], fault
