"""Random edits, undos, saves and loads, while the analysis goes on."""

import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.log import TrackLog
from corrfd.analysis.plan import Plan
from corrfd.boxes import Box
from corrfd.mending import edits
from corrfd.mending.document import Document
from corrfd.mending.edits import Anchor, EditError
from corrfd.mending.saved import load_analysis, save_analysis
from corrfd.sources import Frame
from walkers import FPS, contents, log_of, rows_of

COUNT = 30
FRAMES = st.integers(0, COUNT - 1)
LINES = st.integers(0, 3)
STRETCHES = st.sets(FRAMES, min_size=1).map(sorted) | st.tuples(FRAMES, FRAMES).map(
    lambda e: range(min(e), max(e) + 1)
)
PICKS = st.integers(0, 9)
has_tracks = precondition(lambda self: len(self.document.tracks))


def boxes(tracks):
    return sorted((frame, track.box) for frame in range(COUNT) for track in tracks.tracks_at(frame))


class Editing(RuleBasedStateMachine):
    @initialize(
        lives=st.lists(st.tuples(LINES, STRETCHES), min_size=2, max_size=5), analysed=st.integers(10, 40)
    )
    def begin(self, lives, analysed):
        self.whole = log_of(dict(enumerate(lives, 1)), COUNT)
        self.log = self.whole.part(0, analysed)
        self.document = Document(self.log)

    def pick(self, number):
        tracks = self.document.tracks.in_order()
        return tracks[number % len(tracks)]

    def make(self, edit, *touched, keeps_boxes=False):
        """Only the touched tracks may change, a refusal changes nothing, and undo and redo are exact."""
        document, before = self.document, self.document.tracks
        seen = contents(before)
        try:
            document.apply(edit)
        except EditError:
            assert document.tracks is before
            return
        finally:
            assert contents(before) == seen
        after = document.tracks
        assert all(after.get(id) is track for id, track in before.items() if track not in touched)
        assert not keeps_boxes or boxes(after) == boxes(before)
        document.undo()
        assert contents(document.tracks) == seen
        document.redo()
        assert contents(document.tracks) == contents(after)

    @has_tracks
    @rule(number=PICKS, name=st.text(max_size=6))
    def name(self, number, name):
        self.make(edits.Rename(Anchor.of(track := self.pick(number)), name), track, keeps_boxes=True)

    @has_tracks
    @rule(number=PICKS, growing=st.booleans())
    def delete(self, number, growing):
        self.make(edits.Delete.of(track := self.pick(number), growing=growing), track)
        assert track.id not in self.document.tracks

    @has_tracks
    @rule(number=PICKS, frame=FRAMES)
    def split(self, number, frame):
        with suppress(EditError):
            self.make(
                edits.Split.of(self.document.tracks, track := self.pick(number), frame),
                track,
                keeps_boxes=True,
            )

    @has_tracks
    @rule(first=PICKS, second=PICKS, frame=FRAMES, together=st.booleans())
    def merge_or_swap(self, first, second, frame, together):
        pair = self.pick(first), self.pick(second)
        anchors = [Anchor.of(track, frame) for track in pair]
        self.make(
            edits.Merge(*anchors) if together else edits.Swap(*anchors, frame),
            *pair,
            keeps_boxes=not together,
        )

    @has_tracks
    @rule(number=PICKS, line=LINES, frames=STRETCHES, as_refine=st.booleans())
    def correct(self, number, line, frames, as_refine):
        edit = edits.SetBoxes(Anchor.of(track := self.pick(number)), rows_of(line, list(frames)))
        self.make(edits.Refine((edit,)) if as_refine else edit, track)
        assert set(frames) <= set(self.document.tracks[track.id].frames.tolist())

    @rule(line=LINES, frames=STRETCHES)
    def draw(self, line, frames):
        tracks, rows = self.document.tracks, rows_of(line, list(frames))
        near = [track for track in tracks.values() if rows["box"][0, 1] in track.rows["box"][:, 1]]
        self.make(edits.Draw(tracks.new_id(), rows), *near)

    @rule(line=LINES, width=st.integers(1, 70))
    def ignore(self, line, width):
        near = [track for track in self.document.tracks.values() if 10 + 60 * line in track.rows["box"][:, 1]]
        self.make(edits.IgnoreArea(Box(0, 10 + 60 * line, width, 50)), *near)

    @rule(undo=st.booleans())
    def undo_or_redo(self, undo):
        self.document.undo() if undo else self.document.redo()

    @rule(count=st.integers(1, 10))
    def analyse_more(self, count):
        for index in range(self.log.stop, min(self.log.stop + count, COUNT)):
            frame = Frame(np.zeros((4, 4), np.uint8), index, index / FPS)
            self.log.append(
                FrameResult(frame, Plan(), self.whole.tracks_at(index), self.whole.events_at(index))
            )
        self.document.update(self.log)

    @rule()
    def lose_the_tracks_and_get_them_back(self):
        before = contents(self.document.tracks)
        self.document.update(TrackLog())
        self.document.update(self.log)
        assert contents(self.document.tracks) == before

    @rule(position=FRAMES)
    def save_and_load(self, position):
        source = SimpleNamespace(name="demo", files=())
        analysis = SimpleNamespace(source=source, plan=Plan(), log=self.log, complete=False)
        with tempfile.TemporaryDirectory() as folder:
            save_analysis(analysis, Path(folder, "a.corrfd"), self.document.edits, position)
            saved = load_analysis(Path(folder, "a.corrfd"))
        reopened = Document(saved.log, saved.edits)
        assert (contents(reopened.tracks), saved.position) == (contents(self.document.tracks), position)
        self.log, self.document = saved.log, reopened

    @invariant()
    def events_tell_which_tracks_have_a_box(self):
        tracks, showing, ended = self.document.tracks, set(), set()
        assert all((np.diff(track.frames) > 0).all() for track in tracks.values())
        for frame in range(self.log.stop):
            for event in tracks.events_at(frame):
                assert event.id not in ended
                assert (event.id in showing) == (event.kind in ("lost", "end"))
                showing ^= {event.id}
                ended |= {event.id} if event.kind == "end" else set()
            assert [track.id for track in tracks.tracks_at(frame)] == sorted(showing)


TestEditing = Editing.TestCase
TestEditing.settings = settings(max_examples=40, stateful_step_count=20)
