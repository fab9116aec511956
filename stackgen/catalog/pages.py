"""Fills the HTML templates."""

import hashlib
import operator
import re
import shlex
from collections.abc import Sequence

import jinja2

from stackgen.catalog import graph, markup, overview
from stackgen.catalog.content import (
    BuildDependencyRow,
    Catalog,
    ChangeRow,
    PackagePage,
    SmokeTestRow,
    VersionRow,
)
from stackgen.catalog.files import MOST_SHOWN_BYTES, DownloadableFile
from stackgen.catalog.highlight import highlight
from stackgen.model import TOOLS
from stackgen.paths import shipped
from stackgen.tools import BACKENDS
from stackgen.version import __version__

_NEWEST_VERSIONS = 4

_WORDS = {
    **{str(tool.name): tool.title for tool in BACKENDS},
    "nvidia": "NVIDIA",
    "amd": "AMD",
    "opencl": "OpenCL",
    "cuda": "CUDA",
    "hip": "HIP",
    "ok": "verified",
    "ran-on-gpu": "ran on GPU",
    "ran-on-cpu": "ran on CPU",
    "compiled": "compiled only",
    "affected": "security advisory",
    "recipe": "Recipe",
    "easyconfig": "EasyBuild",
    "spack-package": "Spack",
}


class Pages:
    """The pages of one catalogue."""

    def __init__(self, catalog: Catalog) -> None:
        folder = shipped() / "templates" / "catalog"
        self.assets = {
            f"assets/{file.name}": file.read_bytes()
            for file in sorted((folder / "assets").glob("[!.]*"))
        }
        self._entries = {entry.package: entry for entry in catalog.packages}
        self._changes: dict[str | None, list[ChangeRow]] = {}
        for change in catalog.changes:
            self._changes.setdefault(change.package, []).append(change)
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(folder),
            autoescape=True,
            auto_reload=False,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters |= {
            "word": lambda key: _WORDS.get(key) or key.replace("-", " "),
            "shell": shlex.quote,
            "link": markup.link,
            "prose": markup.prose,
            "highlight": highlight,
            "facets": overview.facets,
            "verdict_counts": overview.verdict_counts,
            "module_tools": _module_tools,
            "by_dependencies": _by_dependencies,
            "idle_tests": _idle_tests,
            "first_partition": _first_partition,
        }
        environment.tests["has"] = operator.contains
        environment.tests["commit"] = re.compile("[0-9a-f]{40,}").fullmatch
        environment.globals |= {
            "catalog": catalog,
            "entries": self._entries,
            "tools": TOOLS,
            "totals": overview.totals(catalog),
            "node_height": graph.NODE_HEIGHT,
            "most_shown_bytes": MOST_SHOWN_BYTES,
            "stackgen_version": __version__,
            # Browsers would otherwise keep old styles and scripts for new pages.
            "edition": hashlib.sha256(b"".join(self.assets.values())).hexdigest()[:8],
        }
        self._front = environment.get_template("front.html.j2")
        self._package = environment.get_template("package.html.j2")

    def front(self, search_index: str) -> bytes:
        return _encoded(self._front.render(root="", search_index=search_index))

    def package(
        self, entry: PackagePage, downloads: Sequence[DownloadableFile], is_licensed: bool
    ) -> bytes:
        shown, folded = _split(entry.versions)
        page = self._package.render(
            root="../../",
            entry=entry,
            is_licensed=is_licensed,
            shown_versions=shown,
            folded_versions=folded,
            drawing=graph.draw(entry, self._entries) if entry.dependencies else None,
            changes=self._changes.get(entry.package, []),
            downloads=[each for each in downloads if each.file.kind != "patch"],
            patches=[each.file for each in downloads if each.file.kind == "patch"],
        )
        return _encoded(page)


def _split(versions: list[VersionRow]) -> tuple[list[VersionRow], list[VersionRow]]:
    """The versions that a reader sees at once, and those behind a fold."""
    shown: list[VersionRow] = []
    folded: list[VersionRow] = []
    for place, each in enumerate(versions):
        matters = place < _NEWEST_VERSIONS or each.built or each.preferred or each.failed
        (shown if matters else folded).append(each)
    return (shown, folded) if len(folded) > 2 else (versions, [])


def _module_tools(entry: PackagePage) -> list[str]:
    """The tools whose modules the page tells users to load."""
    commands = (command for build in entry.builds for command in build.commands)
    return sorted({each.tool for each in commands if each.line.startswith("module ")})


def _by_dependencies(entry: PackagePage) -> list[tuple[list[str], list[BuildDependencyRow]]]:
    """The modules of the builds, with those together that use just the same."""
    groups: dict[str, tuple[list[str], list[BuildDependencyRow]]] = {}
    for build in entry.builds:
        if build.dependencies:
            key = repr(build.dependencies)
            groups.setdefault(key, ([], build.dependencies))[0].append(build.module)
    return list(groups.values())


def _first_partition(entry: PackagePage) -> str:
    """The one that a page opens with: where it can be loaded, or else where it is to be built."""
    offers = [offer for build in entry.builds for offer in build.offers]
    return max(offers, key=lambda each: bool(each.commands)).partition


def _idle_tests(entry: PackagePage) -> list[SmokeTestRow]:
    used = {name for build in entry.builds for name in build.smoke}
    return [test for test in entry.smoke if test.name not in used]


def _encoded(page: str) -> bytes:
    return page.encode(errors="replace")
