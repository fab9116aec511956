"""Puts a catalogue together and writes it."""

import base64
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stackgen.catalog import search
from stackgen.catalog.changes import recent_changes
from stackgen.catalog.content import FORMAT, AdvisoryRow, Catalog, PackagePage
from stackgen.catalog.dependencies import dependencies_of
from stackgen.catalog.describing import describe_package, describe_site, restricted
from stackgen.catalog.files import DownloadableFile, downloads_by_partition
from stackgen.catalog.licensed import licensed_packages
from stackgen.catalog.offers import PublishedOffers
from stackgen.catalog.pages import Pages
from stackgen.catalog.results import SiteResults
from stackgen.catalog.vendors import Vendors
from stackgen.deploy import Tree
from stackgen.errors import InputError
from stackgen.loading import Project
from stackgen.model import Stack
from stackgen.records import ResultStore
from stackgen.render.output import OutputChanges, read_manifest, write_output
from stackgen.sources import stack_without_credentials
from stackgen.support.digests import digest

_TITLE = "Software catalogue"
# `render` may write into the same folder.
_SCOPE = ("index.", "assets/", "packages/", ".nojekyll")


@dataclass(frozen=True)
class WrittenCatalog:
    """What `write_catalog` did."""

    packages: int
    results: int
    """How many recorded results the pages show."""
    changes: OutputChanges
    notices: list[str]


def write_catalog(
    project: Project,
    out: Path,
    *,
    title: str | None = None,
    records: Iterable[Path] = (),
    prefix: Path | None = None,
    advisories: Sequence[Path] = (),
) -> WrittenCatalog:
    """Write the catalogue of the project's site to `out`, all or nothing.

    The results are those in the cache and in the folders `records`. What is published comes from
    the tree in `prefix`, or in the site's own if that is here; `advisories` are dumps of OSV
    records. Pages of packages that are gone are removed, and others' files are left alone.
    """
    matrix = project.matrix()
    site = project.site_file.stem if project.site_file else "default"
    others = [ResultStore(folder) for folder in records]
    results = SiteResults([ResultStore(), *others], matrix.builds, site)
    tree = _tree(project, prefix)
    offers = PublishedOffers(
        matrix.stacks.values(), results, tree, _affected(project, tree, advisories)
    )
    stack = _with_stand_ins(_without_hidden(matrix.overview, offers))
    licensed = {build.name for build in matrix.builds if offers.is_licensed(build)}
    licensed |= licensed_packages(project, stack, tree)
    downloads: dict[str, list[DownloadableFile]] = {name: [] for name in stack.packages}
    notices = []
    # An easyconfig has a URL in pieces, in which a secret can no longer be told.
    stripped = stack_without_credentials(stack)
    partitions = {
        each.partition: stack_without_credentials(each)
        for each in matrix.stacks.values()
        if each.partition
    }
    for name, package in stripped.packages.items():
        if name not in licensed:
            found = downloads_by_partition(name, stripped, partitions)
            downloads[name] = [each.redacted() for each in found]
            if downloads[name] != found or package is not stack.packages[name]:
                notices.append(
                    f"{package.file}: a URL holds credentials, which the catalogue hides"
                )
    entries = [
        restricted(entry) if entry.package in licensed else entry
        for entry in _entries(project, stack, results, offers, downloads)
    ]
    notices += [
        f"{store.folder} holds no result for the recipes as they are now; "
        "is it the records folder of a cache?"
        for store in others
        if store in results.unused
    ]
    if not tree and project.site.modules.layout != "flat":
        notices.append("the lines that load this site's modules come from its tree; give --prefix")
    described = describe_site(
        project.site, site, str(tree.root) if tree else project.site.deploy.prefix
    )
    shown = {
        (tool, installation.module): entry.package
        for entry in entries
        for build in entry.builds
        for tool, installation in build.tools.items()
    }
    recent = recent_changes(tree, shown) if tree else []
    catalog = Catalog(FORMAT, title or _TITLE, described, entries, recent)
    files = _files(catalog, downloads, _file_names(stack, offers), licensed)
    changes = write_output(files, out, _SCOPE, read_manifest(out).packages)
    notices += [f"{out / path} is stale, but was edited and so is kept" for path in changes.kept]
    return WrittenCatalog(len(entries), results.shown, changes, notices)


def _tree(project: Project, prefix: Path | None) -> Tree | None:
    if prefix:
        return Tree.existing(prefix)
    named = project.site.deploy.prefix
    return Tree.existing(named) if named and Tree(Path(named)).exists else None


def _affected(
    project: Project, tree: Tree | None, dumps: Sequence[Path]
) -> dict[tuple[str, str, str], list[AdvisoryRow]]:
    if not dumps:
        return {}
    if not tree:
        raise InputError("advisories are matched against a deployed tree; give --prefix")
    from stackgen.audit import affected_modules

    return {
        (partition, each.item.tool, module): [
            AdvisoryRow(x.id, x.aliases, x.summary, x.subject.name, x.fixed, x.link)
            for x in each.advisories
            if x.status == "affected"
        ]
        for each in affected_modules(tree, dumps, project.site.audit.waivers, project)
        for module, partition in each.item.modules
    }


def _without_hidden(stack: Stack, offers: PublishedOffers) -> Stack:
    builds = tuple(build for build in stack.builds if not offers.is_hidden(build))
    gone = {build.name for build in stack.builds} - {build.name for build in builds}
    packages = {name: package for name, package in stack.packages.items() if name not in gone}
    return replace(stack, packages=packages, builds=builds)


def _with_stand_ins(stack: Stack) -> Stack:
    """Software that has no recipe is described by its newest build."""
    builds = sorted(stack.builds, key=lambda each: each.version)
    packages = {build.name: build.package for build in builds if build.collected} | {
        **stack.packages
    }
    return replace(stack, packages=dict(sorted(packages.items())))


def _entries(
    project: Project,
    stack: Stack,
    results: SiteResults,
    offers: PublishedOffers,
    downloads: dict[str, list[DownloadableFile]],
) -> list[PackagePage]:
    needs = {name: dependencies_of(package, stack) for name, package in stack.packages.items()}
    dependents: dict[str, list[str]] = {name: [] for name in needs}
    for name, dependencies in needs.items():
        for needed in {each.package for each in dependencies if each.package} - {name}:
            dependents[needed].append(name)
    vendors = Vendors(stack)
    loaded = {
        name: project[name] if own.is_a_recipe else own for name, own in stack.packages.items()
    }
    return [
        describe_package(
            loaded[name],
            stack,
            results,
            offers,
            needs[name],
            dependents[name],
            vendors.of(loaded[name], needs[name]),
            [each.file for each in downloads[name]],
        )
        for name in needs
    ]


def _file_names(stack: Stack, offers: PublishedOffers) -> search.FileNames:
    names: dict[str, dict[str, frozenset[str]]] = {name: {} for name in stack.packages}
    for build in stack.builds:
        installed = offers.installed(build)
        if installed.programs or installed.others:
            names[build.name][offers.published_name(build)] = installed.programs | installed.others
    return names


def _files(
    catalog: Catalog,
    downloads: dict[str, list[DownloadableFile]],
    names: search.FileNames,
    licensed: set[str],
) -> dict[str, bytes]:
    pages, index = Pages(catalog), search.search_script(catalog, names)
    # Without .nojekyll, GitHub Pages would take a recipe that starts with --- for a template.
    files = {**pages.assets, ".nojekyll": b""}
    for entry in catalog.packages:
        folder = f"packages/{entry.package}/"
        files[folder + "index.html"] = pages.package(
            entry, downloads[entry.package], entry.package in licensed
        )
        files[folder + "index.json"] = _json({"format": FORMAT, **vars(entry)})
        files |= {folder + each.file.path: each.content for each in downloads[entry.package]}
        if unseen := [each for each in downloads[entry.package] if not each.is_on_the_page]:
            files[folder + "downloads.js"] = _as_script(unseen)
    front = pages.front(f"{search.FILE}?{digest(index)}")
    return files | {search.FILE: index, "index.json": _json(catalog), "index.html": front}


def _as_script(downloads: Iterable[DownloadableFile]) -> bytes:
    """A page that was opened from disk may load a script, but may not read or save other files."""
    encoded = {each.file.path: base64.b64encode(each.content).decode() for each in downloads}
    return f"window.downloads = {json.dumps(encoded)};\n".encode()


def _json(value: object) -> bytes:
    return (json.dumps(value, default=vars, separators=(",", ":")) + "\n").encode()
