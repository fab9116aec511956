"""What a package's source and an installation of it show, where its recipe is silent."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from stackgen.model.recipe import Language

_SUFFIXES: dict[Language, tuple[str, ...]] = {
    "c": (".c", ".l", ".y", ".pyx"),
    "cxx": (".cc", ".cpp", ".cxx", ".c++", ".C", ".cu", ".hip"),
    "fortran": (".f", ".F", ".for", ".f90", ".F90", ".f95", ".F95", ".f03", ".F03", ".f08"),
}
# A build system stops without a compiler that it looks for, whether or not it compiles with it.
_ANY_CMAKE_PROJECT = r"(?i:\bproject\s*\((?![^)]*\b(C|CXX|Fortran|NONE)\b))"
_LOOKS_FOR: dict[str, dict[Language, str]] = {
    "CMakeLists.txt": {
        "c": rf"{_ANY_CMAKE_PROJECT}|\bC\b",
        "cxx": rf"{_ANY_CMAKE_PROJECT}|\bCXX\b",
    },
    "configure": {"c": "ac_ct_CC", "cxx": "ac_ct_CXX"},
    "configure.ac": {"c": "AC_PROG_CC|LT_INIT|AC_CHECK", "cxx": "AC_PROG_CXX"},
    "meson.build": {"c": "'c'", "cxx": "'cpp'"},
    "Makefile": {"c": r"\$[({]CC\b", "cxx": r"\$[({]CXX\b"},
}
BUILD_FILES = frozenset(_LOOKS_FOR)
_MOST_NAMED = 6


@dataclass(frozen=True)
class BuildEvidence:
    """Each field is `None` where there was nothing to look at."""

    languages: frozenset[Language] | None = None
    files: tuple[str, ...] | None = None
    """The paths within an installation."""
    has_configure: bool | None = None

    @property
    def telling_files(self) -> list[str]:
        """The programs, libraries and headers by which a maintainer would know the installation."""
        patterns = (r"s?bin/[^/]+", r"lib(64)?/lib[^/]+\.(a|so)", r"include/[^/]+")
        files = sorted(self.files or ())
        found = ([name for name in files if re.fullmatch(each, name)] for each in patterns)
        return [name.replace("lib64/", "lib/") for names in found for name in names[:_MOST_NAMED]]

    @property
    def telling_folders(self) -> list[str]:
        """The same for folders, where it has no such files or has a folder of headers."""
        pattern = r"(include/[^/]+)/.+" if self.telling_files else r"([^/]+(?:/[^/]+)?)/.+"
        found = (re.fullmatch(pattern, name) for name in self.files or ())
        return sorted({match[1] for match in found if match})[:_MOST_NAMED]

    @property
    def python_modules(self) -> list[str]:
        pattern = r"lib(64)?/python[^/]+/site-packages/([A-Za-z]\w*)(\.py|\.[^/]*so|/__init__\.py)"
        found = (re.fullmatch(pattern, name) for name in self.files or ())
        return sorted({match[2] for match in found if match})


def languages_used(paths: Iterable[str], build_files: Mapping[str, str]) -> frozenset[Language]:
    """Those of a source's files, and those that its top `BUILD_FILES` look for a compiler of."""
    suffixes = {posixpath.splitext(path)[1] for path in paths}
    used = {language for language, own in _SUFFIXES.items() if suffixes.intersection(own)}
    for name, text in build_files.items():
        used |= {language for language, sign in _LOOKS_FOR[name].items() if re.search(sign, text)}
    return frozenset(used)
