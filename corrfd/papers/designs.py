"""The nine correlation filter designs of Teli (2013), chapters 2 and 3, behind one function.

Every training image has its target at the same position. A filter has the images' shape and is aligned with
them: multiplying it with an image and summing gives the correlation at the target.
"""

import math
from collections.abc import Callable

import numpy as np

from corrfd.correlation.fftw import transform
from corrfd.errors import InputError

_NOISE_CORNER = 0.1  # in cycles per pixel. Above it, misalignment is stronger than white noise.


def preprocess(patch: np.ndarray) -> np.ndarray:
    """Prepare a patch for training a filter or for being correlated with one (Teli, section 3.2.1).

    Parameters
    ----------
    patch : (H, W) array
        Grey values from 0, such as uint8.

    Returns
    -------
    (H, W) float32 array
        The logarithm of the values, with zero mean and unit norm, under a cosine window.
        A flat patch gives zeros.

    Examples
    --------
    >>> patch = np.arange(64).reshape(8, 8)
    >>> np.allclose(preprocess(patch), preprocess(2 * patch + 1), atol=1e-6)  # brighter light
    True
    """
    values = np.log1p(patch, dtype=np.float32)
    values -= values.mean(dtype=np.float64)
    norm = np.linalg.norm(values)
    if norm < 1e-5 * math.sqrt(values.size):
        return np.zeros_like(values)
    return values * cosine_window(values.shape, norm)


def cosine_window(shape: tuple[int, ...], divisor: float | np.floating = 1.0) -> np.ndarray:
    """The float32 window that fades a patch of this shape to 0 at its edges, over `divisor`."""
    down, across = (np.sin(np.pi * (np.arange(n, dtype=np.float32) + 0.5) / n) for n in shape)
    return np.outer(down / divisor, across)


def to_spectrum(image: np.ndarray) -> np.ndarray:
    """The Fourier transform of a real image, laid out as by `numpy.fft.rfft2`."""
    plan = transform(image.shape)
    plan.space[:] = image
    plan.forward()
    return plan.spectrum.copy()


def to_image(spectrum: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The inverse of `to_spectrum`, for an image of this shape."""
    plan = transform(shape)
    plan.spectrum[:] = spectrum
    plan.inverse()
    return plan.space / plan.space.size


def correlate(image: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Correlate an image with a filter, wrapping around at the edges (Teli, equation 3.1).

    Parameters
    ----------
    image : (H, W) array
        A patch from `preprocess`.
    taps : (H, W) array
        A filter from `design_filter`.

    Returns
    -------
    (H, W) float32 array
        The correlation surface. It peaks at (H // 2, W // 2) if the target has not moved.

    Examples
    --------
    >>> patch = preprocess(np.random.default_rng(0).uniform(0, 255, (32, 32)))
    >>> surface = correlate(np.roll(patch, 3, axis=1), design_filter("mosse", [patch]))
    >>> divmod(int(surface.argmax()), 32)
    (16, 19)
    """
    return np.fft.fftshift(to_image(to_spectrum(image) * to_spectrum(taps).conj(), image.shape))


def noise_power(shape: tuple[int, ...]) -> np.ndarray:
    """The noise's power at each frequency, with a mean of 1. It is C in Teli, section 2.3.

    With white noise alone, MVSDF would equal SDF. So the error from a small misalignment is added, which
    grows with frequency.
    """
    squared_frequency = np.fft.fftfreq(shape[0])[:, None] ** 2 + np.fft.rfftfreq(shape[1]) ** 2
    power = 1 + squared_frequency / _NOISE_CORNER**2
    return power / power.mean()


class _FilterDesigner:
    """The spectral statistics of some training images, with a method for each design that they give."""

    def __init__(self, images: np.ndarray, sigma: float, regulariser: float, alpha: float) -> None:
        self.images, self.shape = images, images.shape[1:]
        self.regulariser, self.alpha = regulariser, alpha
        self.spectra = np.array([to_spectrum(image) for image in images])
        self.mean = self.spectra.mean(axis=0)
        self.power = sum(np.abs(spectrum) ** 2 for spectrum in self.spectra) / len(images)  # Teli's D
        self.mean_power = max(float(np.mean(self.power)), 1e-12)
        self.floor = regulariser * self.mean_power  # keeps denominators away from zero
        self.noise = noise_power(self.shape) * self.mean_power
        # The desired output is a Gaussian peak (Teli, equation 3.2). This is its spectrum, G.
        y, x = (np.fft.fftfreq(side, 1 / side) for side in self.shape)
        self.desired = to_spectrum(np.exp(-(y[:, None] ** 2 + x**2) / sigma**2)).real

    def constrained(self, cost: np.ndarray | float) -> np.ndarray:
        """The filter that gives 1 on every image at the least cost h⁺Th, where `cost` is T's diagonal.

        It is h = T⁻¹X (X⁺T⁻¹X)⁻¹ u, where X holds the images (Teli, equation 2.18).
        """
        inverse = 1 / (cost + 1e-6 * self.mean_power)
        basis = np.array([to_image(x * inverse, self.shape).ravel() for x in self.spectra], np.float64)
        products = self.images.reshape(basis.shape) @ basis.T
        # Repeated images make the matrix singular, so it is solved by least squares.
        weights = np.linalg.lstsq(products, np.ones(len(products)), rcond=1e-6)[0]
        return (weights @ basis).reshape(self.shape).astype(np.float32)

    def otf(self) -> np.ndarray:
        """Teli, equation 2.18, with T = αD + √(1 - α²) C. His text misprints C under the root."""
        return self.constrained(self.alpha * self.power + math.sqrt(1 - self.alpha**2) * self.noise)

    def mach(self) -> np.ndarray:
        """Teli, equation 2.25, with noise added to the images' variance."""
        variance = self.power - np.abs(self.mean) ** 2
        return to_image(self.mean / (variance + self.regulariser * self.noise), self.shape)

    def asef(self) -> np.ndarray:
        """The mean of each image's exact filter (Teli, section 3.1 and equation 3.3)."""
        exact = (spectrum / (np.abs(spectrum) ** 2 + self.floor) for spectrum in self.spectra)
        return to_image(self.desired * sum(exact) / len(self.spectra), self.shape)


_DESIGNS: dict[str, Callable[[_FilterDesigner], np.ndarray]] = {
    "matched": lambda d: d.images.mean(axis=0),  # Teli, section 2.1
    "sdf": lambda d: d.constrained(d.mean_power),  # Teli, equation 2.7
    "mvsdf": lambda d: d.constrained(d.noise),  # Teli, equation 2.13
    "mace": lambda d: d.constrained(d.power),  # Teli, equation 2.17
    "otf": _FilterDesigner.otf,
    "umace": lambda d: to_image(d.mean / (d.power + d.floor), d.shape),  # Teli, equation 2.26
    "mach": _FilterDesigner.mach,
    "asef": _FilterDesigner.asef,
    "mosse": lambda d: to_image(d.desired * d.mean / (d.power + d.floor), d.shape),  # Teli, equation 3.7
}
DESIGNS = tuple(_DESIGNS)
SUMMARIES = {
    "matched": "The mean of the examples. It shrugs off noise, but its peak is broad and easily fooled.",
    "sdf": "The mix of the examples that answers each with exactly 1. Nothing holds the sidelobes down.",
    "mvsdf": "SDF that lets the least noise through. Its peak is broader still.",
    "mace": "SDF with the least energy beside the peak: a needle on its examples, and brittle elsewhere.",
    "otf": "A trade-off: α = 0 is MVSDF, which resists noise, and α = 1 is MACE, which is sharp.",
    "umace": "MACE without the exact constraints: the highest mean peak for its energy.",
    "mach": "The highest mean peak with the least variation between the examples' surfaces.",
    "asef": "The mean of the filters that turn each example into a Gaussian peak. It needs many examples.",
    "mosse": "The one filter that comes closest to a Gaussian peak on all examples. A few are enough.",
}
"""Each design in a line."""
PARAMETERS = {
    "sigma": ("asef", "mosse"),
    "regulariser": ("umace", "mach", "asef", "mosse"),
    "alpha": ("otf",),
}
"""The designs that each parameter of `design_filter` acts on."""
CONSTRAINED = ("sdf", "mvsdf", "mace", "otf")
"""The designs that meet one constraint for each image, and so suit few images."""


def check_design(name: str) -> str:
    """Return a design's name as `DESIGNS` spells it, or raise InputError if there is no such design."""
    if str(name).lower() not in _DESIGNS:
        raise InputError(f"design must be one of {', '.join(DESIGNS)}, not {name!r}")
    return name.lower()


def design_filter(
    name: str, images: np.ndarray, *, sigma: float = 2.0, regulariser: float = 0.1, alpha: float = 0.9
) -> np.ndarray:
    """Build a correlation filter from aligned views of one target (Teli, chapters 2 and 3).

    Parameters
    ----------
    name : str
        "matched", "sdf", "mvsdf", "mace", "otf", "umace", "mach", "asef" or "mosse", in any case.
    images : (N, H, W) array-like
        One or more patches from `preprocess`.
    sigma : float, default 2.0
        In pixels. ASEF and MOSSE aim at the output exp(-d² / sigma²) at a distance d from the target.
    regulariser : float, default 0.1
        ASEF, MOSSE, UMACE and MACH add this times the images' mean power to their denominators.
    alpha : float, default 0.9
        Takes OTF from MVSDF, at 0, to MACE, at 1.

    Returns
    -------
    (H, W) float32 array
        The filter's taps, for `correlate`.

    Raises
    ------
    InputError
        If the name is unknown, the images are not a finite stack, or a number is out of range.

    Examples
    --------
    >>> patches = [preprocess(patch) for patch in np.random.default_rng(0).uniform(0, 255, (3, 32, 32))]
    >>> taps = design_filter("mace", patches)
    >>> [round(float(correlate(patch, taps)[16, 16]), 2) for patch in patches]
    [1.0, 1.0, 1.0]
    """
    name, images = check_design(name), np.asarray(images, np.float32)
    if images.ndim != 3 or not images.size or not np.isfinite(images).all():
        raise InputError(f"images must be finite and have a shape (N, H, W) with N ≥ 1, not {images.shape}")
    if not (sigma > 0 and regulariser > 0 and 0 <= alpha <= 1):
        raise InputError(
            f"sigma and regulariser must be above 0, alpha from 0 to 1, not {sigma}, {regulariser}, {alpha}"
        )
    return _DESIGNS[name](_FilterDesigner(images, sigma, regulariser, alpha))
