"""Exit statuses, and the one-line messages that go with them."""

import sys
from collections.abc import Sized

FAILED = 1
INCOMPLETE = 3  # finished, but some input was damaged or skipped; Click takes 2 for wrong usage
INTERRUPTED = 130
CLOSED_PIPE = 141


def exit_status(frames: int, problems: Sized) -> int:
    """Of a run that came to its end."""
    if not problems:
        return 0
    return INCOMPLETE if frames else FAILED


def say(message: str) -> None:
    """Write one line to standard error. It may quote the user's arguments, so passwords are hidden."""
    from corrfd.sources.urls import hide_password

    print("corrfd:", *hide_password(message).splitlines(), file=sys.stderr, flush=True)
