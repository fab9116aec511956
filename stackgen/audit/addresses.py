"""What a download's address says of its repository and its release."""

import re
from urllib.parse import unquote, urlsplit

from stackgen.model.origin import ARCHIVE_ENDING
from stackgen.upkeep.forges import Forge, forge_of

_GITHUB = re.compile(
    r"https?://(?:[^/]*@)?(?:codeload\.github\.com|api\.github\.com/repos|(?:www\.)?github\.com)"
    r"/(?P<project>[^/]+/[^/]+)/(?:(?:legacy\.)?(?:tar\.gz|zip)|tarball|zipball)"
    r"/(?:refs/tags/)?(?P<revision>[^?#]+)"
)
_BRANCH = re.compile(r"(?P<home>https?://[^/]+/[^/]+/[^/]+)/archive/(?P<file>refs/heads/[^?#]+)")
_VERSION = re.compile(
    r"[-_]v?(\d+(?:[._]\d+)*(?:[._-]?(?:(?:alpha|beta|rc|pre|dev|post)\d*|[ab]\d+))*)(?![a-z\d])",
    re.IGNORECASE,
)
HEADS = "refs/heads/"


def archive_of(url: str) -> Forge | None:
    """As `forge_of`, with GitHub's other addresses. A branch is given with `HEADS` before it."""
    if match := _GITHUB.match(url):
        return Forge(f"https://github.com/{match['project']}", match["revision"])
    if match := _BRANCH.match(url):
        return Forge(match["home"], ARCHIVE_ENDING.sub("", match["file"]))
    return forge_of(url)


def version_in_name(url: str, is_registry: bool) -> str:
    """The version in a file's name. A registry's has nothing after it but a wheel's tags."""
    name = unquote(urlsplit(url).path.removesuffix("/download").rpartition("/")[2])
    if not is_registry:
        found = _VERSION.search(name)
        return found[1].replace("_", ".") if found else ""
    if name.endswith(".whl"):
        return name.partition("-")[2].partition("-")[0]
    stem = ARCHIVE_ENDING.sub("", name)
    if "/src/contrib/" in url:
        return stem.partition("_")[2]
    found = re.fullmatch(r".*?-(\d+\.\d.*)|.*-(\d.*)", stem)
    return (found[1] or found[2]) if found else ""
