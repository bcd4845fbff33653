"""Describes faces by a few numbers each, and says how alike two descriptors are.

A descriptor is the net's output for the head, with unit length, followed by the colours of `colours`.
"""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

import corrfd_filters
from corrfd.appearance.colours import colour_distances, colours_of
from corrfd.appearance.heads import SIDE, cut_head, normalise
from corrfd.archive import read_archive, write_archive
from corrfd.boxes import Box
from corrfd.kernels.convolution import Layer
from corrfd.kernels.network import Network

SURELY_SAME = 0.75
"""The similarity from which two faces of one video are taken for one person, wherever they are."""
SURELY_DIFFERENT = 0.25
"""The similarity below which they are taken for two people."""

_FORMAT = "corrfd descriptor net"
_OUTPUTS = 128
_SHARES = np.array([[0.65], [0.35]], np.float32)  # of the net's halves: who it is, and how they look today
_COLOUR_WEIGHT = 0.2


def describe(image: np.ndarray, boxes: Sequence[Box], rolls: Sequence[float] | None = None) -> np.ndarray:
    """Return a float32 row for each of one or more faces of a grey, BGR or BGRA frame.

    `rolls` are clockwise, in radians.
    """
    faces = list(zip(boxes, rolls or [0.0] * len(boxes), strict=True))
    heads = normalise(np.stack([cut_head(image, *face) for face in faces]))
    halves = _shipped_net()(heads).reshape(len(faces), 2, -1)
    halves *= np.sqrt(_SHARES / ((halves * halves).sum(axis=2, keepdims=True) + 1e-12))
    return np.hstack([halves.reshape(len(faces), -1), [colours_of(image, *face) for face in faces]])


def similarity(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return how alike each of N descriptors is to each of M. It is 1 at most, and near 0 for strangers."""
    cosines = first[:, :_OUTPUTS] @ second[:, :_OUTPUTS].T
    return cosines - _COLOUR_WEIGHT * colour_distances(first[:, _OUTPUTS:], second[:, _OUTPUTS:])


def save_net(net: Network, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write the weights of a descriptor's net."""
    arrays = {f"{n}.weights": layer.weights.astype(np.float16) for n, layer in enumerate(net.layers)}
    arrays |= {f"{n}.bias": layer.bias for n, layer in enumerate(net.layers)}
    header = {"strides": [layer.stride for layer in net.layers]}
    write_archive(path, _FORMAT, 1, header, arrays, overwrite=overwrite)


@cache
def _shipped_net() -> Network:
    header, arrays = read_archive(Path(corrfd_filters.__file__).with_name("descriptor.npz"), _FORMAT, 1)
    layers = [
        Layer(arrays[f"{n}.weights"].astype(np.float32), arrays[f"{n}.bias"], stride)
        for n, stride in enumerate(header["strides"])
    ]
    return Network(SIDE, layers)
