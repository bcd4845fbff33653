"""Telling a URL from a path, and keeping its secrets out of everything that is shown or saved."""

import re

HIDDEN = "***"

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# A password runs to the last @, since people paste ones that hold @, / or # unescaped.
_LOGIN = re.compile(r"(://[^\s/:]*:).*@", re.DOTALL)
_MISTYPED_LOGIN = re.compile(r"((?<![\w.-])[\w.-]+:)(?![/\\])\S+@")
# Many cameras take the password as a parameter, in the query or in the path.
_PARAMETER = re.compile(
    r"([?&;/_-](?:[a-z]*(?:pass?(?:word|wd|phrase)?|pwd?|secret|token)|(?:api)?key|auth|sig|signature)=)"
    r"[^&\s]+",
    re.IGNORECASE,
)


def is_url(spec: object) -> bool:
    return isinstance(spec, str) and _URL.match(spec) is not None


def hide_password(text: str) -> str:
    """A URL, or a message that quotes one, with `HIDDEN` in place of its password or access token."""
    login = _LOGIN if "://" in text else _MISTYPED_LOGIN
    return _PARAMETER.sub(rf"\1{HIDDEN}", login.sub(rf"\1{HIDDEN}@", text))
