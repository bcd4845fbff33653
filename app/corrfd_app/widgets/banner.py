"""A message over the video, which blocks nothing."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy

from corrfd_app.models.notices import Notice
from corrfd_app.widgets.panel import close_button, label

_MILLISECONDS = 10_000


class Banner(QFrame):
    """An error stays until it is dismissed or another source opens; other news goes by itself."""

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
        self._timer = QTimer(self, singleShot=True, interval=_MILLISECONDS)
        self._timer.timeout.connect(self.dismiss)

    def tell(self, notice: Notice) -> None:
        self.notice = notice
        self.message.setText(notice.text)
        self.setProperty("error", notice.error)
        self.style().polish(self)
        self.show()
        self._timer.stop() if notice.error else self._timer.start()

    def dismiss(self) -> None:
        self.notice = None
        self.hide()

    def dismiss_error(self) -> None:
        if self.notice and self.notice.error:
            self.dismiss()
