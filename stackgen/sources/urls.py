"""What a URL says about its file, and how to print one without its secrets."""

import re
from pathlib import Path
from urllib.parse import unquote

from stackgen.support.credentials import redact as redact

_EXTENSION = re.compile(
    r"\.((?:tar|TAR)\.(?:gz|bz2|xz|Z)|tar|TAR|gz|bz2|xz|Z|zip|tgz|tbz2|tbz|txz|whl)$"
)
_GITHUB_BALL = re.compile(r"github\.com/.+/(zip|tar)ball/")
_OTHER_ARCHIVES = (".tar.zst", ".tar.lz", ".7z", ".jar")
_HOST = re.compile(r"(?:[^:/]+://)?(?:[^/]*@)?([^/:?#]*)")


def host_of(url: str) -> str:
    """The machine that a URL or git's `user@host:path` names; empty for a local file."""
    match = _HOST.match(url)
    return match[1].lower() if match else ""


def server_of(url: str) -> str:
    """A URL without its path."""
    return "/".join(url.split("/")[:3])


def local_path(url: str) -> Path:
    """The file that a `file:` URL names."""
    return Path(unquote(url[len("file:") :].removeprefix("//localhost").removeprefix("//")))


def archive_extension(url: str) -> str:
    """The extension under which Spack files this URL in a mirror; empty where it finds none."""
    if ball := _GITHUB_BALL.search(url):
        return "zip" if ball[1] == "zip" else "tar.gz"
    for candidate in (url, re.split("[?#]", url)[0]):
        if match := _EXTENSION.search(candidate.removesuffix("/download")):
            return match[1]
    return ""


def names_an_archive(url: str) -> bool:
    """Whether the URL promises a tree of files, and not one file, compressed or plain."""
    single = ("", "gz", "bz2", "xz", "Z")
    return archive_extension(url) not in single or url.endswith(_OTHER_ARCHIVES)
