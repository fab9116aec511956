"""One source and its build, in a recipe's keys: the software itself, or a part of a bundle."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from stackgen.errors import InputError
from stackgen.model.origin import Origin
from stackgen.model.source import FileType, SourcePin
from stackgen.model.text import escape
from stackgen.tools.easybuild.importing.downloads import DOWNLOADS, DownloadEntry, Entries
from stackgen.tools.easybuild.importing.easyblocks import (
    MainDownload,
    section_of,
    subdir_of,
    system_for_easyblock,
)
from stackgen.tools.easybuild.importing.parameters import ParameterError, PendingParameters, about
from stackgen.tools.easybuild.importing.patches import SiblingFiles, convert_patches
from stackgen.tools.easybuild.importing.steps import Section
from stackgen.tools.easybuild.importing.texts import TextConverter
from stackgen.tools.importing.drafts import validated
from stackgen.tools.importing.versioning import describe_pin

_PLAIN_URL = re.compile(r"https?://[\w.-]+/[\w./+=,@~-]*", re.ASCII)
_ONLY_COPIES = re.compile(r"cp (?:-a )?%s (\.|\./|%\(builddir\)s/?|[\w.+-]+)")
_DROPS_THE_TOP = re.compile(r"(tar -?[xzjJvf]+ %s (-C %\(builddir\)s )?)?--strip-components[= ]1")
_WHEEL = re.compile(r"(.*/packages/)source(/./[^/]+/[^/]+-([^/-]+)-[^/-]+-[^/-]+\.whl)")
_MODULE = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)


@dataclass(slots=True)
class ConvertedPart:
    origin: Origin | None
    """Nothing for a source that no URL or git revision leads to."""
    build: Section | None = None
    """Nothing if it has `faults`."""
    subdir: str = ""
    patches: list[Any] = field(default_factory=list)
    faults: list[ParameterError] = field(default_factory=list)


def convert_part(
    easyblock: Any,
    given: PendingParameters,
    entries: Entries,
    texts: TextConverter,
    files: SiblingFiles,
    shares_variables: bool = True,
) -> ConvertedPart:
    """Take the download's and the steps' parameters out of `given`."""
    sources, patches = entries
    part = ConvertedPart(_usable(sources[0].origin) if sources else None)
    is_kept_whole = easyblock == "Binary" and not given.peek("extract_sources")
    if part.origin and part.origin.url:
        part.origin = _typed(part.origin, sources[0].name, is_kept_whole)
    given.drop(*DOWNLOADS, "source_tmpl")
    if not system_for_easyblock(easyblock, given):
        what = f"the easyblock {easyblock}" if easyblock else "the software's own easyblock"
        part.faults.append(ParameterError("easyblock", f"only EasyBuild has {what}"))
        return part
    try:
        source, renaming = _source(
            part.origin, sources, easyblock, is_kept_whole, given.take_text("unpack_options")
        )
        subdir = subdir_of(easyblock, given, texts, source)
        with about("patches"):
            applied, copied = convert_patches(patches, files, texts)
        build = section_of(easyblock, given, texts, source, shares_variables)
    except ParameterError as error:
        part.faults.append(error)
        return part
    if renaming:
        build.setdefault("steps", {}).setdefault("before_configure", []).insert(0, renaming)
    if copied:
        build["files"] = copied
    if texts.exports:
        build["env"] = texts.exports | build.get("env", {})
    if easyblock == "PythonPackage" and (imports := list(_imports(given, texts.name))):
        build["imports"] = imports
    part.build, part.subdir, part.patches = build, subdir, applied
    return part


def _typed(origin: Origin, file_name: str, is_kept_whole: bool) -> Origin:
    """EasyBuild goes by the name that it gives a download, and a recipe by the URL."""
    if origin.extension:
        return replace(origin, type="file") if is_kept_whole else origin
    kind: Any = Origin(file_name).extension
    return (
        replace(origin, type=kind) if kind in get_args(FileType) and not is_kept_whole else origin
    )


def _source(
    origin: Origin | None,
    sources: list[DownloadEntry],
    easyblock: str,
    is_kept_whole: bool,
    unpack_options: str,
) -> tuple[MainDownload, str]:
    """The source, and the command that gives a plain file the name that EasyBuild would."""
    if not origin:
        raise ParameterError("sources", "it has no source that a URL or a git revision leads to")
    [entry, *others] = sources
    if origin.url and entry.checksums and not origin.sha256:
        raise ParameterError("checksums", "its checksum is not a sha256")
    is_archive, name = bool(origin.git or origin.extension), entry.name
    command = entry.details.get("extract_cmd")
    if is_archive and not others and _DROPS_THE_TOP.fullmatch(str(command or unpack_options)):
        return MainDownload(name, True, is_in_builddir=True), ""
    if unpack_options:
        raise ParameterError("unpack_options", "only EasyBuild has it")
    copies = None if is_archive else _ONLY_COPIES.fullmatch(str(command))
    if others or (command and not copies):
        raise ParameterError("sources", "only EasyBuild knows how to unpack its sources")
    if is_archive:
        return MainDownload(name, True), ""
    if origin.is_wheel and easyblock == "PythonPackage":
        if not origin.base_name.endswith("-none-any.whl"):
            raise ParameterError("sources", "its wheel is for one machine or version of Python")
        return MainDownload(name, False), ""
    if copies and copies[1][0] not in ".%":
        name = copies[1]
    is_used_as_it_is = copies or is_kept_whole
    if not is_used_as_it_is or not re.fullmatch(r"[\w.+-]+", name):
        raise ParameterError("sources", "only EasyBuild knows how to unpack its sources")
    if name != origin.base_name and not re.fullmatch(r"\w[\w.+-]*", origin.base_name):
        raise ParameterError("sources", "its URL gives the file no name")
    renaming = escape(f"mv {origin.base_name} {name}") if name != origin.base_name else ""
    return MainDownload(name, False), renaming


def _imports(given: PendingParameters, name: str) -> Iterator[str]:
    """The modules that EasyBuild's sanity check imports."""
    options = given.peek("options")
    stated = given.peek("modulename")
    if stated is None and isinstance(options, Mapping):
        stated = options.get("modulename")
    if stated is None:
        stated = "%(namelower)s" if name.isidentifier() else name.lower().replace("-", "_")
    for module in stated if isinstance(stated, list) else [stated]:
        module = str(module or "").replace("%(name)s", name).replace("%(namelower)s", name.lower())
        if _MODULE.fullmatch(module):
            yield module


def _usable(origin: Origin) -> Origin | None:
    """`origin`, if a recipe can hold it."""
    if origin.url and origin.url.endswith(".whl"):
        # EasyBuild searches the index for a wheel. It is filed under its Python tag, not `source`.
        url, *mirrors = (_WHEEL.sub(r"\1\3\2", each) for each in (origin.url, *origin.mirrors))
        origin = replace(origin, url=url, mirrors=tuple(mirrors))
    if origin.url and all(map(_PLAIN_URL.fullmatch, (origin.url, *origin.mirrors))):
        return origin
    if not (origin.url or origin.tag or origin.commit) or "%(" in repr(origin):
        return None
    try:
        validated(SourcePin, describe_pin(origin))
    except InputError:
        return None
    return origin
