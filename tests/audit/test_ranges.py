"""Matching, held against the evaluation in the OSV schema's section of that name.

Each ladder is in rising order by its own standard, so the oracle compares positions alone.
"""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stackgen.audit.identity import AuditSubject
from stackgen.audit.matching import judge
from stackgen.audit.records import OsvRecord
from tests.audit.records import record

SEMVER = """0.0.1 0.9.0 1.0.0-0 1.0.0-2 1.0.0-11 1.0.0-RC.1 1.0.0-alpha 1.0.0-alpha.1
    1.0.0-alpha.beta 1.0.0-beta.2 1.0.0-beta.11 1.0.0-next 1.0.0-preview.1 1.0.0-rc.1 1.0.0 1.0.1
    1.2.0 1.10.0 2.0.0-dev 2.0.0"""
PEP_440 = """0.dev1 0.9 1.0.dev2 1.0a1 1.0a2.dev1 1.0a2 1.0b2.post3 1.0rc1 1.0 1.0+ours 1.0.post1
    1.0.1 1.2 1.10 2024.1 1!0.1"""
KINDS = [
    ("PyPI", "ECOSYSTEM", PEP_440.split()),
    ("crates.io", "SEMVER", SEMVER.split()),
    ("CRAN", "ECOSYSTEM", ["0.1-2", "0.9", "1.0-1", "1.0-2", "1.0-10", "1.2.1", "1.10", "2.0"]),
]
each_kind = pytest.mark.parametrize(
    ("ecosystem", "kind", "ladder"), KINDS, ids=[f"{e}-{k}" for e, k, _ in KINDS]
)


def is_vulnerable(version, entry, ladder):
    def at(text):
        return -1 if text == "0" else len(ladder) if "*" in text else ladder.index(text)

    def is_in(events):
        pairs = [(kind, at(text)) for event in events for kind, text in event.items()]
        limits = [step for kind, step in pairs if kind == "limit"]
        own, vulnerable = at(version), False
        for kind, step in sorted(pairs, key=lambda pair: pair[1]):
            if kind == "introduced" and own >= step:
                vulnerable = True
            elif (kind == "fixed" and own >= step) or (kind == "last_affected" and own > step):
                vulnerable = False
        return vulnerable and (not limits or any(own < step for step in limits))

    return version in entry["versions"] or any(is_in(each["events"]) for each in entry["ranges"])


def limits(ladder):
    return st.lists(st.sampled_from([*ladder, "*", "2.*"]).map(lambda v: {"limit": v}), max_size=2)


@st.composite
def any_events(draw, ladder):
    """Ends and starts in any number and order, often at one version."""
    versions = st.sampled_from(draw(st.lists(st.sampled_from(ladder), min_size=1, max_size=4)))
    kinds = st.sampled_from(["introduced", "fixed", "last_affected"])
    events = draw(st.lists(st.builds(lambda kind, text: {kind: text}, kinds, versions), max_size=6))
    start = {"introduced": draw(st.just("0") | versions)}
    return draw(st.permutations([start, *events, *draw(limits(ladder))]))


@st.composite
def alternating_events(draw, ladder):
    steps = sorted(draw(st.sets(st.integers(0, len(ladder) - 1), min_size=1, max_size=6)))
    texts = draw(st.sampled_from([[], ["0"]])) + [ladder[step] for step in steps]
    end = draw(st.sampled_from(["fixed", "last_affected"]))
    events = [{end if number % 2 else "introduced": text} for number, text in enumerate(texts)]
    return draw(st.permutations([*events, *draw(limits(ladder))]))


def outcomes(data, events, ecosystem, kind, ladder):
    """For one record and every version: the schema's answer, and ours."""
    spans = data.draw(st.lists(events(ladder), min_size=1, max_size=2))
    entry = {
        "package": {"ecosystem": ecosystem, "name": "p"},
        "ranges": [{"type": kind, "events": each} for each in spans],
        "versions": data.draw(st.lists(st.sampled_from(ladder), max_size=1)),
    }
    parsed = OsvRecord.model_validate(record("T-1", entry))
    for version in ladder:
        verdict = judge(parsed, AuditSubject("p", version, packages=((ecosystem, "p"),)))
        ours = "clear" if not verdict else "unknown" if verdict.doubt else "affected"
        yield version, is_vulnerable(version, entry, ladder), ours


@each_kind
@settings(max_examples=150)
@given(data=st.data())
def test_what_the_schema_calls_affected_is_never_clear(ecosystem, kind, ladder, data):
    for version, is_affected, ours in outcomes(data, any_events, ecosystem, kind, ladder):
        assert not (is_affected and ours == "clear"), version


@each_kind
@settings(max_examples=50)
@given(data=st.data())
def test_a_well_formed_range_gives_the_schemas_answer(ecosystem, kind, ladder, data):
    for version, is_affected, ours in outcomes(data, alternating_events, ecosystem, kind, ladder):
        assert ours == ("affected" if is_affected else "clear"), version
