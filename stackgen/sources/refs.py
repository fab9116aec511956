"""What there is to fetch, in terms that recipes, easyconfigs and Spack packages all reduce to."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from stackgen.errors import FieldPath
from stackgen.model.origin import Origin
from stackgen.model.source import FileType, Shape
from stackgen.support.credentials import redact, strip_credentials

Role = Literal["source", "extra", "patch"]


@dataclass(frozen=True)
class GitRef:
    """One state of a git repository. Only a commit pins it."""

    url: str
    commit: str = ""
    tag: str = ""
    branch: str = ""
    submodules: bool = False

    @property
    def folder(self) -> str:
        """The name that `git clone` gives the checkout."""
        last = self.url.rstrip("/").removesuffix("/.git").replace(":", "/").rpartition("/")[2]
        return last.removesuffix(".git") or "source"


@dataclass(frozen=True)
class SourceRef:
    """One file or checkout that a version of a package needs, and what it is pinned to."""

    package: str
    version: str
    urls: tuple[str, ...] = ()
    """Where the file is published, then its mirrors in the order to try them."""
    sha256: str = ""
    alternatives: tuple[tuple[str, str], ...] = ()
    """Other checksums that are as good, each after its algorithm. An easyconfig may have them.

    Those that must hold together are one, with `+` between their algorithms and their digests.
    """
    content: str = ""
    """The digest of the unpacked content."""
    role: Role = "source"
    git: GitRef | None = None
    file: str = ""
    """The file that states the pin."""
    line: int = 0
    path: FieldPath = ()
    """Where in a recipe or a site, whose lines are looked up only when something is wrong."""
    type: FileType | None = None
    """What the file is, where the pin states it."""
    shape: Shape | None = None
    retired: bool = False
    """Whether the recipe says that upstream no longer serves it."""
    group: str = ""
    """The licence group of the build that downloads it."""

    @classmethod
    def of(cls, origin: Origin, package: str, version: str) -> Self:
        """The source that a version of a package has at `origin`."""
        if origin.git:
            revision = (origin.commit or "", origin.tag or "", origin.branch or "")
            return cls(package, version, git=GitRef(origin.git, *revision, origin.submodules))
        urls = (origin.url or "", *origin.mirrors)
        ref = cls(package, version, urls, origin.sha256 or "", content=origin.content or "")
        return replace(ref, type=origin.type, shape=origin.shape)

    @property
    def origin(self) -> Origin:
        """What the pin says about the file."""
        return Origin(self.url, type=self.type, shape=self.shape)

    @property
    def url(self) -> str:
        """The first place to ask."""
        return self.git.url if self.git else self.urls[0]

    @property
    def pin(self) -> str:
        """The checksum or commit; empty where there is none."""
        if self.git:
            return self.git.commit
        return self.sha256 or next((":".join(each) for each in self.alternatives), "")

    def pinned_to(self, pin: str) -> Self:
        """The same source, with this checksum or commit."""
        if self.git:
            return replace(self, git=replace(self.git, commit=pin))
        return replace(self, sha256=pin)

    @property
    def allows_by_size(self) -> bool:
        """Whether any file of the right size will do, which pins nothing."""
        return any(algorithm == "size" for algorithm, _ in self.alternatives)

    @property
    def follows_branch(self) -> bool:
        return bool(self.git and not (self.git.commit or self.git.tag))

    @property
    def label(self) -> str:
        """What to call it where it has no pin: its URL without secrets, and its tag or branch."""
        url = strip_credentials(self.url)
        if self.git and self.git.tag:
            return f"{url} tag {self.git.tag}"
        return f"{url} branch {self.git.branch or 'HEAD'}" if self.git else url

    @property
    def record_key(self) -> str:
        """What the latest verdict on this source is filed under, among its package's records."""
        return redact(f"{self.version} {self.role} {self.url}")

    @property
    def checksums(self) -> tuple[str, ...]:
        """Every sha256 that the file may have."""
        others = (digest for algorithm, digest in self.alternatives if algorithm == "sha256")
        return tuple(filter(None, (self.sha256, *others)))
