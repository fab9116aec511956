"""Tells an archive's build system, and reads what that system's files declare."""

import posixpath
import re
import tomllib
from contextlib import suppress
from email.parser import HeaderParser

from stackgen.model.options import System
from stackgen.upkeep.drafting.cmake import read_cmake
from stackgen.upkeep.drafting.findings import Findings
from stackgen.upkeep.drafting.tree import Tree

# In order of preference. Only a Python source distribution has a PKG-INFO.
_SIGNS: dict[str, System] = {
    "PKG-INFO": "python",
    "CMakeLists.txt": "cmake",
    "meson.build": "meson",
    "configure": "autotools",
    "configure.ac": "autotools",
    "setup.py": "python",
    "GNUmakefile": "make",
    "Makefile": "make",
    "makefile": "make",
    "pyproject.toml": "python",
}
_ASIDES = re.compile(r"(^|/)(docs?|tests?|examples?|samples?|benchmarks?)(/|$)", re.IGNORECASE)
_SUFFIXES = {
    "c": (".c",),
    "cxx": (".cpp", ".cc", ".cxx", ".C", ".cu", ".hip"),
    "fortran": (".f", ".F", ".f90", ".F90", ".f95", ".f03", ".f08"),
}


def examine(tree: Tree) -> Findings:
    """With no build system at the top, one that is alone in a subfolder is taken."""
    folders = {posixpath.dirname(n) for n in tree.names if posixpath.basename(n) in _SIGNS}
    nested = [each for each in folders if each.count("/") < 2 and not _ASIDES.search(each)]
    tops = [] if "" in folders else [n for n in nested if posixpath.dirname(n) not in nested]
    subdir = tops[0] if len(tops) == 1 and tops[0].isprintable() else ""
    tree = tree.below(subdir)
    sign = next((name for name in _SIGNS if name in tree.names), "")
    found = Findings(_SIGNS.get(sign, "copy"), sign, subdir)
    if not sign and tops:
        listed = ", ".join(sorted(tops)[:10])
        found.warnings.append(f"there are several projects; set source.subdir to one of {listed}")
    if sign == "configure.ac":
        found.warnings.append("the archive has no configure script; a release archive would")
    if not sign:
        found.headers = sorted(n for n in tree.names if re.fullmatch(r"include/[\w./+-]+", n))
    if found.system == "cmake":
        read_cmake(tree, found)
    if not found.languages:
        found.languages = [
            language
            for language, suffixes in _SUFFIXES.items()
            if sign and any(name.endswith(suffixes) for name in tree.names)
        ]
    if found.system == "meson":
        _read_meson(tree.texts.get("meson.build", ""), found)
    elif found.system == "python":
        _read_python(tree, found)
    return found


def _read_meson(text: str, found: Findings) -> None:
    project = re.search(r"(?m)^project *\(\s*'([^']*)'([^()]*)", text)
    if project:
        stated = dict(re.findall(r"\b(version|license)\s*:\s*\[?\s*'([^']*)'", project[2]))
        found.name = project[1]
        found.version, found.licence = stated.get("version", ""), stated.get("license", "")


def _read_python(tree: Tree, found: Findings) -> None:
    fields: dict[str, object] = {}
    with suppress(tomllib.TOMLDecodeError, RecursionError, ValueError, TypeError):
        fields |= tomllib.loads(tree.texts.get("pyproject.toml", "")).get("project", {})
    metadata = HeaderParser().parsestr(tree.texts.get("PKG-INFO", ""))

    def stated(key: str, header: str) -> str:
        value = metadata.get(header) or fields.get(key)
        return value if isinstance(value, str) else ""

    found.name, found.version = stated("name", "Name"), stated("version", "Version")
    found.summary, found.homepage = stated("description", "Summary"), stated("", "Home-page")
    found.licence = stated("license", "License-Expression")
    needs = metadata.get_all("Requires-Dist") or fields.get("dependencies")
    if isinstance(needs, list) and (needs := [n for n in map(str, needs) if "extra" not in n]):
        found.warnings.append(f"add its Python requirements as dependencies: {', '.join(needs)}")
