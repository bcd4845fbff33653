"""The places in a track set that are most likely to be wrong, each with the edit that would mend it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corrfd.appearance.descriptor import SURELY_DIFFERENT, SURELY_SAME
from corrfd.mending.appearances import Appearances
from corrfd.mending.edits import Anchor, Delete, Merge, Split
from corrfd.mending.matching import LIKELY, SURE, find_matches
from corrfd.mending.refining import is_brief
from corrfd.mending.track_set import TrackSet
from corrfd.progress import ProgressCallback, no_progress

_UNDECIDED = (SURELY_SAME + SURELY_DIFFERENT) / 2
_SHORT_SECONDS = 0.7
_STILL_SECONDS = 2.0
_STILL_SPREAD = 0.02
"""The standard deviation of a box's centre, in its heights, under which it does not move as people do."""


class Doubt(NamedTuple):
    """A doubtful place."""

    strength: float
    """From 0 to 1: how far past the limit of its kind the evidence is. It only orders the doubts."""
    text: str
    frame: int
    places: tuple[Anchor, ...]
    """The one or two boxes to look at. The last is in `frame`."""
    fix: Split | Merge | Delete


def find_doubts(
    tracks: TrackSet, appearances: Appearances, *, progress: ProgressCallback = no_progress
) -> list[Doubt]:
    """All doubts, the strongest first. `appearances` must have scanned these tracks."""
    matches = list(_matches(tracks, appearances, progress))
    matched = {place.id for doubt in matches for place in doubt.places}  # They may be parts of a person.
    non_people = [doubt for doubt in _non_people(tracks) if doubt.places[0].id not in matched]
    doubts = [*_changes(tracks, appearances, progress), *matches, *non_people]
    return sorted(doubts, key=lambda doubt: (-doubt.strength, doubt.frame))


def _changes(tracks: TrackSet, appearances: Appearances, progress: ProgressCallback) -> Iterator[Doubt]:
    for done, track in enumerate(tracks.values()):
        progress("Checking the tracks", done, len(tracks))
        change = appearances.likeliest_change(tracks, track)
        if change and change[0] < _UNDECIDED:
            likeness, frame = change
            before = track.frames[max(track.nearest(frame) - 3, 0)]
            places = Anchor.of(track, before), Anchor.of(track, frame)
            text = f"{track.label} may change person"
            strength = min((_UNDECIDED - likeness) / (_UNDECIDED - SURELY_DIFFERENT), 1.0)
            yield Doubt(strength, text, frame, places, Split.of(tracks, track, frame))


def _matches(tracks: TrackSet, appearances: Appearances, progress: ProgressCallback) -> Iterator[Doubt]:
    """For each track, the earlier one that it most likely continues. Two names mean two people."""
    offered = set()
    for strength, one, other in find_matches(tracks, appearances, progress=progress):
        if other not in offered and not (one.name and other.name not in ("", one.name)):
            offered.add(other)
            places = Anchor.of(one), Anchor.of(other)
            text = f"{one.label} and {other.label} may be one"
            yield Doubt(
                min((strength - LIKELY) / (SURE - LIKELY), 1.0), text, places[1].frame, places, Merge(*places)
            )


def _non_people(tracks: TrackSet) -> Iterator[Doubt]:
    """The very short tracks, and those that never move. A named or drawn track is meant to be there."""
    for track in tracks.values():
        if track.name or not track.is_face:
            continue
        place, seconds = Anchor.of(track), len(track.rows) * tracks.frame_seconds
        if is_brief(tracks, track, _SHORT_SECONDS):
            strength, text = 1 - seconds / _SHORT_SECONDS, f"{track.label} lasts only {seconds:.1f} s"
        elif (
            seconds >= _STILL_SECONDS
            and (spread := np.hypot(*track.centres.std(axis=1))) < _STILL_SPREAD * place.box.h
        ):
            strength, text = 1 - spread / (_STILL_SPREAD * place.box.h), f"{track.label} never moves"
        else:
            continue
        yield Doubt(float(strength), text, place.frame, (place,), Delete.of(track))
