"""Reads a Python project's metadata, its requirements and the modules that it installs."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email.parser import HeaderParser
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from stackgen.systems.drafting.findings import DetectedDependency, DetectedProject, SourceTree

_NOT_INSTALLED = re.compile(r"(?i)_.*|tests?|testing|docs?|examples?|benchmarks?|setup|conftest")
_WITH_PYTHON = ("pip", "wheel")


def read_python(tree: SourceTree, found: DetectedProject) -> None:
    settings: dict[str, Any] = {}
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        settings = tomllib.loads(tree.texts.get("pyproject.toml", ""))
    project, system = (_table(settings.get(key)) for key in ("project", "build-system"))
    metadata = HeaderParser().parsestr(tree.texts.get("PKG-INFO", ""))

    def stated(key: str, header: str) -> str:
        value = metadata.get(header) or project.get(key)
        return value if isinstance(value, str) else ""

    found.name, found.version = stated("name", "Name"), stated("version", "Version")
    found.summary, found.homepage = stated("description", "Summary"), stated("", "Home-page")
    found.licence = stated("license", "License-Expression")
    found.needs.append(DetectedDependency("python", at_run_time=True))
    requirements = system.get("requires") or ["setuptools", *_setup_requires(tree)]
    building = list(_needs(requirements, for_building=True))
    listed = "".join(_egg_info(tree, "requires.txt")).partition("\n[")[0].splitlines()
    needed = metadata.get_all("Requires-Dist") or project.get("dependencies") or listed
    found.needs += [*building, *_needs(needed, for_building=False)]
    backend = str(system.get("build-backend", "setuptools")).partition(".")[0]
    if backend != "setuptools":
        own = (
            each.name
            for each in building
            if re.sub(r"\W|_", "", each.name)[2:7] == backend.replace("_", "")[:5]
        )
        found.backend = next(own, "")
    found.imports = _modules(tree, found.name)


def _setup_requires(tree: SourceTree) -> list[str]:
    """setuptools would download these."""
    listed = re.search(r"setup_requires\s*=\s*[\[(]([^\])]*)", tree.texts.get("setup.py", ""))
    return re.findall(r"""["']([^"']+)["']""", listed[1]) if listed else []


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _egg_info(tree: SourceTree, name: str) -> list[str]:
    return [text for path, text in sorted(tree.texts.items()) if path.endswith(f"-info/{name}")][:1]


def _needs(requirements: Iterable[object], for_building: bool) -> Iterator[DetectedDependency]:
    """Those that hold on Linux with this Python, with no extra."""
    for text in requirements if isinstance(requirements, list) else ():
        with suppress(InvalidRequirement, ValueError):
            each = Requirement(str(text))
            name = canonicalize_name(each.name)
            if name not in _WITH_PYTHON and (
                not each.marker or each.marker.evaluate({"extra": ""})
            ):
                lows = (x.version for x in each.specifier if x.operator in (">=", "~="))
                least = next((x for x in lows if re.fullmatch(r"[\d.]+", x)), "")
                yield DetectedDependency(
                    f"py-{name}",
                    least=least,
                    for_building=for_building,
                    at_run_time=not for_building,
                )


def _modules(tree: SourceTree, name: str) -> list[str]:
    pattern = r"(?:src/|lib/|python/)?([A-Za-z]\w*)(?:/__init__)?\.py"
    there = {found[1] for path in tree.names if (found := re.fullmatch(pattern, path, re.ASCII))}
    own = re.sub(r"[-.]", "_", name).lower()
    stated = "".join(_egg_info(tree, "top_level.txt")).split()
    names = [each for each in sorted(there) if each.lower() == own] or stated
    return [
        x for x in names if x.isascii() and x.isidentifier() and not _NOT_INSTALLED.fullmatch(x)
    ][:1]
