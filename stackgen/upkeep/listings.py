"""Lists the versions that upstream has: from a repository's tags, or from a download page."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from html.parser import HTMLParser
from pathlib import Path
from typing import TypeVar, cast
from urllib.parse import quote, unquote, urljoin, urlsplit

from stackgen.model.origin import origin_of
from stackgen.model.recipe import Recipe
from stackgen.model.spec import Spec
from stackgen.model.text import Text
from stackgen.model.versions import Version
from stackgen.sources import Downloader, FetchError, SourceStatus
from stackgen.sources.git import GitRemote
from stackgen.sources.urls import local_path
from stackgen.tools.importing.versioning import pattern_of
from stackgen.upkeep.forges import forge_of
from stackgen.upkeep.pypi import pypi_project
from stackgen.upkeep.versions import releases_of, version_in

T = TypeVar("T")

MOST_FOLDERS = 20
"""How many of a download page's newest subfolders are looked into, at each level."""

_USUAL_TAGS = (Text.parse("v{version}"), Text.parse("{version}"))


@dataclass(frozen=True)
class ReleaseListing:
    """Somewhere that lists a package's releases."""

    url: str
    is_git: bool
    patterns: tuple[Text, ...]
    """How its tags are spelled, if the recipe tells; for a page, the archive's URLs."""


def places_of(recipe: Recipe) -> list[ReleaseListing]:
    """Where to look, in order: what the recipe names, and then what its newest URL implies."""
    source, releases = recipe.source, releases_of(recipe)
    newest = releases[-1] if releases else None
    origin = origin_of(recipe, newest) if newest else None
    urls = [case.value for case in source.urls if _reaches(case.when, newest)] if source else []
    if newest and origin and origin.url and recipe.versions[newest].url:
        urls.insert(0, pattern_of(origin.url, newest))
    urls = [url for url in dict.fromkeys(urls) if url.placeholders]
    forges = [forge for url in urls if (forge := forge_of(str(url)))]
    tags = [Text.parse(forge.tag) for forge in forges]
    if newest and origin and origin.tag:
        tags.insert(0, pattern_of(origin.tag, newest))
    tags = [source.tag] if source and source.tag else [tag for tag in tags if tag.placeholders]
    git = (origin and origin.git) or (source and source.git) or (forges and forges[0].git)
    places = [ReleaseListing(git, True, tuple(tags))] if git and releases else []
    if source and source.index:
        return [ReleaseListing(source.index, False, tuple(urls)), *places]
    # A project's files on PyPI are its releases, whatever its repository has tagged.
    if project := next(filter(None, (pypi_project(str(url)) for url in urls)), None):
        files = (Text.parse(f"{project.index}{str(url).rpartition('/')[2]}") for url in urls)
        return [ReleaseListing(project.index, False, tuple(files)), *places]
    for url in urls if not forges else ():
        folder = cast(str, url.parts[0]).partition("?")[0].rpartition("/")[0]
        if folder.count("/") > 1:
            places.append(ReleaseListing(f"{folder}/", False, (url,)))
    return places


def _reaches(when: Spec, newest: Version | None) -> bool:
    """Whether a URL's condition can hold for the newest version, or for a later one."""
    if not newest or not when.versions or newest in when.versions:
        return True
    return any(not each.high or each.high > newest for each in when.versions.intervals)


class Lister:
    """Asks for each listing once, however many recipes share it. Threads may share one."""

    def __init__(self, net: Downloader) -> None:
        self.net = net
        self._locks: dict[object, threading.Lock] = {}
        self._answers: dict[object, object] = {}

    def versions(self, place: ReleaseListing, known: list[Version]) -> dict[Version, str]:
        """The versions at a place, each with its tag or link. Raises `FetchError`.

        `known` are those that the recipe has.
        """
        if not place.is_git:
            newest = known[-1] if known else None
            pages = (self._crawl(place.url, url, newest) for url in place.patterns)
            return dict(found for page in pages for found in page)
        tags = self.tags(place.url)
        patterns = self.tag_patterns(place, known)
        return {v: tag for pattern in patterns for tag in tags if (v := version_in(pattern, tag))}

    def tag_patterns(self, place: ReleaseListing, known: list[Version]) -> tuple[Text, ...]:
        """Where a recipe does not tell, the tags of its own versions do."""
        if place.patterns:
            return place.patterns
        tags = self.tags(place.url)
        for version in reversed(known):
            fits = [pattern_of(tag, version) for tag in tags if tag[-1:] == str(version)[-1]]
            ends = [each for each in fits if each.parts and not isinstance(each.parts[-1], str)]
            if ends:
                best = min(ends, key=lambda each: len(each.at(version).plain))
                return _USUAL_TAGS if best in _USUAL_TAGS else (best,)
        return _USUAL_TAGS

    def tags(self, url: str) -> Mapping[str, str]:
        """A repository's tags, each with its commit. Raises `FetchError`."""

        def ask() -> Mapping[str, str]:
            with self.net.turn(url):
                return GitRemote(url, self.net.timeout).refs(branches=False).tags

        return self.once(("git", url), ask)

    def dates(self, url: str, tags: list[str]) -> dict[str, int]:
        """When each tag's commit was made; nothing where the server will not say."""

        def ask() -> dict[str, int]:
            with self.net.turn(url), tempfile.TemporaryDirectory(prefix="stackgen-") as scratch:
                return GitRemote(url, self.net.timeout).dates(tags, Path(scratch))

        try:
            return self.once(("dates", url, *tags), ask)
        except FetchError:
            return {}

    def once(self, key: object, ask: Callable[[], T]) -> T:
        """The answer to `ask`, or its `FetchError`, for all who come with the same `key`."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._answers:
                try:
                    self._answers[key] = ask()
                except FetchError as error:
                    self._answers[key] = error
        if isinstance(answer := self._answers[key], FetchError):
            raise answer
        return cast(T, answer)

    def _crawl(
        self, page: str, url: Text, newest: Version | None, level: int = 0
    ) -> Iterator[tuple[Version, str]]:
        """The versions that a page links to, or else that its versioned subfolders do."""
        names = _names(str(url))
        varying = [n for n, name in enumerate(names) if Text.parse(name).placeholders]
        if not varying:
            return
        tail = Text.parse("/".join(names[varying[-1] :]))
        links = self.once(page, partial(self._links, page))
        depth = len(names) - varying[-1]
        # The recipe's own spelling comes last, so that its link is the one that is kept.
        found = [
            (version, link)
            for loosely in (True, False)
            for link in links
            if (version := version_in(tail, "/".join(_names(link)[-depth:]), loosely=loosely))
        ]
        yield from found
        if found or level >= len(varying) or varying[level] == len(names) - 1:
            return
        pattern = Text.parse(names[varying[level]])
        folders = {v: link for link in links if (v := version_in(pattern, _names(link)[-1]))}
        own = newest and version_in(pattern, pattern.at(newest).plain)
        for version in sorted(v for v in folders if not own or v >= own)[-MOST_FOLDERS:]:
            end = varying[level + 1] if level + 1 < len(varying) else len(names) - 1
            below = "".join(f"{quote(name)}/" for name in names[varying[level] + 1 : end])
            try:
                folder = f"{folders[version].rstrip('/')}/{below}"
                yield from self._crawl(folder, url, newest, level + 1)
            except FetchError as error:
                if error.status is not SourceStatus.MISSING:
                    raise

    def _links(self, url: str) -> list[str]:
        if url.startswith("file:") and local_path(url).is_dir():
            try:
                names = os.listdir(local_path(url))
            except OSError as error:
                raise FetchError(SourceStatus.REFUSED, url, str(error.strerror)) from None
            return [f"{url.rstrip('/')}/{quote(os.fsencode(name))}" for name in names]
        page = self.net.page(url)
        parser = _LinkParser(page.url)
        with suppress(AssertionError):  # How the parser gives up on a broken declaration.
            parser.feed(page.text)
        return parser.links


def _names(url: str) -> list[str]:
    """The folders and the file of a URL. SourceForge's links end in a `/download` of their own."""
    path = url.partition("#")[0].partition("?")[0].rstrip("/").removesuffix("/download")
    return [unquote(name) for name in path.split("/")[3:]] or [""]


class _LinkParser(HTMLParser):
    def __init__(self, base: str) -> None:
        super().__init__()
        self.base = base
        self.links: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        found = dict(attrs)
        if tag == "a" and (href := found.get("href")) and "data-yanked" not in found:
            with suppress(ValueError):
                link = urljoin(self.base, href.strip())
                # A page on the web may not send us to a file on this machine.
                if urlsplit(link).scheme in ("http", "https", "ftp", urlsplit(self.base).scheme):
                    self.links.append(link)
