"""Why a track has a box in a frame, or why it has none, in words and figures."""

import numpy as np

from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.log import between, to_events
from corrfd.boxes import iou
from corrfd.mending.track_set import TrackSet, Trajectory
from corrfd.settings import Settings
from corrfd.tracking.parameters import FILTERS, Coasting
from corrfd.tracking.results import EventReason
from corrfd_app.models.point_report import PointReport, StageScore

_REASONS: dict[EventReason | None, str] = {
    "not detected": "The detector missed it, and its filter could not hold it alone.",
    "out of frame": "It left the picture, or the search region.",
    "behind another face": "Another tracked face came in front of it.",
    "another person": "The face in its place looked like someone else.",
    "weak peak": "Nothing nearby matched its filter well, as when it is hidden or blurred.",
    "other colours": "The best match did not have its colours.",
    "unfamiliar": "The best match was unlike the target as it was last trusted.",
    "cut": "The video cuts to another scene there.",
    "gap": "There is a gap in the video's time there.",
    "forgotten": "It stayed out of sight for longer than faces are remembered.",
    "recognised": "It turned out to be a person who had been seen before, and goes on under that number.",
    "finished": "The video ends there.",
    None: "No reason is recorded, as when an edit ends a track.",
}
_NEARBY_IOU = 0.1


def needed_psr(settings: Settings, track: Trajectory) -> float:
    """The PSR below which a track's filter cannot hold it without the detector."""
    if track.is_face:
        return FILTERS[settings.features].min_psr * Coasting.min_psr
    return FILTERS["grey" if settings.features == "grey" else "colour"].min_psr


def track_report(result: FrameResult, tracks: TrackSet, track: Trajectory) -> PointReport:
    """Explain the state of a track in the frame of a result."""
    frame, label = result.frame.index, track.label
    if frame < track.first:
        return PointReport(f"{label} has not begun", f"Its first box is in frame {track.first:,}.")
    position = int(track.frames.searchsorted(frame, "right")) - 1
    row, stages = track.rows[position], _figures(result, track, position)
    last_seen = int(row["frame"])
    if last_seen == frame:
        if not row["id"]:
            return PointReport(f"{label} is here", "An edit made this box.", True)
        coasts = any(stage.stage == "detector" and not stage.passed for stage in stages)
        reason = (
            "The detector is not sure of it, so its filter holds it." if coasts else "It is being tracked."
        )
        return PointReport(f"{label} is here", reason, True, stages=stages)

    own = tracks.events[tracks.events["id"] == track.id]
    events = to_events(between(own, last_seen + 1, frame + 1))
    reasons = dict.fromkeys(_REASONS[event.reason] for event in events if event.reason) or [_REASONS[None]]
    facts = [
        ("Last seen", f"frame {last_seen:,}, {tracks.time(frame) - tracks.time(last_seen):.1f} s ago"),
        ("Then", f"{row['box'][3]:.0f} px high, score {row['score']:.2f}, PSR {row['psr']:.1f}"),
        ("Found again", f"frame {track.frames[position + 1]:,}" if frame < track.last else "no"),
    ]
    state = "has ended" if any(event.kind == "end" for event in events) else "is lost"
    return PointReport(f"{label} {state}", " ".join(reasons), False, tuple(facts), stages)


def _figures(result: FrameResult, track: Trajectory, position: int) -> tuple[StageScore, ...]:
    """What the detector and the track's own filter give in this frame, around one of its boxes."""
    settings, stages = result.plan.settings, []
    if result.search and track.is_face and result.frame.index - track.frames[position] <= 1:
        faces = result.search.faces
        nearby = iou(track.box(position), [face.box for face in faces])[0] >= _NEARBY_IOU
        score = float(np.array([face.score for face in faces])[nearby].max(initial=0))
        stages.append(StageScore("detector", score, settings.threshold, score >= settings.threshold))
    if view := (result.views or {}).get(track.id):
        needed = needed_psr(settings, track)
        stages.append(StageScore("tracker PSR", view.psr, needed, view.psr >= needed))
    return tuple(stages)
