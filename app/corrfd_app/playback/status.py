"""The immutable values that describe a player: what it was asked to do, and what it has done."""

import sys
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.log import TrackLog
from corrfd.analysis.plan import Plan
from corrfd.detection.model import Model
from corrfd.sources import Source
from corrfd_app.playback.recorder import Recorder

ALL_FRAMES = (0, sys.maxsize)
"""The loop that covers a whole source."""


class PlaybackState(Enum):
    """The state of one player. `channel.py` has the transitions."""

    OPENING = auto()
    """The source is being opened."""
    PLAYING = auto()
    """A seekable source, such as a video file, is playing."""
    PAUSED = auto()
    """A seekable source rests on one frame."""
    LIVE = auto()
    """A camera or a stream is tracked as its frames arrive."""
    LIVE_PAUSED = auto()
    """A live source is still being read, but the user is stepping through its history."""
    DISCONNECTED = auto()
    """A live source is gone. The user can still step through its history."""
    FAILED = auto()
    """The source did not open, or an error ended the player."""
    CLOSED = auto()
    """There is no source yet, or the player was told to end."""

    @property
    def playing(self) -> bool:
        """True if frames advance by themselves."""
        return self in (PlaybackState.PLAYING, PlaybackState.LIVE)

    @property
    def finished(self) -> bool:
        """True if the player's thread has ended, or is about to."""
        return self in (PlaybackState.FAILED, PlaybackState.CLOSED)

    @property
    def needs_reopening(self) -> bool:
        """True if the source gives no new frames unless it is opened again."""
        return self.finished or self is PlaybackState.DISCONNECTED


@dataclass(frozen=True, eq=False)
class Seek:
    """A request for the frame with a number or, if `index` is None, for the frame at a time.

    Seeks compare by identity, so asking for the same frame twice makes two requests.
    """

    index: int | None = None
    seconds: float = 0.0


@dataclass(frozen=True)
class PlaybackIntent:
    """What the user wants of the player. Only the latest counts, so a burst of changes is handled once."""

    plan: Plan
    speed: float = 1.0
    loop: tuple[int, int] | None = None
    """The first and the last frame of the loop."""
    seek: Seek | None = None
    needs_trace: bool = False
    """True if the detector's trace is needed during playback. A paused frame always gets one."""
    needs_views: bool = False
    """True if the trackers' views are needed during playback. A paused frame always gets them."""
    recorder: Recorder | None = None
    """Receives the frames of a live source."""


class FrameSpan(NamedTuple):
    """The first and the last frame that can be reached, and the tracks that are known so far."""

    first: int
    last: int
    log: TrackLog


@dataclass(frozen=True, eq=False)
class PlayerStatus:
    """A snapshot of one player."""

    state: PlaybackState
    intent: PlaybackIntent
    source: Source | None = None
    """None until the source is open."""
    model: Model | None = None
    """The detector's model, once it is loaded."""
    analysis: Analysis | None = None
    """The background analysis of a seekable source or of a paused history. None while running live."""
    live_span: FrameSpan = field(default_factory=lambda: FrameSpan(0, 0, TrackLog()))
    """The frames in a live source's history."""
    result: FrameResult | None = None
    """The frame to show."""
    answered_seek: Seek | None = None
    """The latest seek that the player had carried out when it made `result`."""

    @property
    def span(self) -> FrameSpan:
        """The frames that the user can go to."""
        analysis = self.analysis
        return FrameSpan(analysis.first, analysis.last, analysis.log) if analysis else self.live_span

    def same_orders(self, other: "PlayerStatus") -> bool:
        """True if both snapshots ask the same of the player: their states and their intents are equal."""
        return self.state is other.state and self.intent == other.intent
