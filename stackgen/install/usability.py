"""Installations that the tool accepts, and that users could not use."""

import re
import sys
from pathlib import Path

from stackgen.install.diagnosis import BuildError
from stackgen.install.inventory import has_files, list_files
from stackgen.install.scripts import script_faults
from stackgen.install.store import Installation, Store
from stackgen.model.build import Build
from stackgen.model.site import Site
from stackgen.runtimes import Runtime

_FAULTS_SHOWN = 8
_TEMPORARY = re.compile(r"(?<![\w./}-])(-[IL])?((/var)?/tmp/[^\s\"';:)>]+)")


def check_installed(
    build: Build,
    installation: Installation,
    site: Site,
    runtime: Runtime,
    store: Store,
    work: Path,
    log: Path,
    needs_files: bool,
) -> None:
    """Raise `BuildError` for what is wrong in an installation that was built in `work`."""
    prefix, work = store.outside(installation.prefix), store.inside(work)
    if needs_files and not has_files(prefix):
        hint = "check that its install step honours the prefix"
        raise BuildError("the installation has no files", hint=hint, log=log)
    if leaks := leaked_paths(prefix, work, store.inside(store.installations)):
        raise BuildError(
            "installed CMake or pkg-config files name a build or temporary path",
            "\n".join(leaks[:_FAULTS_SHOWN]),
            "for EasyBuild's RPATH wrappers, set `toolchainopts: {rpath: false}` under the "
            "recipe's easybuild.parameters; otherwise patch the file's template",
            log,
        )
    provided = {link.provided.prefix for link in build.links if link.provided}
    is_private = sys.prefix != sys.base_prefix and sys.prefix not in provided
    if faults := list(script_faults(prefix, [work, Path(sys.prefix)] if is_private else [work])):
        raise BuildError(
            "installed scripts could not start",
            "\n".join(faults[:_FAULTS_SHOWN]),
            "deploy under a shorter prefix, or make the line `#!/usr/bin/env NAME` in a step "
            "after the install; a Python package needs `python` among its dependencies",
            log,
        )


def leaked_paths(prefix: Path, work: Path, store: Path) -> list[str]:
    """The lines of CMake and pkg-config files that name the build's folder or a temporary one."""
    found = []
    for name in list_files(prefix):
        if not name.endswith((".cmake", ".pc")) or (prefix / name).is_symlink():
            continue
        text = (prefix / name).read_text(encoding="utf-8", errors="replace")
        if str(work) not in text and "/tmp/" not in text:
            continue
        for number, line in enumerate(text.splitlines(), 1):
            if line.lstrip().startswith("#"):
                continue
            temporary = (Path(match[2]) for match in _TEMPORARY.finditer(line))
            gone = any(not path.is_relative_to(store) and not path.exists() for path in temporary)
            if gone or str(work) in line:
                found.append(f"{name}:{number}: {line.strip()}")
    return found
