"""The URL of each version of a package, which Spack derives from that of one version."""

import re
from collections.abc import Iterable

from stackgen.errors import UnavailableError
from stackgen.model.versions import Version
from stackgen.tools.easybuild.importing.tables import tables
from stackgen.tools.importing.evaluator import HostFunction, Namespace, UnknownError, UnknownValue
from stackgen.tools.spack.importing.hosts import PackageInstance, SpackVersion, VersionSpec
from stackgen.tools.spack.importing.reading import PackageFile

_MIRRORS = {
    "gnu_mirror_path": ("https://ftpmirror.gnu.org/", "https://ftp.gnu.org/gnu/"),
    "sourceforge_mirror_path": (
        "https://prdownloads.sourceforge.net/",
        "https://downloads.sourceforge.net/",
    ),
    "sourceware_mirror_path": ("https://sourceware.org/pub/",),
    "xorg_mirror_path": ("https://www.x.org/archive/individual/",),
}
SHORT_FORMS = ("pypi", "cran", "bioc", *_MIRRORS)
"""The attributes from which a base class makes the address."""

_SUBSTITUTE = "substitute_version_in_url"
_ENDING = re.compile(r"(\.(tar|tgz|tbz2?|txz|gz|bz2|xz|lz|zip|Z|whl|gem|jar|sh|run|rpm|deb))+$")
_NOT_VERSION = re.compile(
    r"([._-](src|[Ss]ources?|bin|binary|full|all|dist|gpl|orig|stable|final|rel|release|public"
    r"|[Ll]inux\w*|[Uu]nix|64bit|x64|x86(_64)?|amd64|aarch64|ppc64le|py[23](\.py3)?-none-any))+$"
)
_PLAIN_VERSION = re.compile(
    r"(?:^|(?<=[a-zA-Z+][._-]))v?(\d[\d._-]*(?:(?:alpha|beta|rc|b)\.?\d+)?)$"
)
_LIKE_A_VERSION = re.compile(r"(?:^|(?<=[._/=-]))[vVr]?(\d[\w.-]*)$|(\d[\d.]*[a-z]?\d*)$")


def version_in(url: str, declared: Iterable[str]) -> str:
    """The part of `url` that stands for the version; empty if none does."""
    path, _, query = re.sub(r"^\w+://[^/]*", "", url).partition("?")
    *folders, file = path.removesuffix("/download").split("/")
    numbered = [version for version in declared if version in url and re.search(r"\d", version)]
    named = re.findall(r"(?:^|&)(?:sha|ref|version|file|filename|f|get|url)=([^&]*)", query)
    for piece in (*[file] * (".php" not in file), *named, *reversed(folders)):
        stem = _NOT_VERSION.sub("", _ENDING.sub("", piece))
        found = [version for version in numbered if _whole(version).search(piece)]
        found += _PLAIN_VERSION.findall(stem)
        if found:
            return max(found, key=len)
        if match := _LIKE_A_VERSION.search(stem):
            return match[1] or match[2]
    return ""


def _whole(version: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\d)(?<!\d\.){re.escape(version)}(?!\.?\d)")


class PackageUrls:
    """The URLs of one package. They raise `UnknownError` where only Spack could tell."""

    def __init__(self, file: PackageFile) -> None:
        self._file = file
        versions = file.called("version")
        self._declared = [each.first for each in versions]
        self._own = {
            each.first: url for each in versions if isinstance(url := each.keywords.get("url"), str)
        }
        self._examples = [(url, version_in(url, self._declared)) for url in self._example_urls()]

    @property
    def git(self) -> str:
        bioc = self._file.text("bioc")
        return self._file.text("git") or (bioc and f"https://git.bioconductor.org/packages/{bioc}")

    @property
    def none(self) -> bool:
        """Whether the class gives no way to make a URL."""
        return not (self._examples or self._own or self._file.methods("url_for_version"))

    @property
    def is_a_guess(self) -> bool:
        """Whether Spack may take another part of the example URL for the version."""
        return not self._file.methods("url_for_version") and any(
            old not in self._declared and not re.search(rf"[/_-]v?{re.escape(old)}\.[a-z]", url)
            for url, old in self._examples
        )

    def of(self, version: str) -> list[str]:
        """The URL of `version`, then its mirrors."""
        if version in self._own:
            return [self._own[version]]
        if custom := self._call("url_for_version", version):
            return [custom]
        return self._substituted(version)

    def _substituted(self, version: str) -> list[str]:
        examples = self._examples or self._nearest(version)
        if not examples:
            raise UnknownError("its URL comes from a base class")
        spelled = self._call("url_version", version) or version
        self._file.evaluator.budget.weigh(examples)
        return [url.replace(old, spelled) if old else url for url, old in examples]

    def _nearest(self, version: str) -> list[tuple[str, str]]:
        """Without a `url`, Spack takes that of the next older version, or else of the oldest."""
        self._file.evaluator.budget.step(len(self._own))
        ordered = sorted(self._own, key=Version.parse)
        older = [each for each in ordered if Version.parse(each) < Version.parse(version)]
        urls = [self._own[each] for each in older[-1:] or ordered[:1]]
        return [(url, version_in(url, self._declared)) for url in urls]

    def _call(self, method: str, version: str) -> str:
        file = self._file
        member = file.scope.maps[0].get(method)
        if member is None:
            return ""
        if isinstance(member, UnknownValue):
            raise UnknownError(member.reason)
        argument = SpackVersion(version)
        known: dict[str, object] = {
            "name": file.name,
            "version": argument,
            "spec": VersionSpec(argument),
        }
        if self._examples:
            known["url"] = self._examples[0][0]
            known["urls"] = [url for url, _ in self._examples]
        with file.evaluator.guard():
            inherited = {
                "url_for_version": lambda each: self._substituted(SpackVersion(each).text)[0]
            }
            file.scope.parents["super"] = HostFunction(
                "super", lambda *_: Namespace("super()", inherited)
            )
            file.scope.parents[_SUBSTITUTE] = HostFunction(_SUBSTITUTE, self._with_version)
            result = PackageInstance(file.scope, known).attribute(method).call(argument)
            return "" if result is None else file.evaluator.operations.text(result)

    def _with_version(self, url: str, version: object) -> str:
        if not (old := version_in(url, self._declared)):
            raise UnknownError(f"{url} holds no version to replace")
        return url.replace(old, SpackVersion(version).text)

    def _example_urls(self) -> list[str]:
        file = self._file
        listed = file.attribute("urls")
        urls = [file.text("url"), *(listed if isinstance(listed, list | tuple) else ())]
        for name, mirrors in _MIRRORS.items():
            urls += [mirror + file.text(name).lstrip("/") for mirror in mirrors if file.text(name)]
        if not file.text("url"):
            urls += self._registry_urls()
        return list(dict.fromkeys(filter(_is_url, urls)))[:10]

    def _registry_urls(self) -> list[str]:
        pypi, cran = self._file.text("pypi"), self._file.text("cran")
        try:
            constants = tables().constants if pypi or cran else {}
        except UnavailableError:
            return []
        if pypi:
            return [constants["PYPI_SOURCE"] % {"nameletter": pypi[0], "name": pypi}]
        if cran and self._declared:
            archive, base = f"{cran}_{self._declared[0]}.tar.gz", constants["CRAN_SOURCE"]
            return [f"{base}/{archive}", f"{base}/Archive/{cran}/{archive}"]
        return []


def _is_url(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) < 2000
