"""The file of a saved analysis: its source, settings, drawn boxes and tracks."""

import contextlib
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from corrfd.analysis.analysis import Analysis
from corrfd.analysis.log import EVENT, FRAME, KINDS, TRACK, TrackLog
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
_LARGEST = 1 << 30  # of any frame number, identity or coordinate


@dataclass(frozen=True)
class SavedAnalysis:
    source: str
    """"demo", an absolute path, or a URL less its password."""
    plan: Plan
    log: TrackLog
    complete: bool

    @property
    def remote(self) -> list[str]:
        """The URLs and network shares that it names. Ask the user before opening any of them."""
        return [name for name in (self.source, self.plan.settings.model) if _is_remote(name)]


def _is_remote(name: str) -> bool:
    return is_url(name) or name.replace("\\", "/").startswith(("//", "/??/"))


def save_analysis(analysis: Analysis, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write what has been analysed so far. The file appears whole or not at all."""
    source, settings, complete = analysis.source, analysis.plan.settings, analysis.complete
    protect_inputs(path, source.files)
    log = analysis.log.part(0, _LARGEST)
    folder = Path(path).absolute().parent
    header = {
        "source": _places(source.name, folder) if source.files else [source.name],
        "model": [settings.model] if settings.model in SHIPPED else _places(settings.model, folder),
        "settings": {name: value for name, value in asdict(settings).items() if name != "model"},
        "seeds": analysis.plan.seeds,
        "complete": complete,
    }
    arrays = {"frames": log.frames, "tracks": log.tracks, "events": log.events}
    write_archive(path, FORMAT, VERSION, header, arrays, overwrite=overwrite)


def _places(name: str, folder: Path) -> list[str]:
    """Where to look for a file: beside the analysis, in case the two were moved together, or where it was."""
    places = [os.path.abspath(name)]
    with contextlib.suppress(ValueError):  # on another drive
        places.insert(0, "./" + Path(os.path.relpath(name, folder)).as_posix())
    return places


def load_analysis(path: str | os.PathLike[str]) -> SavedAnalysis:
    """Read a saved analysis. This opens neither the source nor the model that it names."""
    header, arrays = read_archive(path, FORMAT, VERSION)
    folder = Path(path).absolute().parent
    try:
        settings = replace(Settings(**header["settings"]), model=_find(header["model"], folder, SHIPPED))
        if not isinstance(settings.verify, bool):
            raise ValueError("verify must be true or false")
        seeds = tuple(_seed(*seed) for seed in header["seeds"])
        log = _checked_log(arrays)
        source = _find(header["source"], folder, (Demo.NAME,))
        return SavedAnalysis(source, Plan(settings, seeds), log, header["complete"] is True)
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise InputError(f"{path} is a damaged {FORMAT}: {error}") from None


def _find(places: Any, folder: Path, names: tuple[str, ...]) -> str:
    """One of `names`, a remote name, or an absolute path: never a camera's number or device."""
    if not (isinstance(places, list) and places and all(isinstance(place, str) for place in places)):
        raise ValueError("it does not name its files")
    for place in places:
        if place in names or _is_remote(place):
            return place
        found = os.path.normpath(folder / place)
        if os.path.isfile(found) or os.path.isdir(found):
            return found
    if os.path.exists(found):
        raise ValueError(f"{found} is not a file or a folder")
    return found


def _seed(frame: Any, box: Any) -> Seed:
    if not (isinstance(frame, int) and 0 <= frame < _LARGEST and max(map(abs, as_box(box))) < _LARGEST):
        raise ValueError("a drawn box is out of range")
    return Seed(frame, as_box(box))


def _checked_log(arrays: dict[str, np.ndarray]) -> TrackLog:
    tables = arrays["frames"], arrays["tracks"], arrays["events"]
    frames, tracks, events = tables
    for table, dtype in zip(tables, (FRAME, TRACK, EVENT), strict=True):
        if table.dtype != dtype or table.ndim != 1:
            raise ValueError("its tables have the wrong columns")
        for name in dtype.names or ():
            values = (
                np.nan_to_num(table[name], posinf=np.inf, neginf=np.inf) if name == "eyes" else table[name]
            )
            if not ((values > -_LARGEST) & (values < _LARGEST)).all():
                raise ValueError(f"a value of '{name}' is out of range")
        if (np.diff(table["frame"], prepend=0) < 0).any() or not np.isin(
            table["frame"], frames["frame"]
        ).all():
            raise ValueError("its frames are out of order")
    missing_eyes = np.isnan(tracks["eyes"])
    if (
        (np.diff(frames["frame"]) == 0).any()
        or (frames["size"] < 1).any()
        or not np.isin(events["kind"], range(len(KINDS))).all()
        or (missing_eyes.any(axis=1) != missing_eyes.all(axis=1)).any()
        or any((table["id"] < 1).any() or (table["box"][:, 2:] < 0).any() for table in (tracks, events))
    ):
        raise ValueError("its tracks are not valid")
    return TrackLog(*tables)
