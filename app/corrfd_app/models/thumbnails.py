"""Small pictures of tracks, cut out of the video on a thread as the lists ask for them."""

import cv2
import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from corrfd.boxes import Box
from corrfd.export.crops import crop, picture_quality
from corrfd.mending.edits import Anchor
from corrfd.mending.reading import read_frames
from corrfd.mending.track_set import TrackSet, Trajectory
from corrfd.progress import ProgressCallback
from corrfd.sources import SeekableSource
from corrfd_app.models.job import Job
from corrfd_app.models.session import Session

SIDE = 96
_MAX_PICTURES = 2000


def best_picture(tracks: TrackSet, track: Trajectory) -> Anchor:
    """The box of a track that makes its best picture, as for `--crops`."""
    rows, sizes = track.rows, tracks.log.frames["size"]
    quality = picture_quality(rows["box"], rows["score"], rows["eyes"], sizes[0] if len(sizes) else (0, 0))
    return Anchor.of(track, int(track.frames[quality.argmax()]))


class Thumbnails(QObject):
    """Holds square BGR pictures by frame and box. They stay in memory, until another source opens."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._pictures: dict[tuple[int, Box], np.ndarray | None] = {}
        self._wanted: set[tuple[int, Box]] = set()
        self._job: Job[None] | None = None
        self._timer = QTimer(self, interval=100)
        self._timer.timeout.connect(self._work)
        session.leaving.connect(self._reset)

    def get(self, anchor: Anchor) -> np.ndarray | None:
        """The picture of a box. If it is not ready, this gives None, and `changed` is emitted later."""
        if anchor[:2] not in self._pictures:
            self._wanted.add(anchor[:2])
            if not self._timer.isActive():
                self._timer.start()
        return self._pictures.get(anchor[:2])

    def _reset(self) -> None:
        self._pictures, self._wanted, self._job = {}, set(), None
        self._timer.stop()

    def _work(self) -> None:
        """Start on the pictures that were asked for last. A repaint asks again for those still on screen."""
        wanted, self._wanted = sorted(self._wanted - self._pictures.keys()), set()
        analysis = self._session.status.analysis
        if not (self._job and self._job.is_alive()):
            if not (wanted and analysis):
                self._timer.stop()
                if self._job:
                    self._job = None
                    self.changed.emit()
                return
            if len(self._pictures) > _MAX_PICTURES:
                self._pictures = {}
            pictures = self._pictures
            self._job = Job(lambda progress: _cut_out(analysis.source, wanted, pictures, progress))
            self._job.start()
            self._session.own(self._job)
        self.changed.emit()


def _cut_out(
    source: SeekableSource,
    wanted: list[tuple[int, Box]],
    pictures: dict[tuple[int, Box], np.ndarray | None],
    progress: ProgressCallback,
) -> None:
    """Add the wanted pictures, or None for a frame that cannot be read."""
    for frame in read_frames(source, sorted({index for index, _ in wanted})):
        progress("Reading the frames", 0, 0)
        for box in (box for index, box in wanted if index == frame.index):
            side = 0.85 * max(box.w, box.h)
            part = crop(frame.image, Box.around(*box.centre, side, side))
            pictures[frame.index, box] = cv2.resize(part, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    for key in wanted:
        pictures.setdefault(key, None)
