"""Colours recipes, easyconfigs and Spack packages, in one pass of one expression each.

Pygments takes 19 times as long, which is more than all the rest of a large catalogue. These
expressions work on text that is already escaped and only ever wrap it, so a token that they get
wrong has the wrong colour and nothing worse. No branch scans far and then fails.
"""

import html
import keyword
import re

from markupsafe import Markup

_PYTHON = re.compile(
    rf"""(?=[\#"'@a-zFNT0-9])(?:
        (?P<comment>\#.*)
      | (?P<string>"{{3}}(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:"{{3}})?
                 | '{{3}}(?:[^'\\]++|\\[\s\S]|'(?!''))*+(?:'{{3}})?
                 | "(?:[^"\\\n]++|\\[\s\S])*+"?
                 | '(?:[^'\\\n]++|\\[\s\S])*+'?)
      | \b(?P<keyword>{"|".join(keyword.kwlist)})\b
      | \b(?P<name>[a-z]\w*+(?=\()|^\w++(?=\ =))
      | \b(?P<number>\d++(?:\.\d++)?)\b
    )""",
    re.VERBOSE | re.MULTILINE,
)
_YAML = re.compile(
    r"""^(?P<indent>\ *+(?:-\ ++)*+)
         (?P<name>[\w{][\w.{}+:@/-]*?(?=:(?:\ |$)))
         (?:(?P<sign>:\ ++(?:\||&gt;)[+-]?)(?P<block>(?:\n++(?P=indent)\ .*+)++))?
      | (?<!\S)(?P<comment>\#.*)
      | (?<![^\s\[{,])(?P<string>"(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*+'?)
    """,
    re.VERBOSE | re.MULTILINE,
)


def highlight(text: str, path: str) -> Markup:
    """`text` as HTML, in the language that the file's name gives."""
    escaped = html.escape(text.replace("\r\n", "\n"), quote=False)
    if path.endswith(".yaml"):
        return Markup(_YAML.sub(_yaml_token, escaped))
    return Markup(_PYTHON.sub(_token, escaped))


def _token(match: re.Match[str]) -> str:
    return f'<span class="{match.lastgroup}">{match[0]}</span>'


def _yaml_token(match: re.Match[str]) -> str:
    if not match["name"]:
        return _token(match)
    key = f'{match["indent"]}<span class="name">{match["name"]}</span>'
    if match["block"]:
        return f'{key}{match["sign"]}<span class="string">{match["block"]}</span>'
    return key
