"""The sources and patches that an easyconfig names, each with its checksums."""

import json
import os
import platform
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from stackgen.model.origin import Origin
from stackgen.model.spec import package_key
from stackgen.tools.easybuild.importing.checksums import accepted, converted
from stackgen.tools.easybuild.importing.reading import Easyconfig
from stackgen.tools.easybuild.importing.tables import easyblock_defaults, tables
from stackgen.tools.easybuild.importing.templates import resolve, templates_of_package
from stackgen.tools.importing.digests import ALGORITHMS, Digests, digest, sha256_of
from stackgen.tools.importing.report import ImportNote, ListedSource

DOWNLOADS = ("source_urls", "sources", "patches", "checksums")
"""Checksums go by position and by name, so these are kept or replaced together."""
RECORDED_CHECKSUMS = "checksums.json"
"""The file beside an easyconfig in which EasyBuild also looks for checksums."""

_URL = re.compile(r"(https?|ftp)://")
_CRATES = "https://crates.io/api/v1/crates"
_GIT = ("url", "repo_name", "tag", "commit", "recursive")
_MAX_URLS = 20
_TEMPLATE = "a template that only a build can fill"
_OF_DOWNLOADS = (*DOWNLOADS, "data_sources", "postinstallpatches")


@dataclass(frozen=True)
class DownloadEntry:
    """One entry of `sources` or `patches`."""

    name: str
    """The name that EasyBuild keeps it under."""
    origin: Origin
    checksums: Digests
    details: Mapping[str, Any]
    """The entry as a dict."""
    stated: Any = None
    """Its checksum as it is written."""


Entries = tuple[list[DownloadEntry], list[DownloadEntry]]
"""Sources, and patches."""


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value] if value else []


def entries(parameters: Mapping[str, Any], folder: Path) -> Entries:
    """The sources and the patches in `parameters`, whose templates are filled."""
    sources = as_list(parameters.get("sources") or parameters.get("data_sources"))
    patches = as_list(parameters.get("patches")) + as_list(parameters.get("postinstallpatches"))
    checksums = parameters.get("checksums")
    listed = [*map(_source_details, sources), *map(_patch_details, patches)]
    found, bases, in_order = [], as_list(parameters.get("source_urls")), as_list(checksums)
    for index, details in enumerate(listed):
        name = str(details.get("filename") or details.get("name") or "")
        given = checksums if isinstance(checksums, dict) else in_order[index : index + 1]
        digests = _digests(given, name) or _digests(_recorded_checksums(folder).get(name), name)
        origin = _origin(name, details, bases, digests)
        stated = given.get(name) if isinstance(given, dict) else next(iter(given), None)
        stated = _recorded_checksums(folder).get(name) if stated is None else stated
        found.append(DownloadEntry(name, origin, digests, details, stated))
    return found[: len(sources)], found[len(sources) :]


def _source_details(source: Any) -> dict[str, Any]:
    match source:
        case dict():
            return source
        case (name, command):
            return {"filename": name, "extract_cmd": command}
    return {"filename": source}


def _patch_details(patch: Any) -> dict[str, Any]:
    match patch:
        case dict():
            return patch
        case (name, int(level)):
            return {"name": name, "level": level}
        case (str(name), place):
            return {"name": name, "sourcepath" if name.endswith(".patch") else "copy": place}
    return {"name": patch}


def _digests(checksum: Any, name: str) -> Digests:
    match checksum:
        case dict():
            return _digests(checksum.get(name), name)
        case (str(algorithm), value) if algorithm in ALGORITHMS:
            return digest(value)
        case list() | tuple():
            return tuple(found for each in checksum for found in _digests(each, name))
    return digest(checksum)


@lru_cache(maxsize=4)
def _recorded_checksums(folder: Path) -> dict[str, Any]:
    file = folder / RECORDED_CHECKSUMS
    try:
        recorded = json.loads(file.read_bytes()) if file.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}
    return recorded if isinstance(recorded, dict) else {}


def _origin(name: str, details: Mapping[str, Any], bases: list[Any], digests: Digests) -> Origin:
    match details.get("git_config"):
        case {"url": str(url), "repo_name": str(repository), **more}:
            tag, commit = (str(more[key]) if more.get(key) else None for key in ("tag", "commit"))
            git = f"{url.rstrip('/')}/{repository}.git"
            return Origin(git=git, tag=tag, commit=commit, submodules=bool(more.get("recursive")))
    remote = details.get("download_filename") or name
    urls = []
    for base in (as_list(details.get("source_urls")) + bases)[:_MAX_URLS]:
        match base:
            case str():
                urls.append(f"{base}{'' if base.endswith(('=', '/')) else '/'}{remote}")
            case (start, end):
                urls.append(f"{start}/{remote}/{end}")
    urls = [name] if _URL.match(name) else list(dict.fromkeys(urls))
    return Origin(next(iter(urls), None), tuple(urls[1:]), sha256_of(digests))


def _download_parameters(config: Easyconfig) -> dict[str, Any]:
    found = {key: config.parameters[key] for key in _OF_DOWNLOADS if key in config.parameters}
    easyblock = config.parameters.get("easyblock")
    if "source_urls" not in found and "sources" in found and isinstance(easyblock, str | None):
        defaults = easyblock_defaults(easyblock, "" if easyblock else config.name)
        found["source_urls"] = (defaults or {}).get("source_urls")
    return found


def own_entries(config: Easyconfig, **templates: str) -> Entries:
    """The sources and patches of the software itself."""
    parameters = resolve(_download_parameters(config), {**config.templates, **templates})
    return entries(parameters, config.path.parent)


def has_spare_checksums(config: Easyconfig, own: Entries) -> bool:
    """A table may have a checksum for each machine's source, of which a recipe has one."""
    listed = as_list(config.parameters.get("checksums"))
    by_file = sum(len(each) for each in listed if isinstance(each, dict))
    return max(len(listed), by_file) > sum(map(len, own))


@dataclass(frozen=True, slots=True)
class Extension:
    """One of an easyconfig's extensions or components."""

    parameter: str
    """`components` or `exts_list`."""
    name: str
    version: str
    options: dict[str, Any]
    """With their templates in place."""
    templates: dict[str, str]
    entries: Entries


def extensions_of(config: Easyconfig, **more_templates: str) -> Iterator[Extension]:
    """The components and then the extensions, which is the order that they are built in."""
    parameters = config.parameters
    easyblock = f"{parameters.get('easyblock')} {parameters.get('exts_defaultclass')}"
    is_python = "PythonBundle" in easyblock or easyblock.endswith("PythonPackage")
    implied = [tables().constants["PYPI_SOURCE"]] if is_python else []
    for key, shared in (
        ("components", parameters.get("default_component_specs")),
        ("exts_list", parameters.get("exts_default_options")),
    ):
        for member in as_list(parameters.get(key)):
            match member:
                case (str(name), str(version), *rest) if name and version:
                    options = {"source_urls": implied, **(shared if type(shared) is dict else {})}
                    options.update(rest[0] if rest and isinstance(rest[0], dict) else {})
                case _:
                    continue
            name, version = (resolve(each, config.templates) for each in (name, version))
            templates = config.templates | templates_of_package(name, version) | more_templates
            account = options.get("github_account", parameters.get("github_account"))
            templates["github_account"] = resolve(str(account or "%(namelower)s"), templates)
            if key == "exts_list" and not options.get("sources"):
                default = None if options.get("nosource") else "%(name)s-%(version)s.tar.gz"
                options["sources"] = options.get("source_tmpl", default)
            options["source_urls"] = as_list(options["source_urls"]) + as_list(
                parameters.get("source_urls")
            )
            downloads = {n: resolve(options[n], templates) for n in _OF_DOWNLOADS if n in options}
            found = entries(downloads, config.path.parent)
            yield Extension(key, name, version, options, templates, found)


def _crates(config: Easyconfig) -> list[dict[str, Any]]:
    """The sources that the Cargo easyblock adds for `crates`."""
    sources: list[dict[str, Any]] = []
    for crate in as_list(config.parameters.get("crates")):
        match crate:
            case (name, version):
                address = {
                    "download_filename": f"{name}/{version}/download",
                    "source_urls": _CRATES,
                }
                sources.append({"filename": f"{name}-{version}.tar.gz", **address})
            case (name, version, str(repository), str(commit)):
                url, _, folder = repository.removesuffix(".git").rpartition("/")
                git = {"url": url, "repo_name": folder, "commit": commit, "recursive": True}
                sources.append(
                    {"filename": f"{name}-{version}-{commit[:8]}.tar.xz", "git_config": git}
                )
            case _:
                sources.append({"filename": "", "git_config": {}})
    return sources


def listed_sources(config: Easyconfig) -> Iterator[ListedSource | ImportNote]:
    """Whatever the easyconfig downloads, on this machine's architecture.

    A source whose address or git archive cannot be checked has an empty origin.
    """
    machine, own = {"arch": platform.machine()}, _download_parameters(config)
    own["sources"] = [*as_list(own.get("sources")), *_crates(config)]
    own = resolve(own, config.templates | machine)
    own["checksums"] = converted(own.get("checksums"))
    key = next((key for key in ("sources", "crates") if key in config.places), "data_sources")
    line = config.note(key, "").line
    groups = [(config.name, config.version, line, *entries(own, config.path.parent))]
    for each in extensions_of(config, **machine):
        groups.append(
            (each.name, each.version, config.note(each.parameter, "").line, *each.entries)
        )
    for index, (name, version, line, sources, patches) in enumerate(groups):
        kinds: list[tuple[Any, DownloadEntry]] = [
            ("extension" if index else "source", e) for e in sources
        ]
        kinds += [("patch", e) for e in patches if e.stated is not None or _URL.match(e.name)]
        for kind, entry in kinds:
            checksums = accepted(entry.stated, posixpath.basename(entry.name))
            if checksums is None:
                lack = _TEMPLATE if "%(" in entry.name else "no checksum that EasyBuild can use"
                yield ImportNote(line, f"{entry.name} has {lack}")
                continue
            entry = replace(entry, checksums=checksums)
            origin = _listed_origin(entry, kind == "patch", config.path.parent)
            origin = replace(origin, sha256=sha256_of(checksums)) if origin.url else origin
            yield ListedSource(
                package_key(name), version, origin, checksums, config.path, line, kind
            )


def _listed_origin(entry: DownloadEntry, is_patch: bool, folder: Path) -> Origin:
    if entry.origin.git:
        others = (value for key, value in entry.details["git_config"].items() if key not in _GIT)
        is_reproducible = entry.name.endswith((".tar.xz", ".txz")) and not any(others)
        return entry.origin if is_reproducible or not entry.checksums else Origin()
    if _URL.match(entry.name) or (entry.origin.url and not is_patch):
        return entry.origin
    if "git_config" not in entry.details and os.path.isfile(folder / entry.name):
        return Origin((folder / entry.name).absolute().as_uri())
    return entry.origin
