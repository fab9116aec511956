"""The builds that a site's files list, as an import that replaces some of them must see them."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stackgen.importing.pins import Pins, spelled_out
from stackgen.importing.record import as_loaded
from stackgen.importing.yaml_edits import entry_texts
from stackgen.loading.document import parse_document, read_bytes
from stackgen.model.spec import Spec
from stackgen.support.digests import digest


@dataclass(frozen=True)
class ListedBuild:
    """One entry under `builds`."""

    file: Path
    index: int
    line: int
    entry: Any
    has_comment: bool


def build_digest(entry: Any, pins: Pins) -> str:
    """The same for an entry that is about to be written, and for that entry once it is read."""
    return digest(as_loaded(spelled_out(entry, pins)))


def listed_builds(files: Iterable[Path]) -> dict[str, list[ListedBuild]]:
    """The entries in `files`, by package."""
    found = defaultdict(list)
    for file in files:
        content = read_bytes(file)
        document = parse_document(content, str(file))
        builds = (document or {}).get("builds") or []
        entries = builds if isinstance(builds, list) else [builds]
        texts = entry_texts(content, "builds")
        for index, (entry, (line, text)) in enumerate(zip(entries, texts, strict=False)):
            if spec := entry.get("spec") if isinstance(entry, dict) else entry:
                has_comment = text.count("#") > json.dumps(entry).count("#")
                listed = ListedBuild(file, index, line, entry, has_comment)
                found[Spec.parse(spec).name].append(listed)
    return dict(found)
