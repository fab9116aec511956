"""The files that a package's page offers: its recipe, and what is generated from it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

from stackgen.catalog.content import RenderedFileLink
from stackgen.loading import RECIPE_FILE
from stackgen.loading.document import read_bytes
from stackgen.model import Package, Stack
from stackgen.sources import redact
from stackgen.tools import BACKENDS

MOST_SHOWN_BYTES = 256 * 1024
"""A larger file is offered for download alone."""
# A recipe can bring files of any kind, and a web server would show or run some of those.
_PATCHES = (".patch", ".diff")
_SSH_LOGIN = re.compile(r"(ssh://[\w.-]+@)")


@dataclass(frozen=True)
class DownloadableFile:
    file: RenderedFileLink
    content: bytes

    @property
    def text(self) -> str:
        if self.file.kind == "recipe":
            return str(yaml.reader.Reader(self.content).buffer).strip("\0\ufeff")
        return self.content.decode(errors="replace")

    @property
    def is_on_the_page(self) -> bool:
        """Whether the page shows the very bytes of the file."""
        is_shown = self.file.kind != "patch" and len(self.content) <= MOST_SHOWN_BYTES
        return is_shown and b"\r" not in self.content and self.text.encode() == self.content

    def redacted(self) -> "DownloadableFile":
        """Without the credentials in its URLs. A patch has to keep its checksum."""
        if self.file.kind == "patch" or (text := public(self.text)) == self.text:
            return self
        return DownloadableFile(self.file, text.encode())


def public(text: str) -> str:
    """`text` without the credentials in its URLs. The user in `ssh://git@host` is no secret."""
    parts = _SSH_LOGIN.split(text)
    parts[::2] = map(redact, parts[::2])
    return "".join(parts)


def downloads_of(package: Package, stack: Stack) -> list[DownloadableFile]:
    found = {}
    if package.is_a_recipe:
        found[RenderedFileLink("recipe", RECIPE_FILE)] = read_bytes(Path(package.file))
    beside: dict[str, bytes] = {}
    for tool in BACKENDS:
        recipes, files = tool.package_files(package, stack)
        found |= {
            RenderedFileLink(tool.file_kind, f"{tool.name}/{name}"): files[name] for name in recipes
        }
        beside |= {f"{tool.name}/{path}": content for path, content in files.items()}
    found |= {
        RenderedFileLink("patch", path): beside[path] for path in beside if path.endswith(_PATCHES)
    }
    return [DownloadableFile(file, content) for file, content in found.items()]


def downloads_by_partition(
    name: str, whole: Stack, partitions: Mapping[str, Stack]
) -> list[DownloadableFile]:
    """`whole` has one build of each module. A partition's own easyconfig goes into its folder."""
    found = downloads_of(whole.packages[name], whole)
    easyconfigs = {each.file.path: each for each in found if each.file.kind == "easyconfig"}
    texts: dict[tuple[str, bytes], list[str]] = {}
    for partition, stack in partitions.items() if len(partitions) > 1 else ():
        for each in downloads_of(stack.packages[name], stack) if name in stack.packages else ():
            if each.file.path in easyconfigs:
                texts.setdefault((each.file.path, each.content), []).append(partition)
    own: dict[str, list[DownloadableFile]] = {}
    for (path, content), names in texts.items():
        folder, _, file = path.partition("/")
        place = path if content == easyconfigs[path].content else f"{folder}/{names[0]}/{file}"
        some = tuple(names) if len(names) < len(partitions) else ()
        own.setdefault(path, []).append(
            DownloadableFile(RenderedFileLink("easyconfig", place, some), content)
        )
    return [each for first in found for each in own.get(first.file.path, [first])]
