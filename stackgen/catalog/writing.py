"""Puts a catalogue together and writes it."""

import base64
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from stackgen.catalog.content import FORMAT, Catalog, Entry
from stackgen.catalog.dependencies import dependencies_of
from stackgen.catalog.describing import describe_package, describe_site, public
from stackgen.catalog.files import Download, downloads_of
from stackgen.catalog.pages import Pages
from stackgen.catalog.results import Results
from stackgen.catalog.vendors import Vendors
from stackgen.loading import Project
from stackgen.model import Package, Stack
from stackgen.records import Records
from stackgen.render import Changes, read_manifest, write_output
from stackgen.sources import refs_of_package

_TITLE = "Software catalogue"
# `render` may write into the same folder.
_SCOPE = ("index.", "assets/", "packages/", ".nojekyll")


@dataclass(frozen=True)
class Written:
    """What `write_catalog` did."""

    packages: int
    results: int
    """How many recorded results the pages show."""
    changes: Changes
    notices: list[str]


def write_catalog(
    project: Project, out: Path, *, title: str | None = None, records: Iterable[Path] = ()
) -> Written:
    """Write the catalogue of the project's site to `out`, all or nothing.

    The results are those in the cache and in the folders `records`. Pages of packages that are
    gone are removed, and files that others put there are left alone.
    """
    stack = project.resolve()
    site = project.site_file.stem if project.site_file else "default"
    others = [Records(folder) for folder in records]
    results = Results([Records(), *others], stack, site)
    downloads = {name: downloads_of(package, stack) for name, package in stack.packages.items()}
    notices = []
    for name, package in stack.packages.items():
        if _has_credentials(package):
            downloads[name] = [each.redacted() for each in downloads[name]]
            notices.append(f"{package.file}: a URL holds credentials, which the catalogue hides")
    entries = _entries(project, stack, results, downloads)
    notices += [
        f"{store.folder} holds no result for the recipes as they are now; "
        "is it the records folder of a cache?"
        for store in others
        if store in results.unused
    ]
    catalog = Catalog(FORMAT, title or _TITLE, describe_site(stack, site), entries)
    changes = write_output(_files(catalog, downloads), out, _SCOPE, read_manifest(out).packages)
    notices += [f"{out / path} is stale, but was edited and so is kept" for path in changes.kept]
    return Written(len(entries), results.shown, changes, notices)


def _has_credentials(package: Package) -> bool:
    recipe = package.recipe
    urls = [recipe.homepage, *recipe.docs]
    if recipe.source:
        urls += filter(None, (recipe.source.git, recipe.source.index))
    urls += [url for ref in refs_of_package(package) for url in ref.urls or (ref.url,)]
    return any(public(url) != url for url in urls)


def _entries(
    project: Project, stack: Stack, results: Results, downloads: dict[str, list[Download]]
) -> list[Entry]:
    needs = {name: dependencies_of(package, stack) for name, package in stack.packages.items()}
    dependents: dict[str, list[str]] = {name: [] for name in needs}
    for name, dependencies in needs.items():
        for needed in {each.package for each in dependencies if each.package} - {name}:
            dependents[needed].append(name)
    vendors = Vendors(stack)
    return [
        describe_package(
            project[name],
            stack,
            results,
            needs[name],
            dependents[name],
            vendors.of(project[name], needs[name]),
            [each.file for each in downloads[name]],
        )
        for name in needs
    ]


def _files(catalog: Catalog, downloads: dict[str, list[Download]]) -> dict[str, bytes]:
    pages = Pages(catalog)
    # Without .nojekyll, GitHub Pages would take a recipe that starts with --- for a template.
    files = {**pages.assets, ".nojekyll": b""}
    for entry in catalog.packages:
        folder = f"packages/{entry.package}/"
        files[folder + "index.html"] = pages.package(entry, downloads[entry.package])
        files[folder + "index.json"] = _json({"format": FORMAT, **vars(entry)})
        files |= {folder + each.file.path: each.content for each in downloads[entry.package]}
        if unseen := [each for each in downloads[entry.package] if not each.is_on_the_page]:
            files[folder + "downloads.js"] = _as_script(unseen)
    return files | {"index.json": _json(catalog), "index.html": pages.front()}


def _as_script(downloads: Iterable[Download]) -> bytes:
    """A page that was opened from disk may load a script, but may not read or save other files."""
    encoded = {each.file.path: base64.b64encode(each.content).decode() for each in downloads}
    return f"window.downloads = {json.dumps(encoded)};\n".encode()


def _json(value: object) -> bytes:
    return (json.dumps(value, default=vars, separators=(",", ":")) + "\n").encode()
