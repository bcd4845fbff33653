"""The status bar: size, frame rate, time per stage and the analysis's progress."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar, QToolButton

from corrfd_app.models.pace import Pace
from corrfd_app.models.session import Session
from corrfd_app.widgets.panel import label


class StatusBar(QStatusBar):
    def __init__(self, session: Session, analyse: QAction) -> None:
        super().__init__(sizeGripEnabled=False)
        self._session = session
        self._pace = Pace()
        self.figures, self.analysed = label(), label()
        self.figures.setIndent(8)
        self.figures.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setMaximumWidth(120)
        self.button = QToolButton()
        self.button.clicked.connect(analyse.trigger)
        self.addWidget(self.figures, 1)
        for widget in (self.analysed, self.progress, self.button):
            self.addPermanentWidget(widget)
        self.setContentsMargins(0, 0, 6, 0)
        session.frame_changed.connect(self._count_frame)
        session.opened.connect(self._pace.clear)
        session.ticked.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        self.figures.setText(self._figures())
        analysis = self._session.desk.analysis
        if analysis is None or (analysis.complete and not analysis.running):
            share, text = None, "Analysed" if analysis and not self._session.live else ""
        else:
            share = analysis.progress
            doing = "Checking the saved tracks" if analysis.complete else "Analysing"
            text = f"{doing if analysis.running else 'Analysis stopped at'} {share:.0%}"
            self.progress.setValue(round(1000 * share))
            self.button.setText("Cancel" if analysis.running else "Resume")
        self.analysed.setText(text)
        self.progress.setVisible(share is not None)
        self.button.setVisible(share is not None)

    def _count_frame(self) -> None:
        if moment := self._session.moment:
            self._pace.add(moment.seconds)

    def _figures(self) -> str:
        moment, fps = self._session.moment, self._pace.fps
        if moment is None:
            return ""
        playing = self._session.wish.playing
        stages = self._pace.stages if playing else moment.seconds
        parts = ["{}×{}".format(*moment.size)]
        if not playing:
            parts.append("paused")
        elif fps:
            parts.append(f"{fps:.0f} fps")
        if stages:
            each = " + ".join(f"{stage} {1000 * seconds:.1f}" for stage, seconds in stages.items())
            parts.append(f"{each} = {1000 * sum(stages.values()):.1f} ms")
        return "    ·    ".join(parts)
