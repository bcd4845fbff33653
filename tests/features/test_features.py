import itertools

import cv2
import numpy as np
import pytest
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st

from corrfd.features.channels import CHANNELS, write_channels
from corrfd.features.patches import Octaves, resample, sample, standardise
from corrfd.features.pyramid import PyramidSpec, lay_out

sides = st.integers(4, 150)


def noise(rows, columns):
    return np.random.default_rng([rows, columns]).integers(0, 256, (rows, columns), np.uint8)


def channels(grey):
    out = np.empty((CHANNELS, grey.shape[0] // 4, grey.shape[1] // 4), np.float32)
    write_channels(grey, out, 0, 0)
    return out


def plain_channels(grey):
    """The definition, without the vector code."""
    rows, columns = grey.shape[0] // 4, grey.shape[1] // 4
    padded = np.pad(grey.astype(float), 3, "edge")
    gx, gy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    angles = np.arange(8)[:, None, None] * np.pi / 4
    along, across = gx * np.cos(angles) + gy * np.sin(angles), gy * np.cos(angles) - gx * np.sin(angles)
    pixels = np.concatenate([np.maximum(along - abs(across), 0), padded[None, 1:-1, 1:-1]])
    taps = np.array([1, 3, 5, 7, 7, 5, 3, 1]) / 32
    blocks = np.lib.stride_tricks.sliding_window_view(pixels, (8, 8), (1, 2))[:, ::4, ::4][:, :rows, :columns]
    cells = blocks @ taps @ taps
    gain = 1 / (scipy.ndimage.uniform_filter(cells[:8].sum(axis=0), 3, mode="nearest") + 1)
    brighter = cells[8] - scipy.ndimage.uniform_filter(cells[8], 3, mode="nearest")
    return np.concatenate([np.sqrt(cells[:8] * gain), [brighter * gain]])


@given(sides, sides)
def test_channels_follow_their_definition(rows, columns):
    grey = noise(rows, columns)
    np.testing.assert_allclose(channels(grey), plain_channels(grey), atol=2e-4)


def test_a_dark_picture_has_nearly_the_channels_of_a_bright_one():
    grey = cv2.resize(noise(16, 16), (64, 64))
    assert abs(channels(grey // 5) - channels(grey)).mean() < 0.03


@given(st.floats(0.3, 9), st.floats(-3, 3), st.booleans())
def test_patches_are_registered_at_every_step_and_angle(step, angle, mirror):
    ys, xs = np.mgrid[:200, :220] + 0.5
    octaves = Octaves((0.7 * xs + 0.4 * ys).round().astype(np.uint8))
    patch = np.empty((5, 7), np.float32)
    sample(octaves.pixels, octaves.table, 111.3, 97.8, -step if mirror else step, angle, patch)
    down, across = np.mgrid[-2:3, -3:4] * step
    across = -across if mirror else across
    x = 111.3 + across * np.cos(angle) - down * np.sin(angle)
    y = 97.8 + across * np.sin(angle) + down * np.cos(angle)
    np.testing.assert_allclose(patch, 0.7 * x + 0.4 * y, atol=1.0)


def test_samples_outside_the_picture_are_marked():
    octaves = Octaves(np.full((8, 8), 50, np.uint8))
    patch = np.empty((1, 4), np.float32)
    sample(octaves.pixels, octaves.table, 0.0, 4.0, 1.0, 0.0, patch)
    assert patch.tolist() == [[-51, -51, 50, 50]]


@given(st.integers(1, 2500), st.integers(1, 2500), st.floats(10, 300))
def test_levels_keep_their_gap_and_lie_on_listed_tiles(height, width, min_face):
    octaves = len(Octaves(np.zeros((height, width), np.uint8)).table)
    layout = lay_out((height, width), octaves, min_face, PyramidSpec(24, 3, 1, 1, 4, (4, 4), (56, 56)))
    used, computed = np.zeros((2, layout.shape[0] + 4, layout.shape[1] + 4), int)
    for top, left in layout.tiles:
        computed[top : top + 56, left : left + 56] = 1
    for top, left, rows, columns in layout.rectangles:
        used[top : top + rows + 4, left : left + columns + 4] += 1
        assert computed[top : top + rows, left : left + columns].all()
    assert used.max() == 1
    assert layout.face_heights[0] == pytest.approx(min_face, rel=0.13)
    assert layout.face_heights[-1] >= min(height, width)


@given(sides, sides, st.floats(-30, 180), st.floats(0.1, 40), st.booleans())
def test_the_vector_resampler_equals_the_plain_one(rows, columns, x, step, mirror):
    octaves = Octaves(noise(rows, columns))
    plain, quick = np.empty((2, 35, 21), np.float32)
    across = -step if mirror else step
    sample(octaves.pixels, octaves.table[:1], x, 40.3, across, 0.0, plain)
    resample(octaves.pixels, octaves.table[0], x, 40.3, across, step, quick)
    np.testing.assert_allclose(np.maximum(quick, -1 - quick), np.maximum(plain, -1 - plain), atol=0.2)
    # The sign marks a sample outside the picture. One that lies on the very edge may fall either way.
    xs, ys = x + np.arange(-10, 11) * across, 40.3 + np.arange(-17, 18)[:, None] * step
    clear = (np.minimum(abs(xs), abs(xs - columns)) > 0.01) & (np.minimum(abs(ys), abs(ys - rows)) > 0.01)
    assert np.array_equal((quick < 0)[clear], (plain < 0)[clear])


@given(sides, sides)
def test_octaves_are_means_of_four_pixels(rows, columns):
    pictures = Octaves(noise(rows, columns)).pictures
    assert min(pictures[-1].shape) < 8
    for larger, smaller in itertools.pairwise(pictures):
        h, w = smaller.shape
        np.testing.assert_allclose(
            smaller, larger[: 2 * h, : 2 * w].reshape(h, 2, w, 2).mean(axis=(1, 3)), atol=0.5
        )


def test_standardising_looks_at_the_middle_and_zeroes_the_outside():
    patch = noise(48, 48).astype(np.float32)
    patch[:, :20] = -1 - patch[:, :20]
    middle = patch[12:36, 20:35]
    z = (patch - middle.mean()) / np.sqrt(middle.var() + 4)
    expected = np.where(patch < 0, 0, z / (1 + 0.2 * abs(z)))
    standardise(patch)
    np.testing.assert_allclose(patch, expected, atol=1e-3)
