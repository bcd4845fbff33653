"""Batches of float32 Fourier transforms through FFTW.

FFTW measures which algorithm is fastest for each shape. What it learns, its "wisdom", is kept between runs.
"""

import contextlib
import os
import threading
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs
import pyfftw

from corrfd.files import atomic_write

_planning = threading.Lock()


def wisdom_path() -> Path:
    """Where FFTW's plans are kept between runs: under CORRFD_CACHE, or else the user's cache folder."""
    return Path(os.environ.get("CORRFD_CACHE") or platformdirs.user_cache_dir("corrfd")) / "fftw-wisdom"


def _load_wisdom() -> None:
    # FFTW ignores wisdom that is corrupt or from another build.
    with contextlib.suppress(OSError):
        pyfftw.import_wisdom((b"", wisdom_path().read_bytes(), b""))


def _save_wisdom() -> None:
    with contextlib.suppress(OSError):
        wisdom_path().parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(wisdom_path(), overwrite=True) as temporary:
            temporary.write_bytes(pyfftw.export_wisdom()[1])


def plan(
    source: np.ndarray, target: np.ndarray, axes: tuple[int, ...], *, inverse: bool = False
) -> pyfftw.FFTW:
    """Plan a transform from one aligned array to another. Planning leaves both filled with zeros.

    Run it with `execute()`, which does not normalise and may destroy `source`.
    """

    def make(*flags: str) -> pyfftw.FFTW:
        direction = "FFTW_BACKWARD" if inverse else "FFTW_FORWARD"
        return pyfftw.FFTW(source, target, axes, direction, ("FFTW_MEASURE", "FFTW_DESTROY_INPUT", *flags), 1)

    with _planning:
        try:
            planned = make("FFTW_WISDOM_ONLY")
        except RuntimeError:
            _load_wisdom()  # This also picks up what other processes have planned meanwhile.
            before = pyfftw.export_wisdom()
            planned = make()
            if pyfftw.export_wisdom() != before:
                _save_wisdom()
    source.fill(0)
    target.fill(0)
    return planned


class Transform:
    """The real transform over the last `dimensions` axes of a batch, between two buffers of its own.

    `forward()` turns `space` into `spectrum`. `inverse()` turns it back, multiplied by the number of samples
    in one transform. Each destroys its input, so copy what you want to keep. Only one thread may use it.
    """

    def __init__(self, shape: tuple[int, ...], dimensions: int = 2) -> None:
        self.space = pyfftw.empty_aligned(shape, np.float32, n=64)
        self.spectrum = pyfftw.empty_aligned((*shape[:-1], shape[-1] // 2 + 1), np.complex64, n=64)
        axes = tuple(range(len(shape) - dimensions, len(shape)))
        self.forward = plan(self.space, self.spectrum, axes).execute
        self.inverse = plan(self.spectrum, self.space, axes, inverse=True).execute


class ComplexTransform:
    """The complex transform over the last two axes of a batch, in place in `data`, and not normalised.

    `parts` is the same memory as float32, with real and imaginary parts alternating along the last axis.
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.data = pyfftw.empty_aligned(shape, np.complex64, n=64)
        self.parts = self.data.view(np.float32)
        self.forward = plan(self.data, self.data, (-2, -1)).execute
        self.inverse = plan(self.data, self.data, (-2, -1), inverse=True).execute


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.real = cache(Transform)
        self.complex = cache(lambda shape, purpose: ComplexTransform(shape))


_per_thread = _PerThread()


def transform(shape: tuple[int, ...], dimensions: int = 2) -> Transform:
    """This thread's `Transform` of a shape. Plans are kept for good, so use a few fixed shapes."""
    return _per_thread.real(shape, dimensions)


def complex_transform(shape: tuple[int, ...], purpose: str = "") -> ComplexTransform:
    """This thread's `ComplexTransform` of a shape. Each `purpose` has a buffer of its own."""
    return _per_thread.complex(shape, purpose)
