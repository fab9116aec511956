"""Compiler wrappers that turn optimisation off, for a machine with few cores."""

import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from stackgen.support.files import ensure_dir, replace_file

# A build's TMPDIR lies in TREE/work/NAME-VERSION-HASH. ccache is spared what it could not reuse:
# Fortran, the probes of configure and CMake, and commands that see its folder read-only.
_WRAPPER = """\
#!/bin/sh
flags="-O0 -g0"
case $TMPDIR in {optimised}) flags= ;; esac
case "$*" in *conftest* | *cmTC_*) exec {program} "$@" $flags ;; esac
[ -n {ccache} ] && [ -w {cache} ] || exec {program} "$@" $flags
export CCACHE_DIR={cache} CCACHE_TEMPDIR="${{TMPDIR:-/tmp}}" CCACHE_BASEDIR="${{TMPDIR%/*}}"
export CCACHE_DEPEND=1 CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
exec {ccache} {program} "$@" $flags
"""


def write_wrappers(
    programs: Mapping[str, str], folder: Path, optimised: Iterable[str], ccache: str, cache: Path
) -> dict[str, str]:
    """Wrap each language's compiler under its own name. `optimised` packages keep their flags."""
    wrappers = {}
    for language, program in programs.items():
        text = _WRAPPER.format(
            program=shlex.quote(program),
            ccache=shlex.quote("" if language == "fortran" else ccache),
            cache=shlex.quote(str(ensure_dir(cache))),
            optimised=" | ".join(f"*/work/{name}-[0-9]*" for name in optimised) or "/nowhere",
        )
        wrapper = ensure_dir(folder) / Path(program).name
        if not wrapper.exists() or wrapper.read_text(encoding="utf-8") != text:
            replace_file(wrapper, text)
            wrapper.chmod(0o755)
        wrappers[language] = str(wrapper)
    return wrappers
