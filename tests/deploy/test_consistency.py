from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from stackgen.deploy.consistency import held_back
from stackgen.generations.records import ModulePlacement

NAMES = "abcde"
graphs = st.tuples(*(st.sets(st.sampled_from(NAMES[:n])) if n else st.just(()) for n in range(5)))
subsets = st.sets(st.sampled_from(NAMES))


def stack(graph, changed, ticket):
    """Entries whose keys follow their dependencies', as those in the store do."""
    entries = {}
    for name, needed in zip(NAMES, graph, strict=True):
        needs = {each: entries[each].key for each in sorted(needed)}
        key, placement = f"{name}{name in changed}{needs}", ModulePlacement(file=name, load=(name,))
        entries[name] = SimpleNamespace(key=key, needs=needs, ticket=ticket, placement=placement)
    return entries


@given(graphs, subsets, subsets)
def test_every_published_module_loads_what_it_was_built_with(graph, changed, failed):
    old, new = stack(graph, (), 1), stack(graph, changed, 2)
    offered = {name: entry for name, entry in new.items() if name not in failed}
    held = held_back(old, offered)
    result = old | {name: entry for name, entry in offered.items() if name not in held}
    for entry in result.values():
        assert {name: result[name].key for name in entry.needs} == entry.needs
    assert failed or not held


@given(graphs, subsets)
def test_an_earlier_deploy_never_replaces_a_later_one(graph, changed):
    later, earlier = stack(graph, (), 2), stack(graph, changed, 1)
    differing = {name for name in NAMES if later[name].key != earlier[name].key}
    assert held_back(later, earlier).keys() == differing
