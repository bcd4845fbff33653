import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corrfd.boxes import iou
from corrfd.detection.network import Layer, Network
from corrfd.detection.places import distinct, to_boxes, to_places


def plain(layers, x):
    for n, (weights, bias, stride) in enumerate(layers):
        blocks = np.lib.stride_tricks.sliding_window_view(x, weights.shape[:2], (1, 2))[:, ::stride, ::stride]
        x = np.einsum("nyxcij,ijco->nyxo", blocks, weights) + bias
        x = np.maximum(x, 0) if n < len(layers) - 1 else x
    return x[:, 0, 0]


@given(st.integers(0, 30), st.integers(1, 3), st.sampled_from([16, 32, 48, 64]))
def test_a_net_equals_plain_convolution(count, depth, width):
    rng = np.random.default_rng(count)
    shapes = [((4, 4, depth, width), 2), ((3, 3, width, 32), 1), ((3, 3, 32, 16), 1)]
    layers = [
        Layer(rng.normal(0, 0.1, shape), rng.normal(0, 1, shape[-1]), stride) for shape, stride in shapes
    ]
    inputs = rng.standard_normal((count, 13, 13, depth), np.float32)
    network = pickle.loads(pickle.dumps(Network(13, layers)))
    np.testing.assert_allclose(network(inputs), plain(layers, inputs), atol=1e-3)


@pytest.mark.parametrize("shape", [(3, 3, 1, 10), (5, 5, 1, 16), (2, 2, 1, 16), (3, 2, 1, 16)])
def test_layers_that_do_not_fit_are_refused(shape):
    with pytest.raises(ValueError, match=r"fit|one pixel"):
        Network(3, [Layer(np.zeros(shape), np.zeros(shape[-1]), 1)])


@given(st.integers(0, 999))
def test_places_and_boxes_convert_both_ways(seed):
    boxes = np.random.default_rng(seed).uniform(1, 300, (5, 4))
    np.testing.assert_allclose(to_boxes(to_places(boxes)), boxes)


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
    assert distinct(places.astype(np.float32), scores, overlap).tolist() == kept
