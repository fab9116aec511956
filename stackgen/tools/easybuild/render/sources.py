"""An easyconfig's sources, patches and checksums."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from stackgen.model.build import Build
from stackgen.model.origin import Origin
from stackgen.model.resolved_steps import AppliedPatch, Download
from stackgen.support.easyconfig_syntax import literal
from stackgen.systems.shell import quote
from stackgen.tools.easybuild.render.commands import FILES_FOLDER

_NESTED_TOP = "source"
"""Where a source of these shapes goes. EasyBuild would descend into it, were it the only folder."""
_MOVED_SHAPES = ("nested", "macos")


def source_parameters(build: Build) -> dict[str, Any]:
    steps = build.steps
    top = _NESTED_TOP if steps.source and steps.source.origin.shape in _MOVED_SHAPES else ""
    parameters: dict[str, Any] = {}
    sources = [
        _entry(download, steps.source, download in steps.component_sources)
        for download in steps.downloads
    ]
    sources += [
        {"filename": file_name(path, digest), "extract_cmd": _copy_to(f"{FILES_FOLDER}/{path}")}
        for path, digest in steps.files.items()
    ]
    if len(sources) == 1 and "source_urls" in sources[0]:
        parameters["source_urls"] = sources[0].pop("source_urls")
    checksums: list[dict[str, str | None]] = [
        {download.file_name: download.origin.sha256} for download in steps.downloads
    ]
    checksums += [{file_name(path, digest): digest} for path, digest in steps.files.items()]
    checksums += [{patch.file_name: patch.sha256} for patch in steps.patches]
    return parameters | {
        "sources": sources,
        "patches": [_patch(patch, top) for patch in steps.patches],
        "checksums": checksums,
        "start_dir": literal(_below(top, steps.subdir)),
    }


def file_name(path: str, digest: str) -> str:
    """The name beside the easyconfig of a file that the build's commands read."""
    return digest[:8] + "-" + re.sub(r"[^\w.+-]", "_", posixpath.basename(path))


def _copy_to(path: str) -> str:
    return f"install -D -m 644 %s {quote(posixpath.normpath(path)).replace('%', '%%')}"


def source_notices(build: Build) -> Iterator[str]:
    for download in build.steps.downloads:
        origin = download.origin
        if left_out := [url for url in origin.mirrors if url not in _usable_urls(origin)]:
            yield f"mirrors that give the file another name are left out: {', '.join(left_out)}"
        if origin.branch and not origin.commit:
            yield f"the branch {origin.branch} is cloned once; --force-download clones it again"
        if origin.git and not origin.git.endswith(".git"):
            yield f"it will clone {origin.git}.git, since it adds .git to every repository"


def _usable_urls(origin: Origin) -> list[str]:
    """EasyBuild asks every server for one file name."""
    name = (origin.url or "").rpartition("/")[2]
    return [url for url in (origin.url or "", *origin.mirrors) if url.rpartition("/")[2] == name]


def _entry(download: Download, main: Download | None, is_component: bool) -> dict[str, Any]:
    origin = download.origin
    entry: dict[str, Any] = {}
    if origin.url:
        entry["source_urls"] = [literal(url.rpartition("/")[0]) for url in _usable_urls(origin)]
        entry["download_filename"] = literal(origin.url.rpartition("/")[2])
    entry["filename"] = download.file_name
    if origin.git:
        entry["git_config"] = _git_config(origin)
    if is_component:
        entry["extract_cmd"] = _copy_to(f"{download.path}/{origin.base_name or 'download'}")
    elif download is not main and not download.path:
        # A patch has no URL of its own in an easyconfig, so it is fetched as a source.
        entry["extract_cmd"] = ": %s"
    elif command := _extract_command(download, main):
        entry["extract_cmd"] = command
    return entry


def _git_config(origin: Origin) -> dict[str, Any]:
    url, _, name = (origin.git or "").rstrip("/").removesuffix(".git").rpartition("/")
    config: dict[str, Any] = {"url": url, "repo_name": name}
    if origin.tag and not origin.commit:
        config["tag"] = origin.tag
    else:
        config["commit"] = origin.commit or f"origin/{origin.branch}"
    return config | ({"recursive": True} if origin.submodules else {})


def _extract_command(download: Download, main: Download | None) -> str:
    """Empty where EasyBuild's own command gives the tree that Spack gives."""
    origin = download.origin
    if not (origin.git or origin.extension):
        name = quote(origin.base_name).replace("%", "%%")
        command = f"cp %s {name}"
        command += f" && chmod +x {name}" if origin.type == "executable" else ""
    elif download.path and origin.shape != "flat":
        # An archive whose pin does not give its shape may turn out to have no top folder.
        command = (
            f"{_unpack_aside(origin)} && set -- .unpacked/* && "
            'if [ $# != 1 ] || [ ! -d "$1" ]; then set -- .unpacked; fi && '
            'cp -Rp "$1"/. . && rm -r .unpacked'
        )
    elif origin.shape in _MOVED_SHAPES:
        return f"{_unpack_aside(origin)} && mv .unpacked/* {_NESTED_TOP} && mkdir empty"
    elif download.path or origin.type or origin.extension == "tar.zst":
        command = _unpack(origin)
    else:
        return ""
    if not download.path:
        return command
    path = quote(f"./{download.path}").replace("%", "%%")
    return f"{_enter(main)}mkdir -p {path} && cd {path} && {command}"


def _unpack(origin: Origin) -> str:
    return "unzip -qo %s" if origin.extension == "zip" else "tar -xf %s"


def _unpack_aside(origin: Origin) -> str:
    option = "-d" if origin.extension == "zip" else "-C"
    tidy = " && rm -rf .unpacked/__MACOSX" if origin.shape == "macos" else ""
    return f"mkdir .unpacked && {_unpack(origin)} {option} .unpacked{tidy}"


def _enter(main: Download | None) -> str:
    """From the build folder to the top of the main source, which has been unpacked."""
    if not main or main.origin.shape == "flat" or not (main.origin.git or main.origin.extension):
        return ""
    return f"cd {_NESTED_TOP} && " if main.origin.shape in _MOVED_SHAPES else "cd */ && "


def _below(top: str, path: str) -> str:
    return "/".join(filter(None, (top, path)))


def _patch(patch: AppliedPatch, top: str) -> str | tuple[str, int] | dict[str, Any]:
    if folder := _below(top, patch.subdir):
        level = {} if patch.guess_level else {"level": patch.level}
        return {"name": patch.file_name, **level, "sourcepath": literal(folder)}
    return patch.file_name if patch.guess_level else (patch.file_name, patch.level)
