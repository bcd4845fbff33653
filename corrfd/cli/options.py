"""The options that several commands share.

Those of the detector and the trackers have the names of the fields of `Settings`, so a command can collect
them as keyword arguments and pass them to `checked_settings`.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from corrfd.boxes import Box, as_box
from corrfd.errors import InputError
from corrfd.settings import FEATURES, Settings

Command = TypeVar("Command", bound=Callable[..., Any])


class BoxType(click.ParamType):
    """A box, typed as four numbers with commas or spaces between them."""

    name = "x,y,w,h"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Box:
        try:
            numbers: Any = re.split(r"[,\s]+", value.strip("()[] "))
            return as_box(numbers, "the box")
        except InputError as error:
            self.fail(str(error), param, ctx)


class SizeType(click.ParamType):
    """A width and a height in pixels, typed as in 1280x720."""

    name = "WxH"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> tuple[int, int]:
        if match := re.fullmatch(r"([1-9][0-9]{0,4})[xX×]([1-9][0-9]{0,4})", value):
            return int(match[1]), int(match[2])
        self.fail(f"{value!r} is not a width and a height such as 1280x720", param, ctx)


def checked_settings(options: dict[str, Any]) -> Settings:
    """Make the `Settings` of a command's options. A value that is out of range counts as wrong usage."""
    try:
        return Settings(**options)
    except InputError as error:
        raise click.UsageError(str(error)) from None


def _combine(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator that adds several options, in this order."""

    def apply(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


model_option = click.option(
    "--model",
    default=Settings.model,
    metavar="NAME",
    help="faces, teli, teli-psr, popovici, or a model file.",
)
min_face_option = click.option(
    "--min-face",
    type=float,
    default=Settings.min_face,
    metavar="PIXELS",
    help="Height of the smallest face to look for.",
)
threshold_option = click.option(
    "--threshold", type=float, default=Settings.threshold, metavar="SCORE", help="Lowest score, from 0 to 1."
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace an output file that exists.")
size_option = click.option("--size", type=SizeType(), metavar="WxH", help="Frame size to ask of a camera.")
reconnect_option = click.option(
    "--reconnect",
    type=click.FloatRange(0),
    default=60,
    metavar="SECONDS",
    help="How long to keep trying for a stream that has dropped; inf for ever.",
)

output_options = _combine(
    click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Write to a .jsonl, .csv, .txt (MOTChallenge), .json (COCO) or .mp4 file.",
    ),
    click.option(
        "--crops",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Also save a picture of each face, or the best of each track, in this folder.",
    ),
    overwrite_option,
)
detector_options = _combine(
    model_option,
    min_face_option,
    threshold_option,
    click.option("--region", type=BoxType(), help="Search only this part of the frame."),
    click.option(
        "--verify/--no-verify",
        default=Settings.verify,
        help="Without the verifier, raw peaks count as faces.",
    ),
    click.option("--any-roll", is_flag=True, help="Find faces at every angle, in about twice the time."),
)
tracker_options = _combine(
    click.option(
        "--features",
        type=click.Choice(FEATURES),
        default=Settings.features,
        help="What the trackers correlate: the detector's channels, or plain grey.",
    ),
    click.option(
        "--learning-rate", type=float, metavar="RATE", help="Weight of the newest frame in a tracker, 0 to 1."
    ),
    click.option(
        "--remember",
        type=float,
        default=Settings.remember,
        metavar="SECONDS",
        help="How long a person who is out of sight keeps their identity.",
    ),
)
