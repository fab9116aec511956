"""Finds the build tools and libraries of `software.yaml` in the operating system."""

import json
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from stackgen.loading.document import parse_document
from stackgen.model import Version, package_key
from stackgen.support.processes import ask, run

Entry = dict[str, Any]
"""As under a site's `provided`."""

PATIENCE_SECONDS = 20
NUMBER = r"(\d+(?:\.\d+)+)"
_PREFIXES = (Path("/usr"), Path("/usr/local"))
_LIST_DISTRIBUTIONS = """
import importlib.metadata as m, json
print(json.dumps([(d.metadata["Name"] or "", d.version) for d in m.distributions()]))
"""


def find_software(prefixes: tuple[Path, ...] = _PREFIXES) -> dict[str, Entry]:
    """What is installed with its headers, by name."""
    finder = _SoftwareFinder(prefixes)
    found: dict[str, Entry] = {}
    taken: set[str] = set()
    for name, row in finder.table.items():
        if not (place := finder.find(row)):
            continue
        entry = found[name] = {"version": place[0], "prefix": str(place[1])}
        if "spack" in row:
            entry["spack"] = row["spack"]
        if virtuals := [each for each in row.get("provides", ()) if each not in taken]:
            entry["provides"] = virtuals
            taken.update(virtuals)
    return found


def answer(*argv: str, env: Mapping[str, str] | None = None) -> str:
    """What a command prints; nothing if it fails."""
    works, output = ask(*argv, timeout=PATIENCE_SECONDS, env=env)
    return output if works else ""


class _SoftwareFinder:
    def __init__(self, prefixes: tuple[Path, ...]) -> None:
        self.prefixes = prefixes
        self.table = parse_document(Path(__file__).with_suffix(".yaml").read_bytes())

    def find(self, row: dict[str, Any]) -> tuple[str, Path] | None:
        """The version and the prefix of the first installation that is whole."""
        for version, prefix in self._installations(row):
            with suppress(ValueError):
                if (prefix / row.get("file", "")).exists():
                    return str(Version.parse(version)), prefix
        return None

    def _installations(self, row: dict[str, Any]) -> Iterator[tuple[str, Path]]:
        if "program" in row:
            name, *arguments = row["program"].split()
            for prefix in self._prefixes_with(name, on_path_first="mpi" in row.get("provides", ())):
                output = _both_streams(str(prefix / "bin" / name), *arguments)
                if version := re.search(row.get("pattern", NUMBER), output):
                    yield version[1], prefix
        if "pkgconfig" in row:
            for prefix, files in self._pkgconfig_files.items():
                stated = _pkgconfig_version(f) if (f := files.get(row["pkgconfig"])) else ""
                if version := re.search(row.get("pattern", "(.+)"), stated):
                    yield version[1], prefix
        if "define" in row:
            header, pattern = row["define"]
            for prefix in self.prefixes:
                if parts := re.search(pattern, _text(prefix / header)):
                    yield ".".join(str(int(part)) for part in parts.groups()), prefix
        if "python" in row and row["python"] in self._distributions:
            yield self._distributions[row["python"]]

    def _prefixes_with(self, program: str, on_path_first: bool) -> list[Path]:
        """The system's own copy lasts; one on PATH may be a user's. An MPI on PATH was chosen."""
        found = shutil.which(program)
        folder = Path(found).parent.resolve() if found else Path()
        is_installed = folder.name == "bin" and not (folder.parent / "pyvenv.cfg").exists()
        on_path = [folder.parent] if is_installed else []
        order = [*on_path, *self.prefixes] if on_path_first else [*self.prefixes, *on_path]
        return [prefix for prefix in dict.fromkeys(order) if (prefix / "bin" / program).exists()]

    @cached_property
    def _pkgconfig_files(self) -> dict[Path, dict[str, Path]]:
        # On a system with 32-bit libraries too, lib64 comes later and wins.
        folders = ("share", "lib", "lib/*-linux-gnu", "lib64")
        return {
            prefix: {
                f.stem: f for each in folders for f in sorted(prefix.glob(f"{each}/pkgconfig/*.pc"))
            }
            for prefix in self.prefixes
        }

    @cached_property
    def _distributions(self) -> dict[str, tuple[str, Path]]:
        if not (python := self.find(self.table["python"])):
            return {}
        output = answer(str(python[1] / "bin" / "python3"), "-I", "-c", _LIST_DISTRIBUTIONS)
        listed = json.loads(output.splitlines()[-1]) if output.endswith("]") else []
        # Of two copies, Python imports the first.
        return {package_key(name): (str(version), python[1]) for name, version in reversed(listed)}


def _both_streams(*argv: str) -> str:
    try:
        done = run(argv, timeout=PATIENCE_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else (done.stdout + done.stderr).decode(errors="replace")


def _pkgconfig_version(file: Path) -> str:
    """The file is read here, since a machine may have libraries and no pkg-config."""
    text = _text(file)
    variables = dict(re.findall(r"^(\w+) *= *(.*)", text, re.MULTILINE))
    stated = re.search(r"^Version: *(\S+)", text, re.MULTILINE)
    filled = re.sub(r"\$\{(\w+)\}", lambda n: variables.get(n[1], ""), stated[1] if stated else "")
    # OpenSSL 1.1.1k has a letter, but libevent's 2.1.12-stable is 2.1.12 to both tools.
    number = re.match(r"\d+(\.\d+)*([a-z]\b)?", filled)
    return number[0] if number else ""


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""
