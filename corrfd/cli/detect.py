"""`corrfd detect`."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import click

from corrfd.cli.options import checked_settings, detector_options, output_options, reconnect_option
from corrfd.cli.status import exit_status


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
@reconnect_option
@click.pass_context
def detect(
    context: click.Context,
    sources: tuple[str, ...],
    output: Path | None,
    overwrite: bool,
    jobs: int | None,
    reconnect: float,
    **options: Any,
) -> None:
    """Write a line of JSON with the faces of each image or frame, in the order given.

    A SOURCE is `demo`, a camera's number, a video, an image, a folder of images or a URL. One that cannot
    be read does not stop the others, but shows in the exit status.
    """
    settings = checked_settings(options)

    from corrfd.cli.results import deliver
    from corrfd.cli.runs import Batch
    from corrfd.files import protect_inputs
    from corrfd.sources import open_source

    if output:
        protect_inputs(output, sources)
    with open_source(sources[0], reconnect=reconnect) if len(sources) == 1 else nullcontext() as single:
        batch = Batch(settings, jobs)
        run = partial(batch.one, single) if single else partial(batch.several, sources)
        frames = deliver(run, single, output, overwrite=overwrite, total=None if single else len(sources))
    context.exit(exit_status(frames, batch.problems))
