"""The builds that a site's files list, as an import that replaces some of them must see them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stackgen.editing import as_parsed, entry_lines
from stackgen.importing.pins import Pins, spelled_out
from stackgen.loading.document import parse_document, read_bytes
from stackgen.model.site import BuildRequest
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
    return digest(as_parsed(spelled_out(entry, pins)))


def request_identity(request: BuildRequest) -> tuple[str, object, object, object]:
    """What tells one of a package's builds from the others."""
    versions = request.spec.versions
    return request.spec.name, versions and versions.single, request.toolchain, request.suffix


def build_identity(entry: Any) -> tuple[str, object, object, object]:
    """An entry's other keys may make sense only beside the site's pins."""
    if isinstance(entry, dict):
        entry = {key: entry[key] for key in ("spec", "toolchain", "suffix") if key in entry}
    return request_identity(BuildRequest.model_validate(entry))


def listed_builds(files: Iterable[Path]) -> dict[str, list[ListedBuild]]:
    """The entries in `files`, by package."""
    found = defaultdict(list)
    for file in files:
        content = read_bytes(file)
        document = parse_document(content, str(file))
        builds = (document or {}).get("builds") or []
        entries = builds if isinstance(builds, list) else [builds]
        lines = entry_lines(content.decode("utf-8-sig", "replace"), "builds") if builds else ()
        for index, (entry, (line, has_comment)) in enumerate(zip(entries, lines, strict=False)):
            if spec := entry.get("spec") if isinstance(entry, dict) else entry:
                listed = ListedBuild(file, index, line, entry, has_comment)
                found[Spec.parse(spec).name].append(listed)
    return dict(found)
