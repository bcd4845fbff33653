import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.kernels.convolution import Layer
from corrfd.kernels.dense_network import CEILING, DenseNetwork
from corrfd.kernels.network import Network


def plain(layers, x):
    for n, (weights, bias, stride) in enumerate(layers):
        blocks = np.lib.stride_tricks.sliding_window_view(x, weights.shape[:2], (1, 2))[:, ::stride, ::stride]
        x = np.einsum("nyxcij,ijco->nyxo", blocks, weights) + bias
        x = np.maximum(x, 0) if n < len(layers) - 1 else x
    return x[:, 0, 0]


def random_net(count, depth, width):
    rng = np.random.default_rng(count)
    shapes = [((4, 4, depth, width), 2), ((3, 3, width, 32), 1), ((3, 3, 32, 16), 1)]
    layers = [
        Layer(rng.normal(0, 0.1, shape), rng.normal(0, 1, shape[-1]), stride) for shape, stride in shapes
    ]
    return Network(13, layers), rng.standard_normal((count, 13, 13, depth), np.float32)


@given(st.integers(0, 30), st.integers(1, 3), st.sampled_from([16, 32, 48, 64]))
def test_a_net_equals_plain_convolution_but_for_rounding(count, depth, width):
    network, inputs = random_net(count, depth, width)
    exact = plain(network.layers, inputs)
    errors = pickle.loads(pickle.dumps(network))(inputs) - exact
    assert np.linalg.norm(errors) <= 0.02 * np.linalg.norm(exact)


@given(st.integers(1, 20))
def test_a_result_does_not_depend_on_the_rest_of_the_batch(count):
    network, inputs = random_net(count, 1, 32)
    inputs *= np.geomspace(0.01, 100, count, dtype=np.float32)[:, None, None, None]
    assert np.array_equal(network(inputs), np.concatenate([network(one[None]) for one in inputs]))


def test_a_blank_input_gives_what_the_biases_do():
    network, inputs = random_net(1, 1, 16)
    np.testing.assert_allclose(network(0 * inputs), plain(network.layers, 0 * inputs), atol=0.1)


@given(st.integers(1, 9), st.integers(1, 15), st.sampled_from([16, 32]))
def test_a_dense_net_equals_padded_convolution_but_for_rounding(rows, columns, width):
    rng = np.random.default_rng([rows, columns])
    shapes = [((6, 6, 1, width), 4, 0.002), ((3, 3, width, 32), 2, 0.08), ((1, 1, 32, 16), 1, 0.2)]
    layers = [
        Layer(rng.normal(0, size, shape), rng.normal(1, 1, shape[-1]), step) for shape, step, size in shapes
    ]
    grey, tones = rng.integers(0, 256, (8 * rows, 8 * columns), np.uint8), np.arange(256)[::-1]
    exact = np.pad(tones[grey], 1, "edge")[:, :, None]
    for n, (weights, bias, stride) in enumerate(layers):
        pad = len(weights) // 2 * (n > 0)
        padded = np.pad(exact, ((pad, pad), (pad, pad), (0, 0)))
        blocks = np.lib.stride_tricks.sliding_window_view(padded, weights.shape[:2], (0, 1))[
            ::stride, ::stride
        ]
        exact = (np.einsum("yxcij,ijco->yxo", blocks, weights) + bias).clip(0, CEILING)
    out = np.full((16, rows + 2, columns + 3), -1, np.float32)
    pickle.loads(pickle.dumps(DenseNetwork(layers, tones))).write(grey, out, 1, 2)
    np.testing.assert_allclose(out[:, 1:-1, 2:-1], exact.transpose(2, 0, 1), atol=0.12)
    assert (out >= 0).sum() == exact.size


@pytest.mark.parametrize("shape", [(3, 3, 1, 10), (5, 5, 1, 16), (2, 2, 1, 16), (3, 2, 1, 16)])
def test_layers_that_do_not_fit_are_refused(shape):
    with pytest.raises(ValueError, match=r"fit|one pixel"):
        Network(3, [Layer(np.zeros(shape), np.zeros(shape[-1]), 1)])
