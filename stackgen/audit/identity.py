"""The names under which advisories know a piece of software."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name

from stackgen.audit import tables
from stackgen.audit.addresses import HEADS, archive_of, version_in_name
from stackgen.audit.releases import release_of, version_in
from stackgen.model.ingredients import Ingredient
from stackgen.model.origin import ARCHIVE_ENDING
from stackgen.sources.urls import host_of
from stackgen.upkeep.pypi import pypi_project

GIT, PYPI, CRATES, CRAN, BIOCONDUCTOR = "GIT", "PyPI", "crates.io", "CRAN", "Bioconductor"
PURL_TYPES = {PYPI: "pypi", CRATES: "cargo", CRAN: "cran", BIOCONDUCTOR: "bioconductor"}
"""The ecosystems that have a registry, each with its type of package URL."""
FUZZ = "OSS-Fuzz"
BARE = ""
"""In place of an ecosystem: a project's name alone, which another project may have too."""

Name = tuple[str, str]
"""One of OSV's ecosystems, and a package's name there in its normal form."""

_ECOSYSTEMS = {each.lower(): each for each in (GIT, FUZZ, *PURL_TYPES)}
_REGISTRIES = {"python": (PYPI, "py-"), "r": (CRAN, "r-")}
_COMMIT = re.compile(r"(?=\d*[a-f])[0-9a-f]{7,64}")
_BIOCONDUCTOR = re.compile(r"/(bioc|data/\w+|workflows)/src/contrib/")
_R_FILE = re.compile(r"/src/contrib/(?:Archive/[^/]+/)?+/*([A-Za-z][\w.]*)_\d[^/]*\.tar\.gz$")


@dataclass(frozen=True)
class AuditSubject:
    """One release, as advisories would name it."""

    name: str
    version: str
    repositories: tuple[str, ...] = ()
    """Their URLs."""
    packages: tuple[Name, ...] = ()
    """Its names in the ecosystems that have a registry."""
    tag: str = ""
    commit: str = ""
    branch: str = ""
    """Set where it was built from whatever a branch held that day."""
    mirrors: tuple[str, ...] = ()
    """The URLs of the repositories that are known to hold the same project."""
    likely: tuple[Name, ...] = ()
    """What a registry would call it, for a package of a language that came from elsewhere."""
    commit_from: str = ""
    """The URL of the repository that the commit was taken from."""
    file_version: str = ""
    """The version in the download's name, where that is another release than `version`."""

    @property
    def names(self) -> tuple[Name, ...]:
        """Those that are certain."""
        urls = (*self.repositories, *self.mirrors)
        return (*dict.fromkeys(name_in(GIT, url) for url in urls), *self.packages)

    @property
    def bare_names(self) -> tuple[Name, ...]:
        names = (name for name in self.names if name[0] == GIT)
        return tuple(dict.fromkeys([(BARE, self.name.lower()), *map(bare, names)]))

    @property
    def every_name(self) -> tuple[Name, ...]:
        """All under which a record might be about it."""
        return (*self.names, *self.likely, *self.bare_names)

    @property
    def is_snapshot(self) -> bool:
        """Whether it is a commit that may lie anywhere between two releases."""
        return bool(self.commit and not self.tag)


@lru_cache(maxsize=1 << 16)
def name_in(ecosystem: str, name: str) -> Name:
    """The normal form of a name."""
    ecosystem, name = _ECOSYSTEMS.get(ecosystem.strip().lower(), ecosystem), name.strip()
    if ecosystem == GIT:
        return GIT, repository_path(name.lower())
    if ecosystem == PYPI:
        return PYPI, canonicalize_name(name)
    return ecosystem, name.lower() if ecosystem in (BARE, FUZZ) else name


def repository_path(url: str) -> str:
    """A repository's host and path, with no scheme, user, port, query, `.git` or last slash."""
    place = re.sub(r"^(?:[\w+]+://)?(?:[^/]*@)?(?:www\.)?|[?#].*", "", url)
    place = re.sub(r"^([^/:]+):(?:\d+/|(?!\d+/)/?)", r"\1/", place)
    return place.rstrip("/").removesuffix(".git").rstrip("/")


def bare(name: Name) -> Name:
    """A repository's last word, which its mirrors usually share."""
    return BARE, name[1].rpartition("/")[2]


def download_key(url: str) -> str:
    """A download's host and its file's name up to the version, which outlast any one release."""
    file = urlsplit(url).path.rstrip("/").removesuffix("/download").rpartition("/")[2].lower()
    stem = re.match(r"(?!v\d)([a-z].+?)(?:[._-]v?\d|\d+\.\d)", file)
    return f"{host_of(url).removeprefix('www.')}/{stem[1]}" if stem else ""


@lru_cache(maxsize=1)
def _mirrors() -> dict[Name, list[str]]:
    return {name_in(GIT, url): urls for urls in tables.mirrors() for url in urls}


def identify(part: Ingredient) -> AuditSubject:
    """What a part's recipe states and its source's address shows."""
    origin = part.origin
    urls = [url for url in (origin.url, *origin.mirrors) if url] if origin else []
    forges = [forge for url in urls if (forge := archive_of(url))]
    repositories = [*part.repositories, origin.git if origin else None]
    repositories += [each.home for each in forges]
    projects = [part.pypi] if part.pypi else [p.name for url in urls if (p := pypi_project(url))]
    packages = [name_in(PYPI, project) for project in projects]
    packages += [
        (BIOCONDUCTOR if _BIOCONDUCTOR.search(url) else CRAN, match[1])
        for url in urls
        if (match := _R_FILE.search(url))
    ]
    packages += [(CRATES, part.crate)] if part.crate else []
    for url in () if forges or packages else urls:
        repositories += tables.repositories_behind(download_key(url))
    homes = tuple(dict.fromkeys(filter(None, repositories)))
    mirrors = (url for home in homes for url in _mirrors().get(name_in(GIT, home), ()))
    revision = unquote(forges[0].tag) if forges else ""
    commit = (origin and origin.commit) or (revision if _COMMIT.fullmatch(revision) else "")
    own_tag = (origin and origin.tag) or ("" if commit else revision)
    branch = (origin.branch or "") if origin and not origin.commit else ""
    if own_tag and not commit and (own_tag.startswith(HEADS) or not re.search(r"\d", own_tag)):
        # A forge serves `archive/main.tar.gz` as it serves a tag's archive.
        own_tag, branch = "", own_tag.removeprefix(HEADS)
    # An extra source has no version of its own.
    label = own_tag or ("" if commit or not origin else ARCHIVE_ENDING.sub("", origin.base_name))
    return AuditSubject(
        part.name,
        part.version or version_in(label),
        homes,
        tuple(dict.fromkeys(packages)),
        own_tag or part.tag,
        commit,
        branch,
        tuple(dict.fromkeys(url for url in mirrors if url not in homes)),
        () if packages else _likely_names(part, homes),
        commit and ((origin and origin.git) or (forges[0].home if forges else "")),
        _file_version(part.version, urls[0]) if urls else "",
    )


def _file_version(version: str, url: str) -> str:
    """Outside a registry a name may hold any number, so only another stage of `version` counts."""
    is_registry = bool(pypi_project(url) or _R_FILE.search(url))
    named = version_in_name(url, is_registry)
    ours, theirs = release_of(version), release_of(named)
    if not (version and theirs) or ours == theirs:
        return ""
    is_a_stage = ours and ours.numbers == theirs.numbers and theirs.rest
    return named if is_registry or is_a_stage else ""


def _likely_names(part: Ingredient, repositories: tuple[str, ...]) -> tuple[Name, ...]:
    if part.language not in _REGISTRIES:
        return ()
    ecosystem, prefix = _REGISTRIES[part.language]
    words = [part.name.removeprefix(prefix)]
    words += [repository_path(url).rpartition("/")[2] for url in repositories]
    return tuple(dict.fromkeys(name_in(ecosystem, word) for word in words))
