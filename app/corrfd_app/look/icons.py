"""Line icons on a 24×24 grid, drawn in a theme's colours."""

from functools import cache
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

import corrfd_assets
from corrfd_app.look.theme import BAD, Theme

_SOLID = 'fill="currentColor"'
_RED = f'stroke="none" fill="{BAD.name()}"'
_SHAPES = {
    "open": '<path d="M3 19V5h6l2 2.5h8V10M3 19l3-9h16l-3 9z"/>',
    "camera": '<rect x="2.5" y="6.5" width="13" height="11" rx="2"/><path d="M15.5 11l6-3.5v9l-6-3.5"/>',
    "demo": '<circle cx="12" cy="12" r="9"/><path d="M8.5 14.5q3.5 3.5 7 0M9 9.5v.5M15 9.5v.5"/>',
    "export": '<path d="M12 15V4M8 8l4-4 4 4M4 14v6h16v-6"/>',
    "snapshot": '<path d="M3 8h4l2-3h6l2 3h4v11H3z"/><circle cx="12" cy="13" r="3.2"/>',
    "record": f'<circle cx="12" cy="12" r="9"/><circle cx="12" cy="12" r="5" {_RED}/>',
    "play": f'<path d="M7.5 5v14l11.5-7z" {_SOLID}/>',
    "pause": f'<path d="M7 5h3v14H7zM14 5h3v14h-3z" {_SOLID}/>',
    "back": '<path d="M15 6l-6 6 6 6"/>',
    "forward": '<path d="M9 6l6 6-6 6"/>',
    "first": '<path d="M17 6l-6 6 6 6M7 6v12"/>',
    "last": '<path d="M7 6l6 6-6 6M17 6v12"/>',
    "previous": f'<path d="M8 7l-5 5 5 5"/><path d="M16 8l4 4-4 4-4-4z" {_SOLID}/>',
    "next": f'<path d="M16 7l5 5-5 5"/><path d="M8 8l4 4-4 4-4-4z" {_SOLID}/>',
    "loop": '<path d="M4 12V7h15M16 4l3 3-3 3M20 12v5H5M8 14l-3 3 3 3"/>',
    "surface": '<path d="M2 19c6.5 0 7-14 10-14s3.5 14 10 14"/>',
    "mirror": f'<path d="M12 3v18M8.5 7v10H3z"/><path d="M15.5 7v10H21z" {_SOLID}/>',
    "region": '<path d="M7 2v15h15M2 7h15v15"/>',
    "full-screen": '<path d="M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5"/>',
    "stage": '<path d="M2 4h20M4 4v12h16V4M12 16v2l-4 3M12 18l4 3M7 13c3 0 3.5-6 5-6s2 6 5 6"/>',
    "workbench": '<path d="M9 3h6M10 3v6L4 20.5h16L14 9V3M7 15h10"/>',
    "keys": '<circle cx="12" cy="12" r="9"/><path d="M9.5 9.5a2.5 2.5 0 1 1 2.5 2.7v1.3M12 16.5v.2"/>',
}
_PIXMAP_SIDE = 96


@cache
def line_icon(name: str, theme: Theme) -> QIcon:
    """The icon with this name. It takes the theme's accent colour while its action is checked."""
    icon = QIcon()
    for mode, state, colour in (
        (QIcon.Mode.Normal, QIcon.State.Off, theme.text),
        (QIcon.Mode.Normal, QIcon.State.On, theme.accent),
    ):
        svg = (
            f'<svg viewBox="0 0 24 24" color="{colour}" fill="none" stroke="{colour}" stroke-width="1.8" '
            f'stroke-linecap="round" stroke-linejoin="round">{_SHAPES[name]}</svg>'
        )
        pixmap = QPixmap(_PIXMAP_SIDE, _PIXMAP_SIDE)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            QSvgRenderer(svg.encode()).render(painter)
        icon.addPixmap(pixmap, mode, state)
    return icon


def application_icon() -> QIcon:
    """The icon of the window and of the task bar."""
    return QIcon(str(Path(corrfd_assets.__file__).with_name("icon.svg")))
