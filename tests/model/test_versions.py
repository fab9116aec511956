import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stackgen.model import Version, VersionRange

V = Version.parse
WORDS = ["a", "b", "rc", "alpha", "beta", "final", "main", "master", "develop", "Aug", "z", "az"]
segments = st.one_of(st.integers(0, 12).map(str), st.sampled_from([*WORDS, "01", "00"]))
versions = st.builds(str.join, st.sampled_from("._-"), st.lists(segments, min_size=1, max_size=4))


@pytest.mark.parametrize(
    "ascending",
    [
        "1.2rc1 1.2 1.2a1 1.2.0rc1 1.2.0",
        "2023a 2023.1",
        "99 master main develop",
        "1.0rc1 2Aug2023_update2 4.1-b2 4.1.5 4.9 4.10",
    ],
)
def test_order_is_spacks(ascending):
    assert [str(v) for v in sorted(map(V, reversed(ascending.split())))] == ascending.split()


def test_equal_versions_keep_their_spelling():
    assert (V("4.4.01"), V("1.2-1")) == (V("4.4.1"), V("1.2.1"))
    assert str(V("4.0.00")) == "4.0.00"


@pytest.mark.parametrize(
    ("version", "inside", "outside"),
    [
        ("1.2.9", "1.2 :1.2 1:1.2 1.0,1.2", "=1.2 1.3: :1.2.8"),
        ("1.2", "=1.2 1.2: :", "1.2.0:"),
        ("1.2rc1", ":1.1", "1.2 1.2:"),
    ],
)
def test_ranges_are_spacks(version, inside, outside):
    assert all(V(version) in VersionRange.parse(text) for text in inside.split())
    assert not any(V(version) in VersionRange.parse(text) for text in outside.split())


@pytest.mark.parametrize("text", ["", "1.", "1 2", "1+2", "2:1", "=", "_", "9" * 5000])
def test_a_bad_range_is_refused(text):
    with pytest.raises(ValueError, match="version"):
        VersionRange.parse(text)


@given(versions, versions)
def test_a_version_is_in_its_own_range_and_below_or_above_any_other(first, second):
    assert V(first) in VersionRange.parse(first)
    assert (V(first) in VersionRange.parse(f"{second}:")) == (V(first) >= V(second))
    assert V(first) > V(second) or V(first) in VersionRange.parse(f":{second}")


ASK = """
import json, sys
from spack.version import Version, ver
def within(version, text):
    try:
        return Version(version).satisfies(ver(text))
    except Exception:
        return None
cases = json.load(open(sys.argv[1]))
rows = [[Version(a) < Version(b), Version(a) == Version(b), within(a, r)] for a, b, r in cases]
print(json.dumps(rows))
"""


def test_real_spack_agrees_on_random_versions_and_ranges(real_spack, tmp_path):
    chance = random.Random(1)

    def version():
        first, *rest = (chance.choice([*"0112", "01", *WORDS]) for _ in range(chance.randint(1, 4)))
        return first + "".join(chance.choice("..._-") + part for part in rest)

    def within(text, bounds):
        try:
            return V(text) in VersionRange.parse(bounds)
        except ValueError:
            return None

    shapes = ["{}", "={}", "{}:", ":{}", "{}:{}", "{},{}:"]
    cases = []
    for _ in range(20_000):
        near = version()
        first = chance.choice([version(), near, f"{near}.{version()}"])
        cases.append((first, near, chance.choice(shapes).format(near, version())))
    (tmp_path / "cases.json").write_text(json.dumps(cases))
    (tmp_path / "ask.py").write_text(ASK)
    theirs = json.loads(real_spack("python", tmp_path / "ask.py", tmp_path / "cases.json"))
    for (a, b, bounds), answer in zip(cases, theirs, strict=True):
        # Spack lets some empty ranges pass, such as 1:0. stackgen refuses them all.
        inside = within(a, bounds) if answer[2] is None else bool(within(a, bounds))
        assert [V(a) < V(b), V(a) == V(b), inside] == answer, (a, b, bounds)
