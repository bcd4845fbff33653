"""The edits that can be made to a track set.

An edit finds its tracks by a frame and a box, not by a number, so it still applies after other settings have
tracked the video anew. `apply` changes the set, or raises `EditError` and leaves it as it was.
"""

import unicodedata
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from corrfd.analysis.log import between
from corrfd.boxes import Box, iou
from corrfd.errors import InputError
from corrfd.mending.track_set import TrackSet, Trajectory, union

MAX_NAME_LENGTH = 100
NO_END = (1 << 30) - 1
"""A frame number that is later than any video's last."""
SAME_TARGET = 0.5
"""The IoU from which two boxes are surely on the same thing."""
APART = 0.1
"""The IoU below which they are surely not."""
_ANCHOR_IOU = 0.4
_ANCHOR_REACH = 5  # frames
_MAX_FRAMES_APART = 5  # a tracker may linger for a moment where its face was
_IGNORED_SHARE = 0.75


class EditError(InputError):
    """An edit does not fit the tracks as they are."""


class Anchor(NamedTuple):
    """Points at a track by one of its boxes. `id` only decides between tracks that have that very box."""

    frame: int
    box: Box
    id: int

    @classmethod
    def of(cls, track: Trajectory, frame: int | None = None) -> Self:
        """Point at a track's box nearest to a frame, or else at its middle one, where it is surest."""
        position = len(track.rows) // 2 if frame is None else track.nearest(frame)
        return cls(int(track.rows["frame"][position]), track.box(position), track.id)

    def find(self, tracks: TrackSet) -> Trajectory:
        """The track that overlaps the box most, in this frame or else in the nearest of a few others."""
        if (track := tracks.get(self.id)) and track.at(self.frame)["box"].tolist() == [list(self.box)]:
            return track
        matches = []
        for track in tracks.during(self.frame - _ANCHOR_REACH, self.frame + _ANCHOR_REACH):
            position = track.nearest(self.frame)
            distance, overlap = abs(track.frames[position] - self.frame), iou(track.box(position), self.box)
            if distance <= _ANCHOR_REACH and overlap.item() >= _ANCHOR_IOU:
                matches.append((distance, -overlap.item(), track.id))
        if not matches:
            raise EditError(f"there is no track at that place in frame {self.frame:,}")
        return tracks[min(matches)[2]]


@dataclass(frozen=True, eq=False)
class Rename:
    """Gives a track a name, or takes it away with an empty one."""

    title: ClassVar = "Name"
    track: Anchor
    name: str

    def __post_init__(self) -> None:
        """Make the name one line of text, without control characters."""
        printable = (" " if unicodedata.category(char) in ("Cc", "Cs") else char for char in self.name)
        object.__setattr__(self, "name", " ".join("".join(printable).split()))
        if len(self.name) > MAX_NAME_LENGTH:
            raise EditError(f"a name can have at most {MAX_NAME_LENGTH} characters")

    def apply(self, tracks: TrackSet) -> None:
        tracks.rename(self.track.find(tracks), self.name)


@dataclass(frozen=True, eq=False)
class Delete:
    """Removes a track, which lasted from frame `first` to frame `last`.

    Other settings may make a short track part of a much longer one. That one is not removed.
    """

    title: ClassVar = "Delete"
    track: Anchor
    first: int
    last: int

    @classmethod
    def of(cls, track: Trajectory, *, growing: bool = False) -> Self:
        """Delete a track, and whatever the analysis adds to it if it may still be `growing`."""
        return cls(Anchor.of(track), track.first, NO_END if growing else track.last)

    def apply(self, tracks: TrackSet) -> None:
        track = self.track.find(tracks)
        if 2 * len(between(track.rows, self.first, self.last + 1)) < len(track.rows):
            raise EditError(f"{track.label} is much longer than the track that was deleted")
        tracks.remove(track)


@dataclass(frozen=True, eq=False)
class Split:
    """Makes a new track of a track's boxes from the anchor's frame on."""

    title: ClassVar = "Split"
    track: Anchor
    new_id: int

    @classmethod
    def of(cls, tracks: TrackSet, track: Trajectory, frame: int) -> Self:
        """Split a track just before a frame."""
        if not track.first < frame <= track.last:
            raise EditError(f"{track.label} needs boxes before this frame and from it on, to be split here")
        return cls(Anchor.of(track, track.frames[track.frames.searchsorted(frame)]), tracks.new_id())

    def apply(self, tracks: TrackSet) -> None:
        track = self.track.find(tracks)
        before, after = _cut(track, self.track.frame)
        if not (len(before) and len(after)):
            raise EditError(f"{track.label} does not go on through frame {self.track.frame:,}")
        tracks.put(track.id, before, track.name)
        tracks.put(tracks.unused(self.new_id), after)


@dataclass(frozen=True, eq=False)
class Merge:
    """Makes one track of two. The one that begins first keeps its number, its name and its boxes."""

    title: ClassVar = "Merge"
    track: Anchor
    other: Anchor

    def apply(self, tracks: TrackSet) -> None:
        one, other = _find_two(tracks, self.track, self.other)
        if seen_apart(one, other):
            raise EditError(
                f"{one.label} and {other.label} are in different places at the same time: "
                "split or delete one of them first"
            )
        _join(tracks, [one, other])


@dataclass(frozen=True, eq=False)
class Swap:
    """Exchanges the boxes of two tracks from a frame on."""

    title: ClassVar = "Swap"
    track: Anchor
    other: Anchor
    frame: int

    def apply(self, tracks: TrackSet) -> None:
        one, other = _find_two(tracks, self.track, self.other)
        (one_before, one_after), (other_before, other_after) = _cut(one, self.frame), _cut(other, self.frame)
        if not (len(one_after) or len(other_after)):
            raise EditError(f"neither {one.label} nor {other.label} has a box from this frame on")
        tracks.put(one.id, np.concatenate([one_before, other_after]), one.name)
        tracks.put(other.id, np.concatenate([other_before, one_after]), other.name)


@dataclass(frozen=True, eq=False)
class SetBoxes:
    """Gives a track these `TRACK` rows, in place of any that it has in their frames."""

    title: ClassVar = "Correct"
    track: Anchor
    rows: np.ndarray

    def apply(self, tracks: TrackSet) -> None:
        track = self.track.find(tracks)
        tracks.put(track.id, union(self.rows, track.rows), track.name)


@dataclass(frozen=True, eq=False)
class Draw:
    """Adds a track with these `TRACK` rows. Where it runs into a track of the same thing, they become one."""

    title: ClassVar = "Draw"
    new_id: int
    rows: np.ndarray

    def apply(self, tracks: TrackSet) -> None:
        drawn = Trajectory(self.new_id, self.rows)
        met: list[Trajectory] = []
        for track in tracks.during(drawn.first, drawn.last):
            overlaps = drawn.overlaps(track)[1]
            coincides = overlaps.max(initial=0) >= SAME_TARGET and np.mean(overlaps < APART) < 0.1
            if coincides and not any(seen_apart(track, other) for other in met):
                met.append(track)
        if met:
            _join(tracks, met, self.rows)
        else:
            tracks.put(tracks.unused(self.new_id), self.rows)


@dataclass(frozen=True, eq=False)
class IgnoreArea:
    """Removes each stretch of a track that keeps to an area. Someone who only passes in front of it stays."""

    title: ClassVar = "Ignore an area"
    area: Box

    def apply(self, tracks: TrackSet) -> None:
        left, top, width, height = self.area
        for track in list(tracks.values()):
            x, y = track.centres
            inside = (x >= left) & (x <= left + width) & (y >= top) & (y <= top + height)
            if inside.any():
                starts = track.frames.searchsorted(track.runs[:, 0])
                lengths = np.diff(starts, append=len(inside))
                kept = np.add.reduceat(inside, starts, dtype=np.int64) < _IGNORED_SHARE * lengths
                if not kept.all():
                    tracks.put(track.id, track.rows[kept.repeat(lengths)], track.name)
        tracks.ignored_areas += (self.area,)


Step = Rename | Delete | Split | Merge | Swap | SetBoxes | Draw | IgnoreArea


@dataclass(frozen=True, eq=False)
class Refine:
    """Many edits as one. If some do not fit, the others are still made before `EditError` is raised."""

    title: ClassVar = "Refine"
    steps: tuple[Step, ...]

    def apply(self, tracks: TrackSet) -> None:
        failures = 0
        for step in self.steps:
            try:
                step.apply(tracks)
            except EditError:
                failures += 1
        if failures:
            raise EditError(f"{failures} of Refine's {len(self.steps)} changes do not fit the tracks")


Edit = Step | Refine


def seen_apart(one: Trajectory, other: Trajectory) -> bool:
    """True if two tracks are in different places at the same time, and so cannot be one person."""
    return int((one.overlaps(other)[1] < APART).sum()) > _MAX_FRAMES_APART


def _find_two(tracks: TrackSet, first: Anchor, second: Anchor) -> tuple[Trajectory, Trajectory]:
    one, other = first.find(tracks), second.find(tracks)
    if one is other:
        raise EditError(f"both places belong to {one.label}")
    return one, other


def _cut(track: Trajectory, frame: int) -> tuple[np.ndarray, np.ndarray]:
    """A track's rows before a frame, and from it on."""
    position = track.frames.searchsorted(frame)
    return track.rows[:position], track.rows[position:]


def _join(tracks: TrackSet, parts: list[Trajectory], *more_rows: np.ndarray) -> None:
    parts = sorted(parts, key=lambda track: (track.first, track.id))
    for track in parts[1:]:
        tracks.remove(track)
    name = next((track.name for track in parts if track.name), "")
    tracks.put(parts[0].id, union(*(track.rows for track in parts), *more_rows), name)
