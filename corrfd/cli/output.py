"""Running the loop of `detect` or `track`, and sending its records to standard output or to a file."""

import sys
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import click
import cv2
import numpy as np

from corrfd.cli.portability import is_closed_pipe
from corrfd.cli.progress import ProgressBar, notice_if_slow
from corrfd.cli.status import FAILED
from corrfd.cli.stopping import stop_requests
from corrfd.errors import OutputError
from corrfd.export import Record, open_export
from corrfd.export.crops import CropFolder
from corrfd.export.track_table import TrackTable
from corrfd.files import protect_inputs
from corrfd.sources import SeekableSource, Source
from corrfd.sources.unseekable import STANDARD_INPUT

_SLOW_START = "preparing the filters; the very first run compiles the engine, which can take a minute"

Results = Generator[tuple[Record, np.ndarray | None], None, None]
"""Each frame's record, and its image if an output may need it."""


def protect_sources(output: Path | None, specs: Iterable[str]) -> None:
    """Raise `OutputError` if the output is one of the sources, or the file that standard input reads."""
    if output:
        protect_inputs(output, [0 if spec == STANDARD_INPUT else spec for spec in specs])


def write_results(
    loop: Callable[[threading.Event], Results],
    source: Source | None,
    output: Path | None,
    *,
    overwrite: bool,
    overlays: bool = True,
    names: bool = False,
    extras: Sequence[CropFolder | TrackTable] = (),
    source_count: int = 1,
) -> None:
    """Write every record that `loop` yields. It is given an event that Ctrl-C sets, and must then end.

    `source` is None if there are several sources. The `extras` get every record too. A run that gives no
    frame leaves no file.
    """
    cv2.setNumThreads(1)  # the loops share out the cores themselves
    live = source is not None and source.live
    description = Path(source.name).name if source else f"{source_count:,} sources"
    total = estimated_frames(source) if source else source_count
    frames = sources_begun = 0
    with ExitStack() as stack:
        if live:  # Ctrl-C is the normal way to end it
            stack.enter_context(suppress(KeyboardInterrupt))
        export = None
        if output:
            export = open_export(
                output, source, overwrite=overwrite, overlays=overlays, keep_partial=True, names=names
            )
            stack.enter_context(export)
        for extra in extras:
            stack.enter_context(extra)
        bar = ProgressBar("frames" if source else "sources", shown=bool(output) or not sys.stdout.isatty())
        progress = stack.enter_context(bar)
        stop = stack.enter_context(stop_requests())
        cancel_notice = stack.enter_context(notice_if_slow(_SLOW_START))
        for record, image in stack.enter_context(closing(loop(stop))):
            cancel_notice()
            if export:
                export.write(record, image)
            else:
                _print_line(record.json_line())
            for extra in extras:
                extra.write(record, image)
            frames += 1
            sources_begun += record.frame == 0
            progress(description, frames if source else sources_begun, total)
        if stop.is_set():
            raise KeyboardInterrupt
        if not frames:  # each input that could not be read has had its message
            raise click.exceptions.Exit(FAILED)


def estimated_frames(source: Source) -> int:
    """About how many frames there are, or 0 if unknown. `frame_count` might read the whole source."""
    return round((source.duration or 0) * source.fps) if isinstance(source, SeekableSource) else 0


def _print_line(line: str) -> None:
    """The line is flushed at once, so that a program at the other end of a pipe can act on it."""
    try:
        sys.stdout.write(line)
        sys.stdout.flush()
    except OSError as error:
        if is_closed_pipe(error):
            raise
        raise OutputError(f"cannot write to standard output: {error.strerror}") from None
