"""Saving an analysis as a `.corrfd` file, and reading one back without trusting its contents.

The file is an archive (see `corrfd.archive`). Its header has the source, the settings and the drawn boxes,
and its arrays are the three tables of a `TrackLog`. It holds no pictures.
"""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.log import EVENT, FRAME, KINDS, ORIGINS, TRACK, TrackLog
from corrfd.analysis.plan import Plan, Seed
from corrfd.archive import read_archive, write_archive
from corrfd.boxes import as_box
from corrfd.detection.model import SHIPPED
from corrfd.errors import InputError
from corrfd.files import protect_inputs
from corrfd.settings import Settings
from corrfd.sources import Demo, is_url

FORMAT = "corrfd analysis"
VERSION = 1
SUFFIX = ".corrfd"
_MAX_VALUE = 1 << 30  # the limit on frame numbers, identities and coordinates

# Format 1 has no column for a track's origin. In it, the drawn tracks are those without eyes.
_STORED_COLUMNS = ["frame", "id", "box", "psr", "score", "eyes"]
_STORED_TRACK = np.dtype([(name, TRACK[name]) for name in _STORED_COLUMNS])


@dataclass(frozen=True)
class SavedAnalysis:
    """The contents of a `.corrfd` file."""

    source: str
    """An absolute path, a URL without its password, or "demo"."""
    plan: Plan
    log: TrackLog
    complete: bool
    """True if the log covers the whole source."""

    @property
    def remote(self) -> list[str]:
        """The URLs and network shares that the file names. Ask the user before opening any of them."""
        return [name for name in (self.source, self.plan.settings.model) if _is_remote(name)]


def save_analysis(analysis: Analysis, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write the frames that have been analysed so far. The file appears whole or not at all."""
    source, settings, complete = analysis.source, analysis.plan.settings, analysis.complete
    protect_inputs(path, source.files)
    log = analysis.log.part(0, _MAX_VALUE)  # the thread may still be appending to the original
    folder = Path(path).absolute().parent
    header = {
        "source": _candidate_paths(source.name, folder) if source.files else [source.name],
        "model": [settings.model] if settings.model in SHIPPED else _candidate_paths(settings.model, folder),
        "settings": {name: value for name, value in asdict(settings).items() if name != "model"},
        "seeds": analysis.plan.seeds,
        "complete": complete,
    }
    tracks = log.tracks[_STORED_COLUMNS].astype(_STORED_TRACK)
    arrays = {"frames": log.frames, "tracks": tracks, "events": log.events}
    write_archive(path, FORMAT, VERSION, header, arrays, overwrite=overwrite)


def load_analysis(path: str | os.PathLike[str]) -> SavedAnalysis:
    """Read a saved analysis, or raise `InputError`. This opens neither its source nor its model."""
    header, arrays = read_archive(path, FORMAT, VERSION)
    folder = Path(path).absolute().parent
    try:
        settings = replace(Settings(**header["settings"]), model=_locate(header["model"], folder, SHIPPED))
        if not (isinstance(settings.verify, bool) and isinstance(settings.any_roll, bool)):
            raise ValueError("verify and any_roll must be true or false")
        seeds = tuple(_decode_seed(*seed) for seed in header["seeds"])
        log = _decode_log(arrays["frames"], arrays["tracks"], arrays["events"])
        source = _locate(header["source"], folder, (Demo.NAME,))
        return SavedAnalysis(source, Plan(settings, seeds), log, header["complete"] is True)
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


def _decode_seed(frame: Any, box: Any) -> Seed:
    if not (isinstance(frame, int) and 0 <= frame < _MAX_VALUE and max(map(abs, as_box(box))) < _MAX_VALUE):
        raise ValueError("a drawn box is out of range")
    return Seed(frame, as_box(box))


def _decode_log(frames: np.ndarray, stored_tracks: np.ndarray, events: np.ndarray) -> TrackLog:
    for table, dtype in ((frames, FRAME), (stored_tracks, _STORED_TRACK), (events, EVENT)):
        _check_table(table, dtype, frames)
    no_eyes = np.isnan(stored_tracks["eyes"])
    if (
        (np.diff(frames["frame"]) == 0).any()
        or (frames["size"] < 1).any()
        or not np.isin(events["kind"], range(len(KINDS))).all()
        or (no_eyes.any(axis=1) != no_eyes.all(axis=1)).any()
        or any(
            (table["id"] < 1).any() or (table["box"][:, 2:] < 0).any() for table in (stored_tracks, events)
        )
    ):
        raise ValueError("its tracks are not valid")
    tracks = np.empty(len(stored_tracks), TRACK)
    tracks[_STORED_COLUMNS] = stored_tracks
    tracks["origin"] = np.where(no_eyes.all(axis=1), ORIGINS.index("drawn"), ORIGINS.index("detected"))
    return TrackLog(frames, tracks, events)


def _check_table(table: np.ndarray, dtype: np.dtype, frames: np.ndarray) -> None:
    if table.dtype != dtype or table.ndim != 1:
        raise ValueError("its tables have the wrong columns")
    for name in dtype.names or ():
        in_range = (table[name] > -_MAX_VALUE) & (table[name] < _MAX_VALUE)
        if not (in_range | np.isnan(table[name]) if name == "eyes" else in_range).all():
            raise ValueError(f"a value of '{name}' is out of range")
    if (np.diff(table["frame"], prepend=0) < 0).any() or not np.isin(table["frame"], frames["frame"]).all():
        raise ValueError("its frames are out of order")
