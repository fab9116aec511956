"""Published modules and all that they need, as one file that works at the tree's own path."""

import os
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

from stackgen.deploy.export.contents import Export, choose
from stackgen.deploy.export.formats import Format, check_program, write_as
from stackgen.deploy.export.staging import stage
from stackgen.deploy.tree import Tree
from stackgen.errors import InputError
from stackgen.model.container import Container
from stackgen.model.fields import Tool
from stackgen.support.locks import scratch_folder

__all__ = ["Export", "export_tree"]

_SCRATCH = ".export-"


def export_tree(
    tree: Tree,
    kind: Format,
    out: Path,
    names: Iterable[str] = (),
    tool: Tool | None = None,
    *,
    partitions: Iterable[str] = (),
    base: Container | None = None,
    dry_run: bool = False,
) -> Export:
    """Write `out`, whole or not at all. `base` is the system under a `sif` or an `oci` image."""
    if base and kind not in ("sif", "oci"):
        raise InputError(f"a {kind} file holds no system, so it takes no --base")
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is there already, and is no plain file")
    is_admin = os.access(tree.root, os.W_OK)
    with tree.in_use() if is_admin else nullcontext():
        export = choose(tree, list(names), tool, partitions)
        if dry_run:
            return export
        check_program(kind)
        # In the tree, files can be linked and need no copy. Only this user can enter either folder.
        with (
            scratch_folder(out.absolute().parent, _SCRATCH) as draft,
            scratch_folder(tree.store.work, _SCRATCH) if is_admin else nullcontext(draft) as work,
        ):
            stage(export, work / "tree")
            write_as(kind, export, work, draft / "file", base)
            (draft / "file").chmod(0o600 if export.is_restricted else 0o644)
            (draft / "file").replace(out)
    return export
