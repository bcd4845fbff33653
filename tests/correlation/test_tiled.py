import threading

import numpy as np
import pyfftw
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from corrfd.correlation import fftw
from corrfd.correlation.peaks import psr, vertex
from corrfd.correlation.tiled import Correlator


def direct(picture, filters):
    _, _, h, w = filters.shape
    padded = np.pad(picture, [(0, 0), (h // 2, (h - 1) // 2), (w // 2, (w - 1) // 2)]).astype(float)
    return np.array([scipy.signal.correlate(padded, f, "valid", "direct")[0] for f in filters.astype(float)])


@given(st.integers(1, 75), st.integers(1, 75), st.integers(1, 11), st.integers(1, 11), st.integers(0, 99))
def test_equals_direct_correlation_borders_included(rows, columns, height, width, seed):
    rng = np.random.default_rng(seed)
    picture = rng.standard_normal((3, rows, columns), np.float32)
    filters = rng.standard_normal((2, 3, height, width), np.float32)
    np.testing.assert_allclose(Correlator(filters, tile=32)(picture), direct(picture, filters), atol=1e-3)


def test_a_planted_pattern_peaks_at_its_centre():
    pattern = np.random.default_rng(0).standard_normal((1, 3, 9, 7), np.float32)
    picture = np.zeros((3, 90, 130), np.float32)
    picture[:, 20:29, 100:107] = pattern[0]
    surface = Correlator(pattern, tile=32)(picture)[0]
    assert np.unravel_index(surface.argmax(), surface.shape) == (24, 103)


def test_wrong_shapes_are_refused():
    with pytest.raises(ValueError, match="does not fit"):
        Correlator(np.zeros((1, 1, 40, 3)), tile=32)
    with pytest.raises(ValueError, match=r"\(3, H, W\)"):
        Correlator(np.zeros((2, 3, 3, 3)), tile=32)(np.zeros((2, 9, 9)))


def test_each_thread_has_its_own_buffers():
    theirs = []
    thread = threading.Thread(target=lambda: theirs.append(fftw.complex_transform((3, 32, 32))))
    thread.start()
    thread.join()
    assert fftw.complex_transform((3, 32, 32)) is fftw.complex_transform((3, 32, 32)) is not theirs[0]


def test_wisdom_is_cached_and_a_corrupt_cache_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("CORRFD_CACHE", str(tmp_path))
    fftw.wisdom_path().write_bytes(b"(fftw-3 \x00\xff nonsense")
    pyfftw.forget_wisdom()  # an earlier run may have left this shape in the real cache
    fftw.ComplexTransform((1, 6, 14))
    assert b"fftwf_wisdom" in fftw.wisdom_path().read_bytes()


def test_planning_needs_no_cache_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CORRFD_CACHE", str(tmp_path / "file" / "cache"))
    transform = fftw.ComplexTransform((1, 6, 22))
    transform.data[:] = 1
    transform.forward()
    assert transform.data[0, 0, 0] == pytest.approx(6 * 22)


@given(st.floats(-0.5, 0.5))
def test_vertex_recovers_a_planted_shift(shift):
    assert vertex(*(3 - (x - shift) ** 2 for x in (-1, 0, 1))) == pytest.approx(shift, abs=1e-6)


@given(st.integers(0, 19), st.integers(0, 29))
def test_psr_leaves_out_the_window(row, column):
    surface = np.random.default_rng(row).standard_normal((20, 30), np.float32)
    side = np.ones(surface.shape, bool)
    side[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = False
    expected = (surface[row, column] - surface[side].mean()) / surface[side].std()
    assert psr(surface, np.array([[row, column]]), 5)[0] == pytest.approx(expected, abs=1e-4)


def test_psr_of_a_flat_surface_is_zero():
    assert psr(np.full((9, 9), 0.3, np.float32), np.array([[4, 4]]), 5)[0] == 0
