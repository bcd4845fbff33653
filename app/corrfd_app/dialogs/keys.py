"""The list of keys."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QHBoxLayout, QVBoxLayout, QWidget

from corrfd_app.actions import GESTURES, MENUS, Action, key_text
from corrfd_app.widgets.panel import label

_COLUMNS = (("&Playback", "&Track"), ("&View", "Pa&nels"), ("&File", "Mouse", "&Help"))


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys and mouse")
        groups = {
            title: {
                key_text(each): each.text.rstrip("…")
                for each in entries
                if isinstance(each, Action) and each.keys
            }
            for title, entries in MENUS.items()
        }
        groups["Mouse"] = GESTURES
        columns = QHBoxLayout()
        columns.setSpacing(28)
        for titles in _COLUMNS:
            form = QFormLayout(horizontalSpacing=14, verticalSpacing=4)
            for title in titles:
                form.addRow(label(title.replace("&", ""), "heading"))
                for keys, text in groups[title].items():
                    form.addRow(label(keys, "verdict"), label(text))
            columns.addLayout(form)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addLayout(columns)
        layout.addWidget(buttons)
