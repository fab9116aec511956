"""Tells an archive's build system, and reads what that system's files declare."""

import posixpath
import re

from stackgen.systems import SYSTEMS
from stackgen.systems.drafting.findings import DetectedProject, SourceTree

_SIGNS = {
    sign: name
    for _, sign, name in sorted(
        (rank, sign, name) for name, each in SYSTEMS.items() for sign, rank in each.signs.items()
    )
}
_ASIDES = re.compile(r"(^|/)(docs?|tests?|examples?|samples?|benchmarks?)(/|$)", re.IGNORECASE)
_SUFFIXES = {
    "c": (".c",),
    "cxx": (".cpp", ".cc", ".cxx", ".C", ".cu", ".hip"),
    "fortran": (".f", ".F", ".f90", ".F90", ".f95", ".f03", ".f08"),
}


def examine(tree: SourceTree) -> DetectedProject:
    """With no build system at the top, one that is alone in a subfolder is taken."""
    folders = {posixpath.dirname(n) for n in tree.names if posixpath.basename(n) in _SIGNS}
    nested = [each for each in folders if each.count("/") < 2 and not _ASIDES.search(each)]
    tops = [] if "" in folders else [n for n in nested if posixpath.dirname(n) not in nested]
    subdir = tops[0] if len(tops) == 1 and tops[0].isprintable() else ""
    tree = tree.below(subdir)
    sign = next((name for name in _SIGNS if name in tree.names), "")
    found = DetectedProject(_SIGNS.get(sign, "copy"), sign, subdir)
    if not sign and tops:
        listed = ", ".join(sorted(tops)[:10])
        found.warnings.append(f"there are several projects; set source.subdir to one of {listed}")
    if not sign:
        found.installed = sorted(n for n in tree.names if re.fullmatch(r"include/[\w./+-]+", n))
        has_sources = any(name.startswith("src/") for name in tree.names)
        if has_sources or not found.installed:
            found.unsettled.append(
                "no build system was recognised: say under `build` how it is built, or what to copy"
            )
    SYSTEMS[found.system].read_project(tree, found)
    if not found.languages:
        found.languages = [
            language
            for language, suffixes in _SUFFIXES.items()
            if sign and any(name.endswith(suffixes) for name in tree.names)
        ]
    return found
