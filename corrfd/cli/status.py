"""The exit statuses of the command line, and its one-line messages."""

import sys

FAILED = 1  # Click uses 2 for wrong usage
INCOMPLETE = 3  # the command finished, but some input was damaged or skipped
INTERRUPTED = 130
CLOSED_PIPE = 141


def say(message: str) -> None:
    """Write one line to standard error. Passwords are hidden, because it may quote the user's arguments."""
    from corrfd.sources.urls import hide_password

    print("corrfd:", *hide_password(message).splitlines(), file=sys.stderr, flush=True)
