"""What every model of the papers owes the engine."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrfd import Detector
from corrfd.boxes import iou
from corrfd.detection.explain import explain
from corrfd.detection.model import load_model, save_model

pytestmark = pytest.mark.parametrize("name", ["teli", "teli-psr", "popovici"])


def test_a_model_survives_saving_pickling_and_threads(name, demo, tmp_path):
    detector = Detector(name, threshold=0)
    faces = detector.detect(demo[0])
    save_model(detector.model, tmp_path / "copy.npz")
    copies = [Detector(tmp_path / "copy.npz", threshold=0), pickle.loads(pickle.dumps(detector)), detector]
    with ThreadPoolExecutor(3) as pool:
        assert faces
        assert list(pool.map(lambda copy: copy.detect(demo[0]), copies)) == [faces] * 3


@pytest.mark.parametrize("min_face", [40, 60])
def test_a_trace_shows_the_faces_on_registered_surfaces(name, min_face, demo):
    detector = Detector(name, min_face)
    search = detector.search(demo[0], trace=True)
    trace = search.trace
    assert search.faces == detector.detect(demo[0])
    assert sorted(p.box for p in trace.peaks if p.rejected_by is None) == sorted(f.box for f in search.faces)
    assert all(len(level.surfaces) == len(trace.filter_names) for level in trace.levels)
    assert all(set(peak.scores) <= set(trace.thresholds) for peak in trace.peaks)
    peak = explain(trace, *search.faces[0].box.centre).peak
    level = trace.levels[peak.level]
    assert peak.rejected_by is None
    assert level.surfaces[peak.filter][level.sample(*peak.position)] == pytest.approx(peak.value)
    assert min(np.linalg.norm(np.mean(f.eyes, axis=0) - peak.position) for f in search.faces) < 0.01


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (200, 3), (37, 28), (64, 64)])
@pytest.mark.parametrize("grey", [0, 255])
def test_flat_and_tiny_pictures_hold_no_face(name, shape, grey):
    assert Detector(name).search(np.full(shape, grey, np.uint8), trace=True).faces == []


def damaged_array(array, data):
    harm = data.draw(st.sampled_from(["value", "value", "value", "shorten", "narrow", "flatten", "type"]))
    if harm == "value":
        array = array.copy()
        wild = [np.nan, np.inf, 6e4] if array.dtype.kind == "f" else [np.iinfo(array.dtype).min, 32767]
        array.flat[data.draw(st.integers(0, array.size - 1))] = data.draw(
            st.sampled_from([-1, 0, 9, 21, *wild])
        )
        return array
    return {"shorten": array[:-1], "narrow": array[..., :0], "flatten": array.ravel()[0], "type": array > 0}[
        harm
    ]


def damaged_value(value, data):
    if isinstance(value, list | tuple) and data.draw(st.integers(0, 9)):
        n = data.draw(st.integers(0, len(value) - 1))
        return [*value[:n], damaged_value(value[n], data), *value[n + 1 :]]
    return data.draw(st.sampled_from([None, "x", [], {}, -1, 0, 5, 1e30, 10**400, float("nan")]))


@settings(max_examples=150)
@given(st.data())
def test_damaged_parts_are_refused_or_harmless(name, demo, data):
    model = load_model(name)
    header, arrays = model.pack()
    parts, damaged = data.draw(st.sampled_from([(header, damaged_value), (arrays, damaged_array)]))
    key = data.draw(st.sampled_from(sorted(parts)))
    parts[key] = damaged(parts[key], data)
    try:
        model = type(model).unpack(header, arrays)
    except (ValueError, TypeError, LookupError, OverflowError):
        return
    faces = Detector(model, 60, 0).search(demo[0][:120, :120], trace=True).faces
    assert all(0 <= face.score <= 1 and iou(face.box, face.box) == pytest.approx(1) for face in faces)
