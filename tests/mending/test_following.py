import numpy as np
import pytest

from corrfd.boxes import iou
from corrfd.mending import reading
from corrfd.mending.document import Document
from corrfd.mending.edits import Anchor, Delete, Draw, SetBoxes, Split
from corrfd.mending.following import follow
from corrfd.mending.reading import frames_before
from corrfd.mending.track_set import union
from corrfd.settings import Settings
from scene import COUNT, CUP


def followed(source, tracks, start, box, directions, own=None):
    runs = (follow(source, Settings(), tracks, start, box, direction, own) for direction in directions)
    return union(*(rows for run in runs for _, rows, _ in run))


def longest(tracks):
    return max(tracks.values(), key=lambda track: len(track.rows))


def test_frames_come_backward_across_chunks(source, monkeypatch):
    monkeypatch.setattr(reading, "_MAX_CHUNK_FRAMES", 4)
    frames = list(frames_before(source, source.read(10)))
    assert [frame.index for frame in frames] == [*range(9, -1, -1)]
    assert np.array_equal(frames[5].image, source.read(4).image)


def test_an_object_is_tracked_both_ways(source, analysis):
    rows = followed(source, Document(analysis.log).tracks, 20, CUP, (1, -1))
    assert rows["frame"].tolist() == [*range(COUNT)]
    assert iou(CUP, rows["box"][15:25]).min() > 0.5


def test_a_missed_face_runs_into_its_track_and_does_not_double_it(source, analysis):
    document = Document(analysis.log)
    face = longest(document.tracks)
    document.apply(Split.of(document.tracks, face, 15))
    document.apply(Delete.of(document.tracks[face.id]))
    rows = followed(source, document.tracks, 5, face.box(5), (1, -1))
    document.apply(Draw(document.tracks.new_id(), rows))
    assert rows["frame"].tolist() == [*range(16)]
    assert (len(document.tracks), document.tracks[1001].frames.tolist()) == (
        len(document.raw),
        face.frames.tolist(),
    )


@pytest.mark.parametrize(("start", "direction"), [(10, 1), (19, -1)])
def test_a_correction_is_carried_until_it_meets_the_old_track(source, analysis, start, direction):
    document = Document(analysis.log)
    face = longest(document.tracks)
    astray = face.rows[10:20].copy()
    astray["box"][:, 1] += 90
    document.apply(SetBoxes(Anchor.of(face), astray))
    rows = followed(source, document.tracks, start, face.box(start), [direction], document.tracks[face.id])
    assert set(rows["frame"].tolist()) == set(range(10, 20)) - {start}
    assert np.diag(iou(rows["box"], face.rows["box"][rows["frame"]])).min() > 0.6
