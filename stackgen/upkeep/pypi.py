"""What the URL of a file on PyPI, or on a copy of it, says about its project."""

import importlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass

from packaging.utils import canonicalize_name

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
        # PyPI keeps its files on a host that has no index. pip knows which index goes with it.
        with suppress(ImportError, AttributeError):
            public = importlib.import_module("pip._internal.models.index").PyPI
            if host_of(self.server) == public.file_storage_domain:
                simple = os.environ.get("PIP_INDEX_URL") or public.simple_url
        return f"{simple.rstrip('/')}/{self.name}/"


def pypi_project(url: str) -> PypiProject | None:
    """The project that a file belongs to, if its URL has PyPI's layout."""
    for layout in _LAYOUTS:
        if match := re.match(layout, url.partition("#")[0]):
            return PypiProject(canonicalize_name(match["name"]), match["server"])
    return None
