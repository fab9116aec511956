"""Where a package's code comes from: archives, git, patches and extra sources."""

import re
from functools import cache
from typing import Annotated, Literal
from urllib.parse import urljoin

from pydantic import Field, model_validator

from stackgen.model.fields import (
    Cases,
    Commit,
    Conditional,
    GitRef,
    GitUrl,
    Label,
    Many,
    Model,
    PathPattern,
    Pattern,
    RelativePath,
    Sha256,
    Url,
    UrlPattern,
    VersionField,
    empty,
)
from stackgen.model.text import Text
from stackgen.model.versions import Version, VersionRange

FileType = Literal[
    "tar.gz", "tar.bz2", "tar.xz", "tar.zst", "tar.Z", "tar", "zip", "file", "executable"
]
Shape = Literal["flat", "nested", "macos"]


class UrlCase(Conditional):
    """A URL for some versions."""

    shorthand = "value"
    value: UrlPattern
    """The URL."""


class SubdirCase(Conditional):
    """A subfolder for some versions."""

    shorthand = "value"
    value: PathPattern
    """The subfolder."""


class Upstream(Model):
    """A recipe's `source:` section: what holds for every version that does not say otherwise."""

    url: Cases[UrlCase] = ()
    """The archive's URL, with `{version}`; a list of cases where it changes with the version."""
    pypi: Pattern | None = None
    """In place of `url`: a project on PyPI and its archive, as in `h5py/h5py-{version}.tar.gz`."""
    mirrors: Many[UrlPattern] = ()
    """Other URLs of the same bytes, tried in order."""
    subdir: Cases[SubdirCase] = ()
    """The folder to build in, below the archive's top folder."""
    git: GitUrl | None = None
    """The repository, for versions that name a tag, a commit or a branch, and for `outdated`."""
    tag: Pattern | None = None
    """How releases are tagged, as in `rocm-{version}`."""
    index: Url | None = None
    """A page that lists the releases, for `outdated`."""
    submodules: bool = False
    """Whether git sources need their submodules."""

    @property
    def urls(self) -> tuple[UrlCase, ...]:
        """The cases of `url`, or the one that `pypi` stands for."""
        return (_on_pypi(self.pypi),) if self.pypi else self.url

    @model_validator(mode="after")
    def _one_address(self) -> "Upstream":
        if self.pypi is None:
            return self
        if self.url:
            raise ValueError("give a url or pypi, not both")
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*/\w[\w.+{}-]*", self.pypi.plain, re.ASCII):
            raise ValueError("pypi must be a project and a file, as in h5py/h5py-{version}.tar.gz")
        return self


@cache
def pypi_server() -> str:
    """PyPI's address, which the library of purls knows."""
    from packageurl.contrib.purl2url import get_repo_url

    page = get_repo_url("pkg:pypi/any")  # type: ignore[no-untyped-call]
    return str(urljoin(page, "/")).rstrip("/")


@cache
def _on_pypi(path: Text) -> UrlCase:
    """PyPI sends a request for this path on to the host that has the file."""
    return UrlCase(value=Text.of(f"{pypi_server()}/packages/source/{path.plain[0]}/", path))


class SourcePin(Model):
    """One archive or one git revision."""

    sha256: Sha256 | None = None
    """The archive's checksum."""
    content: Sha256 | None = None
    """A digest of the unpacked files, which lets `verify` explain a mismatch with no old copy."""
    type: FileType | None = None
    """What the download is, where its URL misleads. A `file` or an `executable` is not unpacked."""
    shape: Shape | None = None
    """`flat` for an archive with no top folder; `nested` where that folder holds just one other;
    `macos` where `__MACOSX` lies beside it."""
    url: UrlPattern | None = None
    """The archive's URL."""
    mirrors: Many[UrlPattern] = ()
    """Other URLs of the same bytes."""
    git: GitUrl | None = None
    """The repository."""
    tag: GitRef | None = None
    """A git tag."""
    commit: Commit | None = None
    """A git commit; beside a tag, where that tag must point."""
    branch: GitRef | None = None
    """A git branch, which moves and so cannot be verified."""
    submodules: bool | None = None
    """Whether the submodules are needed."""

    @property
    def is_git(self) -> bool:
        return bool(self.tag or self.commit or self.branch)

    @model_validator(mode="after")
    def _one_kind(self) -> "SourcePin":
        if self.is_git and (self.url or self.sha256):
            raise ValueError("give an archive (url, sha256) or git (tag, commit, branch), not both")
        if self.is_git and self.type:
            raise ValueError("a git source has no type")
        if self.tag and self.branch:
            raise ValueError("give a tag or a branch, not both")
        return self


class SourceOverride(SourcePin):
    """Where one version comes from."""

    subdir: PathPattern | None = None
    """The folder to build in, below the archive's top folder."""


class VersionLabels(Model):
    """What each tool calls a version, where that is not its name in the recipe."""

    easybuild: Label | None = None
    """The version in easyconfigs and modules."""
    spack: VersionField | None = None
    """The version in Spack."""


class Release(SourceOverride):
    """One entry under `versions:`."""

    preferred: bool = False
    """Use this version if a build names none."""
    deprecated: bool = False
    """Use this version only if a spec names it."""
    retired: bool = False
    """Upstream no longer serves this version, so `verify` does not ask for its downloads."""
    labels: VersionLabels = empty(VersionLabels)
    """A different name for this version in either tool."""


class UpdatePolicy(Model):
    """Which of upstream's releases `outdated` and `bump` may take."""

    series: Many[VersionField] = ()
    """Allow only versions that start like this. For example, `1.14` allows 1.14.6."""
    skip: Many[VersionField] = ()
    """Releases to ignore."""

    def is_in_series(self, version: Version) -> bool:
        return not self.series or version in VersionRange.parse(",".join(map(str, self.series)))

    def allows(self, version: Version) -> bool:
        return self.is_in_series(version) and version not in self.skip


class ExtraSource(SourcePin, Conditional):
    """An archive or a repository whose files are placed in the source tree."""

    path: RelativePath
    """Where in the source tree to put the contents of the archive's top folder."""

    @model_validator(mode="after")
    def _has_address(self) -> "ExtraSource":
        if not (self.git if self.is_git else self.url):
            raise ValueError("give a url, or git with a tag, a commit or a branch")
        if not self.path.strip("./"):
            raise ValueError("path must name a folder below the top of the source tree")
        return self


class Patch(Conditional):
    """A patch beside the recipe, or one to download."""

    shorthand = "file"
    file: RelativePath | None = None
    """The patch's file, relative to the recipe."""
    url: Url | None = None
    """Its URL."""
    sha256: Sha256 | None = None
    """Its checksum; required with a URL."""
    level: Annotated[int, Field(ge=0, le=20)] = 1
    """How many leading folders to strip, as in `patch -p`."""
    guess_level: bool = False
    """Take the first level at which the patch applies, as EasyBuild does when it is told none."""
    subdir: RelativePath = ""
    """The folder to apply it in, below the archive's top folder."""

    @model_validator(mode="after")
    def _one_place(self) -> "Patch":
        if bool(self.file) == bool(self.url):
            raise ValueError("give either a file or a url")
        if self.guess_level and self.url:
            raise ValueError("a patch with a url needs its level")
        if self.url and not self.sha256:
            raise ValueError("a patch with a url needs a sha256")
        return self
