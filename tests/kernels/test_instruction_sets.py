"""Every kernel gives the same results when it is compiled for a processor with fewer instructions.

Run as a script, this file writes the results of its own process to standard output.
"""

import importlib
import os
import pickle
import pkgutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

import corrfd
from corrfd.evaluation.examples import Example
from corrfd.images import to_grey
from corrfd.kernels.jit import _globals_used
from corrfd.kernels.simd import FEATURES
from corrfd.labels import LabelledImage
from corrfd.papers.popovici.boosting import _best_splits, _quantise
from corrfd.training.bank_batches import bank_batch
from corrfd.training.corpus import Corpus


def results():
    """Arrays that between them depend on every kernel."""
    with corrfd.open_source("demo") as demo:
        frames, boxes = [demo.read(n).image for n in range(6)], np.array(list(demo.boxes(0).values()))
    found = {}
    for model in ("faces", Path(__file__).parents[1] / "detection" / "format-1.npz", "teli", "popovici"):
        search = corrfd.Detector(model, min_face=80).search(frames[0], trace=True)
        found[f"{model} surfaces"] = search.trace.levels[0].surfaces
        found[f"{model} faces"] = sorted([*face.box, *face.eyes[0]] for face in search.faces[:2])
    for features in ("channels", "grey"):
        tracker = corrfd.FaceTracker(features=features)
        tracker.update(frames[0])
        tracker.follow(frames[0], (40, 300, 90, 60))
        found[f"{features} tracks"] = sorted(
            [track.box for frame in frames[1:] for track in tracker.update(frame)]
        )

    grey, count = to_grey(frames[0]), len(boxes)
    labels = LabelledImage(
        Path(), *grey.shape[::-1], boxes, np.zeros(count, bool), np.full((count, 5, 2), np.nan), [], {}
    )
    corpus = Corpus([Example(labels, grey)])
    geometries = np.tile(corpus.annotations.geometries, (10, 1))
    batch = bank_batch(corpus, np.zeros(len(geometries), int), geometries, 10, 1.0, np.random.default_rng(0))
    rng = np.random.default_rng(0)
    slots, *_ = _quantise(rng.standard_normal((8, 200), np.float32), rng.integers(0, 2, 200, np.uint8))
    losses, _ = _best_splits(slots, np.ones(200, np.float32))
    return found | {"training patches": batch.tones, "losses of stumps": losses}


@pytest.fixture(scope="module")
def native():
    return results()


def test_the_results_depend_on_every_kernel(native):
    names = [module.name for module in pkgutil.walk_packages(corrfd.__path__, "corrfd.")]
    folder = Path(corrfd.__file__).parents[1]
    sources = {name: folder.joinpath(*name.split(".")).with_suffix(".py") for name in names}
    modules = [
        name for name, file in sources.items() if file.exists() and b"kernels.jit" in file.read_bytes()
    ]
    kernels = {
        v
        for name in modules
        for v in vars(importlib.import_module(name)).values()
        if isinstance(v, Dispatcher)
    }
    used = [kernel for kernel in kernels if kernel.signatures]
    for kernel in used:
        used += {value for value in _globals_used(kernel.py_func) if isinstance(value, Dispatcher)} - set(
            used
        )
    assert {kernel.py_func.__name__ for kernel in kernels - set(used)} == set()


@pytest.mark.parametrize("features", ["+sse2", "+avx,+avx2,+fma", "+avx2,+avx512f,+avx512bw"])
def test_processors_with_fewer_instructions_give_the_same(native, features):
    if not set(features.split(",")) <= set(FEATURES):
        pytest.skip(f"this processor lacks {features}")
    processor = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features}
    other = pickle.loads(subprocess.check_output([sys.executable, __file__], env=os.environ | processor))
    for name, expected in native.items():
        # Where a last bit differs, an 8-bit value can round the other way, and move a box a little.
        differences = abs(np.asarray(other[name], float) - expected)
        assert differences.mean() < (0.01 if "surfaces" in name else 0.1), name
        assert differences.max() <= (0.2 if "surfaces" in name else 6 if "patches" in name else 0.5), name


if __name__ == "__main__":
    pickle.dump(results(), sys.stdout.buffer)
