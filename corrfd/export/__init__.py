"""Writing results to files: tables, labels, videos with boxes, and single pictures. Nothing here needs Qt.

`open_export` writes a `Record` for each frame. `save_snapshot` and `save_surface` write one picture.
"""

from corrfd.export.colours import COLOUR_MAPS, colour_table, colourise, identity_colour
from corrfd.export.exports import EXPORT_FORMATS, Export, open_export
from corrfd.export.overlay import draw_overlay
from corrfd.export.records import Record
from corrfd.export.stills import save_snapshot, save_surface

__all__ = [
    "COLOUR_MAPS",
    "EXPORT_FORMATS",
    "Export",
    "Record",
    "colour_table",
    "colourise",
    "draw_overlay",
    "identity_colour",
    "open_export",
    "save_snapshot",
    "save_surface",
]
