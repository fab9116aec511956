"""What the URL of a file on PyPI, or on a copy of it, says about its project."""

import os
import re
from dataclasses import dataclass

from packaging.utils import canonicalize_name

from stackgen.model.source import pypi_server
from stackgen.sources.urls import host_of

_LAYOUTS = (
    r"(?P<server>https?://.+?)/packages/(?:source|(?:py|cp)[\w.]+)/[^/]/(?P<name>[\w.-]+)/+[^/]+$",
    r"(?P<server>https?://.+?)/packages/(?:[0-9a-f]{2}/){2}[0-9a-f]{60}/+"
    r"(?P<name>[\w.-]+?)-(?:\d|\{version)[^/]*$",
)


@dataclass(frozen=True)
class PypiProject:
    """A project's normalised name, and the server that has its files."""

    name: str
    server: str

    @property
    def index(self) -> str:
        """The project's page in the simple index."""
        simple = f"{self.server}/simple"
        if self.server == pypi_server() or _is_pypis_file_host(self.server):
            simple = os.environ.get("PIP_INDEX_URL") or f"{pypi_server()}/simple"
        return f"{simple.rstrip('/')}/{self.name}/"


def _is_pypis_file_host(server: str) -> bool:
    """PyPI keeps its files on a host that has no index. The library of purls knows its hosts."""
    if not (host := host_of(server)).startswith("files."):
        return False
    from packageurl.contrib.url2purl import url2purl

    url = f"https://{host}/packages/source/a/any/any-1.0.zip"
    purl = url2purl(url)  # type: ignore[no-untyped-call]
    return bool(purl and purl.type == "pypi")


def pypi_project(url: str) -> PypiProject | None:
    """The project that a file belongs to, if its URL has PyPI's layout."""
    for layout in _LAYOUTS:
        if match := re.match(layout, url.partition("#")[0]):
            return PypiProject(canonicalize_name(match["name"]), match["server"])
    return None
