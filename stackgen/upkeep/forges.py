"""What the URL of an archive on GitHub, GitLab and their like says about its repository."""

import re
from dataclasses import dataclass

from stackgen.model.origin import ARCHIVE_EXTENSIONS

_END = rf"\.(?:{'|'.join(map(re.escape, ARCHIVE_EXTENSIONS))})$"
_OWNED = r"(?P<home>https?://[^/]+/[^/]+/[^/]+)"
_SHAPES = (
    rf"{_OWNED}/releases/download/(?P<tag>.+)/[^/]+$",
    rf"{_OWNED}/archive/refs/tags/(?P<tag>.+?){_END}",
    r"(?P<home>https?://.+)/-/(?:archive|releases)/(?P<tag>[^/]+)/",
    # Any server may have a folder named "archive", so these need the host's name.
    rf"(?=https?://([^/]*@)?(github\.com|codeberg\.org|bitbucket\.org)/){_OWNED}/(?:archive|get)/"
    rf"(?!refs/)(?P<tag>[^/]+?)(/[^/]+?)?{_END}",
)


@dataclass(frozen=True)
class Forge:
    """A repository's web page, and the tag that an archive was made from."""

    home: str
    tag: str

    @property
    def git(self) -> str:
        return f"{self.home}.git"

    @property
    def name(self) -> str:
        return self.home.rpartition("/")[2]


def forge_of(url: str) -> Forge | None:
    """Where an archive comes from, if its URL has a known shape. It may hold placeholders."""
    for shape in _SHAPES:
        if match := re.match(shape, url.partition("?")[0]):
            return Forge(match["home"], match["tag"])
    return None
