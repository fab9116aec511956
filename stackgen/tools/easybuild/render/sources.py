"""An easyconfig's sources, patches and checksums."""

import posixpath
from collections.abc import Iterator
from typing import Any

from stackgen.model.build import AppliedPatch, Build, Download
from stackgen.model.origin import Origin
from stackgen.support.easyconfig_syntax import literal
from stackgen.tools.easybuild.render.commands import quote


def source_parameters(build: Build) -> dict[str, Any]:
    steps = build.steps
    parameters: dict[str, Any] = {}
    sources = [_entry(download, steps.source) for download in steps.downloads]
    if len(sources) == 1 and "source_urls" in sources[0]:
        parameters["source_urls"] = sources[0].pop("source_urls")
    checksums: list[dict[str, str | None]] = [
        {download.file_name: download.origin.sha256} for download in steps.downloads
    ]
    checksums += [{patch.file_name: patch.sha256} for patch in steps.patches]
    return parameters | {
        "sources": sources,
        "patches": [_patch(patch) for patch in steps.patches],
        "checksums": checksums,
        "start_dir": literal(steps.subdir),
    }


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


def _entry(download: Download, main: Download | None) -> dict[str, Any]:
    origin = download.origin
    entry: dict[str, Any] = {}
    if origin.url:
        entry["source_urls"] = [literal(url.rpartition("/")[0]) for url in _usable_urls(origin)]
        entry["download_filename"] = literal(origin.url.rpartition("/")[2])
    entry["filename"] = download.file_name
    if origin.git:
        entry["git_config"] = _git_config(origin)
    if download is not main and not download.path:
        # A patch has no URL of its own in an easyconfig, so it is fetched as a source.
        entry["extract_cmd"] = ": %s"
    elif command := _extract_command(download):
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


def _extract_command(download: Download) -> str:
    origin = download.origin
    is_archive = origin.git or origin.extension
    if is_archive and not download.path:
        return ""
    name = quote(posixpath.basename(origin.url or "")).replace("%", "%%")
    if not download.path:
        return f"cp %s {name}"
    # The main source has been unpacked, and its top folder is the only folder here.
    path = quote(f"./{download.path}").replace("%", "%%")
    enter = f"cd */ && mkdir -p {path} && cd {path}"
    if not is_archive:
        return f"{enter} && cp %s {name}"
    if origin.extension == "zip":
        return f"{enter} && unzip -q %s -d .unzipped && cp -Rp .unzipped/*/. . && rm -r .unzipped"
    return f"{enter} && tar -xf %s --strip-components=1"


def _patch(patch: AppliedPatch) -> tuple[str, int] | dict[str, Any]:
    if patch.subdir:
        return {"name": patch.file_name, "level": patch.level, "sourcepath": literal(patch.subdir)}
    return patch.file_name, patch.level
