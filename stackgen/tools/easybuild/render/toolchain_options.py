"""`toolchainopts` on EasyBuild's system toolchain, which takes none of a compiler's."""

import re
from collections.abc import Mapping
from typing import Any

from stackgen.systems.variables import FLAG_VARIABLES, OPTIMISATION

TUNING = re.compile(
    r"(default)?opt|optarch|unroll|vectorize|debug|verbose|rpath|oneapi\w*|strict|precise|defaultprec"
)
"""Options that change the speed of the code, and not what it does."""
_LANGUAGES = ("c", "cxx", "fortran")
EXTRA = {
    "extra_cflags": "c",
    "extra_cxxflags": "cxx",
    **dict.fromkeys(("extra_fflags", "extra_fcflags", "extra_f90flags"), "fortran"),
}
SWITCHES = {
    "lowopt": ("-O1", _LANGUAGES),
    "noopt": ("-O0", _LANGUAGES),
    "i8": ("-fdefault-integer-8", ("fortran",)),
    "r8": ("-fdefault-real-8", ("fortran",)),
}
_FLAGS = {"pic": ("-fPIC", _LANGUAGES), "openmp": ("-fopenmp", _LANGUAGES), **SWITCHES}


def meaningful(options: Any) -> dict[str, Any]:
    """Those that are set, and that change what the code does."""
    listed = options.items() if isinstance(options, dict) else ()
    return {name: value for name, value in listed if value and not TUNING.fullmatch(str(name))}


def is_a_flag(option: str) -> bool:
    return option in _FLAGS or option in EXTRA or option == "cstd"


def exports(options: Mapping[str, Any], languages: tuple[str, ...]) -> str:
    """Shell text that gives the compilers the flags of `options`, to go before a command."""
    flags = flag_variables(options, languages).items()
    words = [f'{name}="${{{name}:-{OPTIMISATION}}} {own}"' for name, own in flags]
    return f"export {' '.join(words)} && " if words else ""


def for_the_easyblock(options: Any) -> dict[str, str]:
    """The same for `--minimal-build-env`, since an easyblock may read them before any command."""
    flags = flag_variables(options, ()).items()
    return {name: f"{OPTIMISATION} {own}" for name, own in flags if not {*own} & {*",:"}}


def flag_variables(options: Any, languages: tuple[str, ...]) -> dict[str, str]:
    flags: dict[str, list[str]] = {language: [] for language in languages or _LANGUAGES}
    for name, value in meaningful(options).items():
        flag, own = _FLAGS.get(name, ("", ()))
        if name in EXTRA:
            flag, own = str(value), (EXTRA[name],)
        elif name == "cstd":
            flag, own = f"-std={value}", ("cxx" if "++" in str(value) else "c",)
        for language in flags.keys() & own:
            flags[language].append(flag)
    return {
        name: " ".join(own)
        for language, own in flags.items()
        if own
        for name in FLAG_VARIABLES[language]
    }
