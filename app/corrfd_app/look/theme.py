"""The dark and the light theme."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Theme:
    """The colours of a theme. `base` is behind content, and `raised` behind buttons and the banner."""

    window: str
    base: str
    raised: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str


THEMES = {
    "dark": Theme("#1c1f26", "#12141a", "#2a2f3a", "#394050", "#e7eaf0", "#98a1b3", "#56b4e9", "#08131c"),
    "light": Theme("#f2f4f7", "#ffffff", "#e2e6ec", "#c5ccd7", "#1b2029", "#5a6475", "#0072b2", "#ffffff"),
}
VIDEO_BACKGROUND = QColor("#0b0c10")  # Video is shown on near-black in both themes.
# Okabe and Ito's green, vermilion and orange, which can be told apart with colour blindness.
GOOD, BAD, WARNING = QColor("#009e73"), QColor("#d55e00"), QColor("#e69f00")
ACCENT = QColor(THEMES["dark"].accent)

_STYLE = """
QMainWindow::separator {{ background: {t.base}; width: 3px; height: 3px; }}
QMenuBar {{ background: {t.window}; }}
QMenuBar::item {{ padding: 3px 9px; background: transparent; }}
QMenuBar::item:selected {{ background: {t.raised}; border-radius: 4px; }}
QToolBar {{ background: {t.window}; border: none; padding: 3px 6px; spacing: 2px; }}
QToolBar#main {{ border-bottom: 1px solid {t.line}; }}
QToolBar::separator {{ background: {t.line}; width: 1px; margin: 5px 6px; }}
QToolButton {{ border: none; border-radius: 5px; padding: 4px 5px; }}
QToolButton:hover {{ background: {t.raised}; }}
QToolButton:checked, QToolButton:pressed {{ background: {t.line}; }}
QToolButton[role="close"] {{ color: {t.muted}; padding: 1px 2px; }}
QToolButton::menu-indicator {{ image: none; }}
QTabBar {{ qproperty-drawBase: 0; }}
QTabBar::tab {{ padding: 6px 8px; color: {t.muted}; border-bottom: 2px solid transparent; }}
QTabBar::tab:hover {{ color: {t.text}; }}
QTabBar::tab:selected {{ color: {t.text}; border-bottom-color: {t.accent}; }}
QStatusBar {{ border-top: 1px solid {t.line}; }}
QStatusBar QToolButton {{ padding: 0 6px; }}
QStatusBar::item {{ border: none; }}
QStatusBar QLabel, QLabel[role="hint"] {{ color: {t.muted}; }}
QLabel[role="heading"] {{ color: {t.accent}; font-weight: 600; padding-top: 4px; }}
QLabel[role="strong"] {{ font-weight: 600; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QScrollArea {{ border: none; }}
QScrollBar:vertical {{ background: transparent; width: 9px; }}
QScrollBar::handle:vertical {{ background: {t.line}; border-radius: 3px; margin: 1px; min-height: 24px; }}
QScrollBar::handle:vertical:disabled {{ background: transparent; }}
QScrollBar::add-line:vertical, QScrollBar::sub-line:vertical {{ height: 0; }}
QScrollBar::add-page:vertical, QScrollBar::sub-page:vertical {{ background: transparent; }}
QSlider {{ min-height: 18px; }}
QSlider::groove:horizontal {{ height: 4px; background: {t.line}; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {t.accent}; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {t.accent}; width: 14px; margin: -5px 0; border-radius: 7px; }}
QSlider::handle:horizontal:focus {{ background: {t.text}; }}
QSlider::sub-page:horizontal:disabled, QSlider::handle:horizontal:disabled {{ background: {t.line}; }}
QCheckBox::indicator {{ width: 14px; height: 14px; border: 1px solid {t.muted}; border-radius: 3px; }}
QCheckBox::indicator:checked {{ background: #0072b2; border-color: {t.accent}; image: url("{tick}"); }}
QProgressBar {{ background: {t.line}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {t.accent}; border-radius: 3px; }}
QToolTip {{ background: {t.raised}; color: {t.text}; border: 1px solid {t.line}; padding: 4px; }}
QFrame#banner {{ background: {t.raised}; border-left: 4px solid {t.accent}; }}
QFrame#banner[error="true"] {{ border-left-color: {bad}; }}
"""


def theme_palette(theme: Theme) -> QPalette:
    """A theme as a Qt palette. Painted widgets use `mid` for lines and `placeholderText` for muted text."""
    palette = QPalette(QColor(theme.raised), QColor(theme.window))
    role = QPalette.ColorRole
    for colour, roles in (
        (theme.base, [role.Base]),
        (theme.raised, [role.AlternateBase, role.ToolTipBase]),
        (theme.line, [role.Mid]),
        (theme.text, [role.Text, role.WindowText, role.ButtonText, role.ToolTipText]),
        (theme.muted, [role.PlaceholderText]),
        (theme.accent, [role.Highlight, role.Accent, role.Link]),
        (theme.on_accent, [role.HighlightedText]),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    faded = QColor(theme.muted)
    faded.setAlphaF(0.6)
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, faded)
    return palette


def apply_theme(name: str) -> None:
    """Give the whole application one of the `THEMES`."""
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setStyleSheet("")  # A style sheet would keep the palette that it was applied over.
    application.setStyle("Fusion")
    application.setPalette(theme_palette(THEMES[name]))
    tick = Path(__file__).with_name("tick.svg").as_posix()
    application.setStyleSheet(_STYLE.format(t=THEMES[name], bad=BAD.name(), tick=tick))
