"""The Spack repository that a package belongs to, as its `repo.yaml` describes it."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from stackgen.errors import InputError, UnavailableError
from stackgen.loading.document import parse_document
from stackgen.model.site import SpackSite
from stackgen.model.spec import package_key
from stackgen.tools.importing.drafts import read_if_fits, validated
from stackgen.tools.importing.names import collections
from stackgen.tools.importing.report import ImportNote
from stackgen.tools.spack.host import find_spack
from stackgen.tools.spack.importing.reading import PackageFile

_IMPORT = re.compile(rb"(?:from|import) +(?:[\w.]+\.packages\.|spack\.pkg\.[\w.]+\.|\.\.)(\w+)")


def imported_packages(files: Iterable[Path]) -> set[str]:
    """The names of the packages whose modules any of `files` imports."""
    contents = (read_if_fits(file) or b"" for file in files)
    return {package_key(name.decode()) for each in contents for name in _IMPORT.findall(each)}


class PackageFileFinder:
    """Finds a package's file by its name: in the repository of another file, then in Spack's."""

    @cached_property
    def _builtin(self) -> list[Path]:
        try:
            return [find_spack().describe().repos["builtin"] / "packages"]
        except UnavailableError:
            return []

    def find(self, name: str, near: Path) -> Path | None:
        module = name.replace("-", "_")

        def inside(packages: Path) -> Path | None:
            files = (packages / each / "package.py" for each in (name, module, f"_{module}"))
            return next(filter(Path.is_file, files), None)

        # Asking Spack takes seconds, and a virtual package has no file.
        if (found := inside(near.absolute().parent.parent)) or name in collections().virtuals:
            return found
        return next(filter(None, map(inside, self._builtin)), None)


class SourceRepository:
    """`settings` has its layout and, if a site can take it over, its namespace."""

    def __init__(self, file: PackageFile) -> None:
        self._file, self._namespace = file, ""
        path = file.path.absolute()
        modern = "spack_repo" in path.parts or any("spack_repo." in s for s in file.script.lines)
        with suppress(InputError):
            match parse_document(read_if_fits(path.parent.parent.parent / "repo.yaml") or b""):
                case {"repo": {"namespace": str(namespace), **rest}}:
                    self._namespace, modern = namespace, str(rest.get("api")).startswith("v2")
        self.settings = SpackSite(version="1" if modern else "0.23")
        with suppress(InputError):
            wanted = {"version": self.settings.version, "namespace": self._flat}
            self.settings = validated(SpackSite, wanted)

    @property
    def _flat(self) -> str:
        """A site's namespace has no dots."""
        return self._namespace.replace(".", "_")

    def anchor_imports(self) -> None:
        """Make the imports from this repository right for the one that the package moves to."""
        own = re.compile(rf"^(spack_repo\.|spack\.pkg\.){re.escape(self._namespace)}(?=\.|$)")
        for node in self._file.script.tree.body if "." in self._namespace else ():
            if isinstance(node, ast.ImportFrom) and node.module:
                node.module = own.sub(rf"\g<1>{self._flat}", node.module)
            for alias in node.names if isinstance(node, ast.Import) else ():
                if alias.asname:
                    alias.name = own.sub(rf"\g<1>{self._flat}", alias.name)
        for node in self._file.script.tree.body if self._namespace == "builtin" else ():
            if isinstance(node, ast.ImportFrom) and node.level in (2, 3):
                parts = ("spack_repo.builtin", "packages" * (node.level == 2), node.module)
                node.module, node.level = ".".join(filter(None, parts)), 0

    def missing_modules(self) -> Iterator[ImportNote]:
        """The imports from this repository that the rendered one cannot meet."""
        if self._namespace in ("", "builtin"):
            return
        own = (f"spack_repo.{self._flat}.", f"spack.pkg.{self._flat}.")
        for node in self._file.script.tree.body:
            if not isinstance(node, ast.ImportFrom):
                continue
            module = "." * node.level + f"{node.module or ''}."
            if module.startswith(own) and self.settings.namespace != self._flat:
                reason = f"a site cannot have the namespace {self._namespace}; change this import"
                yield self._file.note(node.lineno, reason)
            elif module.startswith((own[0], "...")) and ".packages." not in module:
                reason = "this module is outside the packages; copy it to the rendered repository"
                yield self._file.note(node.lineno, reason)
