"""Writing files so that an interruption never leaves a broken one under the final name."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corrfd.errors import OutputError


def check_output(path: str | os.PathLike[str], *, overwrite: bool) -> None:
    """Refuse a path that cannot or may not be written, before any work is spent on it."""
    path = Path(path)
    if path.is_dir():
        raise OutputError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():
        raise OutputError(f"cannot write {path}: it is not an ordinary file")
    if not path.parent.is_dir():
        raise OutputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.exists() and not overwrite:
        raise OutputError(f"{path} exists already: choose another name, or ask to overwrite it")


def protect_inputs(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse an output that is an input under any name, even where overwriting is allowed."""
    for file in inputs if os.path.exists(path) else ():
        same = False
        with suppress(OSError, ValueError):
            same = os.path.samefile(path, file)
        if same:
            raise OutputError(f"cannot write {path}: it is the input; choose another name")


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, overwrite: bool) -> Iterator[Path]:
    """Give a temporary path with the same extension, which becomes `path` if the block succeeds."""
    check_output(path, overwrite=overwrite)
    final = Path(path).resolve()
    temporary = final.with_name(f".corrfd-{secrets.token_hex(6)}{final.suffix}")
    try:
        yield temporary
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)
