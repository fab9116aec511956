"""What an installation offers to a compiler, and what two of them have in common."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from stackgen.install.inventory import list_files
from stackgen.install.store import Contents, Store
from stackgen.runtimes import Runtime
from stackgen.runtimes.command import Command
from stackgen.support.digests import digest

_HEADER = re.compile(r"(^|/)include/|\.(h|hh|hpp|hxx|cuh)$")
_LIBRARY = re.compile(r"^lib(64)?/.*\.(a|so(\.[\d.]+)?)$")
# Weak symbols are inline functions, which come and go with the optimiser's flags.
_SYMBOLS = """
for file; do
    echo "= $file"
    case $file in *.a) which=--extern-only ;; *) which=--dynamic ;; esac
    nm --portability --defined-only $which "$file" 2>/dev/null
done
"""
_STRONG = re.compile(r"(\S+) [BDRT] ")
_SHOWN = 5


def survey(prefix: Path, runtime: Runtime, store: Store) -> Contents:
    """The headers and libraries under `prefix`. The image's own `nm` reads the symbols."""
    inside = store.inside(prefix)
    names = list(list_files(prefix))
    headers = {
        name: digest((prefix / name).read_bytes().replace(os.fsencode(inside), b""))
        for name in names
        if _HEADER.search(name) and (prefix / name).is_file()
    }
    symbols: dict[str, set[str]] = {name: set() for name in names if _LIBRARY.match(name)}
    if files := [name for name in symbols if not (prefix / name).is_symlink()]:
        command = Command(
            ["sh", "-c", _SYMBOLS, "nm", *files], inside, mounts=[store.mount(prefix)]
        )
        current: set[str] = set()
        for line in runtime.capture(command)[1].splitlines():
            if line.startswith("= "):
                current = symbols[line[2:]]
            elif match := _STRONG.match(line):
                current.add(match[1])
    libraries = {re.sub("^lib64/", "lib/", name): tuple(sorted(symbols[name])) for name in symbols}
    return Contents(headers=headers, libraries=libraries)


def differences(easybuild: Contents, spack: Contents) -> list[str]:
    """How the two tools' installations of one build differ, a line for each kind of difference."""
    lines = []
    for tool, own, other in (("EasyBuild", easybuild, spack), ("Spack", spack, easybuild)):
        if extra := own.headers.keys() - other.headers.keys():
            lines.append(f"headers that only {tool} installed: {_some(sorted(extra))}")
        if extra := own.libraries.keys() - other.libraries.keys():
            lines.append(f"libraries that only {tool} installed: {_some(sorted(extra))}")
        for name in sorted(own.libraries.keys() & other.libraries.keys()):
            if extra := set(own.libraries[name]) - set(other.libraries[name]):
                lines.append(f"symbols that only {tool}'s {name} has: {_some(sorted(extra))}")
    theirs = spack.headers
    if changed := [name for name, own in easybuild.headers.items() if theirs.get(name, own) != own]:
        lines.append(f"headers whose text differs: {_some(sorted(changed))}")
    return lines


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more
