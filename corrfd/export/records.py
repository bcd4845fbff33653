"""The results of one frame, as every format receives them."""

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
    source: str
    frame: int
    time: float
    size: tuple[int, int]
    """The frame's width and height."""
    faces: Sequence[Face | Track]
    events: Sequence[Event] | None = ()
    """None where nothing is tracked."""
    utc: datetime | None = None
    file: str | None = None

    @classmethod
    def of(
        cls, source: str, frame: Frame, faces: Sequence[Face | Track], events: Sequence[Event] | None = ()
    ) -> Self:
        height, width = frame.image.shape[:2]
        return cls(source, frame.index, frame.time, (width, height), faces, events, frame.utc, frame.file)

    def heading(self) -> dict[str, Any]:
        """Which frame this is, as JSON values."""
        fields: dict[str, Any] = {"source": self.source, "frame": self.frame, "time": round(self.time, 6)}
        if self.utc:
            fields["utc"] = self.utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        if self.file not in (None, self.source):
            fields["file"] = self.file
        return fields

    def json_line(self) -> str:
        fields = {**self.heading(), "faces": [face_fields(face) for face in self.faces]}
        if self.events is not None:
            fields["events"] = [{"kind": e.kind, "id": e.id, "box": pixels(e.box)} for e in self.events]
        return json.dumps(fields) + "\n"


def face_fields(face: Face | Track) -> dict[str, Any]:
    """A face as JSON values, rounded as in every format."""
    eyes = face.eyes and [pixels(eye) for eye in face.eyes]
    fields = {"box": pixels(face.box), "score": round(float(face.score), 4), "eyes": eyes}
    return {"id": face.id, **fields, "psr": round(float(face.psr), 2)} if isinstance(face, Track) else fields


def pixels(values: Iterable[float]) -> list[float]:
    return [round(float(value), 2) for value in values]
