"""The correlation filter designs of Teli's chapters 2 and 3, behind one interface.

Every training image has its target at the same place. A filter has the images' shape and is aligned with
them: its product with an image, summed, is the correlation at the target. In the formulas, X holds the
images and C is the power of the noise at each frequency.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corrfd.correlation.fftw import transform
from corrfd.errors import InputError


def preprocess(patch: np.ndarray) -> np.ndarray:
    """Section 3.2.1: the logarithm of grey values, with zero mean and unit norm, under a cosine window."""
    values = np.log1p(patch, dtype=np.float32)
    values -= values.mean(dtype=np.float64)
    norm = np.linalg.norm(values)
    if norm < 1e-5 * math.sqrt(values.size):
        return np.zeros_like(values)
    down, across = (np.sin(np.pi * (np.arange(n, dtype=np.float32) + 0.5) / n) for n in values.shape)
    return values * np.outer(down / norm, across)


def to_spectrum(image: np.ndarray) -> np.ndarray:
    plan = transform(image.shape)
    plan.space[:] = image
    plan.forward()
    return plan.spectrum.copy()


def to_image(spectrum: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    plan = transform(shape)
    plan.spectrum[:] = spectrum
    plan.inverse()
    return plan.space / plan.space.size


def correlate(image: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Equation 3.1: the circular correlation of two arrays of one shape, with no shift in the middle."""
    return np.fft.fftshift(to_image(to_spectrum(image) * to_spectrum(taps).conj(), image.shape))


def _squared_frequencies(shape: tuple[int, ...]) -> np.ndarray:
    return np.fft.fftfreq(shape[0])[:, None] ** 2 + np.fft.rfftfreq(shape[1]) ** 2


def noise_power(shape: tuple[int, ...]) -> np.ndarray:
    """C, with a mean of 1: white noise, and the error of a small misalignment, which grows with frequency.

    For white noise alone, MVSDF would be SDF.
    """
    power = 1 + _squared_frequencies(shape) / 0.1**2
    return power / power.mean()


@dataclass
class _Problem:
    images: np.ndarray
    sigma: float
    regulariser: float
    alpha: float

    def __post_init__(self) -> None:
        self.shape = self.images.shape[1:]
        self.spectra = np.array([to_spectrum(image) for image in self.images])
        self.mean = self.spectra.mean(axis=0)
        self.power = sum(np.abs(spectrum) ** 2 for spectrum in self.spectra) / len(self.spectra)
        self.level = max(float(np.mean(self.power)), 1e-12)
        self.floor = self.regulariser * self.level
        self.noise = noise_power(self.shape) * self.level

    @cached_property
    def peak(self) -> np.ndarray:
        """G, the spectrum of the desired output."""
        y, x = (np.fft.fftfreq(side, 1 / side) for side in self.shape)
        return to_spectrum(np.exp(-(y[:, None] ** 2 + x**2) / self.sigma**2)).real

    def taps(self, spectrum: np.ndarray) -> np.ndarray:
        return to_image(spectrum, self.shape)

    def constrained(self, cost: np.ndarray | float) -> np.ndarray:
        """T⁻¹X (X⁺T⁻¹X)⁻¹ u: the filter that gives 1 on every image for the least h⁺Th."""
        inverse = 1 / (cost + 1e-6 * self.level)
        shaped = np.array([self.taps(spectrum * inverse).ravel() for spectrum in self.spectra], np.float64)
        products = self.images.reshape(shaped.shape) @ shaped.T
        # Least squares, since repeated images make the matrix singular.
        weights = np.linalg.lstsq(products, np.ones(len(products)), rcond=1e-6)[0]
        return (weights @ shaped).reshape(self.shape).astype(np.float32)

    def mean_exact_filter(self) -> np.ndarray:
        exact = (spectrum / (np.abs(spectrum) ** 2 + self.floor) for spectrum in self.spectra)
        return self.taps(self.peak * sum(exact) / len(self.spectra))


_DESIGNS: dict[str, Callable[[_Problem], np.ndarray]] = {
    "matched": lambda p: p.images.mean(axis=0),
    "sdf": lambda p: p.constrained(p.level),
    "mvsdf": lambda p: p.constrained(p.noise),
    "mace": lambda p: p.constrained(p.power),
    "otf": lambda p: p.constrained(p.alpha * p.power + math.sqrt(1 - p.alpha**2) * p.noise),
    "umace": lambda p: p.taps(p.mean / (p.power + p.floor)),
    "mach": lambda p: p.taps(p.mean / (p.power - np.abs(p.mean) ** 2 + p.regulariser * p.noise)),
    "asef": _Problem.mean_exact_filter,
    "mosse": lambda p: p.taps(p.peak * p.mean / (p.power + p.floor)),
}
DESIGNS = tuple(_DESIGNS)
CONSTRAINED = ("sdf", "mvsdf", "mace", "otf")
"""The designs that meet one constraint for each image, and so suit few images."""


def check_design(name: str) -> str:
    """A design's name as `DESIGNS` spells it."""
    if str(name).lower() not in _DESIGNS:
        raise InputError(f"design must be one of {', '.join(DESIGNS)}, not {name!r}")
    return name.lower()


def design_filter(
    name: str, images: np.ndarray, *, sigma: float = 2.0, regulariser: float = 0.1, alpha: float = 0.9
) -> np.ndarray:
    """The float32 (H, W) filter of one of `DESIGNS`, from (N, H, W) images that went through `preprocess`.

    ASEF and MOSSE aim at the output exp(-d² / sigma²), with d in pixels. They, UMACE and MACH add
    `regulariser` times the mean power to their denominators. `alpha` takes OTF from MVSDF (0) to MACE (1).
    """
    name, images = check_design(name), np.asarray(images, np.float32)
    if images.ndim != 3 or not images.size or not np.isfinite(images).all():
        raise InputError(f"images must be finite and have a shape (N, H, W) with N ≥ 1, not {images.shape}")
    if not (sigma > 0 and regulariser > 0 and 0 <= alpha <= 1):
        raise InputError(
            f"sigma and regulariser must be above 0, alpha from 0 to 1, not {sigma}, {regulariser}, {alpha}"
        )
    return _DESIGNS[name](_Problem(images, sigma, regulariser, alpha))
