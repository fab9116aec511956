"""The names under which advisories know a piece of software."""

import json
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.utils import canonicalize_name

from stackgen.model.ingredients import Part
from stackgen.sources.urls import host_of
from stackgen.upkeep.forges import forge_of
from stackgen.upkeep.pypi import pypi_project

GIT, PYPI, FUZZ = "GIT", "PyPI", "OSS-Fuzz"

Name = tuple[str, str]
"""One of OSV's ecosystems, and a package's name there in its normal form."""

REPOSITORY_TABLE = Path(__file__).with_name("repositories.json")

_COMMIT = re.compile(r"(?=\d*[a-f])[0-9a-f]{7,64}")
_BIOCONDUCTOR = re.compile(r"/(bioc|data/\w+|workflows)/src/contrib/")
_R_FILE = re.compile(r"/src/contrib/(?:Archive/[^/]+/)?+/*([A-Za-z][\w.]*)_\d[^/]*\.tar\.gz$")


@dataclass(frozen=True)
class Subject:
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

    @property
    def names(self) -> tuple[Name, ...]:
        return (*dict.fromkeys(name_in(GIT, url) for url in self.repositories), *self.packages)

    @property
    def is_snapshot(self) -> bool:
        """Whether it is a commit that may lie anywhere between two releases."""
        return bool(self.commit and not self.tag)


@lru_cache(maxsize=1 << 16)
def name_in(ecosystem: str, name: str) -> Name:
    """The normal form of a name. A repository's has no scheme, user, `.git` or last slash."""
    if ecosystem == GIT:
        place = re.sub(r"^(?:[\w+]+://)?(?:[^/@]*@)?(?:www\.)?", "", name.strip().lower())
        place = re.sub(r"^([^/:]+):(?:\d+/|(?!\d+/)/?)", r"\1/", place)
        return GIT, place.rstrip("/").removesuffix(".git").rstrip("/")
    return ecosystem, canonicalize_name(name) if ecosystem == PYPI else name


def download_key(url: str) -> str:
    """A download's host and its file's name up to the version, which outlast any one release."""
    file = urlsplit(url).path.rstrip("/").removesuffix("/download").rpartition("/")[2].lower()
    stem = re.match(r"(?!v\d)([a-z].+?)(?:[._-]v?\d|\d+\.\d)", file)
    return f"{host_of(url).removeprefix('www.')}/{stem[1]}" if stem else ""


@cache
def _known_repositories() -> dict[str, list[str]]:
    """Of projects that publish on a server of their own. `scripts/repository-table` writes it."""
    table: dict[str, list[str]] = json.loads(REPOSITORY_TABLE.read_bytes())
    return table


def identify(part: Part) -> Subject:
    """What a part's recipe states and its source's address shows."""
    origin = part.origin
    urls = [url for url in (origin.url, *origin.mirrors) if url] if origin else []
    forges = [forge for url in urls if (forge := forge_of(url))]
    repositories = [*part.repositories, origin.git if origin else None]
    repositories += [each.home for each in forges]
    projects = [part.pypi] if part.pypi else [p.name for url in urls if (p := pypi_project(url))]
    packages = [name_in(PYPI, project) for project in projects]
    packages += [
        ("Bioconductor" if _BIOCONDUCTOR.search(url) else "CRAN", match[1])
        for url in urls
        if (match := _R_FILE.search(url))
    ]
    for url in () if forges or packages else urls:
        repositories += _known_repositories().get(download_key(url), ())
    revision = unquote(forges[0].tag) if forges else ""
    commit = (origin and origin.commit) or (revision if _COMMIT.fullmatch(revision) else "")
    own_tag = (origin and origin.tag) or ("" if commit else revision)
    return Subject(
        part.name,
        part.version,
        tuple(dict.fromkeys(filter(None, repositories))),
        tuple(dict.fromkeys(packages)),
        own_tag or part.tag,
        commit,
        (origin.branch or "") if origin and not origin.commit else "",
    )
