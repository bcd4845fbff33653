"""Why the detector found a face at a point, or why it did not, in words and figures."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box
from corrfd.detection.results import DUPLICATE, EXPLAINED, REMEMBERED, Peak, Point, Trace
from corrfd.settings import Settings
from corrfd.tracking.results import Track

# The headline and the reason for each way in which a peak is dropped without a stage rejecting it.
_DROPPED = {
    DUPLICATE: ("Same face as a better peak", "A peak with a higher score overlaps it."),
    EXPLAINED: (
        "Part of a tracked face",
        "It lies inside a face that is being tracked, so it was not verified.",
    ),
    REMEMBERED: (
        "No face: rejected a moment ago",
        "The verifier turned this place down in a recent frame, and it has not changed since.",
    ),
}


class StageScore(NamedTuple):
    """How a peak did at one stage of the detector."""

    stage: str
    score: float | None
    """None if the peak did not get this far."""
    needed: float
    passed: bool
    bar_range: tuple[float, float] | None = None
    """The scores at the two ends of its bar, if they are not 0 and about 1."""


@dataclass(frozen=True)
class PointReport:
    """All that the Why panel and the overlay say about one point."""

    headline: str
    reason: str
    is_face: bool = False
    facts: tuple[tuple[str, str], ...] = ()
    """Pairs of a name and a value, for a table."""
    stages: tuple[StageScore, ...] = ()
    peak: Peak | None = None
    """The best evidence for a face there. None if the point was not searched."""


def is_face(peak: Peak, threshold: float) -> bool:
    """True if a peak passed every stage, and its final score reaches the user's threshold.

    The trace alone cannot tell. The trackers search with a lower threshold than the user's, because a weak
    detection can keep a track going.
    """
    return peak.rejected_by is None and (not peak.scores or [*peak.scores.values()][-1] >= threshold)


def track_at(tracks: Iterable[Track], point: Point) -> Track | None:
    """The smallest of the tracks whose box has this point in it."""
    return min(
        (track for track in tracks if _contains(track.box, point)), key=lambda t: t.box.h, default=None
    )


def report_at(result: FrameResult, point: Point, raw_tracks: Iterable[Track] = ()) -> PointReport:
    """Explain a point of a frame. The result must have a trace. `raw_tracks` are those before any edit."""
    from corrfd.detection.explain import explain

    trace, settings = result.trace, result.plan.settings
    assert trace is not None
    if settings.region and not _contains(settings.region, point):
        return PointReport("Not searched", "This point lies outside the search region.")
    found = explain(trace, *point)
    if found is None:
        reason = f"No face of {settings.min_face:.0f} px, the smallest, fits in the picture."
        return PointReport("Not searched", reason)

    peak, face = found.peak, is_face(found.peak, settings.threshold)
    stages = _stage_scores(peak, trace, settings.threshold)
    headline, reason = _describe(peak, stages, settings)
    track = track_at(result.tracks or (), point)
    if track and peak.rejected_by not in (None, EXPLAINED):
        reason += f" Tracker #{track.id} holds a box here without the detector."
    elif not track and track_at(raw_tracks, point):
        reason += " An edit has removed its track."
    elif not track and peak.rejected_by is None and peak.box.h < settings.min_face:
        height = f"{math.floor(peak.box.h)} px high, and the smallest face is {settings.min_face:g} px"
        reason += f" It begins no track, because it is {height}."
    elif face and not track and result.tracks is not None:
        reason += " It has no track yet: a new face must be seen in two or three frames."
    facts = (
        ("Best filter", found.filter_name),
        ("Scale", f"{found.face_height:.0f} px faces"),
        ("Peak", f"{peak.value:.2f} at {peak.position[0]:.0f}, {peak.position[1]:.0f}"),
        ("Detector PSR", f"{peak.psr:.1f}"),
        ("Smallest face", f"{settings.min_face:g} px"),
        ("Track", f"{track.label}, tracker PSR {track.psr:.1f}" if track else "none"),
    )
    return PointReport(headline, reason, face, facts, tuple(stages.values()), peak)


def _stage_scores(peak: Peak, trace: Trace, threshold: float) -> dict[str, StageScore]:
    """The peak's score at each stage. The verifier's last stage is judged by the user's threshold."""
    scores, stages = {"bank": peak.value, **peak.scores}, {}
    for position, (stage, needed) in enumerate(trace.thresholds.items()):
        passed = stage in scores and stage != peak.rejected_by
        if 0 < position == len(trace.thresholds) - 1:
            needed = max(needed, threshold)
            passed = passed and scores[stage] >= needed
        bar_range = trace.value_range if trace.log_odds and stage == "bank" else None
        stages[stage] = StageScore(stage, scores.get(stage), needed, passed, bar_range)
    return stages


def _describe(peak: Peak, stages: dict[str, StageScore], settings: Settings) -> tuple[str, str]:
    """A headline and a reason for what became of a peak."""
    if is_face(peak, settings.threshold):
        return "A face", "It passed every stage." if settings.verify else "The verifier is off."
    if peak.rejected_by is None:
        reason = "So weak a detection can keep a track going, and starts one only if it persists."
        return "Below the threshold", reason
    if peak.rejected_by in _DROPPED:
        return _DROPPED[peak.rejected_by]
    stage, score, needed, *_ = stages[peak.rejected_by]
    if stage == "bank" and peak.value >= needed:
        return "No face: the bank has no peak here", "The response rises toward a peak elsewhere."
    return f"No face: rejected by “{stage}”", f"It scored {score:.2f} there, and needs {needed:.2f}."


def _contains(box: Box, point: Point) -> bool:
    return 0 <= point[0] - box.x <= box.w and 0 <= point[1] - box.y <= box.h
