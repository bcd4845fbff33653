"""Exit statuses, and the one-line messages that go with them."""

import sys

FAILED = 1
INCOMPLETE = 3  # finished, but some input was damaged or skipped; Click takes 2 for wrong usage
INTERRUPTED = 130
CLOSED_PIPE = 141


def say(message: str) -> None:
    """Write one line to standard error. It may quote the user's arguments, so passwords are hidden."""
    from corrfd.sources.urls import hide_password

    print("corrfd:", *hide_password(message).splitlines(), file=sys.stderr, flush=True)
