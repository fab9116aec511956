"""Compares releases however their tags are spelled: `hdf5-1_14_3` is `v1.14.3`."""

import re
from functools import lru_cache
from typing import NamedTuple

from stackgen.upkeep.versions import year_first

_BEFORE, _FINAL, _AFTER = range(3)
_STAGES = {"dev": 0, "snapshot": 0, "a": 1, "alpha": 1, "b": 2, "beta": 2}
_STAGES |= {"pre": 3, "preview": 3, "rc": 4}
_LATER_WORDS = {"p", "pl", "patch", "post", "update"}
_NOISE = re.compile(r"\+.*|[._/-](?:final|release|stable|ga|lts|src)$")
_RELEASE = re.compile(r"\D*(\d{1,30}(?:[._-]\d{1,30})*)(.*)", re.ASCII)
_NUMBERED_WORD = re.compile(r"\D*[a-z]{2}\d+[/-](?=\D*\d)")
_NUMBER_ON = re.compile(r"(?:^|[._/-])[vnr]?(\d.*)", re.IGNORECASE)
_DATE = re.compile(r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?!\d)")
_SEGMENT = re.compile(r"\d{1,30}|[a-z]+", re.ASCII)


class ComparableVersion(NamedTuple):
    """Sorts as releases follow one another. `1.2` equals `1.2.0`."""

    numbers: tuple[int, ...]
    stage: int
    rest: tuple[tuple[int, str], ...]

    @property
    def series(self) -> tuple[int, ...]:
        return (*self.numbers, 0, 0)[:2]

    @property
    def if_early(self) -> "ComparableVersion":
        """Its place if a word that may mean either, as in `2.0-m1`, marks a pre-release."""
        word = self.rest[0][1] if self.stage == _AFTER else ""
        is_later = word in _LATER_WORDS or (len(word) == 1 and len(self.rest) == 1)
        return self._replace(stage=_BEFORE) if word and not is_later else self


def version_in(text: str) -> str:
    """The version in a tag or in a file's stem: `1.14.3` in `hdf5-1_14_3`."""
    found = _NUMBER_ON.search(text)
    return found[1].replace("_", ".") if found else ""


@lru_cache(maxsize=1 << 16)
def release_of(text: str) -> ComparableVersion | None:
    """The release that a version or a tag stands for, from its first digit on."""
    number = re.sub(r"^\D*", "", _NOISE.sub("", text.lower()))
    if not (match := _RELEASE.fullmatch(year_first(number))):
        return None
    numbers = [int(each) for each in re.split("[._-]", _DATE.sub(r"\1.\2.\3", match[1]))]
    while numbers and not numbers[-1]:
        numbers.pop()
    words = _SEGMENT.findall(match[2])
    rest = [(int(word), "") if word.isdigit() else (-1, word) for word in words]
    # A lone letter counts on, as in 1.1.1b; with a number it is a stage, as in 2.0b1.
    if words and words[0] in _STAGES and (len(words[0]) > 1 or len(words) > 1):
        return ComparableVersion(tuple(numbers), _BEFORE, ((_STAGES[words[0]], ""), *rest[1:]))
    return ComparableVersion(tuple(numbers), _AFTER if words else _FINAL, tuple(rest))


def may_be_joined(one: str, other: str) -> bool:
    """Whether one is the other without its dots, as `v621` may be `6.2.1`."""
    short, long = sorted((re.findall(r"\d+", version_in(each)) for each in (one, other)), key=len)
    return len(long) > 1 and short == ["".join(long)]


@lru_cache(maxsize=1 << 16)
def readings(tag: str, names: tuple[str, ...]) -> tuple[ComparableVersion, ...]:
    """The releases that a tag can stand for, the likeliest first. A name may hold digits."""
    tag = tag.lower()
    texts = [tag.replace(name, "", 1) for name in names if name in tag and not name.isalpha()]
    if word := _NUMBERED_WORD.match(tag):
        texts.append(tag[word.end() :])
    return tuple(dict.fromkeys(filter(None, map(release_of, (*texts, tag)))))
