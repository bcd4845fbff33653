"""Data augmentation: renders training patches under changed light, focus, framing and occlusion.

Faces and background get the same treatment, so that no change is itself a sign of a face.
"""

import math
from typing import NamedTuple

import numpy as np

from corrfd.features.patches import HEIGHT, WIDTH, sample
from corrfd.kernels.jit import kernel
from corrfd.training.corpus import Corpus
from corrfd.training.crops import Crops

_NOISE = np.random.default_rng(0).standard_normal(1 << 16).astype(np.float32)


class Subjects(NamedTuple):
    """Where each patch's face is, or where one is imagined. The changes are arranged around it."""

    centres: np.ndarray
    """As x + iy, in pixels from the middle of the patch."""
    sizes: np.ndarray
    framed: np.ndarray
    """True to cut the picture down to just around the subject, as the sets of portraits are."""


def render(
    corpus: Corpus, crops: Crops, subjects: Subjects, side: int, strength: float, rng: np.random.Generator
) -> np.ndarray:
    """Cut (N, side, side) float32 patches, and change each at random. `strength` scales the changes.

    As with `sample`, a pixel outside the picture is marked by its sign.
    """
    patches = np.empty((len(crops.images), side, side), np.float32)
    backgrounds = rng.choice(corpus.backgrounds, len(patches))
    cropped = subjects.framed | ~corpus.fully_labelled[crops.images]
    pictures = corpus.pixels, corpus.table, corpus.first_octave
    _render(*pictures, crops, subjects, backgrounds, cropped, _NOISE, strength, rng, patches)
    return patches


@kernel
def _render(
    pixels: np.ndarray,
    table: np.ndarray,
    first_octave: np.ndarray,
    crops: Crops,
    subjects: Subjects,
    backgrounds: np.ndarray,
    cropped: np.ndarray,
    noise: np.ndarray,
    strength: float,
    rng: np.random.Generator,
    patches: np.ndarray,
) -> None:
    side = patches.shape[1]
    other, inside = np.empty((side, side), np.float32), np.empty((side, side), np.bool_)
    xs, ys = np.empty(side, np.float32), np.empty(side, np.float32)
    for n, patch in enumerate(patches):
        # These are the coordinates of the patch's columns and rows, in face sizes from the subject.
        for k in range(side):
            xs[k] = (k + (1 - side) / 2 - subjects.centres[n].real) / subjects.sizes[n]
            ys[k] = (k + (1 - side) / 2 - subjects.centres[n].imag) / subjects.sizes[n]
        octaves = table[first_octave[crops.images[n]] : first_octave[crops.images[n] + 1]]
        hand, centre = -1 if crops.mirrored[n] else 1, crops.centres[n]
        sample(pixels, octaves, centre.real, centre.imag, hand * crops.steps[n], crops.angles[n], patch)
        for y in range(side):
            for x in range(side):
                inside[y, x] = patch[y, x] >= 0
                patch[y, x] = max(patch[y, x], np.float32(-1) - patch[y, x])
        if subjects.framed[n]:
            _frame(inside, xs, ys, -hand * crops.angles[n], rng)

        surround, occlude = cropped[n] and rng.random() < 0.6, rng.random() < 0.22 * strength
        if surround or occlude:
            octaves = table[first_octave[backgrounds[n]] : first_octave[backgrounds[n] + 1]]
            x0, y0 = octaves[0, WIDTH] * _between(0.2, 0.8, rng), octaves[0, HEIGHT] * _between(0.2, 0.8, rng)
            sample(pixels, octaves, x0, y0, _between(0.4, 2.4, rng), _between(0.0, math.tau, rng), other)
        if surround:
            _surround(patch, inside, other)
        if occlude:
            _occlude(patch, other, xs, ys, rng)
        if rng.random() < 0.2 * strength:
            _blur(patch, other, rng)
        _relight(patch, xs, ys, noise[int(rng.random() * (len(noise) - side * side)) :], strength, rng)

        # The edge of the frame cuts some subjects, from any of four sides.
        edge = int(rng.random() * 4)
        reach = _between(0.15, 0.75, rng) if rng.random() < 0.07 * strength else 1e9
        for y in range(side):
            for x in range(side):
                beyond = (xs[x] if edge < 2 else ys[y]) * (1 - edge % 2 * 2) > reach
                patch[y, x] = np.float32(-1) - patch[y, x] if beyond | (not inside[y, x]) else patch[y, x]


@kernel
def _between(low: float, high: float, rng: np.random.Generator) -> float:
    return low + (high - low) * rng.random()


@kernel
def _frame(
    inside: np.ndarray, xs: np.ndarray, ys: np.ndarray, angle: float, rng: np.random.Generator
) -> None:
    """Mark as outside all but a square around the subject, which is turned by `angle` with its picture."""
    reach, cos, sin = _between(0.48, 0.85, rng), math.cos(angle), math.sin(angle)
    for y in range(len(ys)):
        for x in range(len(xs)):
            inside[y, x] &= max(abs(xs[x] * cos + ys[y] * sin), abs(ys[y] * cos - xs[x] * sin)) < reach


@kernel
def _surround(patch: np.ndarray, inside: np.ndarray, other: np.ndarray) -> None:
    """Fill what lies outside a tightly cropped picture with background from another."""
    for y in range(patch.shape[0]):
        for x in range(patch.shape[1]):
            patch[y, x] = patch[y, x] if inside[y, x] else min(abs(other[y, x]), np.float32(255))
            inside[y, x] = True


@kernel
def _occlude(
    patch: np.ndarray, other: np.ndarray, xs: np.ndarray, ys: np.ndarray, rng: np.random.Generator
) -> None:
    """Cover part of the subject with an ellipse of background."""
    kind, gain = rng.random(), 1.0
    if kind < 0.2:  # A mask lies over nose and mouth.
        x0, y0, wide, high = (
            _between(-0.05, 0.05, rng),
            0.3,
            _between(0.33, 0.43, rng),
            _between(0.2, 0.3, rng),
        )
    elif kind < 0.3:  # Dark glasses lie over the eyes.
        x0, y0, wide, high = (
            _between(-0.05, 0.05, rng),
            -0.1,
            _between(0.3, 0.4, rng),
            _between(0.07, 0.12, rng),
        )
        gain = 0.25
    else:  # Something comes in from one side.
        angle = _between(0.0, math.tau, rng)
        x0, y0 = 0.42 * math.cos(angle), 0.5 * math.sin(angle)
        wide, high = _between(0.15, 0.4, rng), _between(0.15, 0.45, rng)
    for y in range(len(ys)):
        for x in range(len(xs)):
            cover = min(max(4 * (1.1 - ((xs[x] - x0) / wide) ** 2 - ((ys[y] - y0) / high) ** 2), 0), 1)
            patch[y, x] += cover * (gain * min(abs(other[y, x]), 255) - patch[y, x])


@kernel
def _blur(patch: np.ndarray, scratch: np.ndarray, rng: np.random.Generator) -> None:
    """Blur by up to a few pixels, and by a different amount along each axis, as motion does."""
    rows, columns = patch.shape
    across, down = np.float32(rng.random() / 4), np.float32(rng.random() / 4)
    for _ in range(2):
        for y in range(rows):
            for x in range(columns):
                beside = patch[y, max(x - 1, 0)] + patch[y, min(x + 1, columns - 1)]
                scratch[y, x] = patch[y, x] + across * (beside - 2 * patch[y, x])
        for y in range(rows):
            above, below = max(y - 1, 0), min(y + 1, rows - 1)
            for x in range(columns):
                patch[y, x] = scratch[y, x] + down * (
                    scratch[above, x] + scratch[below, x] - 2 * scratch[y, x]
                )


@kernel
def _relight(
    patch: np.ndarray,
    xs: np.ndarray,
    ys: np.ndarray,
    noise: np.ndarray,
    strength: float,
    rng: np.random.Generator,
) -> None:
    """Darken the subject as dark skin or back light does, and vary side light, tones, gain and noise."""
    one = np.float32(1)
    shade = np.float32(0.7 * rng.random() if rng.random() < 0.3 * strength else 0)
    side_light = rng.random() * strength
    tilt_x = np.float32(_between(-0.7, 0.7, rng) * side_light)
    tilt_y = np.float32(_between(-0.5, 0.5, rng) * side_light)
    curve = np.float32(math.exp(_between(-0.8, 1.0, rng) * strength))
    gain = np.float32(255 * (_between(0.12, 0.72, rng) if rng.random() < 0.2 * strength else 1))
    grain = np.float32(
        (0.5 + 5 * rng.random() ** 2) * math.sqrt(gain / 255) * (rng.random() < 0.4 * strength)
    )
    for y in range(len(ys)):
        for x in range(len(xs)):
            radius = xs[x] * xs[x] * np.float32(5) + ys[y] * ys[y] * np.float32(3)
            on_subject = min(max(np.float32(1.6) - radius, np.float32(0)), one)
            light = (one - shade * on_subject) * max(one + tilt_x * xs[x] + tilt_y * ys[y], np.float32(0.2))
            value = min(patch[y, x] * light * np.float32(1 / 255), one)
            value = gain * value / (value + curve * (one - value)) + grain * noise[y * len(xs) + x]
            patch[y, x] = min(max(value, np.float32(0)), np.float32(255))
