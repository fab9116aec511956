"""Finds the recipe or the site's entry that a build system's name for a package stands for."""

import re
from collections.abc import Container

from stackgen.model.spec import package_key
from stackgen.tools.importing.names import collections

_PACKAGES = {
    "bz2": "bzip2",
    "crypto": "openssl",
    "cudatoolkit": "cuda",
    "curses": "ncurses",
    "gtest": "googletest",
    "lzma": "xz",
    "ncursesw": "ncurses",
    "python3": "python",
    "pythoninterp": "python",
    "rocm": "rocm-cmake",
    "rocmcmakebuildtools": "rocm-cmake",
    "ssl": "openssl",
    "z": "zlib",
}
WITH_THE_COMPILER = (
    "",
    "threads",
    "openmp",
    "git",
    "m",
    "dl",
    "rt",
    "pthread",
    "c",
    "socket",
    "nsl",
)


def package_for(typed: str, at_hand: Container[str]) -> str:
    """Of the names that it may have, one that is `at_hand`, or else one in Spack's collection."""
    if not re.fullmatch(r"[\w+.-]{1,100}", typed, re.ASCII):
        return ""
    name = package_key(re.sub(r"-\d+\.\d+$", "", typed))
    bare = name.removeprefix("lib")
    if name in WITH_THE_COMPILER:
        return name
    if name.startswith(("py-", "perl-")):
        names = [name, name.partition("-")[2]]
        return next((each for each in names if each in at_hand), name)
    usual = _PACKAGES.get(name) or _PACKAGES.get(bare, name)
    names = [name, usual, f"lib{bare}", bare, bare.rstrip("0123456789-"), *_KIN.get(name, ())]
    known = collections()
    for place in (at_hand, known.spack, known.virtuals):
        if found := next((each for each in names if each in place), None):
            return found
    return usual


_KIN = {"pkgconfig": ("pkgconf", "pkg-config")}
