"""Files and folders that are written either whole or not at all."""

import errno
import os
import shutil
import stat
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


def file_type(path: Path | str) -> int:
    """Such as `stat.S_IFREG`, or 0 where there is nothing. It raises where it may not look.

    This and `read_file` take text, for loops in which making a `Path` costs more than the work.
    """
    try:
        return stat.S_IFMT(os.stat(path).st_mode)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            raise
        return 0


def read_file(path: Path | str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def list_folder(folder: Path) -> list[str]:
    """The names in a folder, sorted; none if it is not there. It raises where it may not look."""
    try:
        return sorted(os.listdir(folder))
    except FileNotFoundError:
        return []


def remove_dir(folder: Path) -> None:
    """Delete a folder if it exists, though a build may have left parts of it read-only."""
    if not folder.exists():
        return
    for parent, children, _ in os.walk(folder):
        for child in (Path(parent, name) for name in children):
            if not child.is_symlink() and not os.access(child, os.R_OK | os.W_OK | os.X_OK):
                child.chmod(stat.S_IRWXU)
    shutil.rmtree(folder)


def ensure_dir(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def reset_dir(folder: Path) -> Path:
    """Make `folder` exist and be empty."""
    try:
        remove_dir(folder)
    except PermissionError:
        # Another admin's killed build may have left folders that only they can empty.
        folder.rename(folder.with_name(f".{folder.name}.abandoned-{uuid.uuid4().hex[:8]}"))
    return ensure_dir(folder)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """An empty folder that becomes `folder` if the block succeeds. Hold the lock around it."""
    partial = reset_dir(folder.with_name(f".{folder.name}.partial"))
    try:
        yield partial
        partial.rename(folder)
    finally:
        remove_dir(partial)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """An unused name for a file or a link, which replaces `path` in one step after the block."""
    draft = ensure_dir(path.parent) / f".{uuid.uuid4().hex}"
    try:
        yield draft
        draft.replace(path)
    finally:
        # Also after success: a rename leaves both names if they are links to one file.
        with suppress(OSError):
            draft.unlink()


def replace_file(path: Path, content: bytes | str, *, durable: bool = False) -> None:
    """Write a file so that a reader finds the old one or the new one. It keeps its permissions."""
    with replacing(path) as draft:
        draft.touch()
        with suppress(FileNotFoundError):
            old = path.stat()
            if not old.st_mode & stat.S_IROTH and old.st_gid != draft.stat().st_gid:
                with suppress(PermissionError):
                    os.chown(draft, -1, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode) | stat.S_IWUSR)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if durable:
            flush(draft)


def replace_link(link: Path, target: str) -> None:
    """Make `link` lead to `target`, in one step even if a file or a link is there."""
    with replacing(link) as draft:
        draft.symlink_to(target)


def flush(path: Path) -> None:
    """Wait for the disk. Network file systems report a full disk only now."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write files, given by their paths within `folder`."""
    for name, content in files.items():
        ensure_dir((folder / name).parent)
        (folder / name).write_bytes(content)
