"""Keeps the secrets in URLs out of what is printed and stored."""

import re

# The second form is a password that holds an unescaped "/".
_USER = re.compile(r"(?<=://)(?:[^/\s:]*:(?!\d*/)\S*@|[^/\s]*@)")
_SECRET_PARAMETER = re.compile(
    r"([?&][\w.-]{0,40}(?:token|key|secret|pass|pwd|sig|auth|credential|jwt|session)[\w.-]{0,40}=)"
    r"[^&\s'\"]+",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """`text` without the user names, passwords and tokens of the URLs in it."""
    if "@" not in text and "=" not in text:
        return text
    return _SECRET_PARAMETER.sub(r"\1***", _USER.sub("***@", text))
