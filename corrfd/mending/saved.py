"""Saving an analysis as a `.corrfd` file, and reading one back without trusting its contents.

The file is an archive (see `corrfd.archive`). Its header has the source, the settings, the edits and the
frame that was showing. Its arrays are the three tables of a `TrackLog`, and the boxes that the edits add. It
holds no pictures, and nothing that describes a face.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.log import TrackLog
from corrfd.analysis.plan import Plan, Seed
from corrfd.archive import read_archive, write_archive
from corrfd.detection.model import SHIPPED
from corrfd.errors import InputError
from corrfd.files import protect_inputs
from corrfd.mending.edits import NO_END, Edit
from corrfd.mending.encoding import decode_box, decode_edits, decode_log, decode_number, encode_edits
from corrfd.settings import Settings
from corrfd.sources import Demo, is_url

FORMAT = "corrfd analysis"
VERSION = 2
SUFFIX = ".corrfd"


@dataclass(frozen=True)
class SavedAnalysis:
    """The contents of a `.corrfd` file."""

    source: str
    """An absolute path, a URL without its password, or "demo"."""
    plan: Plan
    log: TrackLog
    complete: bool
    """True if the log covers the whole source."""
    edits: tuple[Edit, ...] = ()
    position: int = 0
    """The number of the frame that was showing."""

    @property
    def remote(self) -> list[str]:
        """The URLs and network shares that the file names. Ask the user before opening any of them."""
        return [name for name in (self.source, self.plan.settings.model) if _is_remote(name)]


def is_saved_analysis(spec: str) -> bool:
    """True if what the user asked to open is named like a saved analysis, and not like a source."""
    return spec.lower().endswith(SUFFIX) and not is_url(spec)


def save_analysis(
    analysis: Analysis,
    path: str | os.PathLike[str],
    edits: Iterable[Edit] = (),
    position: int = 0,
    *,
    overwrite: bool = False,
) -> None:
    """Write the frames analysed so far, and the edits. The file appears whole or not at all."""
    source, settings, complete = analysis.source, analysis.plan.settings, analysis.complete
    protect_inputs(path, source.files)
    log = analysis.log.part(0, NO_END)  # the thread may still be appending to the original
    folder = Path(path).absolute().parent
    encoded_edits, edit_boxes = encode_edits(edits)
    header = {
        "source": _candidate_paths(source.name, folder) if source.files else [source.name],
        "model": [settings.model] if settings.model in SHIPPED else _candidate_paths(settings.model, folder),
        "settings": {name: value for name, value in asdict(settings).items() if name != "model"},
        "seeds": analysis.plan.seeds,
        "complete": complete,
        "edits": encoded_edits,
        "position": position,
    }
    arrays = {"frames": log.frames, "tracks": log.tracks, "events": log.events, "edit_boxes": edit_boxes}
    write_archive(path, FORMAT, VERSION, header, arrays, overwrite=overwrite)


def load_analysis(path: str | os.PathLike[str]) -> SavedAnalysis:
    """Read a saved analysis, or raise `InputError`. This opens neither its source nor its model."""
    header, arrays = read_archive(path, FORMAT, VERSION)
    folder = Path(path).absolute().parent
    try:
        settings = replace(Settings(**header["settings"]), model=_locate(header["model"], folder, SHIPPED))
        if not (isinstance(settings.verify, bool) and isinstance(settings.any_roll, bool)):
            raise ValueError("verify and any_roll must be true or false")
        plan = Plan(settings, tuple(Seed(decode_number(n), decode_box(box)) for n, box in header["seeds"]))
        log = decode_log(arrays, header["version"])
        saved = SavedAnalysis(
            _locate(header["source"], folder, (Demo.NAME,)), plan, log, header["complete"] is True
        )
        if header["version"] == 1:
            return saved
        edits = decode_edits(header["edits"], arrays["edit_boxes"])
        return replace(saved, edits=edits, position=decode_number(header["position"]))
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise InputError(f"{path} is a damaged {FORMAT}: {error}") from None


def _candidate_paths(file: str, folder: Path) -> list[str]:
    """A file's path relative to the analysis's folder, in case both are moved, and then its absolute path."""
    paths = [os.path.abspath(file)]
    with suppress(ValueError):  # there is no relative path to another drive
        paths.insert(0, "./" + Path(os.path.relpath(file, folder)).as_posix())
    return paths


def _locate(candidates: Any, folder: Path, built_in: tuple[str, ...]) -> str:
    """The first candidate that is built in, remote, or on disk; or else the last, which is missing.

    Paths are made absolute and devices are refused, so that a saved file can never switch a camera on.
    """
    if not (isinstance(candidates, list) and candidates and all(isinstance(c, str) for c in candidates)):
        raise ValueError("it does not name its files")
    for candidate in candidates:
        if candidate in built_in or _is_remote(candidate):
            return candidate
        path = os.path.normpath(folder / candidate)
        if os.path.isfile(path) or os.path.isdir(path):
            return path
    if os.path.exists(path):
        raise ValueError(f"{path} is not a file or a folder")
    return path


def _is_remote(name: str) -> bool:
    return is_url(name) or name.replace("\\", "/").startswith(("//", "/??/"))
