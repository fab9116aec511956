"""A user's shell with only one module loaded, on this machine or in a container."""

import os
import shlex
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from stackgen.building.diagnosis import BuildError, excerpt
from stackgen.runtimes import Runtime, shell
from stackgen.runtimes.command import RuntimeCommand
from stackgen.runtimes.environment import module_path_outside
from stackgen.store import Installation, Store
from stackgen.support.files import ensure_dir, remove_dir

_SECONDS = 600
_SECONDS_FOR_EACH = 1
_MAX_LINKS = 3
# Loading a module is the slow part, so it is done once and its variables are kept.
_SAVE = "export -p >variables; command -p env -0 >environment"
_RESTORE = ". ./variables 2>/dev/null"
_FOR_EACH = """
while IFS= read -r -d '' item; do
    {{ {command}
    }} </dev/null 2>&1; printf '\\0'
done <items >answers
"""


@dataclass
class InspectionSession:
    """Asks about the system as the installation's users see it. Paths are theirs too."""

    installation: Installation
    runtime: Runtime
    store: Store
    scratch: Path
    pass_env: Sequence[str]

    def ask(self, command: str, items: Iterable[str], setup: str = "") -> dict[str, str]:
        """What a shell command prints for each `$item`, with the module loaded."""
        if not (items := list(dict.fromkeys(items))):
            return {}
        is_loaded = (self.scratch / "environment").exists()
        load = [_RESTORE] if is_loaded else [shell.only_modules([self.installation.module]), _SAVE]
        return self._for_each(command, items, [*load, setup])

    def search_path(self, variable: str) -> list[str]:
        """The folders in a variable, with the module loaded."""
        return list(filter(None, self._environment.get(variable, "").split(":")))

    def has_value(self, text: str) -> bool:
        """Whether any variable has `text` in it, with the module loaded."""
        return any(text in value for value in self._environment.values())

    def absent(self, paths: Iterable[str]) -> set[str]:
        """Those of the absolute `paths` that lead to nothing."""
        if not self.runtime.isolated:
            return {path for path in paths if not os.path.exists(path)}
        asked = [path for path in set(paths) if not self._is_installed(path)]
        answers = self._for_each('[ -e "$item" ] || echo absent', asked) if asked else {}
        return {path for path, answer in answers.items() if answer}

    def _is_installed(self, path: str) -> bool:
        """Whether it is a file of the installation, which spares the start of a container."""
        prefix = self.installation.prefix
        if not path.startswith(f"{prefix}/"):
            return False
        here = os.path.realpath(self.store.outside(prefix)) + path.removeprefix(str(prefix))
        # Only a link within its own folder is sure to mean the same here and in the container.
        for _ in range(_MAX_LINKS):
            if os.path.islink(here) and "/" not in (target := os.readlink(here)):
                here = os.path.join(os.path.dirname(here), target)
        return os.path.realpath(here) == here and os.path.exists(here)

    @cached_property
    def _environment(self) -> dict[str, str]:
        file = self.scratch / "environment"
        if not file.exists():
            self.ask("true", [""])
        pairs = (each.partition("=") for each in os.fsdecode(file.read_bytes()).split("\0"))
        return {name: value for name, _, value in pairs}

    def _for_each(self, line: str, items: list[str], first: Sequence[str] = ()) -> dict[str, str]:
        (self.scratch / "items").write_bytes(b"".join(os.fsencode(f"{each}\0") for each in items))
        command = self._command([*first, _FOR_EACH.format(command=line)])
        code, output = self.runtime.capture(command, _SECONDS + _SECONDS_FOR_EACH * len(items))
        if code:
            module = shlex.quote(self.installation.module)
            raise BuildError(f"it cannot be inspected with {module} loaded", excerpt(output))
        answers = os.fsdecode((self.scratch / "answers").read_bytes()).split("\0")[:-1]
        if len(answers) != len(items):
            raise BuildError(f"the inspection cannot read the output of `{line}`", excerpt(output))
        return dict(zip(items, answers, strict=True))

    def _command(self, lines: Sequence[str]) -> RuntimeCommand:
        store, inside = self.store, self.store.inside(self.scratch)
        env = {"TMPDIR": str(inside), "PYTHONDONTWRITEBYTECODE": "1", "PYTHONNOUSERSITE": "1"}
        if not self.runtime.isolated:
            env["MODULEPATH"] = module_path_outside(store.root)
        return RuntimeCommand(
            shell.script(*lines, module_path=self.installation.module_path),
            cwd=inside,
            env=env,
            mounts=[store.mount(store.installations), store.mount(self.scratch, writable=True)],
            pass_env=self.pass_env,
            group=self.installation.group,
        )


@contextmanager
def emptied(work: Path) -> Iterator[Path]:
    """Move all that a build left in `work` out of its place, as if it were deleted already.

    Yields a scratch folder. Afterwards all is back, for whoever looks into a failure.
    """
    left = list(work.iterdir())
    with ExitStack() as undo:
        scratch = Path(tempfile.mkdtemp(prefix="inspection-", dir=work))
        aside = ensure_dir(scratch / "aside")

        def clear() -> None:
            aside.rmdir()  # This fails if anything could not be put back.
            remove_dir(scratch)

        undo.callback(clear)
        for entry in left:
            undo.callback(entry.rename(aside / entry.name).rename, entry)
        yield scratch
