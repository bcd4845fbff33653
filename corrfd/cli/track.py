"""The command `corrfd track`, which follows faces or one box through a video."""

from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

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
@click.option("--refine", is_flag=True, help="Use later frames to improve earlier ones, before writing any.")
@detector_options
@tracker_options
@output_options
@click.option(
    "--table",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Also write a .csv with a row for each track.",
)
@click.option("--overlays/--no-overlays", default=True, help="Whether an .mp4 shows the boxes.")
@reconnect_option
@size_option
def track(
    source: str,
    box: Box | None,
    refine: bool,
    output: Path | None,
    crops: Path | None,
    table: Path | None,
    overwrite: bool,
    overlays: bool,
    reconnect: float,
    size: tuple[int, int] | None,
    **options: Any,
) -> None:
    """Write a line of JSON for each frame of SOURCE: its faces, and the tracks that begin or end there.

    SOURCE is `demo`, a camera's number, a video, a folder of frames, a URL, or - for standard input.
    Ctrl-C ends a live source. A saved analysis (.corrfd) gives its tracks, with their edits and names.
    """
    settings = checked_settings(options)
    if box and settings.region:
        raise click.UsageError("--region limits the search for faces, and --box searches for none: give one")
    if box and refine:
        raise click.UsageError("--refine improves the tracks of faces, and --box searches for none: give one")
    if output and table and output.resolve() == table.resolve():
        raise click.UsageError("--output and --table name the same file")

    from corrfd.analysis.plan import Plan, Seed
    from corrfd.analysis.runner import Runner
    from corrfd.cli.output import protect_sources, write_results
    from corrfd.cli.tracking_loop import track_frames
    from corrfd.cli.whole_video import open_saved, refined_tracks, replay_tracks
    from corrfd.detection.detector import Detector
    from corrfd.export import EXPORT_FORMATS
    from corrfd.export.crops import CropFolder
    from corrfd.export.track_table import TrackTable
    from corrfd.files import check_output, check_suffix
    from corrfd.mending.saved import is_saved_analysis
    from corrfd.sources import open_source

    protect_sources(output, [source])
    protect_sources(table, [source])
    needs_images = bool(crops or (output and output.suffix.lower() == ".mp4"))
    if is_saved_analysis(source):
        _refuse_settings(["box", *options])
        opened, tracks, settings = open_saved(source, needs_video=needs_images or refine)
    else:
        opened, tracks = open_source(source, size=size, reconnect=reconnect), None
    with opened:
        extras: list[CropFolder | TrackTable] = []
        if crops:
            extras.append(CropFolder(crops, opened.files, overwrite=overwrite))
        if table:
            extras.append(TrackTable(table, opened, overwrite=overwrite))
        if refine:
            if output:  # before the long work
                check_suffix(output, EXPORT_FORMATS)
                check_output(output, overwrite=overwrite)
            tracks = refined_tracks(opened, settings, tracks)
        if tracks is None:
            plan = Plan(settings, (Seed(0, box),) if box else ())
            loop = partial(
                track_frames, opened, Runner(plan, None if box else Detector.from_settings(settings))
            )
        else:
            loop = partial(replay_tracks, tracks, opened, needs_images)
        names = tracks is not None and tracks.has_names
        write_results(
            loop, opened, output, overwrite=overwrite, overlays=overlays, names=names, extras=extras
        )


def _refuse_settings(names: list[str]) -> None:
    """Raise a usage error if the user typed any of these options, which a saved analysis would ignore."""
    context = click.get_current_context()
    for name in names:
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            option = f"--{name.replace('_', '-')}"
            raise click.UsageError(f"a saved analysis is not tracked again, so {option} would have no effect")
