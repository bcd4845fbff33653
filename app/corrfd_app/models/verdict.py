"""The answer to "why (not) here?", in words and figures."""

from dataclasses import dataclass
from typing import NamedTuple

from corrfd.analysis.frame_result import FrameResult
from corrfd.boxes import Box, iou
from corrfd.detection.results import DUPLICATE, EXPLAINED, REMEMBERED, Point
from corrfd_app import engine

_FATES = {
    DUPLICATE: ("Same face as a better peak", "It passed, but a better peak overlaps it."),
    EXPLAINED: (
        "Part of a tracked face",
        "It lies inside a face that is being tracked, so it was not verified.",
    ),
    REMEMBERED: (
        "No face: rejected a moment ago",
        "The verifier turned this place down in a recent frame, and it has not changed since.",
    ),
}


class Hurdle(NamedTuple):
    stage: str
    score: float | None
    """None if the peak did not get this far."""
    needed: float
    passed: bool


@dataclass(frozen=True)
class Verdict:
    headline: str
    reason: str
    face: bool = False
    facts: tuple[tuple[str, str], ...] = ()
    hurdles: tuple[Hurdle, ...] = ()
    surface: tuple[int, int] | None = None
    """The filter and the level that answered best."""
    box: Box | None = None


def verdict_at(moment: FrameResult, point: Point) -> Verdict:
    """The moment must have a trace."""
    trace, settings = moment.trace, moment.plan.settings
    assert trace is not None
    if settings.region and not _holds(settings.region, point):
        return Verdict("Not searched", "This point lies outside the search region.")
    found = engine.explain(trace, *point)
    if found is None:
        return Verdict(
            "Not searched", f"No face of {settings.min_face:.0f} px, the smallest, fits in the picture."
        )

    peak, fate = found.peak, found.peak.rejected_by
    scores, needs = {"bank": peak.value, **peak.scores}, dict(trace.thresholds)
    sure = [face.box for face in moment.faces]
    last, weak = [*needs][-1], fate is None and not (iou(peak.box, sure) > 0.3).any()
    if peak.scores:  # the trackers ask the last stage for less than the threshold
        needs[last] = max(needs[last], settings.threshold)
    hurdles = tuple(
        Hurdle(stage, scores.get(stage), needed, stage in scores and stage != (last if weak else fate))
        for stage, needed in needs.items()
    )
    if weak:
        headline = "Below the threshold"
        reason = "So weak a detection can keep a track going, and starts one only if it persists."
    elif fate is None:
        headline, reason = "A face", "It passed every stage." if settings.verify else "The verifier is off."
    elif fate in _FATES:
        headline, reason = _FATES[fate]
    elif fate == "bank" and peak.value >= needs[fate]:
        headline, reason = "No face: the bank has no peak here", "The response rises toward a peak elsewhere."
    else:
        headline = f"No face: rejected by “{fate}”"
        reason = f"It scored {scores[fate]:.2f} there, and needs {needs[fate]:.2f}."

    face = fate is None and not weak
    track = next((track for track in moment.tracks or () if _holds(track.box, point)), None)
    if track and fate not in (None, EXPLAINED):
        reason += f" Tracker #{track.id} holds a box here without the detector."
    elif face and not track and moment.tracks is not None:
        reason += " It has no track yet: a new face may need a few frames."
    facts = (
        ("Best filter", found.filter_name),
        ("Scale", f"{found.face_height:.0f} px faces"),
        ("Peak", f"{peak.value:.2f} at {peak.position[0]:.0f}, {peak.position[1]:.0f}"),
        ("PSR", f"{peak.psr:.1f}"),
        ("Track", f"#{track.id}, PSR {track.psr:.1f}" if track else "none"),
    )
    return Verdict(headline, reason, face, facts, hurdles, (peak.filter, peak.level), peak.box)


def _holds(box: Box, point: Point) -> bool:
    return 0 <= point[0] - box.x <= box.w and 0 <= point[1] - box.y <= box.h
