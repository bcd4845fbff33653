"""The interface of every kind of model, and how models are saved and loaded."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np

import corrfd_filters
from corrfd.archive import read_archive, write_archive
from corrfd.boxes import Box
from corrfd.detection.results import Rejections, Search
from corrfd.errors import InputError

FORMAT = "corrfd model"
VERSION = 2
SUFFIX = ".npz"
SHIPPED = ("faces", "teli", "teli-psr", "popovici")

# A file names its kind and never a module, so loading one can only run the code of these classes.
_KINDS = {
    "cascade": ("corrfd.detection.cascade", "Cascade"),
    "teli": ("corrfd.papers.teli.model", "TeliModel"),
    "popovici": ("corrfd.papers.popovici.model", "PopoviciModel"),
    "object": ("corrfd.papers.objects.model", "ObjectModel"),
}


@dataclass(frozen=True, slots=True)
class SearchOptions:
    """How to search one frame. A model may ignore `known` and `memory`, which only save work."""

    min_face: float
    threshold: float
    verify: bool = True
    trace: bool = False
    known: Sequence[Box] = ()
    memory: Rejections | None = None


class Model(Protocol):
    """A model can be pickled, and searched from several threads at once."""

    kind: ClassVar[str]

    def search(self, grey: np.ndarray, options: SearchOptions) -> Search:
        """Find the faces in a contiguous (H, W) uint8 picture."""

    def filters(self) -> dict[str, np.ndarray]:
        """Each filter by name, as (channels, rows, columns), for display."""

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The model as JSON values and numeric arrays."""

    @classmethod
    def unpack(cls, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """The inverse of `pack`. Parts that do not fit raise ValueError, TypeError or LookupError."""


def save_model(model: Model, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a model file. It appears whole or not at all."""
    header, arrays = model.pack()
    write_archive(path, FORMAT, VERSION, {**header, "kind": model.kind}, arrays, overwrite=overwrite)


def model_path(name: str | os.PathLike[str]) -> Path:
    """The file behind a shipped model's name, or else the path itself."""
    return Path(corrfd_filters.__file__).with_name(f"{name}{SUFFIX}") if name in SHIPPED else Path(name)


def load_model(name: str | os.PathLike[str]) -> Model:
    """Load a shipped model by name, or a model file by path."""
    path = model_path(name)
    if not path.exists():
        raise InputError(f"no model '{name}': give one of {', '.join(SHIPPED)}, or the path of a model file")
    header, arrays = read_archive(path, FORMAT, VERSION)
    try:
        module, class_name = _KINDS[header["kind"]]
        return getattr(import_module(module), class_name).unpack(header, arrays)
    except (ValueError, TypeError, LookupError, OverflowError) as error:
        raise InputError(f"{path} is a damaged {FORMAT}: {error}") from None
