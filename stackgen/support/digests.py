"""Digests of values that are in memory."""

import hashlib
import json

_SHORT = 16
_as_json = json.JSONEncoder(default=str, check_circular=False).encode


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(*parts: object) -> str:
    """A short name for some inputs: bytes, and anything that JSON can hold."""
    encoded = (p if isinstance(p, bytes) else _as_json(p).encode() for p in parts)
    return sha256(b"".join(hashlib.sha256(data).digest() for data in encoded))[:_SHORT]
