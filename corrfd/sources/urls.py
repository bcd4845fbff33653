"""Telling a URL from a path, and keeping its secrets out of everything that is shown or saved."""

import re

HIDDEN = "***"

_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
# Up to the last @, since people paste passwords that hold @, / or # unescaped.
_LOGIN = re.compile(
    r"((?:^|(?<=[\s(/'\"]))(?![a-z][a-z0-9+.-]*:/)[^\s/:@]*:|://[^\s/:@]*:).*@", re.IGNORECASE
)
# Many cameras take the password as a parameter, in the query or in the path.
_PARAMETER = re.compile(
    r"((?:pass(?:word|wd|phrase)?|pwd|pw|loginpas|secret|token|key|auth|sig(?:nature)?)=)[^&\s]+",
    re.IGNORECASE,
)


def is_url(spec: object) -> bool:
    return isinstance(spec, str) and _URL.match(spec) is not None


def hide_password(text: str) -> str:
    """A URL, or a message that quotes one, with `HIDDEN` in place of its password or access token."""
    return _PARAMETER.sub(rf"\1{HIDDEN}", _LOGIN.sub(rf"\1{HIDDEN}@", text))
