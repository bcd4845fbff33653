"""The command `corrfd track`, which follows faces or one box through a video."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from corrfd.boxes import Box
from corrfd.cli.options import (
    BoxType,
    checked_settings,
    detector_options,
    output_options,
    reconnect_option,
    size_option,
    tracker_options,
)


@click.command(short_help="Follow faces through a video, with identities.")
@click.argument("source")
@click.option("--box", type=BoxType(), help="Follow whatever is here in the first frame, instead of faces.")
@detector_options
@tracker_options
@output_options
@click.option("--overlays/--no-overlays", default=True, help="Whether an .mp4 shows the boxes.")
@reconnect_option
@size_option
def track(
    source: str,
    box: Box | None,
    output: Path | None,
    overwrite: bool,
    overlays: bool,
    reconnect: float,
    size: tuple[int, int] | None,
    **options: Any,
) -> None:
    """Write a line of JSON for each frame of SOURCE: its faces, and the tracks that begin or end there.

    SOURCE is `demo`, a camera's number, a video, a folder of frames, a URL, or - for standard input.
    Ctrl-C ends a live source.
    """
    settings = checked_settings(options)
    if box and settings.region:
        raise click.UsageError("--region limits the search for faces, and --box searches for none: give one")

    from corrfd.analysis.plan import Plan, Seed
    from corrfd.analysis.runner import Runner
    from corrfd.cli.output import protect_sources, write_results
    from corrfd.cli.tracking_loop import track_frames
    from corrfd.detection.detector import Detector
    from corrfd.sources import open_source

    protect_sources(output, [source])
    with open_source(source, size=size, reconnect=reconnect) as opened:
        if box:
            runner = Runner(Plan(settings, (Seed(0, box),)), None)
        else:
            runner = Runner(Plan(settings), Detector.from_settings(settings))
        loop = partial(track_frames, opened, runner)
        write_results(loop, opened, output, overwrite=overwrite, overlays=overlays)
