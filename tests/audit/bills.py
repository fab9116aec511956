"""The formats' own validators, and the checks on references that they lack."""

import json

from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL
from spdx_tools.spdx.parser.jsonlikedict.json_like_dict_parser import JsonLikeDictParser
from spdx_tools.spdx.validation.document_validator import validate_full_spdx_document


def valid_cyclonedx(text):
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    bill = json.loads(text)
    parts = [part for each in bill["components"] for part in (each, *each.get("components", ()))]
    refs = [part["bom-ref"] for part in (bill["metadata"]["component"], *parts)]
    sources = [edge["ref"] for edge in bill["dependencies"]]
    for listed in (refs, sources, *(edge["dependsOn"] for edge in bill["dependencies"])):
        assert len(set(listed)) == len(listed) and set(listed) <= set(refs)
    for part in parts:
        assert PackageURL.from_string(part["purl"]).version == part.get("version")
    return bill


def valid_spdx(text):
    assert validate_full_spdx_document(JsonLikeDictParser().parse(json.loads(text))) == []
    bill = json.loads(text)
    for listed in ([each["SPDXID"] for each in bill["packages"]], bill["relationships"]):
        assert len(set(map(str, listed))) == len(listed)
    return bill
