"""Writing output files safely: never over an input, never unasked over another file, and never by halves."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from corrfd.errors import CorrfdError, OutputError


def check_output(path: str | os.PathLike[str], *, overwrite: bool) -> None:
    """Raise `OutputError` if a file cannot or may not be written here. Call it before any long work."""
    path = Path(path)
    if path.is_dir():
        raise OutputError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():
        raise OutputError(f"cannot write {path}: it is not an ordinary file")
    if not path.parent.is_dir():
        raise OutputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not overwrite:
        raise OutputError(f"{path} exists already: choose another name, or ask to overwrite it")


def protect_inputs(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str] | int]) -> None:
    """Raise `OutputError` if `path` is one of the `inputs`, even through a link or under another spelling.

    An input is a path or a file descriptor. One that is not a file, such as a URL, is passed over.
    """
    if os.path.exists(path) and any(os.path.exists(file) and os.path.samefile(path, file) for file in inputs):
        raise OutputError(f"cannot write {path}: it is the input; choose another name")


def check_suffix(path: str | os.PathLike[str], suffixes: Iterable[str]) -> str:
    """Return the extension of an output's path in lower case, or raise `OutputError` if it is not allowed."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise OutputError(f"cannot write {path}: the name must end in one of {', '.join(suffixes)}")
    return suffix


@contextmanager
def naming_write_errors(path: str | os.PathLike[str], *also: type[Any]) -> Iterator[None]:
    """Turn an `OSError` in the block into an `OutputError` that names `path`.

    `also` lists further exception types to turn, which must have a `strerror`, as FFmpeg's do.
    """
    caught: tuple[type[OSError], ...] = (OSError, *also)
    try:
        yield
    except CorrfdError:
        raise
    except caught as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, overwrite: bool) -> Iterator[Path]:
    """Yield a temporary path to write to, which is renamed to `path` if the block succeeds.

    It has the same extension, for libraries that choose a format by that. If the block fails, the temporary
    file is deleted and any older file is left as it was.
    """
    check_output(path, overwrite=overwrite)
    final = Path(path).resolve()
    temporary = final.with_name(f".corrfd-{secrets.token_hex(6)}{final.suffix}")
    try:
        yield temporary
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)
