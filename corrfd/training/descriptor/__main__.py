"""Trains the descriptor's net: python -m corrfd.training.descriptor DATA/people/train descriptor.npz"""

from pathlib import Path

import click

from corrfd.appearance.descriptor import save_net
from corrfd.labels.sets import read_labels
from corrfd.training.descriptor.recipe import train_descriptor


@click.command()
@click.argument("people", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def main(people: Path, output: Path) -> None:
    """Train on the folder PEOPLE, and write OUTPUT. A second run resumes from the checkpoint beside it."""
    net = train_descriptor(
        read_labels(people / "labels.json"),
        output.with_suffix(".pt"),
        progress=lambda stage, done, total: click.echo(f"{stage}: {done} of {total}", err=True),
    )
    save_net(net, output, overwrite=True)


if __name__ == "__main__":
    main()
