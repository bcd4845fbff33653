import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.boxes import iou
from corrfd.detection.geometry import non_maximum_suppression, to_boxes, to_geometry
from corrfd.kernels.network import Layer, Network
from corrfd.kernels.simd import FEATURES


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


@pytest.mark.parametrize("features", ["+sse2", "+avx,+avx2,+fma", "+avx2,+avx512f,+avx512bw"])
def test_processors_with_fewer_instructions_give_the_same(features):
    if not set(features.split(",")) <= set(FEATURES):
        pytest.skip(f"this processor lacks {features}")
    network, inputs = random_net(9, 3, 32)
    code = "import pickle, sys; n, x = pickle.load(sys.stdin.buffer); pickle.dump(n(x), sys.stdout.buffer)"
    output = subprocess.check_output(
        [sys.executable, "-c", code],
        input=pickle.dumps((network, inputs)),
        env=os.environ | {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features},
    )
    differences = abs(pickle.loads(output) - network(inputs))
    # Where a last bit differs, a value can round the other way.
    assert np.median(differences) < 1e-5
    assert differences.max() < 0.02


@pytest.mark.parametrize("shape", [(3, 3, 1, 10), (5, 5, 1, 16), (2, 2, 1, 16), (3, 2, 1, 16)])
def test_layers_that_do_not_fit_are_refused(shape):
    with pytest.raises(ValueError, match=r"fit|one pixel"):
        Network(3, [Layer(np.zeros(shape), np.zeros(shape[-1]), 1)])


@given(st.integers(0, 999))
def test_places_and_boxes_convert_both_ways(seed):
    boxes = np.random.default_rng(seed).uniform(1, 300, (5, 4))
    np.testing.assert_allclose(to_boxes(to_geometry(boxes)), boxes)


@given(st.integers(0, 150), st.floats(0.3, 0.7))
def test_distinct_is_greedy_suppression(count, overlap):
    rng = np.random.default_rng(count)
    places = np.column_stack(
        [rng.uniform(0, 200, (count, 2)), rng.uniform(20, 90, count), rng.normal(0, 0.1, count)]
    )
    scores, overlaps, kept = rng.random(count), iou(to_boxes(places), to_boxes(places)), []
    for n in np.argsort(-scores):
        if all(overlaps[n, k] <= overlap for k in kept):
            kept.append(n)
    assert non_maximum_suppression(places.astype(np.float32), scores, overlap).tolist() == kept
