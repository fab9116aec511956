"""The site that imported builds go into. One that exists keeps its text, comments and all."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from stackgen.errors import InputError, Problem
from stackgen.loading import Project, parse_site
from stackgen.loading.document import LOADER, read_bytes
from stackgen.model.fields import FORMAT
from stackgen.model.site import Site
from stackgen.support.yaml_text import dump, dump_sections


class SiteFile:
    """Read before anything is written, so that a site that cannot be added to stops the import."""

    def __init__(self, out: Path, name: str | None) -> None:
        self.path = _site_path(out, name)
        self.exists = self.path.exists()
        self._text = ""
        self.site = Site.model_validate({"format": FORMAT, "builds": []})
        if self.exists:
            content = read_bytes(self.path)
            self.site = parse_site(content, str(self.path))
            try:
                self._text = content.decode("utf-8-sig").replace("\r\n", "\n").rstrip("\n") + "\n"
                trial = self.text({}, {"import-trial": {}}, ["import-trial"], ())
                grown = parse_site(trial)
            except (UnicodeError, InputError):
                grown = self.site
            if grown.builds[:-1] != self.site.builds or "import-trial" not in grown.provided:
                remedy = (
                    "write `provided` and `builds` one entry a line, or name a new site with --site"
                )
                raise InputError(
                    Problem("builds cannot be added to it", str(self.path), remedy=remedy)
                )

    def text(
        self,
        settings: Mapping[str, Any],
        provided: Mapping[str, Any],
        builds: Sequence[Any],
        replaced: Collection[int],
    ) -> str:
        """The site with more entries, and without the builds whose indices are in `replaced`."""
        if not self.exists:
            sections = {
                "format": FORMAT,
                **settings,
                **({"provided": provided} if provided else {}),
            }
            return dump_sections({**sections, "builds": list(builds)})
        text = _extended(self._text, "provided", dict(provided), ())
        return _extended(text, "builds", list(builds), replaced)


def _site_path(out: Path, name: str | None) -> Path:
    if name and (Path(name).suffix in (".yaml", ".yml") or "/" in name):
        return Path(name)
    project = Project(out)
    if name:
        return project.site_files.get(name) or out / "site" / f"{name}.yaml"
    return project.site_file or out / "site" / "default.yaml"


def _extended(
    text: str, key: str, new: list[Any] | dict[str, Any], dropped: Collection[int]
) -> str:
    """`text` with `new` at the end of the top-level `key`."""
    if not (new or dropped):
        return text
    root = next(yaml.compose_all(text, LOADER))
    margin = root.value[0][0].start_mark.column
    lines = text.split("\n")
    pair = next((each for each in root.value if each[0].value == key), None)
    if pair is None:
        first = next(name for name, _ in root.value if name.value == "builds").start_mark.line
        lines.insert(first, dump({key: new}, margin))
        return "\n".join(lines)
    name, node = pair
    spans = list(_entry_spans(node, lines))
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        column = len(lines[spans[0][0]]) - len(lines[spans[0][0]].lstrip())
        lines[spans[-1][1] : spans[-1][1]] = dump(new, column).splitlines()
        for index in sorted(dropped, reverse=True):
            del lines[slice(*spans[index])]
        return "\n".join(lines)
    # What is on one line is kept entry by entry, each on a line of its own.
    sign = "- " if isinstance(new, list) else ""
    kept = [
        " " * (margin + 2) + sign + entry
        for index, entry in enumerate(_flow_entries(node, text))
        if index not in dropped
    ]
    comment = lines[node.end_mark.line][node.end_mark.column :]
    block = [f"{' ' * margin}{key}:{comment}", *kept, *dump(new, margin + 2).splitlines()]
    lines[name.start_mark.line : node.end_mark.line + 1] = block
    return "\n".join(lines)


def _ends(entry: Any) -> tuple[Any, Any]:
    return entry if isinstance(entry, tuple) else (entry, entry)


def _last_line(node: Any) -> int:
    """The line after the last one that `node` has text on."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = _ends(node.value[-1])[1]
    return int(node.end_mark.line) + bool(node.end_mark.column)


def _entry_spans(node: Any, lines: list[str]) -> Iterator[tuple[int, int]]:
    for entry in node.value if isinstance(node, yaml.CollectionNode) else ():
        first, last = _ends(entry)
        start = first.start_mark.line
        yield start - (lines[start - 1].strip() == "-"), _last_line(last)


def _flow_entries(node: Any, text: str) -> Iterator[str]:
    if not node.value:
        return
    entries = node.value if isinstance(node, yaml.CollectionNode) else [node]
    for first, last in map(_ends, entries):
        yield text[first.start_mark.index : last.end_mark.index]
