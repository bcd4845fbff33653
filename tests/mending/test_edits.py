from dataclasses import replace

import numpy as np
import pytest

from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.log import EVENT, KINDS, TrackLog
from corrfd.analysis.plan import Plan
from corrfd.boxes import Box
from corrfd.mending.comparison import find_differences, read_tracks
from corrfd.mending.document import Document
from corrfd.mending.edits import (
    Anchor,
    Delete,
    Draw,
    EditError,
    IgnoreArea,
    Merge,
    Rename,
    SetBoxes,
    Split,
    Swap,
)
from corrfd.mending.exporting import write_training_labels
from corrfd.mending.following import made_row
from corrfd.mending.track_set import TrackSet
from corrfd.sources import Frame
from walkers import box_of, contents, frames_by_id, log_of, rows_of

LIVES = {1: (0, range(40)), 2: (1, [*range(10, 50), *range(60, 80)]), 3: (0, range(50, 100))}


@pytest.fixture
def document():
    return Document(log_of(LIVES))


def at(document, id, frame=None):
    return Anchor.of(document.tracks[id], frame)


def story(tracks, id):
    return [(frame, e.kind) for frame in range(100) for e in tracks.events_at(frame) if e.id == id]


def test_a_split_numbers_only_the_new_part(document):
    document.apply(Rename(at(document, 2), "Ada"))
    document.apply(Split.of(document.tracks, document.tracks[2], 55))
    tracks = document.tracks
    assert frames_by_id(tracks) == frames_by_id(document.raw) | {2: [*range(10, 50)], 1001: [*range(60, 80)]}
    assert [track.label for track in tracks.in_order()] == ["#1", "Ada", "#3", "#1001"]
    assert (story(tracks, 2), story(tracks, 1001)) == (
        [(10, "begin"), (50, "end")],
        [(60, "begin"), (80, "end")],
    )


def test_a_merge_keeps_the_earlier_number_and_either_name(document):
    document.apply(Rename(at(document, 3), " Ada\n\0L. "))
    document.apply(Merge(at(document, 3), at(document, 1)))
    assert (set(document.tracks), document.tracks[1].name, document.tracks.count_people()) == (
        {1, 2},
        "Ada L.",
        2,
    )
    assert story(document.tracks, 1) == [(0, "begin"), (40, "lost"), (50, "recovered")]


def test_two_people_who_show_at_once_are_not_merged(document):
    with pytest.raises(EditError, match="different places"):
        document.apply(Merge(at(document, 1), at(document, 2)))
    assert (document.edits, document.tracks) == ((), document.raw)


def test_a_swap_exchanges_the_rest(document):
    document.apply(Swap(at(document, 1, 20), at(document, 2, 20), 20))
    assert [track.box for track in document.tracks.tracks_at(19)] == [box_of(0, 19), box_of(1, 19)]
    assert [track.box for track in document.tracks.tracks_at(20)] == [box_of(1, 20), box_of(0, 20)]
    assert (document.tracks[1].last, document.tracks[2].last) == (79, 39)


def test_a_drawn_track_joins_those_that_it_runs_into_and_no_others(document):
    document.apply(Draw(1001, rows_of(0, range(39, 51))))
    document.apply(Draw(1002, rows_of(3, range(5))))
    assert frames_by_id(document.tracks) == {1: [*range(100)], 2: LIVES[2][1], 1002: [*range(5)]}


def test_an_ignored_area_takes_who_stays_in_it_and_spares_who_passes(document):
    document.apply(IgnoreArea(Box(85, 0, 25, 200)))
    assert frames_by_id(document.tracks) == frames_by_id(document.raw) | {2: [*range(10, 50)]}


def test_edits_find_their_tracks_under_other_numbers_or_wait(document):
    document.apply(Rename(at(document, 3), "Ada"))
    document.apply(Delete.of(document.tracks[1]))
    before = contents(document.tracks)
    other = log_of({7: (0, range(2, 41)), 8: (0, range(48, 99))})
    other.tracks["box"][:, :2] += 3
    document.update(other)
    assert ([track.label for track in document.tracks.values()], document.unapplied) == (["Ada"], [])
    document.update(log_of({5: (0, range(100))}))  # the deleted track has become part of a long one
    assert ([track.label for track in document.tracks.values()], document.unapplied) == (
        ["Ada"],
        [document.edits[1]],
    )
    document.update(log_of(LIVES))
    assert contents(document.tracks) == before


def test_a_new_number_gives_way_to_the_analysis():
    document = Document(log_of({1001: (1, range(9))}), [Draw(1001, rows_of(0, range(5)))])
    assert sorted(map(len, frames_by_id(document.tracks).values())) == [5, 9]


def test_a_damaged_frame_makes_no_gap_and_reasons_outlast_an_edit():
    log = log_of({1: (0, [0, 1, 3, 4, 8])}, 9)
    events = [
        (0, 1, box_of(0, 0), 0, ""),
        (5, 1, box_of(0, 4), 1, "cut"),
        (5, 0, (0, 0, 9, 9), KINDS.index("cut"), ""),
    ]
    document = Document(TrackLog(np.delete(log.frames, 2), log.tracks, np.array(events, EVENT)))
    document.apply(SetBoxes(at(document, 1), made_row(0, Box(1, 2, 30, 40), "detected")))
    tracks = document.tracks
    assert story(tracks, 1) == [(0, "begin"), (5, "lost"), (8, "recovered")]
    assert [(event.kind, event.reason) for event in tracks.events_at(5)] == [("cut", None), ("lost", "cut")]
    assert [tracks.has_cut(*pair) for pair in ((0, 4), (4, 5), (8, 0), (5, 8))] == [False, True, True, False]
    assert [tracks.event_after(0), tracks.event_after(8), tracks.event_before(5)] == [5, None, 0]


@pytest.mark.parametrize("analysed", [100, 28])
def test_a_frame_shows_the_edits_even_just_ahead_of_the_log(analysed):
    log = log_of(LIVES)
    document = Document(log.part(0, analysed))
    document.apply(Delete.of(document.tracks[1], growing=True))
    document.apply(Split.of(document.tracks, document.tracks[2], 20))
    raw = FrameResult(
        Frame(np.zeros((9, 9), np.uint8), 30, 1.2), Plan(), log.tracks_at(30), views={1: "a", 2: "b"}
    )
    mended = document.mended(raw)
    assert (mended.tracks, mended.views) == ([replace(raw.tracks[1], id=1001)], {1001: "b"})


def test_differences_ignore_numbers_and_name_what_is_missing_or_mixed(document, tmp_path):
    write_training_labels(document.tracks, tmp_path / "gt.txt", drawn_are_faces=False)
    assert find_differences(document.tracks, read_tracks(tmp_path / "gt.txt"), "gt") == []
    theirs = TrackSet(log_of({7: (0, [*range(5, 40), *range(50, 100)]), 8: LIVES[2], 9: (4, range(90, 93))}))
    assert find_differences(document.tracks, theirs, "gt") == [
        (0, "gt lacks #1 for 5 frames", 1),
        (50, "#7 of gt goes from #1 to #3", 3),
        (90, "only gt has its #9, for 3 frames", None),
    ]
