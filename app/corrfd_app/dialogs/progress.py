"""Waiting for a job, with its progress and a button that cancels it."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QProgressBar, QVBoxLayout, QWidget

from corrfd_app.models.job import Job
from corrfd_app.widgets.panel import label

_QUICK = 0.03  # seconds within which a job needs no dialog


class ProgressDialog(QDialog):
    """It closes only once the job's thread has ended."""

    def __init__(self, parent: QWidget, title: str, job: Job) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self._job = job
        self.text = label(f"{title}…", wrap=True)
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setSpacing(12)
        for widget in (self.text, self.bar, self.buttons):
            layout.addWidget(widget)
        self.setMinimumWidth(26 * self.fontMetrics().height())
        timer = QTimer(self, interval=50)
        timer.timeout.connect(self._refresh)
        timer.start()

    def reject(self) -> None:
        self._job.cancel()
        self.buttons.setEnabled(False)
        self.text.setText("Cancelling…")

    def _refresh(self) -> None:
        self.bar.setValue(round(1000 * self._job.fraction))
        if not self._job.is_alive():
            self.accept()
        elif self._job.text and self.buttons.isEnabled():
            self.text.setText(self._job.text)


def run_job(parent: QWidget, title: str, job: Job) -> bool:
    """Whether it succeeded. If it failed, its error is raised here."""
    job.start()
    job.join(_QUICK)
    if job.is_alive():
        dialog = ProgressDialog(parent, title, job)
        dialog.exec()
        dialog.deleteLater()
        job.cancel()  # the application may be quitting
        job.join()
    if job.error:
        raise job.error
    return job.succeeded
