"""A bill of materials in SPDX 2.3."""

import re
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from stackgen.audit.identifiers import (
    address,
    cpe_of,
    download_location,
    properties_of,
    purl_of,
    spdx_expression,
)
from stackgen.audit.inventory import InventoryItem
from stackgen.model.ingredients import Ingredient
from stackgen.version import __version__

_DOCUMENT, _UNKNOWN = "SPDXRef-DOCUMENT", "NOASSERTION"
_ON_THE_WEB = re.compile(
    r"(git\+)?(https?|ftp|ssh|git)://([a-z\d-]+\.)+[a-z]{2,5}(:\d+)?(/|$)", re.I
)


def spdx(items: Sequence[InventoryItem], name: str) -> dict[str, Any]:
    ids = {
        item: f"SPDXRef-{re.sub('[^A-Za-z0-9.]', '-', item.part.name)}-{number}"
        for number, item in enumerate(items, 1)
    }
    packages, edges = [], []
    for item, own in ids.items():
        comment = "\n".join(f"{key}: {value}" for key, value in properties_of(item))
        packages.append(_package(item.part, own) | ({"comment": comment} if comment else {}))
        if item.is_published and not item.is_provided:
            edges.append((_DOCUMENT, "DESCRIBES", own))
        inside = (*item.ingredients.components, *item.ingredients.extra_sources)
        for number, part in enumerate(inside, 1):
            packages.append(_package(part, f"{own}.part{number}"))
            edges.append((own, "CONTAINS", f"{own}.part{number}"))
        for number, (patch, sha256) in enumerate(item.patches.items(), 1):
            packages.append(_bare(patch, f"{own}.patch{number}") | _checksums(sha256))
            edges.append((f"{own}.patch{number}", "PATCH_APPLIED", own))
        for needed, need in item.needs.items():
            edges.append((own, "DEPENDS_ON", ids[needed]))
            if item.has_built_in(needed):
                edges.append((own, "STATIC_LINK", ids[needed]))
            elif need.types == ("build",):
                edges.append((ids[needed], "BUILD_DEPENDENCY_OF", own))
    fields = ("spdxElementId", "relationshipType", "relatedSpdxElement")
    return {
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": _DOCUMENT,
        "name": name,
        "documentNamespace": f"https://spdx.org/spdxdocs/stackgen-{uuid.uuid4()}",
        "creationInfo": {
            "created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "creators": [f"Tool: stackgen-{__version__}"],
        },
        "packages": packages,
        "relationships": [dict(zip(fields, edge, strict=True)) for edge in edges],
    }


def _bare(name: str, reference: str) -> dict[str, Any]:
    return {"SPDXID": reference, "name": name, "downloadLocation": _UNKNOWN, "filesAnalyzed": False}


def _checksums(sha256: str | None) -> dict[str, Any]:
    return {"checksums": [{"algorithm": "SHA256", "checksumValue": sha256}]} if sha256 else {}


def _package(part: Ingredient, reference: str) -> dict[str, Any]:
    location, expression = download_location(part), spdx_expression(part.license)
    locators = {("PACKAGE-MANAGER", "purl"): purl_of(part), ("SECURITY", "cpe23Type"): cpe_of(part)}
    fields = {
        "versionInfo": part.version,
        # SPDX takes only a public address for a download location.
        "downloadLocation" if _ON_THE_WEB.match(location) else "sourceInfo": location,
        "homepage": address(part.homepage) if _ON_THE_WEB.match(part.homepage) else "",
        "licenseDeclared": expression or _UNKNOWN,
        "licenseComments": "" if expression else part.license,
        "externalRefs": [
            {"referenceCategory": category, "referenceType": kind, "referenceLocator": locator}
            for (category, kind), locator in locators.items()
            if locator
        ],
    }
    stated = {key: value for key, value in fields.items() if value}
    return (
        _bare(part.name, reference)
        | stated
        | _checksums(part.origin.sha256 if part.origin else None)
    )
