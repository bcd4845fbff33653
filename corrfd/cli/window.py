"""The command `corrfd [SOURCE]`, which opens the window."""

import os
from typing import Any

import click
from click.core import ParameterSource

from corrfd.cli.options import checked_settings, detector_options, size_option, tracker_options


@click.command(short_help="Open the window; the default command.")
@click.argument("source", required=False)
@detector_options
@tracker_options
@size_option
@click.option("--stage", is_flag=True, help="Open on the stage: full-screen scenes for a talk.")
@click.pass_context
def window(
    context: click.Context, source: str | None, size: tuple[int, int] | None, stage: bool, **options: Any
) -> None:
    """Open the window on SOURCE, or else on the first camera or the demo."""
    settings = checked_settings(options)
    if source == "-" and not os.path.isfile(0):
        raise click.UsageError("the window cannot go back in a pipe: name the file, or give it with <")

    from corrfd_app.main import run

    # The window remembers its settings, and only the options that the user typed override them.
    typed = [name for name in options if context.get_parameter_source(name) is not ParameterSource.DEFAULT]
    context.exit(run(source, settings, typed, size, stage=stage))
