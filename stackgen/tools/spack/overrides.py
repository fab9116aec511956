"""The code and the omissions of a `spack:` section that go over what a recipe's own keys say."""

import re
from collections.abc import Iterable, Iterator

from stackgen.model.imported import Topic
from stackgen.tools.interface import ToolOverride

_BUILDING: tuple[Topic, ...] = ("options", "flags", "steps")
_OMITTED: dict[str, tuple[Topic, ...]] = {
    "build": _BUILDING,
    "homepage": ("about",),
    "sanity": ("sanity",),
    "url": ("source",),
}
_MEMBERS: dict[str, tuple[Topic, ...]] = {
    r"(cmake|configure|meson|make)_args|config_settings|(build|install)_targets": (
        "options",
        "steps",
    ),
    "cmake|meson|configure|build|install": _BUILDING,
    "setup_build_environment|flag_handler": ("flags", "steps"),
    "autoreconf|edit|patch|parallel": ("steps",),
    "setup_run_environment": ("module",),
    "sanity_check_is_(file|dir)": ("sanity",),
}


def overrides(omit: Iterable[str], code: str, attributes: Iterable[str]) -> Iterator[ToolOverride]:
    for name in omit:
        yield from (ToolOverride(each, ("spack", "omit"), name) for each in _OMITTED.get(name, ()))
    defined = map("".join, re.findall(r"^(?:def (\w+)|(\w+) *=)", code, re.MULTILINE))
    members = dict.fromkeys(defined, "code") | dict.fromkeys(attributes, "attributes")
    for name, key in members.items():
        for pattern, topics in _MEMBERS.items():
            if re.fullmatch(pattern, name):
                yield from (ToolOverride(each, ("spack", key), name) for each in topics)
