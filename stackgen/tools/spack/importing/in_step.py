"""Finds the loops that tie a dependency's version to the package's own."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from stackgen.model.gpu import PARTS_OF_HIP
from stackgen.model.spec import Spec
from stackgen.model.versions import Version, VersionRange
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.versioning import selecting
from stackgen.tools.spack.importing.directives import Directive
from stackgen.tools.spack.importing.entries import Entries, entries_of

_FEWEST = 3
_STAND_IN = "987654321"
_VERSION = re.compile(r"@=?([\w.-]+)(?![\w.:,-])")
_WITH_HIP = ("hip", "rocm-cmake", *PARTS_OF_HIP)


def loops_in_step(
    directives: Iterable[Directive], versions: Collection[Version], on_any_hip: bool
) -> Iterator[tuple[list[Directive], Entries]]:
    """The directives that each loop has made, with the one entry that says the same.

    A build `on_any_hip` takes the site's release of HIP, and libraries that are not older.
    """
    groups: dict[tuple[int, str, tuple[str, ...], str], list[tuple[str, Directive]]] = {}
    for each in directives:
        is_dependency = each.name == "depends_on" and isinstance(each.first, str)
        if is_dependency and len(found := _VERSION.findall(" ".join(each.conditions))) == 1:
            own = re.compile(rf"(?<=[@=:]){re.escape(found[0])}(?![\w.-])")
            rest = tuple(_VERSION.sub("", text) for text in each.conditions)
            if own.search(each.first) and "^" not in "".join(rest) and "%" not in "".join(rest):
                key = each.line, own.sub(_STAND_IN, each.first), rest, repr(each.keywords)
                groups.setdefault(key, []).append((found[0], each))
    known = {str(each): each for each in versions}
    for (_, spec, rest, _), members in groups.items():
        listed = {text for text, _ in members}
        chosen = {known[text] for text in listed & known.keys()}
        span = VersionRange.parse(",".join(listed))
        if len(chosen) < _FEWEST or chosen != {each for each in versions if each in span}:
            continue
        conditions = tuple(filter(str.strip, (*rest, selecting(chosen, versions))))
        try:
            spec = _on_any_hip(spec) if on_any_hip else spec
            [(path, entry)] = entries_of(
                replace(members[0][1], args=(spec,), conditions=conditions)
            )
        except (UnknownError, ValueError):
            continue
        text = entry if isinstance(entry, str) else entry["spec"]
        text = text.replace(_STAND_IN, "{version}")
        entry = text if isinstance(entry, str) else entry | {"spec": text}
        yield [each for _, each in members], [(path, entry)]


def _on_any_hip(text: str) -> str:
    spec = Spec.parse(text)
    versions = None if spec.name in _WITH_HIP else VersionRange.parse(f"{_STAND_IN}:")
    return str(replace(spec, versions=versions))
