"""The modules that a Python command is sure to import, and that are not installed.

Nothing is run. The search ends, with no finding, at the first code that could supply a module.
"""

import ast
import os
import re
import warnings
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import resolve_name
from pathlib import Path

_SUPPLIES_MODULES = re.compile(
    rb"\bmodules\b\s*[\[.]|sys\.modules|__path__|meta_path|path_hooks|declare_namespace"
    rb"|sys\.path|addsitedir|pyximport|import_hook|\bexec\s*\(|lazy_?(import|load)|apipkg",
    re.IGNORECASE,
)
_MAX_MODULES = 200


class _UnknownError(Exception):
    """Only running the code would tell."""


@dataclass
class ImportSearch:
    """A search in one `site-packages`."""

    site: Path
    elsewhere: Container[str]
    """The top-level modules that Python finds in other folders."""
    _imports: dict[str, list[str] | None] = field(default_factory=dict)
    _listings: dict[Path, set[str]] = field(default_factory=dict)

    def missing(self, module: str) -> str:
        """The first module of its own package that `import module` fails on, if any."""
        top, pending, seen = module.partition(".")[0], [module], set[str]()
        may_be_elsewhere = top in self.elsewhere or self._has_hooks
        if may_be_elsewhere and not (self.site / top / "__init__.py").exists():
            return ""
        try:
            while pending and len(seen) < _MAX_MODULES:
                name = pending.pop()
                parent = name.rpartition(".")[0]
                if parent and parent not in seen:
                    pending += [name, parent]
                elif name not in seen:
                    seen.add(name)
                    if name not in self._imports:
                        self._imports[name] = self._read(name)
                    if (imports := self._imports[name]) is None:
                        return name
                    pending += [each for each in imports[::-1] if each.partition(".")[0] == top]
        except _UnknownError:
            pass
        return ""

    @cached_property
    def _has_hooks(self) -> bool:
        """A .pth file can supply any top-level module, or a part of a namespace package."""
        return any(self.site.glob("*.pth"))

    def _read(self, name: str) -> list[str] | None:
        """What a module imports whatever happens. Nothing if it is not there."""
        path = self.site.joinpath(*name.split("."))
        for file in (path / "__init__.py", path.with_suffix(".py")):
            if file.is_file():
                package = name if file.parent == path else name.rpartition(".")[0]
                return list(self._imported(file.read_bytes(), package))
        if path.is_dir() and not any(path.glob("__init__.*")):
            return []
        # It is compiled, or its parent is a plain module that makes it.
        if os.path.lexists(path) or not path.parent.is_dir() or self._has_file(path):
            raise _UnknownError
        return None

    def _has_file(self, path: Path) -> bool:
        """Whether there is a module's file of any kind for this path without a suffix."""
        if path.parent not in self._listings:
            names = os.listdir(path.parent) if path.parent.is_dir() else []
            modules = (each for each in names if each.endswith((".py", ".pyc", ".so")))
            self._listings[path.parent] = {each.partition(".")[0] for each in modules}
        return path.name in self._listings[path.parent]

    def _imported(self, source: bytes, package: str) -> Iterator[str]:
        if _SUPPLIES_MODULES.search(source):
            raise _UnknownError
        try:
            with warnings.catch_warnings(action="ignore"):
                statements = ast.parse(source).body
            for each in statements:
                yield from self._named(each, package)
        except (SyntaxError, ValueError, ImportError, RecursionError, MemoryError):
            raise _UnknownError from None

    def _named(self, statement: ast.stmt, package: str) -> Iterator[str]:
        if isinstance(statement, ast.Import):
            yield from (each.name for each in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            module = resolve_name("." * statement.level + (statement.module or ""), package)
            yield module
            # Each name is a submodule if there is one, and else an attribute.
            folder = self.site.joinpath(*module.split("."))
            for name in (each.name for each in statement.names if each.name != "*"):
                if (folder / name).is_dir() or self._has_file(folder / name):
                    yield f"{module}.{name}"
        elif isinstance(statement, ast.Try | ast.If | ast.With):
            # What it may import is not followed, and could be what supplies a module.
            inner = (each for each in ast.walk(statement) if isinstance(each, ast.stmt))
            imports = (each for each in inner if isinstance(each, ast.Import | ast.ImportFrom))
            names = (name for each in imports for name in self._named(each, package))
            if any(name.partition(".")[0] == package.partition(".")[0] for name in names):
                raise _UnknownError
