"""The strip above the video that shows messages without blocking anything."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy

from corrfd_app.models.notices import Notice
from corrfd_app.widgets.panel import close_button, label

_NOTICE_MILLISECONDS = 10_000


class Banner(QFrame):
    """Shows the latest notice. An error stays until it is dismissed, and any other notice for ten seconds."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.hide()
        self.notice: Notice | None = None
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.message.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.message.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 4, 4)
        layout.addWidget(self.message, 1)
        layout.addWidget(close_button("Dismiss (Esc)", self.dismiss))
        self._timer = QTimer(self, singleShot=True, interval=_NOTICE_MILLISECONDS)
        self._timer.timeout.connect(self.dismiss)

    def show_notice(self, notice: Notice) -> None:
        """Show a notice in place of the current one."""
        self.notice = notice
        self.message.setText(notice.text)
        self.setProperty("error", notice.error)
        self.style().polish(self)
        self.show()
        self._timer.stop() if notice.error else self._timer.start()

    def dismiss(self) -> None:
        """Hide the notice."""
        self.notice = None
        self.hide()

    def dismiss_error(self) -> None:
        """Hide the notice if it is an error."""
        if self.notice and self.notice.error:
            self.dismiss()
