"""Waiting for a job, with its progress and a button that cancels it."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QProgressBar, QVBoxLayout, QWidget

from corrfd.progress import ProgressCallback
from corrfd_app.models.job import Job, Result
from corrfd_app.widgets.panel import label

_NO_DIALOG_SECONDS = 0.03
"""A job that ends within this time gets no dialog."""


class ProgressDialog(QDialog):
    """Shows a job's progress. It closes only once the job's thread has ended."""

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
        """Cancel the job, and stay open until it has ended."""
        self._job.cancel()
        self.buttons.setEnabled(False)
        self.text.setText("Cancelling…")

    def _refresh(self) -> None:
        self.bar.setValue(round(1000 * self._job.fraction_done))
        if not self._job.is_alive():
            self.accept()
        elif self._job.description and self.buttons.isEnabled():
            self.text.setText(f"{self._job.description[:1].upper()}{self._job.description[1:]}…")


def run_job(parent: QWidget, title: str, work: Callable[[ProgressCallback], Result]) -> Job[Result] | None:
    """Do some work behind a progress dialog, and return its finished job, or None if it was cancelled.

    An error of the work is raised here.
    """
    job = Job(work)
    job.start()
    job.join(_NO_DIALOG_SECONDS)
    if job.is_alive():
        dialog = ProgressDialog(parent, title, job)
        dialog.exec()
        dialog.deleteLater()
        job.cancel()  # The dialog also ends when the application quits, with the job still running.
        job.join()
    if job.error:
        raise job.error
    return job if job.succeeded else None
