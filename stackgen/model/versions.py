"""Versions and version ranges, in Spack's order and with Spack's meaning.

A version keeps the spelling that was typed; only comparisons look through it.
"""

import re
from dataclasses import dataclass, field
from functools import lru_cache

MAX_LENGTH = 200

_VALID = re.compile(r"[A-Za-z0-9_]([A-Za-z0-9_.-]*[A-Za-z0-9_])?")
_SEGMENT = re.compile(r"[0-9]+|[A-Za-z]+")
_BRANCHES = ("stable", "nightly", "trunk", "head", "master", "main", "develop")
_STAGES = {"alpha": 0, "beta": 1, "rc": 2, "final": 3}
_FINAL = (_STAGES["final"],)

# A word sorts below every number, and a branch name above.
_WORD, _NUMBER, _BRANCH = range(3)
_Component = tuple[int, int, str]
_Key = tuple[tuple[_Component, ...], tuple[int, ...]]


def _component(segment: str) -> _Component:
    if segment.isdigit():
        return _NUMBER, int(segment), ""
    if segment in _BRANCHES:
        return _BRANCH, _BRANCHES.index(segment), ""
    return _WORD, 0, segment


def _next_word(word: str) -> str:
    """Spack counts words by their last letter, so `1az` lies in `@1a`."""
    if word[-1] == "z":
        return word + "A"
    return word[:-1] + ("a" if word[-1] == "Z" else chr(ord(word[-1]) + 1))


@dataclass(frozen=True, order=True, slots=True)
class Version:
    """One version. `4.4.01` equals `4.4.1`, and `1.2rc1 < 1.2 < 1.2.0 < main`."""

    key: _Key = field(repr=False)
    text: str = field(compare=False)

    @staticmethod
    @lru_cache(maxsize=8192)
    def parse(text: str) -> "Version":
        segments = _SEGMENT.findall(text)
        if len(text) > MAX_LENGTH or not segments or not _VALID.fullmatch(text):
            raise ValueError(
                f'"{text[:MAX_LENGTH]}" is not a version: use letters and digits, '
                f'joined by ".", "_" or "-", {MAX_LENGTH} characters at most'
            )
        stage: tuple[int, ...] = _FINAL
        if len(segments) > 2 and segments[-2] in _STAGES and segments[-1].isdigit():
            number = int(segments.pop())
            stage = (_STAGES[segments.pop()], number)
        elif len(segments) > 1 and segments[-1] in _STAGES:
            stage = (_STAGES[segments.pop()],)
        return Version((tuple(map(_component, segments)), stage), text)

    def __str__(self) -> str:
        return self.text

    @property
    def is_branch(self) -> bool:
        """Whether Spack takes the name for a development version, such as `main`."""
        return max(self.key[0])[0] == _BRANCH

    @property
    def is_prerelease(self) -> bool:
        return self.key[1][0] != _FINAL[0]

    def _successor(self) -> _Key:
        """The first key past this version and all that starts with it."""
        release, stage = self.key
        if self.is_prerelease:
            return release, (stage[0], stage[1] + 1 if len(stage) > 1 else 0)
        kind, number, word = release[-1]
        last = (kind, 0, _next_word(word)) if kind == _WORD else (kind, number + 1, "")
        return (*release[:-1], last), stage


@dataclass(frozen=True, slots=True)
class Interval:
    """`1.2`, `1.2:1.4`, `:1.4`, `1.2:` or `=1.2`."""

    low: Version | None
    high: Version | None
    exact: bool = False

    @staticmethod
    def parse(text: str) -> "Interval":
        if text.startswith("="):
            version = Version.parse(text[1:])
            return Interval(version, version, exact=True)
        first, colon, last = text.partition(":")
        low = Version.parse(first) if first or not colon else None
        high = (Version.parse(last) if last else None) if colon else low
        if low and high and low.key >= high._successor():
            raise ValueError(f'no version lies in "{text}": write the lower bound first')
        return Interval(low, high)

    def __contains__(self, version: Version) -> bool:
        if self.exact:
            return version == self.low
        if self.low and version.key < self.low.key:
            return False
        return not self.high or version.key < self.high._successor()

    def __str__(self) -> str:
        low, high = str(self.low or ""), str(self.high or "")
        if self.exact:
            return f"={low}"
        return low if low and low == high else f"{low}:{high}"


@dataclass(frozen=True, slots=True)
class VersionRange:
    """What follows `@` in a spec: intervals, joined by commas."""

    intervals: tuple[Interval, ...]

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(text: str) -> "VersionRange":
        return VersionRange(tuple(Interval.parse(part.strip()) for part in text.split(",")))

    @staticmethod
    def exactly(*versions: Version) -> "VersionRange":
        return VersionRange(tuple(Interval(each, each, exact=True) for each in versions))

    @property
    def single(self) -> Version | None:
        """The version in `@1.2` or `@=1.2`; nothing for a span or a list."""
        first = self.intervals[0]
        return first.low if len(self.intervals) == 1 and first.low == first.high else None

    def __contains__(self, version: Version) -> bool:
        if len(self.intervals) == 1:
            return version in self.intervals[0]
        return any(version in interval for interval in self.intervals)

    def __str__(self) -> str:
        return ",".join(map(str, self.intervals))
