"""Training patches under changed light, focus and occlusion.

Faces and background get the same treatment, so that no change is itself a sign of a face.
"""

import math

import numpy as np

from corrfd.features.channels import CELL, CHANNELS, write_channels
from corrfd.features.patches import sample, standardise
from corrfd.kernels.jit import kernel
from corrfd.training.corpus import Corpus

_DICE = 32
_NOISE = np.random.default_rng(0).standard_normal(1 << 16).astype(np.float32)


def render(
    corpus: Corpus,
    shots: np.ndarray,
    shape: tuple[int, int],
    size: float,
    strength: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """(N, rows, columns) patches in which a face is `size` pixels high, as `sample` would give them.

    A shot is a row of image, x, y, size, angle and handedness (-1 mirrors). `strength` scales the chance
    of each change.
    """
    backgrounds = rng.choice(corpus.backgrounds, len(shots))
    cropped = ~np.isin(shots[:, 0].astype(int), corpus.complete)
    dice = rng.random((len(shots), _DICE), np.float32)
    patches = np.empty((len(shots), *shape), np.float32)
    _render(
        corpus.pixels,
        corpus.table,
        corpus.first_octave,
        shots,
        backgrounds,
        cropped,
        dice,
        _NOISE,
        size,
        strength,
        patches,
    )
    return patches


@kernel
def standardised(patches: np.ndarray) -> np.ndarray:
    for n in range(len(patches)):
        standardise(patches[n])
    return patches


@kernel
def windows_of(patches: np.ndarray) -> np.ndarray:
    """The channels of patches as the bank sees them, less a rim of one cell."""
    count, height, width = patches.shape
    rows, columns = height // CELL - 2, width // CELL - 2
    windows = np.empty((count, CHANNELS, rows, columns), np.float32)
    grey, cells = np.empty((height, width), np.uint8), np.empty((CHANNELS, rows + 2, columns + 2), np.float32)
    for n in range(count):
        for y in range(height):
            for x in range(width):
                value = patches[n, y, x]
                grey[y, x] = np.uint8((value if value >= 0 else -1 - value) + np.float32(0.5))
        write_channels(grey, cells, 0, 0)
        for row in range(rows):
            for column in range(columns):
                inside = patches[n, (row + 1) * CELL + 2, (column + 1) * CELL + 2] >= 0
                for k in range(CHANNELS):
                    windows[n, k, row, column] = cells[k, row + 1, column + 1] * inside
    return windows


@kernel
def _render(
    pixels: np.ndarray,
    table: np.ndarray,
    first_octave: np.ndarray,
    shots: np.ndarray,
    backgrounds: np.ndarray,
    cropped: np.ndarray,
    dice: np.ndarray,
    noise: np.ndarray,
    size: float,
    strength: float,
    patches: np.ndarray,
) -> None:
    count, rows, columns = patches.shape
    other, inside = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.bool_)
    xs = ((np.arange(columns) + (1 - columns) / 2) / size).astype(np.float32)
    ys = ((np.arange(rows) + (1 - rows) / 2) / size).astype(np.float32)
    for n in range(count):
        patch, d, image = patches[n], dice[n], int(shots[n, 0])
        octaves = table[first_octave[image] : first_octave[image + 1]]
        sample(
            pixels, octaves, shots[n, 1], shots[n, 2], shots[n, 3] / size * shots[n, 5], shots[n, 4], patch
        )
        outside = 0
        for y in range(rows):
            for x in range(columns):
                inside[y, x] = patch[y, x] >= 0
                outside += patch[y, x] < 0
                patch[y, x] = max(patch[y, x], np.float32(-1) - patch[y, x])

        refill, occlude = outside > 0 and cropped[n] and d[0] < 0.9, d[1] < 0.22 * strength
        if refill or occlude:
            octaves = table[first_octave[backgrounds[n]] : first_octave[backgrounds[n] + 1]]
            x0, y0 = octaves[0, 2] * (0.2 + 0.6 * d[2]), octaves[0, 1] * (0.2 + 0.6 * d[3])
            sample(pixels, octaves, x0, y0, 0.4 + 2.0 * d[4], 6.28 * d[5], other)
        if refill:
            _refill(patch, inside, other)
        if occlude:
            _occlude(patch, other, xs, ys, d[6:11])
        if d[11] < 0.2 * strength:
            _blur(patch, other, d[12], d[13])
        _relight(patch, xs, ys, d[14:24], noise[int(d[24] * (len(noise) - rows * columns)) :], strength)

        # The frame's edge cuts some patches.
        cut, reach = int(d[25] * 4) if d[26] < 0.06 * strength else -1, 0.15 + 0.6 * d[27]
        if outside or cut >= 0:
            for y in range(rows):
                for x in range(columns):
                    beyond = (xs[x] if cut < 2 else ys[y]) * (1 - cut % 2 * 2) > reach
                    if not inside[y, x] or (cut >= 0 and beyond):
                        patch[y, x] = -1 - patch[y, x]


@kernel
def _refill(patch: np.ndarray, inside: np.ndarray, other: np.ndarray) -> None:
    """Continue a tightly cropped picture with a mixture of its own rim and some background."""
    for y in range(patch.shape[0]):
        for x in range(patch.shape[1]):
            if not inside[y, x]:
                patch[y, x] = 0.5 * (patch[y, x] + min(abs(other[y, x]), 255))
                inside[y, x] = True


@kernel
def _occlude(patch: np.ndarray, other: np.ndarray, xs: np.ndarray, ys: np.ndarray, d: np.ndarray) -> None:
    """An ellipse of background over one side, or over nose and mouth, or a dark band over the eyes."""
    gain, angle = 1.0, 6.28 * d[1]
    x0, y0, wide, high = 0.42 * math.cos(angle), 0.5 * math.sin(angle), 0.15 + 0.25 * d[2], 0.15 + 0.3 * d[3]
    if d[0] < 0.2:
        x0, y0, wide, high = 0.1 * d[1] - 0.05, 0.3, 0.33 + 0.1 * d[2], 0.2 + 0.1 * d[3]
    elif d[0] < 0.3:
        x0, y0, wide, high, gain = 0.1 * d[1] - 0.05, -0.1, 0.3 + 0.1 * d[2], 0.07 + 0.05 * d[3], 0.25
    for y in range(len(ys)):
        for x in range(len(xs)):
            cover = min(max(4 * (1.1 - ((xs[x] - x0) / wide) ** 2 - ((ys[y] - y0) / high) ** 2), 0), 1)
            patch[y, x] += cover * (gain * min(abs(other[y, x]), 255) - patch[y, x])


@kernel
def _blur(patch: np.ndarray, scratch: np.ndarray, across: float, down: float) -> None:
    """Up to a few pixels of blur, a different amount in each direction, as motion gives."""
    rows, columns = patch.shape
    a, b = np.float32(across / 4), np.float32(down / 4)
    for _ in range(2):
        for y in range(rows):
            for x in range(columns):
                beside = patch[y, max(x - 1, 0)] + patch[y, min(x + 1, columns - 1)]
                scratch[y, x] = patch[y, x] + a * (beside - 2 * patch[y, x])
        for y in range(rows):
            above, below = max(y - 1, 0), min(y + 1, rows - 1)
            for x in range(columns):
                patch[y, x] = scratch[y, x] + b * (scratch[above, x] + scratch[below, x] - 2 * scratch[y, x])


@kernel
def _relight(
    patch: np.ndarray, xs: np.ndarray, ys: np.ndarray, d: np.ndarray, noise: np.ndarray, strength: float
) -> None:
    """A darker middle (dark skin, back light), light from one side, a tone curve, low light and noise."""
    one = np.float32(1)
    shade = np.float32(0.7 * d[1] if d[0] < 0.3 * strength else 0)
    tilt_x, tilt_y = (
        np.float32((d[2] - 0.5) * d[4] * 1.4 * strength),
        np.float32((d[3] - 0.5) * d[4] * strength),
    )
    curve = np.float32(math.exp((d[5] - 0.45) * 1.8 * strength))
    gain = np.float32(255 * (0.12 + 0.6 * d[7] if d[6] < 0.2 * strength else 1))
    grain = np.float32((0.5 + 5 * d[9] ** 2) * math.sqrt(gain / 255) if d[8] < 0.4 * strength else 0)
    for y in range(len(ys)):
        for x in range(len(xs)):
            radius = xs[x] * xs[x] * np.float32(5) + ys[y] * ys[y] * np.float32(3)
            middle = min(max(np.float32(1.6) - radius, np.float32(0)), one)
            light = (one - shade * middle) * max(one + tilt_x * xs[x] + tilt_y * ys[y], np.float32(0.2))
            value = min(patch[y, x] * light * np.float32(1 / 255), one)
            value = gain * value / (value + curve * (one - value)) + grain * noise[y * len(xs) + x]
            patch[y, x] = min(max(value, np.float32(0)), np.float32(255))
