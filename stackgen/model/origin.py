"""One thing to download, with every placeholder and condition settled."""

import posixpath
import re
from dataclasses import dataclass, replace
from typing import TypeVar
from urllib.parse import urlsplit

from stackgen.model.components import Component
from stackgen.model.recipe import Recipe
from stackgen.model.source import FileType, Shape, SourcePin, SubdirCase, Upstream, UrlCase
from stackgen.model.text import Text
from stackgen.model.versions import Version

ARCHIVE_EXTENSIONS = (
    *("tar.gz", "tar.bz2", "tar.xz", "tar.Z", "tgz", "tbz2", "tbz", "txz", "tar", "zip"),
    "tar.zst",
)
ARCHIVE_ENDING = re.compile(rf"\.({'|'.join(map(re.escape, ARCHIVE_EXTENSIONS))})\Z")
_NO_UPSTREAM = Upstream.model_construct()

_Case = TypeVar("_Case", UrlCase, SubdirCase)


@dataclass(frozen=True, slots=True)
class Origin:
    """An archive or a file (`url`), or a git revision (`git`)."""

    url: str | None = None
    mirrors: tuple[str, ...] = ()
    sha256: str | None = None
    content: str | None = None
    git: str | None = None
    tag: str | None = None
    commit: str | None = None
    branch: str | None = None
    submodules: bool = False
    type: FileType | None = None
    shape: Shape | None = None

    @property
    def base_name(self) -> str:
        """The name that a file which is not unpacked gets in the source tree."""
        return posixpath.basename(urlsplit(self.url or "").path)

    @property
    def is_wheel(self) -> bool:
        return ".whl" in (self.url or "") and self.base_name.endswith(".whl")

    @property
    def extension(self) -> str:
        """The kind of archive, without the dot; empty for any other file."""
        if self.type:
            return self.type if self.type in ARCHIVE_EXTENSIONS else ""
        path, _, query = (self.url or "").partition("#")[0].partition("?")
        end = path.removesuffix("/download")[-8:]
        found = ARCHIVE_ENDING.search(end) or ARCHIVE_ENDING.search(query)
        return found[1] if found else ""

    def file_name(self, stem: str) -> str:
        """The name under which EasyBuild keeps it.

        Upstream names collide (every ROCm library has a `rocm-6.4.3.tar.gz`) and EasyBuild trusts
        a file that it has already, so the name holds the start of the checksum or the commit.
        """
        pin = self.sha256 or self.commit
        stem += f"-{pin[:8]}" if pin else ""
        if self.git:
            return f"{stem}.tar.xz"
        if extension := self.extension:
            return f"{stem}.{extension}"
        other = posixpath.splitext(urlsplit(self.url or "").path)[1]
        return stem + (other if other[1:].isalnum() else "")


def _first(cases: tuple[_Case, ...], version: Version) -> Text | None:
    for case in cases:
        if case.when.versions is None or version in case.when.versions:
            return case.value
    return None


def pinned_origin(
    pin: SourcePin, version: Version, upstream: Upstream | None = None
) -> Origin | None:
    """Where `pin` leads for one version, with `upstream` for what it does not say."""
    upstream = upstream or _NO_UPSTREAM
    if pin.is_git:
        git = pin.git or upstream.git
        submodules = upstream.submodules if pin.submodules is None else pin.submodules
        if not git:
            return None
        return Origin(
            git=git,
            tag=pin.tag,
            commit=pin.commit,
            branch=pin.branch,
            submodules=submodules,
            shape=pin.shape,
        )
    url = pin.url or _first(upstream.urls, version)
    if url is None:
        return None
    mirrors = pin.mirrors if pin.url else pin.mirrors + upstream.mirrors
    others = tuple([mirror.at(version).plain for mirror in mirrors]) if mirrors else ()
    return Origin(
        url.at(version).plain, others, pin.sha256, pin.content, type=pin.type, shape=pin.shape
    )


def origin_of(recipe: Recipe, version: Version) -> Origin | None:
    """Where one version of a recipe comes from; nothing for a native recipe with no source."""
    return pinned_origin(recipe.versions[version], version, recipe.source)


def component_origin(component: Component) -> Origin:
    """Where one case of a component comes from."""
    url, *mirrors = (
        each.at(component.version).plain for each in (component.url, *component.mirrors)
    )
    return Origin(url, tuple(mirrors), component.sha256, type=component.type)


def leading_component(recipe: Recipe, version: Version) -> Component | None:
    """The first component that every build of a version has."""
    for cases in recipe.components.values():
        fitting = (c for c in cases if not c.when.versions or version in c.when.versions)
        if (case := next(fitting, None)) and not replace(case.when, versions=None):
            return case
    return None


def has_origin(recipe: Recipe, version: Version) -> bool:
    """Whether `origin_of` would give one, without the cost of making it."""
    release, upstream = recipe.versions[version], recipe.source or Upstream()
    if release.is_git:
        return bool(release.git or upstream.git)
    return bool(release.url or _first(upstream.urls, version))


def subdir_of(recipe: Recipe, version: Version) -> str:
    """The folder to build one version in; empty for the top."""
    subdir = recipe.versions[version].subdir
    if subdir is None and recipe.source:
        subdir = _first(recipe.source.subdir, version)
    return posixpath.normpath(subdir.at(version).plain).removesuffix(".") if subdir else ""
