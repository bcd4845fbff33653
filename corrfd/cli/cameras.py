"""The command `corrfd cameras`, which lists the cameras that are plugged in."""

import click


@click.command(short_help="List the cameras.")
def cameras() -> None:
    """List the cameras, one on each line: the number to give as SOURCE, a tab, and the name.

    No camera is switched on.
    """
    from corrfd.sources.camera import list_cameras

    found = list_cameras()
    for camera in found:
        click.echo(f"{camera.index}\t{camera.name}")
    if not found:
        click.echo("corrfd: no camera was found", err=True)
