"""What is special about the picture that is showing."""

from typing import Literal, NamedTuple

from corrfd_app.models.display import Focus
from corrfd_app.models.session import Session
from corrfd_app.models.transport import clock_text


class Badge(NamedTuple):
    text: str
    tone: Literal["plain", "warning", "recording"] = "plain"


def badges(session: Session, focus: Focus, zoom: float) -> list[Badge]:
    found, moment = [], session.moment
    if session.opening:
        found.append(Badge(f"Opening {session.opening.name}…"))
    if recorder := session.desk.recorder:
        found.append(Badge(f"● Recording {clock_text(recorder.seconds, 0)}", "recording"))
    if status := getattr(session.source, "status", None):
        found.append(Badge(status, "warning"))
    if session.live and not session.wish.playing and not session.desk.ended:
        found.append(Badge("Paused: step back through the last ten seconds, or press Space to go live"))
    if moment and moment.plan.settings != session.settings:
        found.append(Badge("Preparing the new settings…", "warning"))
    if moment and moment.tracks is None:
        found.append(Badge("Not analysed yet: detections only", "warning"))
    if not session.settings.verify:
        found.append(Badge("Verifier off: the bank's raw peaks", "warning"))
    if focus.drawing_region:
        found.append(Badge("Drag the region to search"))
    if zoom > 1:
        found.append(Badge(f"Zoom {zoom:.1f}×: 0 fits, the right button pans"))
    return found
