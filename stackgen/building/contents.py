"""What an installation offers to a compiler, and what two of them have in common."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from stackgen.errors import truncate_list
from stackgen.runtimes import Runtime
from stackgen.runtimes.command import RuntimeCommand
from stackgen.store import DevelopmentFiles, Store
from stackgen.store.inventory import list_files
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


def survey(prefix: Path, runtime: Runtime, store: Store) -> DevelopmentFiles:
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
        command = RuntimeCommand(
            ["sh", "-c", _SYMBOLS, "nm", *files], inside, mounts=[store.mount(prefix)]
        )
        current: set[str] = set()
        for line in runtime.capture(command)[1].splitlines():
            if line.startswith("= "):
                current = symbols[line[2:]]
            elif match := _STRONG.match(line):
                current.add(match[1])
    libraries = {re.sub("^lib64/", "lib/", name): tuple(sorted(symbols[name])) for name in symbols}
    return DevelopmentFiles(headers=headers, libraries=libraries)


def differences(easybuild: DevelopmentFiles, spack: DevelopmentFiles) -> list[str]:
    """How the two tools' installations of one build differ, a line for each kind of difference."""
    lines = []
    for tool, own, other in (("EasyBuild", easybuild, spack), ("Spack", spack, easybuild)):
        if extra := own.headers.keys() - other.headers.keys():
            lines.append(f"headers that only {tool} installed: {_listed(extra)}")
        if extra := own.libraries.keys() - other.libraries.keys():
            lines.append(f"libraries that only {tool} installed: {_listed(extra)}")
        for name in sorted(own.libraries.keys() & other.libraries.keys()):
            if extra := set(own.libraries[name]) - set(other.libraries[name]):
                lines.append(f"symbols that only {tool}'s {name} has: {_listed(extra)}")
    theirs = spack.headers
    if changed := [name for name, own in easybuild.headers.items() if theirs.get(name, own) != own]:
        lines.append(f"headers whose text differs: {_listed(changed)}")
    return lines


def _listed(names: Iterable[str]) -> str:
    return truncate_list(sorted(names), ", ")
