"""Published modules, by the names that an admin types."""

from collections.abc import Iterable, Sequence

from stackgen.deploy.manifest import Entry
from stackgen.errors import InputError, Problem, suggest
from stackgen.model import package_key


def select(entries: Sequence[Entry], names: Iterable[str]) -> list[Entry]:
    """Those that a name means: a module, a package, or one version as in `prims@1.9`."""
    found = {name: [entry for entry in entries if _means(name, entry)] for name in names}
    known = dict.fromkeys(name for entry in entries for name in (entry.module, entry.package))
    problems = [
        Problem(f'"{name}" is not deployed', remedy=suggest(name, known))
        for name, meant in found.items()
        if not meant
    ]
    if problems:
        raise InputError(*problems)
    return [entry for entry in entries if any(entry in meant for meant in found.values())]


def _means(name: str, entry: Entry) -> bool:
    if "/" in name:
        return name == entry.module
    package, has_version, version = name.partition("@")
    names = (entry.package, package_key(entry.module.partition("/")[0]))
    return package_key(package) in names and (not has_version or version == entry.version)
