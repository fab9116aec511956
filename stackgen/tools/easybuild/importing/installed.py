"""An easyconfig's sanity checks and module variables as a recipe's `sanity` and `module`."""

import re
from contextlib import suppress
from typing import Any

from stackgen.model.text import Text
from stackgen.tools.easybuild.importing.downloads import as_list
from stackgen.tools.easybuild.importing.parameters import ParameterError, PendingParameters, about
from stackgen.tools.easybuild.importing.texts import TextConverter
from stackgen.tools.importing.evaluator import UnknownError
from stackgen.tools.importing.versioning import without_empty

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_IN_PATHS = ("version", "short_release", "site_packages")
_ONCE_INSTALLED = (*_IN_PATHS, "prefix", "root", "release", "python")
_NEEDS_THE_BUILD = re.compile(r"\$\{?[A-Z]|\bpip3? check")
_OF_LIBRARY = re.compile("R_LIBS|site_perl")
_PATH_ALIASES = {"CPP_HEADERS": "CPATH"}


def sanity_of(given: PendingParameters, texts: TextConverter) -> dict[str, Any]:
    """The checks that both tools can make. The others stay EasyBuild's alone."""
    section: dict[str, list[Any]] = {"files": [], "dirs": [], "commands": []}
    paths = given.peek("sanity_check_paths")
    for kind in ("files", "dirs") if isinstance(paths, dict) else ():
        for entry in as_list(paths.get(kind)):
            with suppress(UnknownError):
                choices = [_path(each, texts) for each in as_list(entry)]
                # EasyBuild links lib64 to lib, and Spack does not.
                choices += [f"lib/{each[6:]}" for each in choices if each.startswith("lib64/")]
                choices = list(dict.fromkeys(choices))
                if choices and not re.search(r"[*?[]", "\n".join(choices)):
                    is_one = isinstance(entry, str) and len(choices) == 1
                    section[kind].append(choices[0] if is_one else {"any_of": choices})
    for command in as_list(given.peek("sanity_check_commands")):
        if isinstance(command, str) and command.strip() and not _NEEDS_THE_BUILD.search(command):
            with suppress(UnknownError):
                section["commands"].append(_only(texts.script(command), _ONCE_INSTALLED))
    return without_empty(section)


def module_of(given: PendingParameters, texts: TextConverter) -> dict[str, Any]:
    env, paths = {}, {}
    with about("modextravars"):
        for name, value in _named(given.take("modextravars")):
            text = texts.text(str(value) if type(value) is int else value)
            env[name] = _only(text, _ONCE_INSTALLED)
            if "$" in text.plain:
                raise UnknownError(f"the value of {name} is code for the modules tool")
    with about("modextrapaths"):
        for name, folders in _named(given.take("modextrapaths")):
            listed = folders if isinstance(folders, list | tuple) else [folders]
            found = [_path(each, texts) if each not in ("", ".") else "." for each in listed]
            if "*" in "".join(found):
                raise UnknownError("only EasyBuild expands a pattern")
            paths[_PATH_ALIASES.get(name, name)] = found
    return without_empty({"env": env, "paths": paths})


def drop_library_paths(given: PendingParameters, builds: list[dict[str, Any]]) -> None:
    """A recipe keeps R's and Perl's packages in other folders, and sets their search paths."""
    paths, checks = given.take("modextrapaths") or {}, given.take("sanity_check_paths")
    if isinstance(paths, dict):
        paths = {
            name: each for name, each in paths.items() if not _OF_LIBRARY.search(repr((name, each)))
        }
    given.put("modextrapaths", paths)
    if isinstance(checks, dict):
        programs = [each for each in as_list(checks.get("files")) if str(each).startswith("bin/")]
        given.put("sanity_check_paths", {"files": programs})
    is_r = any(each["system"] == "r" for each in builds)
    if "site_perl" in repr(builds) or (is_r and (paths or "after_install" in repr(builds))):
        raise ParameterError("easyblock", "it names folders in EasyBuild's layout of R or Perl")


def _only(text: Text, kinds: tuple[str, ...]) -> str:
    for placeholder in text.placeholders:
        if placeholder.kind not in kinds:
            raise UnknownError(f"{placeholder} has no value in this place")
    return str(text)


def _path(value: Any, texts: TextConverter) -> str:
    path = _only(texts.text(value), _IN_PATHS).removeprefix("./")
    parts = path.split("/")
    if parts[0] in ("", ".") or ".." in parts:
        raise UnknownError("it is not a plain relative path")
    return path


def _named(value: Any) -> list[tuple[str, Any]]:
    value = value or {}
    if not (isinstance(value, dict) and all(_IDENTIFIER.fullmatch(str(key)) for key in value)):
        raise UnknownError("only EasyBuild has these variables")
    return [(str(key), item) for key, item in value.items()]
