"""A recipe together with the files beside it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from stackgen.model.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Package:
    """All that is in a recipe's folder and that a build needs."""

    recipe: Recipe
    files: Mapping[str, bytes] = field(default_factory=dict)
    """The patches and the smoke programs, by their path relative to the recipe."""
    file: str = ""
    """Where the recipe was read from, for messages; empty for one made in Python."""
    is_fallback: bool = False
    """Whether it is a shipped recipe that serves only when asked for, or if nothing else can."""
    is_shipped: bool = False
    """Whether it comes with stackgen, and not with the project."""
    is_a_recipe: bool = True
    """False for a stand-in: what a tool's own file, or an adopted installation, says of itself."""
    text: bytes = field(default=b"", repr=False)
    """The content of `file`."""

    @property
    def name(self) -> str:
        return self.recipe.key

    def files_under(self, folder: str) -> dict[str, bytes]:
        """The files of one folder, by their path within it."""
        start = "".join(f"{part}/" for part in folder.split("/") if part not in ("", "."))
        return {
            path.removeprefix(start): content
            for path, content in self.files.items()
            if path.startswith(start)
        }

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the recipe's meaning and its files. Comments and layout do not change it."""
        digest = hashlib.sha256(self.recipe.model_dump_json(exclude_defaults=True).encode())
        for path, content in sorted(self.files.items()):
            digest.update(f"\0{path}\0{len(content)}\0".encode() + content)
        return digest.hexdigest()
