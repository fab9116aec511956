"""Reads versions out of tags and file names, and tells releases from the rest."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Literal

from stackgen.model.recipe import Recipe
from stackgen.model.text import Text
from stackgen.model.versions import MAX_LENGTH, Version

Kind = Literal["release", "prerelease", "odd"]

_PARTS = {"major": r"\d+", "minor": r"\d+", "patch": r"\d\w*?", "major_minor": r"\d+\.\d+"}
_WHOLE = r"\d[\w.-]{0,60}?"
_PRERELEASE = re.compile(
    r"[._-]?(?<![a-z])(?:(?:alpha|beta|rc|pre|preview|prerelease|dev|snapshot|nightly)(?![a-z])"
    r"|[ab]\d).*",
    re.IGNORECASE,
)
_PATCH_LEVEL = re.compile(r"(?<=\d)(?:[a-z]|[._-]?(?:p|pl|patch|post|u|update)[._-]?\d+)$")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(
    f"{'|'.join(_MONTHS)}|(?:jan|febr)uary|march|april|june|july|august|sept"
    "|(?:septem|octo|novem|decem)ber"
)
_DAY_FIRST = re.compile(r"(\d\d?)[._-]?([A-Za-z]+)[._-]?(\d\d(?:\d\d)?)(?!\d)(.*)")
_FIRST_YEAR = 1970
_TAR = r"\.(?:tar\.(?:gz|bz2|xz|zst)|tgz)"
_ARCHIVE = re.compile(rf"(?:{_TAR}|\.zip)$")


def version_in(pattern: Text, text: str, *, loosely: bool = False) -> Version | None:
    """The version for which `pattern` gives `text`, as far as the pattern spells it out.

    `loosely`, a file's name may differ in case, in its separators and in how a tar is compressed.
    """
    match = _regex(pattern, loosely).fullmatch(text)
    if not match:
        return None
    found = dict(zip((each.name for each in pattern.placeholders), match.groups(), strict=True))
    start = [found.get("major_minor")] if "major_minor" in found else []
    start = start or [found.get("major"), found.get("minor")]
    spelled = (
        found.get("")
        or found.get("underscored", "").replace("_", ".")
        or found.get("dashed", "").replace("-", ".")
        or ".".join(filter(None, (*start, found.get("patch"))))
    )
    try:
        version = Version.parse(spelled)
    except ValueError:
        return None
    again = pattern.at(version).plain
    return version if again == text or (loosely and re.fullmatch(_loose(again), text)) else None


@lru_cache(maxsize=256)
def _regex(pattern: Text, loosely: bool) -> re.Pattern[str]:
    literal = _loose if loosely else re.escape
    pieces = (
        literal(part) if isinstance(part, str) else f"({_PARTS.get(part.name, _WHOLE)})"
        for part in pattern.parts
    )
    return re.compile("".join(pieces), re.ASCII)


def _loose(text: str) -> str:
    stem, ending = _ARCHIVE.subn("", text)
    words = "[._-]".join(map(re.escape, re.split("[._-]", stem)))
    endings = f"(?:{re.escape(text[len(stem) :])}|{_TAR})" if ending else ""
    return f"(?i:{words}){endings}"


def releases_of(recipe: Recipe) -> list[Version]:
    """The recipe's versions that are not branches, oldest first."""
    fixed = (v for v, each in recipe.versions.items() if each.commit or not each.branch)
    return sorted((v for v in fixed if not v.is_branch and str(v)[0].isdigit()), key=release_order)


def kind_of(version: Version, known: Collection[Version]) -> Kind:
    """What a version is, given how the `known` ones of the same package are spelled."""
    base = _base(version)
    if known and _is_a_date(version) and not any(map(_is_a_date, known)):
        return "odd"
    usual = {word for each in known for word in _words(_base(each))}
    if not _words(_PATCH_LEVEL.sub("", base)) <= usual:
        return "odd"
    return "release" if base == str(version) else "prerelease"


def release_order(version: Version) -> tuple[Version, bool, Version]:
    """Spack's order, except that `2.0a1` comes before `2.0`, and `29Aug2024` before `22Jul2025`."""
    base = _base(version)
    return Version.parse(year_first(base)), base == str(version), version


def newer(versions: Iterable[Version], than: Version | None) -> list[Version]:
    """Those of `versions` that came after one, newest first."""
    later = {each for each in versions if not than or release_order(each) > release_order(than)}
    return sorted(later, key=release_order, reverse=True)


def _base(version: Version) -> str:
    """The release that a pre-release leads up to."""
    return _PRERELEASE.sub("", str(version)).rstrip("._-") or str(version)


def year_first(text: str) -> str:
    """`29Aug2024` as `2024.8.29`; any other text as it is."""
    date = _DAY_FIRST.fullmatch(text)
    if not date or not _MONTH.fullmatch(month := date[2].lower()):
        return text
    year = date[3] if len(date[3]) == 4 else f"20{date[3]}"
    return f"{year}.{_MONTHS.index(month[:3]) + 1}.{date[1]}{date[4]}"[:MAX_LENGTH].rstrip(".-")


def _words(text: str) -> set[str]:
    words = re.findall("[a-z]+", text.lower())
    return {"month" if _MONTH.fullmatch(word) else word for word in words}


def _is_a_date(version: Version) -> bool:
    first = re.match(r"\d+", year_first(str(version)))
    return bool(first and int(first[0]) >= _FIRST_YEAR)
