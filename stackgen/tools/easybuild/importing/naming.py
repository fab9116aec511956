"""What the imported easyconfigs' packages and versions are called in recipes and in Spack."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, count

from stackgen.model.spec import package_key
from stackgen.model.versions import Version
from stackgen.tools.easybuild.importing import dependencies
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.importing.names import NameTable


def unique(name: str, taken: Collection[str]) -> str:
    """`name`, with a number if its key is taken: case alone tells `MAGMA` from `magma`."""
    numbered = (f"{name}-{number}" for number in count(2))
    return next(each for each in chain([name], numbered) if package_key(each) not in taken)


def spack_name(name: str, key: str, is_python: bool, names: NameTable) -> str:
    """The table's name, if this is the software that the table pairs with it."""
    match names.packages.get(name):
        case (paired,) if names.in_easybuild(paired) == name:
            return paired
    return f"py-{key}" if is_python and not key.startswith("py-") else key


def versions_of(labels: Iterable[str]) -> dict[str, Version]:
    """A version for each of EasyBuild's labels, which may hold `+`, or be one to Spack."""
    found: dict[str, Version] = {}
    taken: set[Version] = set()
    for label in sorted(set(labels), key=lambda each: (len(each), each)):
        text = re.sub(r"[^A-Za-z0-9_.-]+", "-", label)[:100].strip("._-") or "0"
        candidates = map(Version.parse, chain([text], (f"{text}-v{number}" for number in count(2))))
        found[label] = next(each for each in candidates if each not in taken)
        taken.add(found[label])
    return found


def dependencies_first(groups: Mapping[str, Sequence[Easyconfig]]) -> list[str]:
    """The packages, each after those that it needs, as far as cycles allow."""
    ordered: dict[str, None] = {}
    seen = set()
    pending = [(name, False) for name in sorted(groups, reverse=True)]
    while pending:
        name, ready = pending.pop()
        if ready:
            ordered[name] = None
        elif name not in seen:
            seen.add(name)
            needed = {each for config in groups[name] for _, each in dependencies.named(config)}
            pending += [(name, True), *((each, False) for each in sorted(groups.keys() & needed))]
    return list(ordered)
