"""A deployed tree, and the one step in which its published modules change.

`modules/TOOL` is a symbolic link to a generation, which is complete before the link points at it.
Replacing a link is atomic on local and on network file systems alike, so a user finds all of the
old modules or all of the new ones, wherever a deploy is stopped.
"""

import errno
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from stackgen.deploy.access import Access
from stackgen.deploy.manifest import Entry, Manifest, read, write
from stackgen.deploy.modulefiles import default_files
from stackgen.errors import InputError, UnavailableError
from stackgen.install.store import Store
from stackgen.model.fields import TOOLS, Tool
from stackgen.support.digests import digest
from stackgen.support.files import flush, remove_dir, replacing, write_tree
from stackgen.support.locks import acquire, locked

_MARKER = "stackgen-tree.json"
_MANIFEST = "manifest.json"
_FOLDERS = (
    *("store", "generations", "logs", "work", "sources", "downloads", "plans", "verdicts"),
    *("runs", "tests"),
)
# The tools write the path unquoted into Tcl, Makefiles and lists of paths.
_UNSAFE = re.compile(r"[^\w/.+@=~-]")


class _Marker(Access):
    root: Path


@dataclass(frozen=True)
class Tree:
    """The folder given as `--prefix`, which need not exist yet."""

    root: Path

    @classmethod
    def at(cls, prefix: str | Path) -> "Tree":
        """The tree in `prefix`, under the path by which its modules know it."""
        root = Path(os.path.abspath(os.path.expanduser(prefix)))
        if marker := read(root / _MARKER, _Marker):
            if not (marker.root.exists() and marker.root.samefile(root)):
                raise InputError(
                    f"{root} was deployed as {marker.root}, and its modules and libraries name "
                    "that path; move it back, link it from there, or deploy into a new folder"
                )
            return cls(marker.root)
        if unsafe := _UNSAFE.search(str(root)):
            raise InputError(
                f"{root}: the tools cannot install under a path with {unsafe[0]!r} in it; "
                "choose another prefix, or name a symbolic link to this one"
            )
        return cls(root)

    @classmethod
    def existing(cls, prefix: str | Path) -> "Tree":
        tree = cls.at(prefix)
        if not tree.exists:
            raise InputError(
                f"nothing was deployed in {tree.root}; `stackgen deploy` starts a tree"
            )
        return tree

    @property
    def exists(self) -> bool:
        return (self.root / _MARKER).exists()

    @property
    def store(self) -> Store:
        return Store(self.root)

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def access(self) -> Access:
        return read(self.root / _MARKER, _Marker) or Access()

    def modules(self, tool: Tool) -> Path:
        """The folder to `module use`."""
        return self.root / "modules" / tool

    def tests_file(self, entry: Entry) -> Path:
        return self.store.folder(entry.key) / f"smoke-{entry.tests}.json"

    def retest_file(self, entry: Entry) -> Path:
        return self.root / "tests" / f"{entry.key}.{entry.tests}.json"

    def manifest(self, tool: Tool) -> Manifest:
        """What is published now."""
        if not (generation := self._generation(tool)):
            return Manifest()
        if manifest := read(generation / _MANIFEST, Manifest):
            return manifest
        raise InputError(
            f"{self.modules(tool)} leads to {generation}, which has no {_MANIFEST}; "
            "delete the link, and deploy again to publish what is in the store"
        )

    def entries(self, tool: Tool | None = None) -> list[Entry]:
        tools = [tool] if tool else TOOLS
        return [entry for each in tools for _, entry in sorted(self.manifest(each).entries.items())]

    def damage(self, entry: Entry) -> str:
        """What has happened to a module since it was published, if anything has."""
        modules = self.modules(entry.tool)
        if not self.store.read(entry.key):
            return "its installation is gone"
        if lost := [name for name in entry.files if not (modules / name).is_file()]:
            return f"the module file {lost[0]} is gone"
        if digest((modules / entry.module).read_bytes()) != entry.checksum:
            return "its module file was edited"
        return "" if self.tests_file(entry).exists() else "its smoke tests are gone"

    def create(self, group: str | None = None, umask: str | None = None) -> None:
        """Start the tree, or give it another group or umask. What is not given stays as it is."""
        old, is_new = self.access, not self.root.exists()
        marker = _Marker(root=self.root, **dict(old.updated(group, umask)))
        if marker == old:
            return
        marker.group_id()
        # Looked for in this order, since another admin may be starting the tree now.
        taken = [name for name in _FOLDERS if (self.root / name).exists()]
        if taken and not self.exists:
            raise InputError(
                f"{self.root} has a folder {taken[0]}/ that stackgen did not make; "
                "choose a new or empty folder as the prefix"
            )
        with _umask(0o022):
            self.root.mkdir(parents=True, exist_ok=True)
        if is_new or group or umask:
            marker.apply(self.root.resolve(), below=False)
        with self._writing(marker), self.locked():
            for name in (*_FOLDERS, ".publish.lock", ".use.lock") if self.exists else ():
                if (self.root / name).exists():
                    marker.apply(self.root / name)
            (self.root / "modules").mkdir(exist_ok=True)
            marker.apply(self.root / "modules", below=False)
            write(self.root / _MARKER, marker)

    @contextmanager
    def in_use(self, *, alone: bool = False) -> Iterator[None]:
        """Work in the tree, with its umask. Only a command that deletes needs to be `alone`."""
        with self._writing(self.access), (self.root / ".use.lock").open("a+") as lock:
            if not acquire(lock, shared=not alone, wait=not alone):
                raise UnavailableError(
                    f"a deploy or a test is running in {self.root}; try again when it has ended"
                )
            yield

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this from reading a manifest until its successor is published."""
        with locked(self.root / "publish"):
            yield

    @contextmanager
    def draft(self, tool: Tool, manifest: Manifest, files: Mapping[str, bytes]) -> Iterator[Path]:
        """The modules of a new generation, which is discarded unless `switch` takes it.

        It has `files`, and whatever else is published now, by stackgen or by hand, except for
        what `manifest` has dropped.
        """
        numbers = [int(each.name) for each in self._generations(tool)]
        generation = self.root / "generations" / tool / str(max(numbers, default=0) + 1)
        modules = generation / "modules"
        old, defaults = self.manifest(tool), default_files(manifest.defaults.values())
        try:
            modules.mkdir(parents=True)
            if self._generation(tool):
                _copy(self.modules(tool), modules)
            for name in _files(old) - _files(manifest) | {*files, *defaults}:
                (modules / name).unlink(missing_ok=True)
            write_tree(modules, {**files, **defaults})
            for path in sorted(modules.rglob("*"), reverse=True):
                if path.is_dir() and not path.is_symlink() and not any(path.iterdir()):
                    path.rmdir()
                elif not path.is_symlink():
                    flush(path)
            write(generation / _MANIFEST, manifest)
            for folder in (modules, generation, generation.parent):
                flush(folder)
            yield modules
        finally:
            if self._generation(tool) != generation:
                remove_dir(generation)

    def switch(self, tool: Tool, draft: Path) -> None:
        """Publish a draft."""
        link = self.modules(tool)
        with replacing(link) as next_link:
            next_link.symlink_to(".." / draft.relative_to(self.root))
        flush(link.parent)

    def old_generations(self, tool: Tool) -> list[Path]:
        current = self._generation(tool)
        return [each for each in self._generations(tool) if each != current]

    def _generations(self, tool: Tool) -> list[Path]:
        found = (self.root / "generations" / tool).glob("*")
        return [each for each in found if each.name.isdecimal()]

    def _generation(self, tool: Tool) -> Path | None:
        link = self.modules(tool)
        if link.is_symlink():
            return Path(os.path.normpath(link.parent / link.readlink())).parent
        if link.exists():
            raise InputError(f"{link} is not stackgen's; move it away, or choose another prefix")
        return None

    @contextmanager
    def _writing(self, access: Access) -> Iterator[None]:
        if not os.access(self.root, os.W_OK):
            raise InputError(
                f"you cannot write to {self.root}; admins who share a tree need `deploy.group`"
            )
        try:
            with _umask(access.mask):
                yield
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise UnavailableError(
                f"{error.filename or self.root}: {error.strerror}\n"
                "the published modules still work; `stackgen remove --unused` frees space"
            ) from None


@contextmanager
def _umask(mask: int) -> Iterator[None]:
    before = os.umask(mask)
    try:
        yield
    finally:
        os.umask(before)


def _copy(source: Path, target: Path) -> None:
    # Not `copytree`, which keeps the old modes and hides the cause of a failure.
    for path in sorted(source.rglob("*")):
        copy = target / path.relative_to(source)
        if path.is_dir() and not path.is_symlink():
            copy.mkdir()
        else:
            shutil.copyfile(path, copy, follow_symlinks=False)


def _files(manifest: Manifest) -> set[str]:
    own = {name for entry in manifest.entries.values() for name in entry.files}
    return own | set(default_files(manifest.defaults.values()))
