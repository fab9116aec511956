"""Recipe text as HTML. It stays text, and only web addresses become links."""

import re

from markupsafe import Markup, escape

_WEB = re.compile(r"https?://[^\s/<>\"*][^\s<>\"*]*", re.IGNORECASE)
_WRAPPED_LINE = re.compile(r"\n(?! *(?:[-*•]|\d+[.)]) ) *")


def link(address: str) -> Markup:
    """A link where `address` is on the web, and else its text."""
    if not _WEB.fullmatch(address):
        return escape(address)
    text = escape(address)
    return Markup(f'<a href="{text}" rel="noreferrer">{text}</a>')


def prose(text: str) -> Markup:
    """Paragraphs that flow to the page's width. An item of a list keeps its own line."""
    paragraphs = (_WRAPPED_LINE.sub(" ", each) for each in re.split(r"\n{2,}", text))
    return Markup("".join(f"<p>{_with_links(each)}</p>" for each in paragraphs))


def _with_links(text: str) -> str:
    parts, done = [], 0
    for match in _WEB.finditer(text):
        address = match[0].rstrip(".,;:!?']" if "(" in match[0] else ".,;:!?'])")
        parts += [escape(text[done : match.start()]), link(address)]
        done = match.start() + len(address)
    return "".join([*parts, escape(text[done:])])
