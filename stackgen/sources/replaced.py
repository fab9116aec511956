"""Which pins a change to a project adds, and which take the place of others."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from stackgen.sources.refs import SourceRef


def changed_pins(
    now: Sequence[SourceRef], before: Iterable[SourceRef]
) -> dict[SourceRef, SourceRef | None]:
    """Each source of `now` that `before` lacks, with the one whose pin it replaces."""
    kept = set(map(_identity, now))
    known = set()
    gone: dict[str, list[SourceRef]] = defaultdict(list)
    for old in before:
        known.add(_identity(old))
        if _pins(old) and _identity(old) not in kept:
            gone[old.version].append(old)
    changed = {}
    for ref in (each for each in now if _identity(each) not in known):
        rivals = [old for old in gone[ref.version] if _is_for_the_same(ref, old)]
        rivals.sort(key=lambda old: old.url != ref.url)
        has_moved = any(_has_pins_of(ref, old) for old in rivals)
        changed[ref] = rivals[0] if rivals and not has_moved else None
    return changed


def _identity(ref: SourceRef) -> object:
    return ref.package, ref.version, ref.urls, ref.git, _pins(ref)


def _pins(ref: SourceRef) -> frozenset[str]:
    own = ref.git.commit if ref.git else ref.sha256
    return frozenset(filter(None, (own, *(digest for _, digest in ref.alternatives))))


def _has_pins_of(ref: SourceRef, old: SourceRef) -> bool:
    if ref.git and old.git and old.git.commit:
        return ref.git.commit.startswith(old.git.commit)
    return bool(_pins(ref)) and _pins(ref) <= _pins(old)


def _is_for_the_same(ref: SourceRef, old: SourceRef) -> bool:
    """Of two sources of one version. An extra source with another URL is another release."""
    return ref.url == old.url or (ref.package == old.package and ref.role == old.role == "source")
