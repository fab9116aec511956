"""States each toolchain's dependency versions once, so that a build names only the software."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from stackgen.model.site import Site

Pins = dict[str, dict[str, Any]]
"""For each toolchain and software, its entry under the site's `pins`."""

_LISTS = ("dependencies", "build_dependencies")
_Pin = tuple[tuple[str, str], ...]


def new_pins(builds: Iterable[Any], site: Site) -> Pins:
    """The most common pin of each software, for the toolchains that the site has no pins for."""
    counts: dict[tuple[str, str], Counter[_Pin]] = defaultdict(Counter)
    for build in builds:
        for name, pin in _pins_of(build):
            if build["toolchain"] not in site.pins:
                counts[build["toolchain"], name][pin] += 1
    found: Pins = defaultdict(dict)
    for toolchain, name in sorted(counts, key=lambda key: (key[0], key[1].lower(), key[1])):
        entry = dict(counts[toolchain, name].most_common(1)[0][0])
        found[toolchain][name] = entry["version"] if len(entry) == 1 else entry
    return dict(found)


def site_pins(site: Site) -> Pins:
    return {
        toolchain: {name: pin.model_dump(exclude_defaults=True) for name, pin in table.items()}
        for toolchain, table in site.pins.items()
    }


def abbreviated(build: Any, pins: Mapping[str, Mapping[str, Any]]) -> Any:
    """A site's entry with the bare name of each dependency that `pins` has."""
    if not (isinstance(build, dict) and (table := pins.get(build.get("toolchain", "")))):
        return build

    def shortest(dependency: Any) -> Any:
        name, pin = _split(dependency)
        usual = table.get(name)
        return name if dict(pin) in (usual, {"version": usual}) else dependency

    section = build.get("easybuild", {})
    lists = {key: [shortest(each) for each in section[key]] for key in _LISTS if key in section}
    return build | {"easybuild": section | lists} if lists else build


def spelled_out(build: Any, pins: Mapping[str, Mapping[str, Any]]) -> Any:
    """A site's entry with all keys of each dependency, whether it or `pins` states them."""
    if not (isinstance(build, dict) and (section := build.get("easybuild"))):
        return build
    table = pins.get(str(build.get("toolchain")), {})

    def in_full(dependency: Any) -> list[Any]:
        name, pin = _split(dependency)
        keys = table.get(name, {}) if dependency == name else dict(pin)
        return [name, dict(sorted(keys.items())) if isinstance(keys, dict) else {"version": keys}]

    lists = {key: [in_full(each) for each in section[key]] for key in _LISTS if key in section}
    return build | {"easybuild": section | lists}


def _pins_of(build: Any) -> Iterator[tuple[str, _Pin]]:
    if isinstance(build, dict) and "toolchain" in build:
        for key in _LISTS:
            pairs = map(_split, build.get("easybuild", {}).get(key, ()))
            yield from (pair for pair in pairs if pair[0])


def _split(dependency: Any) -> tuple[str, _Pin]:
    """A dependency's name, which an external module lacks, and the rest of it."""
    if isinstance(dependency, str):
        name, _, version = dependency.partition("/")
        return name, (("version", version),)
    return dependency.get("name", ""), tuple(p for p in dependency.items() if p[0] != "name")
