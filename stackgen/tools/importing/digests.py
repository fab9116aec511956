"""Checksums as both tools write them."""

import re

_BY_LENGTH = {32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}
ALGORITHMS = tuple(_BY_LENGTH.values())
_HEX = re.compile("[0-9a-fA-F]+")

Digests = tuple[tuple[str, str], ...]


def digest(text: object) -> Digests:
    """The algorithm and the digest in `text`, told by its length; nothing if it is not one."""
    if isinstance(text, str) and len(text) in _BY_LENGTH and _HEX.fullmatch(text):
        return ((_BY_LENGTH[len(text)], text.lower()),)
    return ()


def sha256_of(digests: Digests) -> str | None:
    return next((value for algorithm, value in digests if algorithm == "sha256"), None)
