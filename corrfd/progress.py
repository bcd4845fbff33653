"""How long work reports its progress."""

from collections.abc import Callable

ProgressCallback = Callable[[str, int, int], None]
"""Called with what is being done, how many steps are done, and how many there are (0 if unknown).

It may raise an exception to cancel the work.
"""


def no_progress(description: str, done: int, total: int) -> None:
    """The `ProgressCallback` of a caller who shows no progress."""
