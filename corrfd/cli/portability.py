"""What the command line has to do for itself on Windows, where Unix leaves it to the shell or the system."""

import errno
import glob
import os
import sys
from collections.abc import Iterable

WINDOWS = sys.platform == "win32"


def expand_wildcards(arguments: Iterable[str]) -> list[str]:
    """On Windows, replace each argument that has `*` or `?` by the paths that match it, in sorted order.

    Click's own expansion is not used, because it takes the brackets of `photo[1].jpg` for a pattern, and
    substitutes environment variables into a URL's `%` escapes.
    """
    return [path for argument in arguments for path in _matching_paths(argument) or [argument]]


def _matching_paths(argument: str) -> list[str]:
    if not WINDOWS or "://" in argument or not {"*", "?"} & set(argument):
        return []
    paths = sorted(glob.glob(argument.replace("[", "[[]")), key=str.casefold)
    # A file called `-o`, `0` or `demo` must not turn into an option, a camera or the demo.
    return [os.path.join(os.curdir, path) if path[0] == "-" or path.isalnum() else path for path in paths]


def is_closed_pipe(error: BaseException) -> bool:
    """True if a write failed because the program that was reading has gone.

    Windows reports that as "Invalid argument". Its other errors of that number name a file.
    """
    invalid_write = isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (WINDOWS and invalid_write)
