"""The results of one frame, in the form that every output format takes, and their JSON."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from corrfd.detection.results import Face
from corrfd.sources.base import Frame
from corrfd.tracking.results import Event, Track


@dataclass(frozen=True, slots=True)
class Record:
    """The results of one frame, ready to be written. `Record.of` makes one from a source's frame.

    Parameters
    ----------
    source : str
        The name of the source.
    frame : int
        The frame's number, from 0.
    time : float
        Seconds since the first frame.
    size : (int, int)
        The frame's width and height in pixels.
    faces : sequence of Face or Track
        What was seen in the frame.
    events : sequence of Event or None, default ()
        What happened to tracks in the frame. None leaves `events` out of the JSON, as `corrfd detect` does.
    utc : datetime, optional
        When the frame arrived from a live source.
    file : str, optional
        The path of the image file that the frame came from.
    page : int, optional
        The picture's number within that file, from 0, if the file has several.

    Examples
    --------
    >>> print(Record("talk.mp4", 2, 0.08, (640, 480), []).json_line(), end="")
    {"source": "talk.mp4", "frame": 2, "time": 0.08, "faces": [], "events": []}
    """

    source: str
    frame: int
    time: float
    size: tuple[int, int]
    faces: Sequence[Face | Track]
    events: Sequence[Event] | None = ()
    utc: datetime | None = None
    file: str | None = None
    page: int | None = None

    @classmethod
    def of(
        cls, source: str, frame: Frame, faces: Sequence[Face | Track], events: Sequence[Event] | None = ()
    ) -> Self:
        """Make the record of a frame. It keeps no reference to the frame's image.

        Parameters
        ----------
        source : str
            The name of the source, usually its `name` attribute.
        frame : Frame
            The frame, which gives the number, time, size and file.
        faces : sequence of Face or Track
            What `Detector.detect` or `FaceTracker.update` returned for it.
        events : sequence of Event or None, default ()
            The tracker's `events`, or None if nothing is tracked.

        Returns
        -------
        Record

        Examples
        --------
        >>> import corrfd
        >>> with corrfd.open_source("demo") as source:
        ...     record = Record.of(source.name, source.read(30), [])
        >>> record.frame, record.time, record.size
        (30, 1.0, (960, 540))
        """
        height, width = frame.image.shape[:2]
        size = width, height
        return cls(source, frame.index, frame.time, size, faces, events, frame.utc, frame.file, frame.page)

    def frame_fields(self) -> dict[str, Any]:
        """The JSON fields that say which frame this is."""
        fields: dict[str, Any] = {"source": self.source, "frame": self.frame, "time": round(self.time, 6)}
        if self.utc:
            fields["utc"] = self.utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        if self.file not in (None, self.source):
            fields["file"] = self.file
        if self.page is not None:
            fields["page"] = self.page
        return fields

    def json_line(self) -> str:
        """The record as one line of JSON, with its newline."""
        fields = {**self.frame_fields(), "faces": [face_fields(face) for face in self.faces]}
        if self.events is not None:
            fields["events"] = [_event_fields(event) for event in self.events]
        return json.dumps(fields) + "\n"


def face_fields(face: Face | Track) -> dict[str, Any]:
    """The JSON fields of a face or track. Every format uses these, so that all round alike."""
    eyes = face.eyes and [round_pixels(eye) for eye in face.eyes]
    fields = {"box": round_pixels(face.box), "score": round(float(face.score), 4), "eyes": eyes}
    if not isinstance(face, Track):
        return fields
    return {"id": face.id, **fields, "psr": round(float(face.psr), 2)} | (
        {"name": face.name} if face.name else {}
    )


def _event_fields(event: Event) -> dict[str, Any]:
    fields = {"kind": event.kind, "id": event.id, "box": round_pixels(event.box)}
    return fields | ({"reason": event.reason} if event.reason else {})


def round_pixels(values: Iterable[float]) -> list[float]:
    """Round coordinates to a hundredth of a pixel."""
    return [round(float(value), 2) for value in values]
