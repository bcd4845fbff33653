"""Refine and the doubts, on tracks of the scene that are spoiled on purpose."""

import numpy as np
import pytest

from corrfd.analysis.log import EVENT, KINDS, TrackLog
from corrfd.cli import main
from corrfd.evaluation.identities import people_score
from corrfd.labels import read_mot
from corrfd.mending.appearances import Appearances
from corrfd.mending.document import Document
from corrfd.mending.doubts import find_doubts
from corrfd.mending.edits import Anchor, Merge, Rename, Split
from corrfd.mending.refining import refine
from corrfd.mending.track_set import TrackSet
from guarded import assert_holds
from scene import COUNT, CUP
from walkers import frames_by_id


@pytest.fixture
def faces(analysis):
    """The rows of the face that always shows, and of the one that is hidden for a while."""
    tracks = sorted(TrackSet(analysis.log).values(), key=lambda track: -len(track.rows))
    assert len(tracks[0].rows) == COUNT
    return tracks[0].rows, tracks[1].rows


def as_tracked(analysis, *tracks, cut=None):
    """A document whose raw tracks are these tables of rows, numbered from 1."""
    rows = np.concatenate(tracks)
    rows["id"] = np.repeat(np.arange(len(tracks)) + 1, [len(track) for track in tracks])
    events = np.array([(cut, 0, (0, 0, 9, 9), KINDS.index("cut"), "")] if cut else [], EVENT)
    return Document(TrackLog(analysis.log.frames, rows[rows["frame"].argsort(kind="stable")], events))


def refined(analysis, document):
    document.apply(refine(analysis.source, analysis.plan.settings, analysis.detector, document.tracks))
    return document.tracks


def doubts(analysis, document):
    appearances = Appearances()
    appearances.scan(analysis.source, document.tracks)
    return {doubt.text: doubt for doubt in find_doubts(document.tracks, appearances)}


def on_the_cup(rows):
    rows = rows.copy()
    rows["box"] = CUP
    return rows


def test_a_late_track_is_extended_and_a_flicker_is_dropped(analysis, faces):
    seen, _ = faces
    tracks = refined(
        analysis, as_tracked(analysis, np.delete(seen[12:40], range(10, 14)), on_the_cup(seen[3:5]))
    )
    assert frames_by_id(tracks) == {1: [*range(COUNT)]}
    assert tracks[1].overlaps(TrackSet(analysis.log)[int(seen["id"][0])])[1].min() > 0.6


def test_a_gap_in_which_the_detector_sees_nothing_is_interpolated(analysis, faces):
    cup = on_the_cup(np.delete(faces[0][:20], range(8, 12)))
    cup["box"][8:, 0] += 10
    track = refined(analysis, as_tracked(analysis, cup))[1]
    assert track.rows["box"][7:13, 0] - CUP.x == pytest.approx([0, 2, 4, 6, 8, 10])


def test_one_person_is_joined_across_a_cut_but_not_extended_over_it(analysis, faces):
    seen, hidden = faces
    tracks = refined(analysis, as_tracked(analysis, seen[:15], hidden[:10], seen[20:], cut=20))
    assert (set(tracks), tracks[1].frames.tolist()) == ({1, 2}, [*range(COUNT)])
    assert refined(analysis, as_tracked(analysis, seen[20:], cut=20))[1].first == 20


def test_a_change_of_person_is_doubted_and_split_unless_the_track_is_named(analysis, faces):
    seen, hidden = faces
    document = as_tracked(analysis, np.concatenate([hidden[:12], seen[12:]]))
    doubt = doubts(analysis, document)["#1 may change person"]
    assert doubt.frame == pytest.approx(12, abs=2)
    assert set(refined(analysis, document)) == {1, 1001}
    document.undo()
    document.apply(Rename(Anchor.of(document.tracks[1]), "Ada"))
    assert set(refined(analysis, document)) == {1}


def test_each_doubt_is_gone_after_its_fix(analysis, faces, monkeypatch):
    monkeypatch.setattr("corrfd.mending.doubts._STILL_SECONDS", 1)
    seen, hidden = faces
    document = as_tracked(analysis, seen[:22], seen[24:], on_the_cup(seen), hidden[:5])
    found = doubts(analysis, document)
    assert set(found) == {"#1 and #2 may be one", "#3 never moves", "#4 lasts only 0.2 s"}
    for doubt in found.values():
        document.apply(doubt.fix)
    assert (doubts(analysis, document), set(document.tracks)) == ({}, {1})


def test_no_doubt_offers_to_take_back_an_edit(analysis, faces):
    seen, hidden = faces
    merged, split = as_tracked(analysis, hidden[:12], seen[12:]), as_tracked(analysis, seen)
    merged.apply(Merge(*map(Anchor.of, merged.tracks.values())))
    split.apply(Split.of(split.tracks, split.tracks[1], 22))
    assert doubts(analysis, merged) == doubts(analysis, split) == {}


def test_refine_keeps_its_figures_at_the_door(data, tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main(["track", str(data / "video/door/video.mp4"), "--refine", "-o", str(tmp_path / "tracks.txt")])
    score = people_score(read_mot(data / "video/door/gt.txt"), read_mot(tmp_path / "tracks.txt"))
    assert_holds("mending", "door_people_idf1", score.idf1)
    assert_holds("mending", "door_people_recall", score.recall)
    assert score.mixed == 0
