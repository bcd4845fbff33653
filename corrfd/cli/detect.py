"""The command `corrfd detect`, which finds the faces in each photo or frame."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from corrfd.cli.options import (
    checked_settings,
    detector_options,
    output_options,
    reconnect_option,
    size_option,
)


@click.command(short_help="Find the faces in images or frames.")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@detector_options
@output_options
@click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Images at once.  [default: one a core, up to 8]",
)
@click.option("-r", "--recursive", is_flag=True, help="Read the subfolders of a folder too.")
@reconnect_option
@size_option
def detect(
    sources: tuple[str, ...],
    output: Path | None,
    crops: Path | None,
    overwrite: bool,
    jobs: int | None,
    recursive: bool,
    reconnect: float,
    size: tuple[int, int] | None,
    **options: Any,
) -> None:
    """Write a line of JSON with the faces of each image or frame, in the order given.

    A SOURCE is `demo`, a camera's number, a video, an image, a folder of images, a URL, or - for standard
    input. One that cannot be read does not stop the others, but shows in the exit status.
    """
    settings = checked_settings(options)

    from corrfd.cli.detection_loop import detect_frames, jobs_of_source, jobs_of_sources
    from corrfd.cli.output import protect_sources, write_results
    from corrfd.detection.detector import Detector
    from corrfd.export.crops import CropFolder
    from corrfd.sources import open_source

    protect_sources(output, sources)
    extras = [CropFolder(crops, sources, overwrite=overwrite)] if crops else []
    detector = Detector.from_settings(settings)
    if len(sources) > 1:
        loop = partial(detect_frames, jobs_of_sources(sources, recursive=recursive), detector, jobs)
        write_results(loop, None, output, overwrite=overwrite, extras=extras, source_count=len(sources))
        return
    with open_source(sources[0], size=size, reconnect=reconnect, recursive=recursive) as source:
        # Frames that waited for a worker would make a live source's results late.
        loop = partial(detect_frames, jobs_of_source(source), detector, 1 if source.live else jobs)
        write_results(loop, source, output, overwrite=overwrite, extras=extras)
