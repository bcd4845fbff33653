"""Score the tracks of the door and the street before and after Refine, at the default settings.

    python benchmarks/refine.py DATA/video/door DATA/video/street

With --keep FOLDER, each analysis is saved there, and is used again by the next run.
"""

import time
from pathlib import Path

import click
import numpy as np

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.plan import Plan
from corrfd.evaluation.footage import footage_of
from corrfd.evaluation.identities import identity_score, people_score
from corrfd.labels import MotLabels, read_mot
from corrfd.mending.document import Document
from corrfd.mending.refining import refine
from corrfd.mending.saved import load_analysis, save_analysis
from corrfd.mending.track_set import TrackSet
from corrfd.sources import open_source


def scores(truth: MotLabels, tracks: TrackSet) -> str:
    """The figures of a track set, as one line."""
    rows = [
        (frame, track.id, *track.box) for frame in range(tracks.log.stop) for track in tracks.tracks_at(frame)
    ]
    table = np.reshape(rows, (-1, 6))
    found = MotLabels(*table[:, :2].astype(np.int64).T, table[:, 2:], np.zeros(len(table), bool))
    people = people_score(truth, found)
    return (
        f"people IDF1 {people.idf1:.3f}, recall {people.recall:.3f}, mixed {people.mixed}; "
        f"IDF1 {identity_score(truth, found).idf1:.3f}; {len(tracks)} tracks, {len(rows):,} boxes"
    )


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--keep", type=click.Path(exists=True, path_type=Path))
def main(folders: tuple[Path, ...], keep: Path | None) -> None:
    for folder in folders:
        truth, kept = read_mot(folder / "gt.txt"), keep and keep / f"{folder.name}.corrfd"
        with open_source(footage_of(folder)) as source:
            if kept and kept.exists():
                analysis = Analysis(source, Plan(), load_analysis(kept).log)
            else:
                analysis = Analysis(source, Plan())
                analysis.finish()
                if kept:
                    save_analysis(analysis, kept)
            document, started = Document(analysis.log), time.process_time()
            document.apply(refine(source, analysis.plan.settings, analysis.detector, document.tracks))
            seconds = time.process_time() - started
        print(f"{folder.name}, as tracked: {scores(truth, document.raw)}")
        print(f"{folder.name}, refined:    {scores(truth, document.tracks)}; {seconds:.1f} s of CPU")


if __name__ == "__main__":
    main()
