"""An easyconfig's `toolchainopts` as a recipe's `build.flags`."""

import re
from typing import Any

from stackgen.tools.easybuild.importing.texts import Texts
from stackgen.tools.importing.evaluator import UnknownError

_TUNING = re.compile(
    r"(default)?opt|optarch|unroll|vectorize|debug|verbose|rpath|oneapi\w*|strict|precise|defaultprec"
)
"""Options that change the speed of the code, and not what it does."""
_STANDARD = re.compile(r"(c|gnu)(\+\+)?[0-9][0-9a-z]")
_LANGUAGES = ("c", "cxx", "fortran")
_EXTRA = {
    "extra_cflags": "c",
    "extra_cxxflags": "cxx",
    **dict.fromkeys(("extra_fflags", "extra_fcflags", "extra_f90flags"), "fortran"),
}
_SWITCHES = {
    "lowopt": ("-O1", _LANGUAGES),
    "noopt": ("-O0", _LANGUAGES),
    "i8": ("-fdefault-integer-8", ("fortran",)),
    "r8": ("-fdefault-real-8", ("fortran",)),
}


def flags_of(options: Any, texts: Texts) -> dict[str, Any]:
    if not isinstance(options, dict):
        raise UnknownError("it is not a dict")
    flags: dict[str, Any] = {}

    def add(language: str, flag: str) -> None:
        if flag not in flags.setdefault(language, []):
            flags[language].append(flag)

    for name, value in options.items():
        if not value or _TUNING.fullmatch(str(name)):
            continue
        if name in ("pic", "openmp"):
            flags[name] = True
        elif name == "usempi":
            # A toolchain without MPI has no wrappers to switch to.
            if texts.needs.brings("mpi"):
                flags[texts.needs.library("mpi")] = True
        elif name == "cstd" and (standard := _STANDARD.fullmatch(str(value))):
            flags["cxx_standard" if standard[2] else "c_standard"] = value
        elif name in _EXTRA:
            add(_EXTRA[name], str(texts.word(f'"{value}"')).strip())
        elif name in _SWITCHES:
            flag, languages = _SWITCHES[name]
            for language in languages:
                add(language, flag)
        else:
            raise UnknownError(f"only EasyBuild has {name}")
    return flags
