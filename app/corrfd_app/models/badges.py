"""The short labels in the video's corner, which say what is special about the picture that is showing."""

from typing import Literal, NamedTuple

from corrfd_app.models.display import Selection
from corrfd_app.models.notices import counted
from corrfd_app.models.session import Session
from corrfd_app.models.transport import clock_text
from corrfd_app.playback.status import PlaybackState


class Badge(NamedTuple):
    """One label. Its tone decides its colour."""

    text: str
    tone: Literal["plain", "warning", "recording"] = "plain"


def current_badges(session: Session, selection: Selection, zoom: float) -> list[Badge]:
    """The badges that apply now, from the top down."""
    badges, result = [], session.result
    if session.pending_request:
        badges.append(Badge(session.pending_request.waiting_text))
    elif session.state is PlaybackState.DISCONNECTED:
        badges.append(Badge("Disconnected: step through the last ten seconds, or press Space to reconnect"))
    if recorder := session.intent.recorder:
        badges.append(Badge(f"● Recording {clock_text(recorder.seconds, 0)}", "recording"))
    if why_no_frames := getattr(session.status.source, "status", None):
        badges.append(Badge(why_no_frames, "warning"))
    if session.state is PlaybackState.LIVE_PAUSED:
        badges.append(Badge("Paused: step back through the last ten seconds, or press Space to go live"))
    if result and result.plan.settings != session.settings:
        badges.append(Badge("Preparing the new settings…", "warning"))
    if result and result.tracks is None:
        badges.append(Badge("Not analysed yet: detections only", "warning"))
    if not session.settings.verify:
        badges.append(Badge("Verifier off: the bank's raw peaks", "warning"))
    if selection.drawing_region:
        badges.append(Badge("Drag the region to search"))
    if selection.drawing_ignored:
        badges.append(Badge("Drag the area to ignore"))
    if unapplied := session.editor.document.unapplied:
        edits, analysis = counted(len(unapplied), "edit"), session.status.analysis
        if analysis and analysis.complete:
            titles = ", ".join(dict.fromkeys(edit.title for edit in unapplied))
            badges.append(
                Badge(f"Kept, but not fitting the tracks of these settings: {edits} ({titles})", "warning")
            )
        else:
            badges.append(Badge(f"Waiting for the analysis: {edits}"))
    if selection.note:
        badges.append(Badge(selection.note))
    if zoom > 1:
        badges.append(Badge(f"Zoom {zoom:.1f}×: 0 fits, the right button pans"))
    return badges
