"""Reproduce Popovici, Meynet and Thiran: figures 3, 4 and 6, and tables 1 and 2."""

from pathlib import Path
from typing import Any

import numpy as np
from harness import SEED, TimedDetector, cached, parse_options, plot, print_table, timed, viola_jones

from corrfd import Detector
from corrfd.boxes import iou
from corrfd.detection.model import load_model, save_model
from corrfd.evaluation.detection import MATCH_IOU, score_detections
from corrfd.evaluation.examples import Example, load_examples, set_aside
from corrfd.papers.alignment import Alignment
from corrfd.papers.popovici.boosting import GAUSSIAN, HAAR, boost, votes
from corrfd.papers.popovici.model import PopoviciModel
from corrfd.papers.popovici.sampling import NegativeMiner, face_windows
from corrfd.papers.popovici.training import train_boosted_cascade
from corrfd.papers.popovici.window import normalise

# The percentages in the paper's two tables.
TABLE_1 = {"5HF": 52.08, "12HF": 86.78, "12GF": 91.02, "5HF+12GF": 90.74}
TABLE_2 = {"12HF": 88.3, "5HF+12GF": 91.7, "OpenCV": 91.4}
ROUNDS = 600
FALSE_ALARM_COUNTS = range(201)


def variants(data: Path, work: Path) -> dict[str, Any]:
    """Train or load the four detectors. 5HF is the start of 12HF, and 5HF+12GF is the shipped model."""
    models = {}
    for name in ("12HF", "12GF"):
        if not (file := work / f"{name}.npz").exists():
            save_model(train_boosted_cascade([data / "train"], name, seed=SEED), file)
        models[name] = load_model(file)
    first = PopoviciModel(models["12HF"].cascade.first_stages(5), 1.0)
    return {"5HF": first, **models, "5HF+12GF": load_model("popovici")}


def compare_features(data: Path, models: dict[str, Any]) -> dict[str, Any]:
    """Popovici's section 2.3: boost each kind of feature on the same windows, and validate on others."""
    rng, examples, sets = np.random.default_rng(SEED), load_examples([data / "train"]), []
    for aside, count in ((False, 20_000), (True, 8000)):
        part = [example for example in examples if set_aside(example.labels) == aside]
        faces = rng.permutation(face_windows(part, 2, rng))[:count]
        # Half of the non-faces fooled five stages of each kind, so that the set favours neither.
        backgrounds = [example for example in part if example.labels.rules.all_faces_labelled]
        others = [
            NegativeMiner(backgrounds, rng).accepted_by(models[name].cascade.first_stages(5), count // 2)
            for name in ("12HF", "12GF")
        ]
        windows = normalise(np.concatenate([faces, *others]))
        sets.append((windows, np.arange(len(windows)) < len(faces)))
    (windows, is_face), results = sets[1], {}
    for name, family in (("Haar", HAAR), ("Gaussian", GAUSSIAN)):
        features, stumps = boost(*sets[0], family, ROUNDS, rng)
        scores = votes(windows, family.kernels(features), stumps).cumsum(axis=1)
        rates = np.geomspace(1e-3, 0.5, 55)
        thresholds = np.quantile(scores[~is_face, -1], 1 - rates)
        results[name] = {
            "error": 100 * ((scores[is_face] < 0).mean(axis=0) + (scores[~is_face] >= 0).mean(axis=0)) / 2,
            "false": 100 * rates,
            "found": 100 * (scores[is_face, -1, None] > thresholds).mean(axis=0),
        }
    return results


def detection_rates(examples: list[Example], detect: TimedDetector) -> dict[str, Any]:
    """Popovici's table 2 and figure 6: recall at each number of false alarms, and the median time."""
    detect(examples[0].grey)  # compiles
    faces, seconds = zip(*(detect(example.grey) for example in examples), strict=True)
    scores = score_detections((e.labels, e.grey, found) for e, found in zip(examples, faces, strict=True))
    return {
        "recall": [100 * scores.recall(allowed) for allowed in FALSE_ALARM_COUNTS],
        "dark": 100 * scores.recall(50, scores.dark()),
        "ms": 1e3 * np.median(seconds),
    }


def localisation(examples: list[Example], detector: Detector) -> list[float]:
    """Popovici's table 1: the share of best faces within all three tolerances, and the median errors."""
    errors = np.full((len(examples), 3), np.inf)
    for row, example in zip(errors, examples, strict=True):
        if faces := detector.detect(example.grey):
            found, true = (np.dot(eyes, (1, 1j)) for eyes in (faces[0].eyes, example.labels.keypoints[0, :2]))
            ratio = (found[1] - found[0]) / (true[1] - true[0])
            shift = abs(found.mean() - true.mean()) / abs(true[1] - true[0])
            row[:] = 100 * shift, abs(np.angle(ratio, deg=True)), 100 * abs(abs(ratio) - 1)
    return [100 * (errors <= 10).all(axis=1).mean(), *np.median(errors, axis=0)]


def as_a_prefilter(data: Path) -> list[list[Any]]:
    """The shares of true and background peaks of `faces` that some stages reject, on scenes set aside.

    A peak counts as passing if any window within one pixel and one level of its box does.
    """
    faces, cascade = Detector(), Detector("popovici", 30)
    true_faces, background = [], []
    for example in load_examples([data / "train/scenes"]):
        if not set_aside(example.labels):
            continue
        levels = cascade.trace(example.grey).levels
        for peak in faces.trace(example.grey).peaks:
            point, depth = Alignment.from_box(peak.box).between_eyes, 0
            for level in sorted(levels, key=lambda level: abs(np.log(level.face_height / peak.box.h)))[:3]:
                row, column = level.sample(point.real, point.imag)
                near = level.surfaces[0, max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
                depth = max(depth, near.max())
            overlap = iou(peak.box, example.labels.boxes).max(initial=0)
            if peak.rejected_by is None and overlap >= MATCH_IOU:
                true_faces.append(depth)
            elif overlap == 0:
                background.append(depth)
    return [[n, *(100 * np.less(side, n).mean() for side in (true_faces, background))] for n in (1, 3, 5, 17)]


def main() -> None:
    """Run the steps that are not cached, print the tables and draw the plots."""
    options = parse_options(__doc__)
    data, work, plots = options.data, options.work, options.plots
    models = variants(data, work)

    kinds = cached(work / "features.json", lambda: compare_features(data, models))
    axes = ("features", "validation error (%)"), ("non-faces accepted (%)", "faces accepted (%)")
    with plot(plots / "popovici-features.png", *axes) as (errors, roc):
        for name, result in kinds.items():
            errors.loglog(range(1, ROUNDS + 1), result["error"], label=name)
            roc.semilogx(result["false"], result["found"], label=f"{name}, {ROUNDS} features")
    counts = [10, 50, 100, 200, 400, ROUNDS]
    rows = [[name, *(result["error"][n - 1] for n in counts)] for name, result in kinds.items()]
    print_table("Validation error (%) by number of features", ["", *map(str, counts)], rows)

    def on_bioid() -> dict[str, Any]:
        examples = load_examples([data / "test/bioid"])
        return {name: localisation(examples, Detector(model, 80, 0)) for name, model in models.items()}

    rows = [[name, str(TABLE_1[name]), *ours] for name, ours in cached(work / "bioid.json", on_bioid).items()]
    heads = ["", "paper (%)", "within all three (%)", "shift (%)", "rotation (°)", "scale (%)"]
    print_table("Table 1, on test/bioid", heads, rows)

    def on_cmu_mit() -> dict[str, Any]:
        examples = load_examples([data / "test/cmu-mit"])
        rates = {n: detection_rates(examples, timed(Detector(m, 20, 0).detect)) for n, m in models.items()}
        with viola_jones(options.haar_python, 20) as detect:
            return rates | {"OpenCV": detection_rates(examples, detect)}

    rates = cached(work / "cmu-mit.json", on_cmu_mit)
    with plot(plots / "popovici-roc.png", ("false alarms", "faces found (%)")) as (roc,):
        for name, result in rates.items():
            (line,) = roc.plot(FALSE_ALARM_COUNTS, result["recall"], label=name)
            if name in TABLE_2:
                label = "Viola and Jones" if name == "OpenCV" else name
                roc.plot(50, TABLE_2[name], "*", color=line.get_color(), label=f"{label}, table 2")
        roc.set_ylim(60, 100)
    rows = [[name, TABLE_2.get(name, ""), r["recall"][50], r["dark"], r["ms"]] for name, r in rates.items()]
    print_table("Table 2, at 50 false alarms", ["", "paper (%)", "found (%)", "dark (%)", "median ms"], rows)

    heads = ["stages", "true faces lost (%)", "background peaks rejected (%)"]
    print_table(
        "As a stage of `faces`", heads, cached(work / "as-a-stage.json", lambda: as_a_prefilter(data))
    )


if __name__ == "__main__":
    main()
