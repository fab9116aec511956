"""A folder that is a tree of its own, once it stands at the path of the one that it came from."""

import json
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from stackgen.deploy.export.contents import Export
from stackgen.deploy.generations import fill
from stackgen.deploy.tree import Tree
from stackgen.support.files import ensure_dir

_MARKER = "stackgen-tree.json"


def stage(export: Export, folder: Path) -> None:
    """The same tree always gives the same files, with the same modes and times."""
    root = export.tree.root
    ensure_dir(folder)
    for file in root.iterdir():
        if file.name.endswith((".sh", ".csh")) and file.is_file():
            shutil.copyfile(file, folder / file.name)
    # The admins' group may not exist where this is unpacked.
    marker = json.loads((root / _MARKER).read_bytes()) | {"group": None, "umask": None}
    (folder / _MARKER).write_text(json.dumps(marker, indent=2) + "\n", encoding="utf-8")
    for (partition, tool), old in export.generations.items():
        own = {e.module: e for e in export.entries if (e.partition, e.tool) == (partition, tool)}
        series = Tree(folder, partition).series(tool)
        with series.draft(old.change or old.guess_change()) as draft:
            fill(draft, old, old.manifest.with_entries(own, old.manifest.defaults), {})
            series.switch(draft)
    for path in export.paths:
        ensure_dir((folder / path.relative_to(root)).parent)
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() else 0o644)
        os.utime(path, (0, 0), follow_symlinks=False)
    for path in export.paths:
        _link(path, folder / path.relative_to(root))
    for parent, _, _ in os.walk(folder):
        os.utime(parent, (0, 0))


def _link(source: Path, target: Path) -> None:
    """Installed files keep their times, by which Python knows that its caches are good."""
    status = source.lstat()
    if stat.S_ISDIR(status.st_mode):
        target.mkdir(exist_ok=True)
        for child in source.iterdir():
            _link(child, target / child.name)
        mode = stat.S_IMODE(status.st_mode) & 0o755 | 0o700
    else:
        with suppress(OSError):
            os.link(source, target, follow_symlinks=False)
            return
        shutil.copy2(source, target, follow_symlinks=False)
        mode = stat.S_IMODE(status.st_mode)
    if not stat.S_ISLNK(status.st_mode):
        if not mode & stat.S_IROTH:
            os.chown(target, -1, status.st_gid)
        target.chmod(mode)
