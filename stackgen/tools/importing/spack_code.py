"""Python for the `code` of a recipe's `spack:` section, which either importer may write."""

from collections.abc import Iterable


def string_literal(value: str) -> str:
    """In double quotes, as Spack's packages have it, unless it holds a quote."""
    text = repr(value)
    return text if "'" in text[1:-1] or '"' in text else f'"{text[1:-1]}"'


def joined(pieces: Iterable[str], gap: str = "\n\n") -> str:
    """Statements one after another, with a gap around each that takes several lines."""
    text = previous = ""
    for piece in pieces:
        text += (gap if "\n" in piece + previous else "\n") * bool(text) + piece
        previous = piece
    return text
