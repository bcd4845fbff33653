"""An output file that is still being written, and the older file that it may replace."""

import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

from corrfd.files import check_output


class PendingFile:
    """A new file that starts as NAME.partial.EXT. Nothing but `commit` destroys an older NAME.EXT.

    Close the file before calling any method, because Windows cannot rename an open file.
    """

    def __init__(self, target: Path, *, overwrite: bool) -> None:
        self._target, self._overwrite = target, overwrite
        self._final = target.resolve()  # a symbolic link keeps pointing at the result
        self._previous: Path | None = None
        self.path = self._reserve("partial")
        """Where the new file is now."""

    @property
    def replaces(self) -> bool:
        """True if `commit` would destroy an older file."""
        return self._previous is not None or (self.path != self._final and self._final.exists())

    def publish_early(self) -> None:
        """Take the final name now, so that other programs can follow the file as it grows.

        An older file waits as NAME.previous.EXT until `commit` or `roll_back`.
        """
        if self.replaces:
            check_output(self._target, overwrite=self._overwrite)
            with suppress(OSError):  # not every file system has permissions
                shutil.copymode(self._final, self.path)
            self._previous = self._move(self._final, "previous")
        self.path = self.path.replace(self._final)

    def commit(self) -> None:
        """Take the final name for good."""
        if self.path != self._final:
            check_output(self._target, overwrite=self._overwrite)  # another program may have made it since
            self.path = self.path.replace(self._final)
        if self._previous:
            self._previous.unlink(missing_ok=True)

    def roll_back(self, *, keep: bool) -> None:
        """Give the older file its name back. The new file is deleted, unless `keep` is true."""
        if not keep:
            self.path.unlink(missing_ok=True)
        elif self._previous:
            self.path = self._move(self.path, "partial")
        if self._previous:
            self._previous.replace(self._final)

    def _move(self, file: Path, tag: str) -> Path:
        reserved = self._reserve(tag)
        try:
            return file.replace(reserved)
        except OSError:
            reserved.unlink()
            raise

    def _reserve(self, tag: str) -> Path:
        """Make an empty NAME.TAG.EXT, with a number after the tag if that name is taken."""
        for number in count(1):
            path = self._final.with_stem(f"{self._final.stem}.{tag}{number if number > 1 else ''}")
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                break
        return path
