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


def solves_of_many(lab, is_bad, message):
    """Who fails among 24 builds, in how many solves, and the builds of the last."""
    names = [f"lib{number:02}" for number in range(24)]
    for name in names:
        lab.library(name)
    lab.site(*names)
    builds, attempts = list(lab.resolve().builds), []

    def attempt(some):
        attempts.append([build.name for build in some])
        if culprits := [name for name in attempts[-1] if is_bad(int(name[3:]))]:
            raise BuildError("no", message.format(one=culprits[0], all=" ".join(attempts[-1])))

    with pytest.raises(BuildError) as first:
        attempt(builds)
    failed = solve_what_can_be(builds, attempt, first.value, lambda: False)
    return {build.name: error for build, error in failed.items()}, len(attempts) - 1, attempts[-1]


@pytest.mark.parametrize("message", ["no such variant", "cannot solve {one}@1", "in {all}"])
def test_a_fault_of_the_site_costs_three_solves_whatever_it_names(lab, message):
    failed, solves, _ = solves_of_many(lab, lambda number: True, message)
    assert (len(failed), solves) == (24, 3)


@pytest.mark.parametrize(("message", "most"), [("cannot solve {one}", 3), ("in {all}", 7)])
def test_one_fault_costs_a_few_solves(lab, message, most):
    failed, solves, last = solves_of_many(lab, lambda number: number == 17, message)
    assert (list(failed), len(last)) == (["lib17"], 23)
    assert solves <= most


def test_many_faults_end_the_search_and_what_was_solved_is_kept(lab):
    failed, solves, last = solves_of_many(lab, lambda number: number >= 10, "no")
    assert solves <= 16
    assert sorted([*last, *failed]) == [f"lib{number:02}" for number in range(24)]
    assert len(last) == 10
    assert "name this one to try it alone" in failed["lib23"].hint
