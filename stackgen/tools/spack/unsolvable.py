"""Finding the builds that Spack cannot solve, so that they hold no others back."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from stackgen.building.diagnosis import BuildError
from stackgen.model.build import Build, with_dependencies

Attempt = Callable[[Sequence[Build]], None]
"""Solves some builds, which include their dependencies, or raises `BuildError`."""

_ALL_THE_SPECS = re.compile(r"failed to concretize .*")
_MOST_NAMED = 3
"""An error that names more builds does not say which is at fault."""
_SAME_ERRORS = 3
"""So many builds that fail alone with one error, while none has been solved, point to the site."""


def solve_what_can_be(
    builds: Sequence[Build], attempt: Attempt, error: BuildError, loosen: Callable[[], bool]
) -> dict[Build, BuildError]:
    """The builds that cannot be solved, given the `error` of solving all. Each follows its needs.

    The last attempt is that of all the others, unless there are none. A solve takes many seconds,
    so there are few. One build shows whether anything can be solved, and then those that an error
    names are tried. Next, `loosen` may allow more, and say so, since builds can each be sound and
    yet not fit together. A search by halves comes last.
    """
    search = _BlameSearch(builds, attempt)
    fault: BuildError | None = error
    while fault:
        if search.is_spent:
            search.give_up(fault)
        elif not (search.blame_site(fault) or search.blame_named(fault) or loosen()):
            search.blame_by_halves(fault)
        fault = search.fault_of(search.remaining) if search.remaining else None
    return search.failed


class _BlameSearch:
    def __init__(self, builds: Sequence[Build], attempt: Attempt) -> None:
        self.remaining, self._attempt = list(builds), attempt
        self.failed: dict[Build, BuildError] = {}
        self._sound: set[Build] = set()
        """Those that were part of any attempt that succeeded."""
        self._largest: Sequence[Build] = ()
        self._solves, self._most = 0, 2 * (len(builds).bit_length() + 1)

    @property
    def is_spent(self) -> bool:
        """Whether it has taken as many solves as two searches by halves do."""
        return self._solves >= self._most

    def fault_of(self, builds: Sequence[Build]) -> BuildError | None:
        self._solves += 1
        try:
            self._attempt(builds)
        except BuildError as error:
            return error
        self._sound.update(builds)
        self._largest = max(self._largest, builds, key=len)
        return None

    def blame_site(self, fault: BuildError) -> bool:
        """Until one is solved, try builds that need no other. Those that `fault` names are last."""
        before, reasons = len(self.remaining), Counter[str]()
        while self.remaining and not (self._sound or self.is_spent):
            named = self._named(fault)
            build = min(self.remaining, key=lambda each: (bool(each.dependencies), each in named))
            if own := self._fault_alone(build):
                reasons[_reason(own, build)] += 1
                if max(reasons.values()) == _SAME_ERRORS:
                    self._fail(dict.fromkeys(self.remaining, own))
        return len(self.remaining) < before

    def blame_named(self, fault: BuildError) -> bool:
        named, before = self._named(fault), len(self.remaining)
        for build in named if len(named) <= _MOST_NAMED else ():
            self._fault_alone(build)
        return len(self.remaining) < before

    def blame_by_halves(self, fault: BuildError) -> None:
        builds, solved = self.remaining, set(self._largest)
        bad = len(builds)
        good = next((index for index, build in enumerate(builds) if build not in solved), 0)
        while bad - good > 1:
            middle = (good + bad) // 2
            if found := self.fault_of(builds[:middle]):
                bad, fault = middle, found
            else:
                good = middle
        self._fail({builds[good]: fault})

    def give_up(self, fault: BuildError) -> None:
        """Keep only what has been solved together."""
        summary = f"Spack could not solve it with the others, in {self._solves} attempts"
        hint = "correct the builds that failed by themselves, or name this one to try it alone"
        error, solved = BuildError(summary, fault.excerpt, hint, fault.log), set(self._largest)
        untried = [build for build in self.remaining if build not in solved]
        self._fail(dict.fromkeys(untried or self.remaining, error))

    def _named(self, fault: BuildError) -> list[Build]:
        words = set(re.findall(r"[\w-]+", _ALL_THE_SPECS.sub("", fault.excerpt)))
        return [build for build in self.remaining if build.recipe.name_in("spack") in words]

    def _fault_alone(self, build: Build) -> BuildError | None:
        if build in self.failed or build in self._sound:
            return None
        if fault := self.fault_of(with_dependencies([build])):
            self._fail({build: fault})
        return fault

    def _fail(self, found: dict[Build, BuildError]) -> None:
        self.failed |= found
        for build in self.remaining:
            if causes := [self.failed[each] for each in build.dependencies if each in self.failed]:
                self.failed.setdefault(build, causes[0])
        self.remaining = [build for build in self.remaining if build not in self.failed]


def _reason(error: BuildError, build: Build) -> str:
    """An error's text, without the spec of the build that it is about."""
    name = re.escape(build.recipe.name_in("spack"))
    spec = rf"(?<![\w-]){name}(?![\w-])\S*( ([+~%^]|\w+:?=)\S*)*"
    return re.sub(spec, "", _ALL_THE_SPECS.sub("", error.excerpt))
