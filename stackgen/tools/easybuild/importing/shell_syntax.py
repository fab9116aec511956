"""As much of the shell's grammar as it takes to see what an easyconfig's commands do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from stackgen.tools.importing.evaluator import UnknownError

_TOKEN = re.compile(
    r"""(?P<space>(?:[ \t]|\\\n)+)
      | (?P<operator>&&|\|\||;;|[;|\n()]|&(?!>))
      | (?P<comment>\#.*)
      | (?P<word>(?:
            [^\s'"\\;&|()`$%<>]++ | %+\(\w+\)s | % | \\. | '[^']*' | "(?:[^"\\]|\\[\s\S])*+"
          | \$\((?:[^()]|\([^()]*\))*+\) | \$\{[^}]*\} | \$ | `[^`]*` | [<>]&? | &>
        )++)""",
    re.VERBOSE,
)
ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=(.*)", re.DOTALL)
_OPENS = frozenset(("if", "for", "while", "until", "case", "{", "("))
_CLOSES = frozenset(("fi", "done", "esac", "}", ")"))
_BEFORE_A_PROGRAM = frozenset(
    ("if", "while", "until", "then", "else", "elif", "do", "{", "!", "env", "time", "exec")
)


@dataclass(frozen=True, slots=True)
class ChainedCommand:
    """One link of a chain that is joined by `&&`, `;` or line ends."""

    text: str
    words: tuple[str, ...]
    """As they were typed, with their quotes."""
    is_simple: bool
    """Whether it is one program with its arguments: no pipe, loop or subshell."""
    programs: tuple[str, ...]
    ending: str
    """What joins it to the next."""

    @property
    def program(self) -> str:
        return self.words[0] if self.is_simple and self.words else ""


@lru_cache(maxsize=4096)
def commands_of(script: str) -> tuple[ChainedCommand, ...]:
    """The chain in `script`. If it ends with `&&`, the last command is empty."""
    return tuple(_chain(script.strip()))


def _chain(script: str) -> Iterator[ChainedCommand]:
    if re.search(r"(?<!<)<<(?!<)", script):
        raise UnknownError("it has a here-document")
    words: list[str] = []
    programs: list[str] = []
    start = position = depth = 0
    is_simple = expects_program = True
    while position < len(script):
        if not (token := _TOKEN.match(script, position)):
            raise UnknownError(f"its quotes are not closed, at: {script[position:][:30]}")
        position, text = token.end(), token[0]
        if token["space"]:
            continue
        if token["comment"]:
            raise UnknownError("it has a comment")
        if expects_program or token["operator"]:
            depth += (text in _OPENS) - (text in _CLOSES)
        if depth == 0 and text in ("&&", ";", "\n"):
            if words:
                code = script[start : token.start()].strip()
                yield ChainedCommand(code, tuple(words), is_simple, tuple(programs), text)
            words, programs, start = [], [], position
            is_simple = expects_program = True
        elif token["operator"]:
            is_simple, expects_program = False, True
        else:
            words.append(text)
            is_simple = is_simple and depth == 0
            if expects_program and not (text in _BEFORE_A_PROGRAM or ASSIGNMENT.match(text)):
                programs.append(text)
                expects_program = False
    if depth:
        raise UnknownError("a loop or a bracket in it is not closed")
    yield ChainedCommand(script[start:].strip(), tuple(words), is_simple, tuple(programs), "")
