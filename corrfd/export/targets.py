"""Checking an output's extension, and naming the file when a write fails."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av

from corrfd.errors import CorrfdError, OutputError


def check_suffix(path: str | os.PathLike[str], suffixes: Iterable[str]) -> str:
    """The extension of a path in lower case, if it is one of these."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise OutputError(f"cannot write {path}: the name must end in one of {', '.join(suffixes)}")
    return suffix


@contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn the system's and the encoder's errors into one that names the file."""
    try:
        yield
    except CorrfdError:
        raise
    except (OSError, av.FFmpegError) as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from None
