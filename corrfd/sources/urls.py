"""Telling a URL from a path, and keeping its secrets out of everything that is shown or saved.

A secret can have any name. So the whole login and every parameter's value are hidden, and only the few
parameters that are known to be harmless are shown.
"""

import re

HIDDEN = "***"

_SCHEME = r"[a-z][a-z0-9+.-]{1,30}://"
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[\w.-]*)(?::(\d+))?")
_FILE_NAME = r"[^/:=&;]*\.[A-Za-z][A-Za-z0-9]{1,3}"
_HARMLESS_PARAMETER = re.compile(r"(camera|channel|fps|resolution|stream|subtype)=[\dx]{1,9}", re.IGNORECASE)
_URL_IN_TEXT = re.compile(
    rf"{_SCHEME}(?:[^\s/:\[]*:(?!\d*(?:[/\s:]|$)).*?@)?\S*"  # a password may hold spaces
    r"|\?[\w.-]+=\S*",
    re.IGNORECASE,
)
_LOGIN_WITHOUT_SCHEME = re.compile(r"(?<![\w.-])[\w.-]+:(?![/\\])\S+@")


def is_url(spec: object) -> bool:
    """True for a string that starts with a scheme and `://`. A Windows drive letter is not a scheme."""
    return isinstance(spec, str) and re.match(_SCHEME, spec, re.IGNORECASE) is not None


def hide_url_secrets(url: str) -> str:
    """A URL with `HIDDEN` in place of its login, its parameters' values and any URL that is nested in it.

    >>> hide_url_secrets("rtsp://me:hunter2@door/live?channel=1&jwt=abc")
    'rtsp://***:***@door/live?channel=1&jwt=***'
    """
    scheme, rest = url.split("://", 1)
    end = _end_of_login(rest)
    login = "" if end < 0 else f"{HIDDEN}:{HIDDEN}@" if ":" in rest[:end] else f"{HIDDEN}@"
    return f"{scheme}://{login}{_hide_parameters(rest[end + 1 :])}"


def hide_password(message: str) -> str:
    """A message with the secrets hidden in each URL that it quotes, even in a mistyped one."""

    def hide(match: re.Match[str]) -> str:
        url = match[0].rstrip(":;,.)'\"")
        return (hide_url_secrets(url) if is_url(url) else _hide_parameters(url)) + match[0][len(url) :]

    hidden = _URL_IN_TEXT.sub(hide, message)
    return hidden if "://" in hidden else _LOGIN_WITHOUT_SCHEME.sub(f"{HIDDEN}:{HIDDEN}@", hidden)


def _end_of_login(rest: str) -> int:
    """The position of the @ that ends the login, in what follows `://`, or -1 if there is no login.

    By RFC 3986, that @ comes before the first /, ? or #. But people paste passwords that hold those symbols,
    so a later @ counts if the part before them does not look like a host.
    """
    authority = re.split(r"[/?#]", rest)[0]
    standard = authority.rfind("@")
    later = re.split(r"[?&][\w.-]+=", rest)[0].rfind("@")  # an @ in a parameter does not count
    if ":" not in authority:
        return standard
    host = _HOST_AND_PORT.fullmatch(authority[standard + 1 :])
    if not host:
        return later if later >= 0 else rest.rfind("@")
    surely_a_host = host[1] == "localhost" or "." in host[1] or "[" in host[1]
    in_a_file_name = re.match(rf"{_FILE_NAME}(?:[?#]|$)", rest[later + 1 :])
    return standard if surely_a_host or in_a_file_name else max(later, standard)


def _hide_parameters(address: str) -> str:
    """Hide the secrets in a host, path, query and fragment. Many cameras take parameters in the path."""
    address, *fragment = address.split("#", 1)
    path, *query = address.split("?", 1)
    path = re.sub(r"(://|%3A%2F%2F).*", rf"\1{HIDDEN}", path, flags=re.IGNORECASE | re.DOTALL)
    if found := re.fullmatch(rf"([^=]*[/;&])([^=]*=.*?)(/{_FILE_NAME})?", path, re.DOTALL):
        path = found[1] + _hide_values(found[2]) + (found[3] or "")
    return path + "".join(f"?{_hide_values(part)}" for part in query) + (f"#{HIDDEN}" if fragment else "")


def _hide_values(parameters: str) -> str:
    def hide(parameter: str) -> str:
        if not parameter or _HARMLESS_PARAMETER.fullmatch(parameter):
            return parameter
        named = re.match(r"[\w.-]+=(?=[^=])", parameter)  # a bare token in Base64 may end in = too
        return (named[0] if named else "") + HIDDEN

    return "&".join(map(hide, parameters.split("&")))
