"""Deletes installations from the Spack tree of a store."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import yaml

from stackgen.errors import UnavailableError
from stackgen.support.files import write_tree
from stackgen.support.processes import ask
from stackgen.tools.spack.config import store_settings
from stackgen.tools.spack.host import find_spack


def uninstall(prefixes: Sequence[Path]) -> None:
    """Spack has to do this itself, or its database would go on listing them."""
    for root in {prefix.parent for prefix in prefixes}:
        hashes = [f"/{each.name.rpartition('-')[2]}" for each in prefixes if each.parent == root]
        with tempfile.TemporaryDirectory() as name:
            scope = Path(name)
            config = store_settings(root, scope / "indexes")
            del config["misc_cache"]
            # With a module set enabled, Spack would delete the site's module of the same name.
            sections = {"config": config, "modules": {"default": {"enable:": []}}}
            texts = {f"{key}.yaml": yaml.safe_dump({key: sections[key]}) for key in sections}
            write_tree(scope, {file: text.encode() for file, text in texts.items()})
            spack = [str(find_spack().program), "--no-env", f"--config-scope={scope}"]
            argv = [*spack, "uninstall", "--yes-to-all", "--force", *hashes]
            done, output = ask(*argv, timeout=None)
        if not done:
            raise UnavailableError(f"spack uninstall failed:\n{output.strip()}")
