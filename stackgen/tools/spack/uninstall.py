"""Deletes installations from the Spack tree of a store."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import yaml

from stackgen.errors import UnavailableError
from stackgen.support.files import write_tree
from stackgen.support.processes import ask
from stackgen.tools.spack.collection.nodes import dependencies_of
from stackgen.tools.spack.collection.trees import records_in
from stackgen.tools.spack.config import PROJECTION
from stackgen.tools.spack.host import find_spack


def uninstall(prefixes: Sequence[Path]) -> None:
    """Spack has to do this itself, or its database would go on listing them."""
    for root in {prefix.parent for prefix in prefixes}:
        hashes = [f"/{each.name.rpartition('-')[2]}" for each in prefixes if each.parent == root]
        with tempfile.TemporaryDirectory() as name:
            scope = Path(name)
            write_tree(scope, _scope(root))
            spack = [str(find_spack().program), "--no-env", f"--config-scope={scope}"]
            argv = [*spack, "uninstall", "--yes-to-all", "--force", *hashes]
            done, output = ask(*argv, timeout=None)
        if not done:
            raise UnavailableError(f"spack uninstall failed:\n{output.strip()}")


def still_needed(unused: set[Path], kept: set[Path]) -> set[Path]:
    """Spack may give a recipe's build the very installation that a collection entry had."""
    found = set()
    for tree in {prefix.parent for prefix in unused}:
        records = records_in(tree)
        pending = [each for each, own in records.items() if Path(own["path"] or "") in kept]
        seen = set(pending)
        while pending:
            for address, types in dependencies_of(records[pending.pop()]["spec"]):
                if address in records and address not in seen and set(types) != {"build"}:
                    seen.add(address)
                    pending.append(address)
                    found.add(Path(records[address]["path"] or ""))
    return found & unused


def _scope(root: Path) -> dict[str, bytes]:
    # Every spec matches `@:`. To compare one with `all`, Spack 1.2 would need its repository.
    tree = {"root": str(root), "projections": {"@:": PROJECTION}}
    files = {
        "config.yaml": {"config": {"install_tree:": tree}},
        # With a module set enabled, Spack would delete the site's module of the same name.
        "modules.yaml": {"modules:": {"default": {"enable": []}}},
    }
    return {name: yaml.safe_dump(content).encode() for name, content in files.items()}
