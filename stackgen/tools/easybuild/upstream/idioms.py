"""Spells sources and paths with EasyBuild's own constants and templates."""

import re
from collections.abc import Mapping
from typing import Any

from stackgen.support.easyconfig_syntax import EasyBuildConstant
from stackgen.tools.easybuild.importing.tables import tables

_GITHUB = re.compile(r"https://github\.com/([^/]+)/")
_PYPI_FOLDER = re.compile(r"https://[^/]+/packages/source/./([^/]+)")


def plain_source(parameters: Mapping[str, Any], python_package: bool) -> dict[str, Any]:
    """The parameters of a lone source under its real name, in place of stackgen's unique one."""
    [entry], name, version = parameters["sources"], parameters["name"], parameters["version"]
    urls = [url.removesuffix("/refs/tags") for url in parameters["source_urls"]]
    account = found[1] if (found := _GITHUB.match(urls[0])) else ""
    values = {
        "name": name,
        "namelower": name.lower(),
        "nameletter": name[0],
        "nameletterlower": name[0].lower(),
        "version": version,
        "github_account": account,
    }
    real = entry["download_filename"]
    spelled = {"source_urls": [_url(url, values) for url in urls]}
    source: Any = _constant(real, values, "SOURCE") or _templated(real, values)
    if version not in real:
        # Sources of all versions share one folder.
        ending = re.search(r"(\.tar)?\.\w+$|$", entry["filename"])
        own = f"{name}-{version}{ending[0] if ending else ''}"
        source = {"download_filename": real, "filename": _constant(own, values, "SOURCE") or own}
    if command := entry.get("extract_cmd"):
        source = source if isinstance(source, dict) else {"filename": source}
        source["extract_cmd"] = command
    if python_package and spelled["source_urls"] == ["PYPI_SOURCE"]:
        spelled["source_urls"] = []
    uses_account = any(str(url).startswith("GITHUB") for url in spelled["source_urls"])
    [[sha256], *patches] = [list(each.values()) for each in parameters["checksums"]]
    return {
        **spelled,
        "github_account": account if uses_account else "",
        "sources": [source],
        "checksums": [sha256, *parameters["checksums"][1:]] if patches else [sha256],
    }


def sanity_path(path: Any) -> Any:
    if not isinstance(path, str):
        return tuple(map(sanity_path, path))
    path = re.sub(r"^lib/python\d\.\d+", "lib/python%(pyshortver)s", path)
    if path.endswith(".so") and "%" not in path:
        return EasyBuildConstant(f"{path.removesuffix('so') + '%s'!r} % SHLIB_EXT")
    return path


def _url(url: str, values: Mapping[str, str]) -> str:
    if (found := _PYPI_FOLDER.fullmatch(url)) and found[1].lower() == values["namelower"]:
        return EasyBuildConstant("PYPI_SOURCE")
    url = url.replace("//ftp.gnu.org/gnu/", "//ftpmirror.gnu.org/gnu/")
    return _constant(url, values, "") or _templated(url, {"version": values["version"]})


def _constant(text: str, values: Mapping[str, str], start: str) -> EasyBuildConstant | None:
    """The first constant that comes to `text`. Their aliases are listed last."""

    def filled(template: str) -> str:
        return re.sub(r"%\((\w+)\)s", lambda found: values.get(found[1], found[0]), template)

    names = [
        name
        for name, template in tables().constants.items()
        if name.startswith(start) and isinstance(template, str) and filled(template) == text
    ]
    return EasyBuildConstant(names[0]) if names else None


def _templated(text: str, values: Mapping[str, str]) -> str:
    version = values["version"]
    text = re.sub(rf"(?<![\d.]){re.escape(version)}(?!\.?\d)", "%(version)s", text)
    if len(parts := version.split(".")) > 2:
        short = re.escape(".".join(parts[:2]))
        text = re.sub(rf"(?<=[/v]){short}(?=/|$)", "%(version_major_minor)s", text)
    for key in ("name", "namelower"):
        if key in values and re.match(rf"{re.escape(values[key])}[-_.]", text):
            return f"%({key})s{text.removeprefix(values[key])}"
    return text
