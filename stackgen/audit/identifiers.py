"""How both formats of a bill name a piece of software: package URL, CPE, licence and address."""

import re
from functools import lru_cache
from urllib.parse import quote

from packageurl import PackageURL
from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

from stackgen.audit.identity import PURL_TYPES, identify
from stackgen.audit.inventory import InventoryItem
from stackgen.model.ingredients import Ingredient

_HARMLESS_PARAMETER = re.compile(r"(file(_?name)?|format|path|ref|sha|version)=[^;]*", re.I)


def purl_of(part: Ingredient) -> str:
    """A registry's type where it has one; else `generic`, with where it came from."""
    subject, origin = identify(part), part.origin
    if len(subject.packages) == 1:
        [(ecosystem, name)] = subject.packages
        return str(PackageURL(PURL_TYPES[ecosystem], name=name, version=part.version))
    revision = subject.commit or subject.tag
    repository = (origin and origin.git) or next(iter(subject.repositories), "")
    qualifiers = {
        "checksum": origin and origin.sha256 and f"sha256:{origin.sha256}",
        "download_url": origin and origin.url and address(origin.url),
        "vcs_url": repository and _git_location(repository, revision),
    }
    stated = {key: text for key, text in qualifiers.items() if text}
    purl = PackageURL("generic", name=part.name, version=part.version, qualifiers=stated)
    # The standard encodes a slash in a qualifier, and the library leaves it as it is.
    start, mark, query = str(purl).partition("?")
    return start + mark + query.replace("/", "%2F")


def cpe_of(part: Ingredient) -> str:
    version = re.sub(r"[^\w.-]", r"\\\g<0>", part.version.lower()) or "*"
    return part.cpe and f"{part.cpe}:{version}:*:*:*:*:*:*:*"


@lru_cache(maxsize=1024)
def spdx_expression(licence: str) -> str:
    """Empty for a text that is not an expression of SPDX's own identifiers."""
    try:
        return "" if "LicenseRef-" in licence else canonicalize_license_expression(licence)
    except InvalidLicenseExpression:
        return ""


def address(url: str) -> str:
    """A URL as a URI reference, with no trace of a user; git's `user@host:path` included.

    A token can have any name, so only parameters that are known to name a file are kept.
    """
    url, _, query = url.partition("#")[0].partition("?")
    if kept := list(filter(_HARMLESS_PARAMETER.fullmatch, query.split("&"))):
        url += f"?{'&'.join(kept)}"
    url = re.sub(r"^[\w.-]+@([\w.-]+):/?", r"ssh://\1/", url)
    return quote(re.sub(r"(?<=://)[^/]*@", "", url), safe="%/:?#=&;,+@~!$'()*")


def download_location(part: Ingredient) -> str:
    origin = part.origin
    if origin and origin.git:
        return _git_location(origin.git, origin.commit or origin.tag or origin.branch or "")
    return address(origin.url) if origin and origin.url else ""


def _git_location(repository: str, revision: str) -> str:
    return f"git+{address(repository)}".replace("git+git:", "git:") + (
        f"@{revision}" if revision else ""
    )


def properties_of(item: InventoryItem) -> list[tuple[str, str]]:
    """What neither format has a field for. A name may be repeated."""
    state = "provided" if item.is_provided else "" if item.is_published else "unpublished"
    pairs = [
        *(("module", module) for module, _ in item.modules),
        *(("partition", partition) for _, partition in item.modules),
        ("tool", item.tool),
        ("spec", item.spec),
        ("toolchain", item.ingredients.toolchain),
        ("compiler", item.ingredients.compiler),
        ("prefix", str(item.prefix or "")),
        ("state", state),
    ]
    return [(name, value) for name, value in dict.fromkeys(pairs) if value]
