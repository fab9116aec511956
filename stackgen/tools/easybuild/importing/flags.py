"""An easyconfig's `toolchainopts` as a recipe's `build.flags`."""

import re
from typing import Any

from stackgen.tools.easybuild.importing.texts import TextConverter
from stackgen.tools.easybuild.render.toolchain_options import EXTRA, SWITCHES, TUNING
from stackgen.tools.importing.evaluator import UnknownError

_STANDARD = re.compile(r"(c|gnu)(\+\+)?[0-9][0-9a-z]")


def flags_of(options: Any, texts: TextConverter) -> dict[str, Any]:
    if not isinstance(options, dict):
        raise UnknownError("it is not a dict")
    flags: dict[str, Any] = {}

    def add(language: str, flag: str) -> None:
        if flag not in flags.setdefault(language, []):
            flags[language].append(flag)

    for name, value in options.items():
        if not value or TUNING.fullmatch(str(name)):
            continue
        if name in ("pic", "openmp"):
            flags[name] = True
        elif name == "usempi":
            # A toolchain without MPI has no wrappers to switch to.
            if texts.needs.brings("mpi"):
                flags[texts.needs.library("mpi")] = True
        elif name == "cstd" and (standard := _STANDARD.fullmatch(str(value))):
            flags["cxx_standard" if standard[2] else "c_standard"] = value
        elif name in EXTRA:
            add(EXTRA[name], str(texts.word(f'"{value}"')).strip())
        elif name in SWITCHES:
            flag, languages = SWITCHES[name]
            for language in languages:
                add(language, flag)
        else:
            raise UnknownError(f"only EasyBuild has {name}")
    return flags
