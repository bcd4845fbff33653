"""The window's one way to reach playback. Widgets send it commands, and read its immutable status."""

import threading
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.frame_result import FrameResult
from corrfd.analysis.plan import Plan, Seed
from corrfd.boxes import Box
from corrfd.detection.model import Model
from corrfd.mending.track_set import TrackSet
from corrfd.settings import Settings
from corrfd.sources import Demo, Source
from corrfd.sources.camera import CameraSource
from corrfd_app.models.editor import Editor
from corrfd_app.models.job import Job
from corrfd_app.models.notices import Notice, error_notice, sentence
from corrfd_app.models.open_request import AnyCameraRequest, OpenRequest, ReconnectRequest
from corrfd_app.models.surfaces import warm_up
from corrfd_app.playback.channel import PlayerChannel
from corrfd_app.playback.player import run_player
from corrfd_app.playback.status import ALL_FRAMES, PlaybackIntent, PlaybackState, PlayerStatus, Seek

_TICK_MILLISECONDS = 200


class _Player(NamedTuple):
    """The thread that serves one request, and the channel to it."""

    request: OpenRequest
    channel: PlayerChannel
    thread: threading.Thread


class Session(QObject):
    """The source that is open, its settings and the frame that is showing. Use it on the interface thread.

    Each source gets a player of its own. A new player takes over only once its source is open, so a source
    that fails to open leaves the previous one playing.
    """

    frame_changed = Signal()
    """There is a new `result`."""
    changed = Signal()
    """The source, the state, the intent, the analysis or the list of edits has changed."""
    ticked = Signal()
    """Emitted five times a second, for whatever shows progress."""
    leaving = Signal()
    """A new source is about to take over. The status is still that of the old one."""
    opened = Signal()
    """A new source has taken over."""
    noticed = Signal(object)
    """Carries a `Notice` for the user."""
    _woken = Signal()

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.status = PlayerStatus(PlaybackState.CLOSED, PlaybackIntent(Plan(settings)))
        """The player's status. It is replaced only on the interface thread, so a paint sees one status."""
        self.request: OpenRequest | None = None
        """How the current source was opened."""
        self.editor = Editor()
        """The edits of the current source's tracks."""
        self.result: FrameResult | None = None
        """The frame that is showing, with all that is known about it. Its tracks have the edits."""
        self._raw_result: FrameResult | None = None
        self._jobs: list[Job] = []  # The work in the background that reads a source.
        self._announced = self.status
        self._channel = PlayerChannel(self.status, self._wake)
        self._pending: _Player | None = None  # The player that is still opening its source.
        self._players: list[_Player] = []  # All whose threads may still run.
        self._reported_problems = 0
        self._reported_error: Exception | None = None
        self._wake_queued = False
        self._woken.connect(self._collect, Qt.ConnectionType.QueuedConnection)
        self.editor.tracks_changed.connect(self._show_edits)
        self.editor.edited.connect(self.changed)
        self.editor.failed.connect(self.report_error)
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS)
        self._timer.timeout.connect(self._tick)
        self._timer.start()

    # Short ways to read the status.

    @property
    def state(self) -> PlaybackState:
        """The state of the current source's playback."""
        return self.status.state

    @property
    def intent(self) -> PlaybackIntent:
        """What the player has been asked to do."""
        return self.status.intent

    @property
    def settings(self) -> Settings:
        """The settings that were asked for last. The frame that is showing may still have older ones."""
        return self.intent.plan.settings

    @property
    def is_live(self) -> bool:
        """True if the source is a camera or a stream, even a paused or disconnected one."""
        return self.status.source is not None and self.status.source.live

    @property
    def analysis(self) -> Analysis | None:
        """The analysis under the current plan. None while running live, or while a new plan is prepared."""
        analysis = self.status.analysis
        return analysis if analysis and analysis.plan == self.intent.plan else None

    @property
    def pending_request(self) -> OpenRequest | None:
        """The source that is being opened, if there is one."""
        return self._pending.request if self._pending else None

    @property
    def can_edit(self) -> bool:
        """True if a frame of a video is showing. A live source's tracks pass by, and are no document."""
        return self.result is not None and self.status.analysis is not None and not self.is_live

    # Commands.

    def open(self, request: OpenRequest) -> None:
        """Start to open a source. `opened` is emitted if that succeeds, and `noticed` if it fails."""
        if self._pending:
            self._pending.channel.close()
        intent = PlaybackIntent(self._plan_for(request), loop=ALL_FRAMES if request.is_demo else None)
        channel = PlayerChannel(PlayerStatus(PlaybackState.OPENING, intent), self._wake)
        opener = partial(_open_after, self._release_cameras_for(request), request, channel.closed)
        run = partial(run_player, channel, opener, request.saved, warm_up)
        self._pending = _Player(request, channel, threading.Thread(target=run, name="corrfd player"))
        self._players.append(self._pending)
        self._pending.thread.start()
        self.changed.emit()

    def reopen(self) -> None:
        """Open the current source again. A camera is waited for, and its history stays until it is back."""
        request, source = self.request, self.status.source
        if request and isinstance(source, CameraSource):
            self.open(ReconnectRequest(request.spec, request.size, camera=source.camera))
        elif request:
            self.open(request)

    def stop_reconnecting(self) -> None:
        """Stop waiting for a lost camera, whose return would replace the history that the user is using."""
        if self._pending and isinstance(self._pending.request, ReconnectRequest):
            self._pending.channel.close()
            self._pending = None
            self.changed.emit()

    def close(self) -> None:
        """End all players and jobs, and wait for their threads."""
        self._timer.stop()
        for job in self._jobs:
            job.cancel()
        self._pending = None
        for player in self._players:
            player.channel.close()
        while self._players:
            self._players.pop().thread.join()
        while self._jobs:
            self._jobs.pop().join()

    def own(self, job: Job) -> None:
        """Have a running job cancelled when the source is left, and waited for by `close`."""
        self._jobs = [*(each for each in self._jobs if each.is_alive()), job]

    def sync_tracks(self) -> TrackSet:
        """Bring the editor's tracks up to date with the analysis, which otherwise happens on a tick."""
        self.editor.sync(self.status.span.log)
        return self.editor.tracks

    def play(self, seek: Seek | None) -> None:
        """Play from a frame. A live source takes None, and goes on with its newest frame."""
        self._channel.play(seek=seek)
        self._refresh_status()

    def pause(self, seek: Seek) -> None:
        """Pause on a frame."""
        self.stop_reconnecting()
        self._channel.pause(seek=seek)
        self._refresh_status()

    def set_intent(self, **changes: Any) -> None:
        """Change fields of the `PlaybackIntent`, such as `speed` or `loop`."""
        self._channel.request(**changes)
        self._refresh_status()

    def configure(self, *, loaded: Model | None = None, **changes: Any) -> None:
        """Change fields of `Settings`, also for a source that is being opened. Edits are kept.

        `loaded` is the new model, if it is at hand.
        """
        settings = replace(self.settings, **changes)
        self._channel.edit_plan(lambda plan: replace(plan, settings=settings, loaded=loaded))
        self._refresh_status()
        if self._pending:
            self._pending.channel.request(plan=self._plan_for(self._pending.request))

    def draw_box(self, box: Box, index: int) -> None:
        """Have the engine track a box from frame `index` on. For a video, `Mending.draw` makes an edit."""
        self._channel.edit_plan(lambda plan: replace(plan, seeds=(*plan.seeds, Seed(index, box))))
        self._refresh_status()

    def remove_boxes(self) -> None:
        """Stop tracking all that was given to `draw_box`."""
        self._channel.edit_plan(lambda plan: replace(plan, seeds=()))
        self._refresh_status()

    def toggle_analysis(self) -> None:
        """Cancel the background analysis, or resume it."""
        if analysis := self.analysis:
            analysis.cancel() if analysis.running else analysis.start()

    def notify(self, text: str) -> None:
        """Show the user a message."""
        self.noticed.emit(Notice(text))

    def report_error(self, error: BaseException) -> None:
        """Show the user an error."""
        self.noticed.emit(error_notice(error))

    def _plan_for(self, request: OpenRequest) -> Plan:
        """The plan with which a source starts. A search region is not carried over to another source."""
        if request.saved:
            return request.saved.plan
        keeps_region = self.request is None or isinstance(request, ReconnectRequest)
        return Plan(self.settings if keeps_region else replace(self.settings, region=None))

    def _release_cameras_for(self, request: OpenRequest) -> list[_Player]:
        """The players that must end before a request is opened, since a camera cannot be opened twice."""
        if not request.is_camera:
            return []
        # A lost camera has let go already, and its player still serves the history.
        if self.request and self.request.spec == request.spec and not self.state.needs_reopening:
            self._channel.close()
        return [each for each in self._players if each.request.is_camera and each.channel.closed.is_set()]

    def _refresh_status(self) -> None:
        self.status = self._channel.status
        if (raw := self.status.result) is not self._raw_result:
            self._raw_result, self.result = raw, raw and self.editor.mended(raw)

    def _show_edits(self) -> None:
        """Give the frame that is showing the new tracks, if they differ there."""
        if self._raw_result and self.result:
            old, new = self.result, self.editor.mended(self._raw_result)
            if (old.tracks, old.events, list(old.views or ())) != (
                new.tracks,
                new.events,
                list(new.views or ()),
            ):
                self.result = new
                self.changed.emit()

    def _wake(self) -> None:
        """Have `_collect` run soon on the interface thread. Any thread may call this."""
        if not self._wake_queued:
            self._wake_queued = True
            self._woken.emit()

    def _collect(self) -> None:
        """Take the latest status from the channel, and emit a signal for each kind of change."""
        self._wake_queued = False
        if self._pending:
            self._check_pending(self._pending.request, self._pending.channel)
        self._refresh_status()
        old, new = self._announced, self.status
        self._announced = new
        if new.analysis is not old.analysis or self.editor.followers:
            self.editor.sync(new.span.log, urgent=new.analysis is not old.analysis)
        for error in self._channel.take_errors():
            self.report_error(error)
        # If the user had paused before the camera was lost, its history is in use.
        just_lost = new.state is PlaybackState.DISCONNECTED and old.state is not new.state
        if just_lost and isinstance(new.source, CameraSource) and not (new.intent.seek or self._pending):
            self.reopen()
        if new.result is not old.result:
            self.frame_changed.emit()
        first_frame = old.result is None and new.result is not None
        if first_frame or not new.same_orders(old) or new.analysis is not old.analysis:
            self.changed.emit()

    def _check_pending(self, request: OpenRequest, channel: PlayerChannel) -> None:
        """Switch to the pending source if it has opened, or say why it has failed."""
        status = channel.status
        if status.source:
            if isinstance(status.source, CameraSource):
                request = replace(request, spec=str(status.source.camera.index))
            self.leaving.emit()
            for job in self._jobs:
                job.cancel()
            self._channel.close()
            channel.request(needs_trace=self.intent.needs_trace, needs_views=self.intent.needs_views)
            self._channel, self.request, self._pending = channel, request, None
            self.status, self.result, self._raw_result, self._reported_problems = status, None, None, 0
            edits = request.saved.edits if request.saved else ()
            self.editor.reset(status.span.log, edits, saved=request.recovered_from is None)
            self._refresh_status()
            self.opened.emit()
            self.changed.emit()
        elif status.state is PlaybackState.FAILED:
            self._pending = None
            notice = error_notice(channel.take_errors()[0])
            if isinstance(request, AnyCameraRequest):
                notice = Notice(f"{notice.text} This is the demo: a synthetic scene made from portraits.")
                self.open(OpenRequest(Demo.NAME))
            self.noticed.emit(notice)
            self.changed.emit()

    def _tick(self) -> None:
        """Report what the source and the analysis have run into. Neither of them can wake the session."""
        self._players = [player for player in self._players if player.thread.is_alive()]
        if (source := self.status.source) and len(source.problems) > self._reported_problems:
            self._reported_problems = len(source.problems)
            self.noticed.emit(Notice(sentence(source.problems[-1]), error=True))
        if analysis := self.analysis:
            if analysis.error and analysis.error is not self._reported_error:
                self._reported_error = analysis.error
                self.report_error(analysis.error)
            if (diverged := analysis.diverged) is not None:
                analysis.diverged = None
                self.notify(
                    f"The saved tracks are kept, but the trackers now differ from frame {diverged:,} on. "
                    "The video, the model or corrfd has changed."
                )
        self.editor.sync(self.status.span.log, urgent=False)
        self.ticked.emit()


def _open_after(holders: list[_Player], request: OpenRequest, cancel: threading.Event) -> Source:
    """Open a source once the players that hold it have ended. The list is emptied, so they can be freed."""
    while holders:
        holders.pop().thread.join()
    return request.open(cancel)
