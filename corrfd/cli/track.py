"""`corrfd track`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

import corrfd
from corrfd.boxes import Box
from corrfd.cli.options import (
    BoxType,
    checked_settings,
    detector_options,
    output_options,
    reconnect_option,
    tracker_options,
)
from corrfd.cli.status import exit_status


@click.command(short_help="Follow faces through a video, with identities.")
@click.argument("source")
@click.option("--box", type=BoxType(), help="Follow whatever is here in the first frame, instead of faces.")
@detector_options
@tracker_options
@output_options
@click.option("--overlays/--no-overlays", default=True, help="Whether an .mp4 shows the boxes.")
@reconnect_option
@click.pass_context
def track(
    context: click.Context,
    source: str,
    box: Box | None,
    output: Path | None,
    overwrite: bool,
    overlays: bool,
    reconnect: float,
    **options: Any,
) -> None:
    """Write a line of JSON for each frame of SOURCE: its faces, and the tracks that begin or end there.

    SOURCE is `demo`, a camera's number, a video, a folder of frames or a URL. Ctrl-C ends a live source.
    """
    settings = checked_settings(options)
    if box and settings.region:
        raise click.UsageError("--region limits the search for faces, and --box searches for none: give one")

    from corrfd.cli.results import deliver
    from corrfd.cli.runs import tracked
    from corrfd.sources import open_source

    with open_source(source, reconnect=reconnect) as opened:
        tracker = corrfd.FaceTracker.from_settings(settings, detector=box is None)
        run = partial(tracked, opened, tracker, box)
        frames = deliver(run, opened, output, overwrite=overwrite, overlays=overlays)
    context.exit(exit_status(frames, opened.problems))
