"""Messages for the user, and how an error is worded as one."""

import logging
from typing import NamedTuple

from corrfd.errors import CorrfdError
from corrfd.sources import hide_password


class Notice(NamedTuple):
    """A message for the banner. An error stays there until it is dismissed."""

    text: str
    error: bool = False


def error_notice(error: BaseException) -> Notice:
    """Word an error as a sentence. One that corrfd did not raise on purpose is named by its type."""
    if isinstance(error, CorrfdError):
        return Notice(sentence(str(error)), error=True)
    if isinstance(error, MemoryError):
        return Notice("There is not enough memory.", error=True)
    logging.getLogger("corrfd.window").debug("unexpected error", exc_info=error)
    return Notice(hide_password(f"Unexpected {type(error).__name__}: {error}"), error=True)


def counted(count: int, singular: str, plural: str = "") -> str:
    """A number and its noun, as in "1 edit" or "1,200 edits"."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def sentence(text: str) -> str:
    """End a text with a full stop, and capitalise it unless it begins with the name of a file."""
    first = text.split(" ", 1)[0]
    return (text[:1].upper() + text[1:] if first.isalpha() else text).rstrip(".") + "."
