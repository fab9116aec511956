"""What can go wrong, and the exit code that each kind of failure has."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum

FieldPath = tuple[str | int, ...]
_MOST_NAMED = 5


class Exit(IntEnum):
    """The exit codes of every command."""

    OK = 0
    FAILED = 1
    BAD_INPUT = 2
    COULD_NOT_CHECK = 3


def worst(codes: Iterable[Exit]) -> Exit:
    """The code for a run with several outcomes: a failed check wins over one not made."""
    seen = set(codes)
    order = (Exit.BAD_INPUT, Exit.FAILED, Exit.COULD_NOT_CHECK)
    return next((code for code in order if code in seen), Exit.OK)


@dataclass(frozen=True)
class Problem:
    """One fault in the input, with as much of its place as is known."""

    message: str
    file: str = ""
    path: FieldPath = ()
    remedy: str = ""
    line: int = 0
    excerpt: str = ""
    """The line as it was typed."""
    culprit: str = ""
    """The part of that line to underline."""

    def __str__(self) -> str:
        place = self.file
        if self.line:
            place = f"{place}:{self.line}" if place else f"line {self.line}"
        field = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.path)
        lines = [": ".join(filter(None, (place, field.removeprefix("."), self.message)))]
        pointer = ""
        if self.excerpt:
            lines.append(self.excerpt)
            if self.culprit and self.culprit in self.excerpt:
                pointer = " " * self.excerpt.rindex(self.culprit) + "^" * len(self.culprit) + " "
        if pointer or self.remedy:
            lines.append((pointer + self.remedy).rstrip())
        return "\n    ".join(lines)


class StackgenError(Exception):
    """The base of every error that stackgen raises on purpose."""

    exit_code = Exit.FAILED


class InputError(StackgenError):
    """A file or an argument is wrong. Holds every problem that was found."""

    exit_code = Exit.BAD_INPUT

    def __init__(self, *problems: Problem | str) -> None:
        self.problems = tuple(
            dict.fromkeys(Problem(each) if isinstance(each, str) else each for each in problems)
        )
        super().__init__(*self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class UnavailableError(StackgenError):
    """The work could not be done here: the network, or a missing tool."""

    exit_code = Exit.COULD_NOT_CHECK


def suggest(word: str, choices: Iterable[str]) -> str:
    """A remedy for a name that is not among `choices`."""
    names = list(choices)
    if close := get_close_matches(word, names, n=1):
        return f'did you mean "{close[0]}"?'
    if not names:
        return ""
    return "choose from: " + ", ".join(names[:20]) + (", ..." if len(names) > 20 else "")


def truncate_list(items: Sequence[str], separator: str = "; ") -> str:
    """The first few, and how many more there are."""
    more = len(items) - _MOST_NAMED
    return separator.join([*items[:_MOST_NAMED], *([f"and {more} more"] if more > 0 else [])])
