"""Sending each frame's results to standard output or a file, for `detect` and `track`."""

import sys
import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import cv2
import numpy as np

from corrfd.cli.portability import is_closed_pipe
from corrfd.cli.progress import Progress, notice_if_slow
from corrfd.cli.stopping import stop_requests
from corrfd.errors import OutputError
from corrfd.export import Record, open_export
from corrfd.sources import SeekableSource, Source

_PREPARING = "preparing the filters; the very first run compiles the engine, which can take a minute"

Results = Generator[tuple[Record, np.ndarray], None, None]
"""Each frame's record, with its image in case the export needs that."""


def deliver(
    run: Callable[[threading.Event], Results],
    source: Source | None,
    output: Path | None,
    *,
    overwrite: bool,
    overlays: bool = True,
    total: int | None = None,
) -> int:
    """Write all that `run` gives, and return the number of frames.

    `run` ends when its event is set. `source` is None where there are several, and `total` their number.
    """
    cv2.setNumThreads(1)  # the commands share out the cores themselves
    live = bool(source and source.live)
    seconds = source.duration if isinstance(source, SeekableSource) else None
    shown = bool(output) or not sys.stdout.isatty()
    frames = sources = 0
    with ExitStack() as stack:
        if live:  # Ctrl-C is its ordinary end
            stack.enter_context(suppress(KeyboardInterrupt))
        export = None
        if output:
            export = open_export(output, source, overwrite=overwrite, overlays=overlays, keep_partial=True)
            stack.enter_context(export)
        name = Path(source.name).name if source else f"{total:,} sources"
        progress = stack.enter_context(Progress(name, total or seconds, unit="frames", shown=shown))
        stop = stack.enter_context(stop_requests())
        started = stack.enter_context(notice_if_slow(_PREPARING))
        for record, image in stack.enter_context(closing(run(stop))):
            started()
            if export:
                export.write(record, image)
            else:
                _print(record.json_line())
            frames += 1
            sources += record.frame == 0
            progress.advance(done=record.time if source else sources)
        if export and not frames:
            export.abandon()
        if stop.is_set() and not live:
            raise KeyboardInterrupt
    return frames


def _print(line: str) -> None:
    """A line is flushed at once, so that a program at the end of a pipe can act on it."""
    try:
        sys.stdout.write(line)
        sys.stdout.flush()
    except OSError as error:
        if is_closed_pipe(error):
            raise
        raise OutputError(f"cannot write to standard output: {error.strerror}") from None
