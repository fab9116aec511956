"""A bill of materials in CycloneDX 1.6."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

from stackgen.audit.identifiers import address, cpe_of, properties_of, purl_of, spdx_expression
from stackgen.audit.identity import identify
from stackgen.audit.inventory import InventoryItem
from stackgen.model.ingredients import Ingredient
from stackgen.version import __version__

_ROOT = "stack"


def cyclonedx(items: Sequence[InventoryItem], name: str) -> dict[str, Any]:
    offered = [item.key for item in items if item.is_published and not item.is_provided]
    tool = {"type": "application", "name": "stackgen", "version": __version__}
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid4().urn,
        "version": 1,
        "metadata": {
            "timestamp": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "tools": {"components": [tool]},
            "component": {"type": "platform", "bom-ref": _ROOT, "name": name},
        },
        "components": [_installation(item) for item in items],
        "dependencies": [
            {"ref": _ROOT, "dependsOn": offered},
            *(
                {"ref": item.key, "dependsOn": [needed.key for needed in item.needs]}
                for item in items
                # An empty list would claim that what the site provides needs nothing.
                if not item.is_provided
            ),
        ],
    }


def _installation(item: InventoryItem) -> dict[str, Any]:
    inside = (*item.ingredients.components, *item.ingredients.extra_sources)
    patches = [
        {"type": "unofficial", "diff": {"url": f"{quote(name)}#sha256={sha256}"}}
        for name, sha256 in item.patches.items()
    ]
    more = {
        "pedigree": patches and {"patches": patches},
        "components": [_part(part, f"{item.key}/{n}") for n, part in enumerate(inside, 1)],
        "properties": [{"name": f"stackgen:{n}", "value": v} for n, v in properties_of(item)],
    }
    return _part(item.part, item.key) | {key: value for key, value in more.items() if value}


def _part(part: Ingredient, reference: str) -> dict[str, Any]:
    origin = part.origin
    hashes = [{"alg": "SHA-256", "content": origin.sha256}] if origin and origin.sha256 else []
    links: list[dict[str, Any]] = []
    if origin and origin.url:
        links.append({"type": "distribution", "url": address(origin.url), "hashes": hashes})
    links += [{"type": "vcs", "url": address(url)} for url in identify(part).repositories]
    if part.homepage.startswith(("https://", "http://")):
        links.append({"type": "website", "url": address(part.homepage)})
    expression = spdx_expression(part.license)
    licence = {"expression": expression} if expression else {"license": {"name": part.license}}
    fields = {
        "type": "library",
        "bom-ref": reference,
        "name": part.name,
        "version": part.version,
        "purl": purl_of(part),
        "cpe": cpe_of(part),
        "licenses": part.license and [licence],
        "hashes": hashes,
        "externalReferences": links,
    }
    return {key: value for key, value in fields.items() if value}
