"""How `eb` is started, with its own Python whatever a build has on its PATH."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from stackgen.errors import UnavailableError
from stackgen.runtimes import Runtime, shell
from stackgen.runtimes.bootstrap import toolbox
from stackgen.runtimes.command import Mount, RuntimeCommand
from stackgen.runtimes.environment import host_environment, variables
from stackgen.runtimes.images import EASYBUILD
from stackgen.support.processes import ask

_CONFIGURATION = re.compile(r"EASYBUILD_\w+|XDG_CONFIG_(HOME|DIRS)")
_IMPORT = "import easybuild.framework, easybuild.easyblocks"
_DESCRIBE = (
    f"{_IMPORT}, json, sys, sysconfig; "
    "print(json.dumps([sys.executable, list(easybuild.__path__), sysconfig.get_path('stdlib')]))"
)
_IN_THE_IMAGE = """\
eb=$(command -v eb) || exit
for python in "$EB_PYTHON" "${eb%/*}/python3" python3 python; do
    "$python" -c "import easybuild.framework" && echo "found $eb $(command -v "$python")" && exit
done
exit 1"""


@dataclass(frozen=True)
class EbProgram:
    """The program, and what it needs in one runtime."""

    program: Path
    env: Mapping[str, str]
    mounts: Sequence[Mount] = field(default=())


def find_eb(runtime: Runtime) -> EbProgram:
    """The admin's `eb` or the image's; else the one beside stackgen, or one that pip installs."""
    lines = [f"{shell.HAS_MODULES} || exit 2", *([_IN_THE_IMAGE] if runtime.isolated else [])]
    code, output = runtime.capture(RuntimeCommand(shell.script(*lines)))
    if code == 2:
        where = "the image" if runtime.isolated else "this machine"
        raise UnavailableError(f"EasyBuild needs Lmod or Environment Modules; {where} has none")
    if not runtime.isolated:
        return _on_this_machine()
    if found := re.search(r"^found (\S+) (\S+)$", output, re.MULTILINE):
        return EbProgram(Path(found[1]), {"EB_PYTHON": found[2]})
    tools = toolbox(runtime, "easybuild.main", EASYBUILD)
    return EbProgram(tools.python.with_name("eb"), {"EB_PYTHON": str(tools.python)}, tools.mounts)


def eb_version(runtime: Runtime, eb: EbProgram) -> tuple[int, ...]:
    """Empty if it does not say."""
    env = {**eb.env, "EASYBUILD_ALLOW_USE_AS_ROOT_AND_ACCEPT_CONSEQUENCES": "1"}
    output = runtime.capture(
        RuntimeCommand([str(eb.program), "--version"], env=env, mounts=eb.mounts)
    )[1]
    found = re.search(r"EasyBuild (\d+)\.(\d+)\.(\d+)", output)
    return tuple(map(int, found.groups())) if found else ()


def configuration() -> dict[str, str]:
    """The admin's variables that configure EasyBuild."""
    return variables(_CONFIGURATION)


def _on_this_machine() -> EbProgram:
    program = Path(shutil.which("eb") or Path(sys.executable).with_name("eb")).absolute()
    if not program.exists():
        raise UnavailableError("eb is not on PATH; load its module, or `pip install easybuild`")
    for candidate in _pythons(program):
        works, output = ask(candidate, "-c", _DESCRIBE)
        if not works:
            continue
        python, packages, standard_library = json.loads(output.rpartition("\n")[2])
        # An EasyBuild that comes as a module needs these two paths, and gets nothing more of them.
        more = {
            "PYTHONPATH": ":".join(dict.fromkeys(map(os.path.dirname, packages))),
            "LD_LIBRARY_PATH": os.path.dirname(standard_library),
        }
        env = {"EB_PYTHON": python}
        for name, value in more.items():
            if not ask(python, "-c", _IMPORT, env=host_environment() | env)[0]:
                env[name] = value
            else:
                break
        return EbProgram(program, env)
    # A site's wrapper, which sets up the real `eb` by itself.
    return EbProgram(program, {})


def _pythons(program: Path) -> Iterator[str]:
    yield from filter(None, map(os.environ.get, ("EB_PYTHON", "EB_INSTALLPYTHON")))
    yield from (str(program.resolve().with_name("python3")), "python3", "python")
