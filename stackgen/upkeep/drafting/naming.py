"""Guesses a package's name and version from its URL and from its archive's top folder."""

import posixpath
import re
from urllib.parse import unquote, urlsplit

from stackgen.model.origin import Origin
from stackgen.upkeep.forges import forge_of

_DIGEST = re.compile(r"(?<![0-9a-z])(?=\d*[a-f])[0-9a-f]{7,}(?![0-9a-z])")
_ENDING = re.compile(r"([._-](src|sources?|orig|full|all|release|stable|final))+$", re.IGNORECASE)
_REST = r"(?:[a-z](?![a-z\d])|[._-]?(?:alpha|beta|rc|pre|dev|post|patch|pl|[abp])[._-]?\d*|-\d+)?"
_VERSIONS = (
    rf"(?<![\d.])(\d+(?:\.\d+)+{_REST})(?![a-z\d])",
    r"(?<![^_v-])(\d+(?:[_-]\d+)+)$",
    r"(?<![^_v-])(\d[a-z\d_]*)$",
)


def guess_version(url: str, root: str) -> str:
    """Empty where neither names one."""
    forge = forge_of(url)
    folders = reversed(unquote(urlsplit(url).path).split("/")[:-1])
    for number, text in enumerate((forge.tag if forge else "", _stem(url), root, *folders)):
        text = _ENDING.sub("", _DIGEST.sub("", text))
        # A bare number among the folders could be anything.
        for shape in _VERSIONS if number < 3 else _VERSIONS[:1]:
            if match := re.search(shape, text, re.IGNORECASE | re.ASCII):
                only_numbers = re.fullmatch(r"[\d_-]+", match[1])
                return re.sub("[_-]", ".", match[1]) if only_numbers else match[1].rstrip("._-")
    return ""


def guess_name(url: str, root: str, version: str, declared: str) -> str:
    """`declared` is what the build system calls the project. Empty where nothing names one."""
    stem, forge = _stem(url), forge_of(url)
    candidates = [
        forge.name if forge else "",
        # A server that makes archives names the folder after the repository and the tag.
        root.removesuffix(f"-{stem}") if root.endswith(f"-{stem}") else "",
        *(_before(version, text) for text in (stem, root)),
    ]
    names = [name for name in candidates if re.fullmatch(r"[A-Za-z][\w.+-]*", name, re.ASCII)]
    for name in names:
        if declared and re.match(rf"{re.escape(declared)}($|[_-])", name, re.IGNORECASE):
            return name
    return next(iter(names), declared)


def _stem(url: str) -> str:
    parts = urlsplit(url)
    ending = f".{Origin(url).extension}"
    path = parts.path.removesuffix("/download")
    name = path if path.endswith(ending) or not parts.query else parts.query.rpartition("=")[2]
    return posixpath.basename(unquote(name)).removesuffix(ending)


def _before(version: str, text: str) -> str:
    spelled = "[._-]".join(map(re.escape, re.split("[._-]", version)))
    start = re.split(rf"(?:^|[._-])v?{spelled}|{spelled}$", _DIGEST.sub("", text), maxsplit=1)[0]
    return _ENDING.sub("", start.rstrip("._-"))
