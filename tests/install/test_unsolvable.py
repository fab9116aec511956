"""Which builds are blamed when a solve fails."""

import pytest

from stackgen.building.diagnosis import BuildError
from stackgen.tools.spack.unsolvable import solve_what_can_be


@pytest.fixture
def search(lab):
    for name in "abcdefgh":
        lab.library(f"lib-{name}", text="dependencies: [lib-c]" if name == "f" else "")
    lab.site(*(f"lib-{name}" for name in "abcdefgh"))
    builds, attempts = list(lab.resolve().builds), []

    def search(bad, message):
        def attempt(some):
            attempts.append({build.name[-1] for build in some})
            if culprits := sorted(attempts[-1] & set(bad)):
                raise BuildError("no", message.format(culprits[0]))

        failed = solve_what_can_be(
            builds, attempt, BuildError("no", message.format(bad[0])), lambda: False
        )
        return {build.name[-1]: error.excerpt for build, error in failed.items()}, attempts

    return search


@pytest.mark.parametrize("message", ["cannot solve lib-{}@1.0", "error {}"])
def test_only_the_unsolvable_and_their_dependents_fail(search, message):
    failed, attempts = search("cg", message)
    c, g = message.format("c"), message.format("g")
    assert failed == {"c": c, "f": c, "g": g}
    assert attempts[-1] == set("abdeh")


def test_a_fault_of_the_site_is_not_searched_for_in_every_build(search):
    failed, attempts = search("abcdefgh", "no compiler")
    assert set(failed) == set("abcdefgh")
    assert len(attempts) < 12
