"""Keeps the secrets in URLs out of what is printed and stored."""

import re

# The second form is a password that holds an unescaped "/".
_USER = re.compile(r"(?<=://)(?:[^/\s:]*:(?!\d*/)\S*@|[^/\s]*@)")
_SECRET_PARAMETER = re.compile(
    r"([?&][\w.-]{0,40}(?:token|key|secret|pass|pwd|sig|auth|credential|jwt|session)[\w.-]{0,40}=)"
    r"[^&\s'\"]+",
    re.IGNORECASE,
)
_LOGIN = re.compile(
    r"""(?P<scheme>\b[\w+]{1,16}://)(?P<login>[^/\s"]*|[^/\s:'"]*:(?!\d*/)[^\s'"]*)@"""
)
_ENDING = re.compile(r"\.(tar(\.\w+)?|t[gbx]z2?|zip|whl|gz|bz2|xz|Z)$")
_VARIABLE = re.compile(r"[{$]|%\(|%s\b")


def may_have_credentials(text: str) -> bool:
    """False where nothing in `text` can be a secret, however its URLs are quoted."""
    return bool(re.search(r"://\S*@|[?&][\w.-]+=", text))


def strip_credentials(text: str) -> str:
    """`text` with URLs that are still valid, and that name the same files, but hold no secret.

    What stays is no secret: an ssh login's name, an archive's ending, and a variable in code.
    """

    def login(match: re.Match[str]) -> str:
        if _VARIABLE.match(match["login"].rpartition(":")[2]):
            return match[0]
        user = match["login"].partition(":")[0]
        return match["scheme"] + (f"{user}@" if "ssh" in match["scheme"] else "")

    def parameter(match: re.Match[str]) -> str:
        if _VARIABLE.match(match[0], len(match[1])):
            return match[0]
        ending = _ENDING.search(match[0])
        return f"{match[1]}***{ending[0] if ending else ''}"

    if "@" not in text and "=" not in text:
        return text
    return _SECRET_PARAMETER.sub(parameter, _LOGIN.sub(login, text))


def redact(text: str) -> str:
    """`text` without the user names, passwords and tokens of the URLs in it."""
    if "@" not in text and "=" not in text:
        return text
    return _SECRET_PARAMETER.sub(r"\1***", _USER.sub("***@", text))
