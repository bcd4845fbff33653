"""The status bar: size, frame rate, time per stage, the edits and the analysis's progress."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QToolButton

from corrfd_app.models.frame_rate import FrameRateMeter
from corrfd_app.models.glossary import tooltip
from corrfd_app.models.notices import counted
from corrfd_app.models.session import Session
from corrfd_app.widgets.panel import label


class StatusBar(QStatusBar):
    """Shows timings on the left. On the right is the analysis's progress, with a button to cancel it."""

    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self._meter = FrameRateMeter()
        self.figures, self.analysed = label(), label()
        self.figures.setIndent(8)
        self.figures.setToolTip(tooltip("channels", "bank", "verifier", "trackers"))
        self.figures.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setMaximumWidth(120)
        self.button = QToolButton()
        self.button.clicked.connect(session.toggle_analysis)
        self.edits, self.stop_following = label(), QToolButton()
        self.stop_following.setText("Stop")
        self.stop_following.clicked.connect(session.editor.stop_following)
        self.addWidget(self.figures, 1)
        for widget in (self.edits, self.stop_following, self.analysed, self.progress, self.button):
            self.addPermanentWidget(widget)
        self.setContentsMargins(0, 0, 6, 0)
        session.frame_changed.connect(self._count_frame)
        session.opened.connect(self._meter.clear)
        session.ticked.connect(self.refresh)
        session.editor.edited.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        """Bring the figures and the progress up to date."""
        self.figures.setText(self._figures())
        edits, following = self._session.editor.document.edits, bool(self._session.editor.followers)
        made = f"{counted(len(edits), 'edit')}, last: {edits[-1].title}    " if edits else ""
        self.edits.setText("Following the box…" if following else made)
        self.stop_following.setVisible(following)
        analysis = self._session.status.analysis
        if analysis is None or (analysis.complete and not analysis.running):
            fraction, text = None, "Analysed" if analysis and not self._session.is_live else ""
        else:
            fraction = analysis.progress
            doing = "Checking the saved tracks" if analysis.complete else "Analysing"
            text = f"{doing if analysis.running else 'Analysis stopped at'} {fraction:.0%}"
            self.progress.setValue(round(1000 * fraction))
            self.button.setText("Cancel" if analysis.running else "Resume")
        self.analysed.setText(text)
        self.progress.setVisible(fraction is not None)
        self.button.setVisible(fraction is not None)

    def _count_frame(self) -> None:
        if result := self._session.result:
            self._meter.add(result.seconds)

    def _figures(self) -> str:
        result, fps = self._session.result, self._meter.fps
        if result is None:
            return ""
        playing = self._session.state.playing
        stages = self._meter.stage_seconds if playing else result.seconds
        parts = ["{}×{}".format(*result.size)]
        if not playing:
            parts.append("paused")
        elif fps:
            parts.append(f"{fps:.0f} fps")
        if stages:
            each = " + ".join(f"{stage} {1000 * seconds:.1f}" for stage, seconds in stages.items())
            parts.append(f"{each} = {1000 * sum(stages.values()):.1f} ms")
        return "    ·    ".join(parts)
